// Pages come in datagrams and say everything, in their own time. Reliable messages say sooner what can't wait: who has
// gone, and who has arrived. An entity that is a replica or a marker keeps its figure, which is then not shown.

import { fadeFromFigure, handoverToFigure, reframed } from "./crowd/handover.js";
import { Pages } from "./crowd/pages.js";
import { Scene } from "./crowd/scene.js";
import { Table } from "./crowd/table.js";
import { Timing } from "./crowd/timing.js";
import { LANES } from "./wire/bits.js";
import { forEachPage, forEachPageOfRuns } from "./wire/crowd.js";

/** @import { Entry, Sample } from "./crowd/entry.js" */
/** @import { Cover } from "./crowd/scene.js" */
/** @import { Playback } from "./playback.js" */
/** @import { CrowdRecord, Run } from "./wire/crowd.js" */
/** @import { Page } from "./wire/page.js" */

/** For how many seconds a page can be overtaken by messages, and still be read. */
const MEMORY = 2;
/** A client takes in no more than this. It is far beyond what a link can refresh, and fits in a tab's memory. */
const MAX_FIGURES = 2 ** 20;

/** The pages that a client has, and the figures that they list. `now` is in milliseconds. */
export class Crowd {
  /** @readonly */
  figures = new Table();
  #pages = new Pages(MAX_FIGURES / LANES);
  /** @type {Map<bigint, number>} Who has departed lately, and on which tick, so that a late page can't undo that. */
  #departed = new Map();
  /** What ended before this tick is forgotten. */
  #memoryFrom = 0;
  #messageTick = 0;
  #timing;

  /**
   * @param {number} precision
   * @param {Playback} playback
   * @param {number} now
   */
  constructor(precision, playback, now) {
    this.#timing = new Timing(precision, playback.tickRate, now);
    /** @readonly */
    this.scene = new Scene(this.#timing, this.figures, playback);
  }

  /** @param {number} now */
  update(now) {
    this.#timing.beginFrame(now);
    this.scene.dropFinishedFades();
  }

  /**
   * Whether a tick's pages are too old to tell which of their figures have gone.
   * @param {number} tick
   */
  hasForgotten(tick) {
    return tick < this.#memoryFrom;
  }

  /**
   * @param {number} now
   * @param {number} tick
   */
  beginMessage(now, tick) {
    this.#beginPayload(now);
    this.#messageTick = tick;
    const second = this.#timing.tickRate;
    if (tick - MEMORY * second < this.#memoryFrom + second) return;
    this.#memoryFrom = tick - MEMORY * second;
    this.#pages.forgetBefore(this.#memoryFrom);
    for (const [netId, departedAt] of this.#departed) {
      if (departedAt < this.#memoryFrom) this.#departed.delete(netId);
    }
    this.figures.removeWhere((entry) => entry.isGone && !this.#departed.has(entry.figure.netId));
  }

  /**
   * @param {number} now
   * @param {Uint8Array | null} runs Which are known to parse.
   * @param {number} tick
   */
  applyDatagram(now, runs, tick) {
    this.#beginPayload(now);
    if (runs) forEachPageOfRuns(runs, (run, index, page) => this.#applyPage(run, index, page, tick));
  }

  /**
   * @param {CrowdRecord} record
   * @param {number} tick
   */
  applyRecord(record, tick) {
    switch (record.type) {
      case "close":
        this.#pages.close(record.subscription, tick);
        this.figures.removeWhere((entry) => entry.subscription === record.subscription);
        return this.figures.entries.forEach((entry) => entry.outlive(record.subscription, tick));
      case "horizon":
        // What is on no page by now has walked out of reach.
        return this.figures.removeWhere((entry) => entry.isMissingAt(record.tick));
      case "arrivals":
        return forEachPage(record.pages, (page) => {
          const { classId, subscription } = record;
          for (let lane = 0; lane < LANES; lane++) {
            const figure = page.figure(lane, null);
            if (figure) this.#follow({ figure, classId, isMoving: page.isMoving(lane), tick, subscription });
          }
        });
      case "departure":
        this.#departed.set(record.netId, tick);
        this.scene.dropFade(record.netId);
        return this.figures.get(record.netId)?.depart(tick, record.isJump);
      case "jump":
        return this.figures.get(record.netId)?.jump(tick);
    }
  }

  /**
   * Follows the coming of an entity's replica or marker.
   * @param {Cover} cover
   * @param {number} tick
   */
  eclipse(cover, tick) {
    const entry = this.figures.get(cover.netId);
    this.scene.addCover(cover, entry ? fadeFromFigure(this.scene, entry, cover, tick) : null);
    entry?.eclipse();
  }

  /**
   * Precedes the going of an entity's replica or marker.
   * @param {bigint} netId
   * @param {boolean} despawned Then any figure is of the net id's next user.
   */
  expose(netId, despawned) {
    const [entry, cover] = [this.figures.get(netId), this.scene.coverOf(netId)];
    // Anything may have happened between a late message and the pages that overtook it.
    const goesOn = entry && cover && !despawned && entry.knownSince <= this.#messageTick;
    const handover = goesOn ? handoverToFigure(this.scene, entry, cover) : null;
    this.scene.removeCover(netId);
    entry?.expose(handover);
  }

  /** @param {number} now */
  #beginPayload(now) {
    this.#timing.beginPayload(now, this.scene.playback.clock.serverTime(now));
  }

  /**
   * @param {Run} run
   * @param {number} index
   * @param {Page} page
   * @param {number} tick
   */
  #applyPage({ subscription, classId }, index, page, tick) {
    const known = this.#pages.open(subscription, index);
    if (!known || tick <= known.tick) return;
    known.tick = tick;
    for (let lane = 0; lane < LANES; lane++) {
      const former = known.lanes[lane];
      const next = (known.lanes[lane] = page.figure(lane, former));
      if (former && former.netId !== next?.netId) this.figures.get(former.netId)?.unlist(known, lane);
    }
    for (let lane = 0; lane < LANES; lane++) {
      const figure = known.lanes[lane];
      if (figure) this.#follow({ figure, classId, isMoving: page.isMoving(lane), tick, subscription })?.list(known, lane);
    }
  }

  /**
   * @param {Sample} sample
   * @returns {Entry | null} Its figure's, unless it has departed since or there is no room.
   */
  #follow(sample) {
    const { netId, carrier } = sample.figure;
    const departedAt = this.#departed.get(netId) ?? 0;
    if (sample.tick < departedAt) return null;
    const entry = this.figures.get(netId);
    if (!entry) return this.#add(sample);
    const drawn = entry.figure.carrier === carrier ? null : reframed(this.scene, entry, carrier);
    if (entry.isGone && sample.tick > departedAt) entry.comeBack(sample.tick);
    entry.follow(sample, drawn);
    return entry;
  }

  /** @param {Sample} sample */
  #add(sample) {
    if (this.figures.entries.length === MAX_FIGURES) return null;
    const entry = this.figures.insert(sample, this.#timing);
    if (this.scene.coverOf(sample.figure.netId)) entry.eclipse();
    return entry;
  }
}
