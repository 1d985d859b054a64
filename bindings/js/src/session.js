import { Crowd } from "./crowd.js";
import { Inputs } from "./inputs.js";
import { Playback } from "./playback.js";
import { Predictor } from "./predictor.js";
import { Store } from "./store.js";
import { readDatagram } from "./wire/datagram.js";
import { readRecord } from "./wire/message.js";
import { PoseChain } from "./wire/pose.js";
import { MAX_TICK, expect } from "./wire/reader.js";
import { writeReport } from "./wire/uplink.js";

/** @import { CrowdRecord } from "./wire/crowd.js" */
/** @import { Item } from "./wire/datagram.js" */
/** @import { PredictedState } from "./wire/prediction.js" */
/** @import { Reader } from "./wire/reader.js" */
/** @import { Welcome } from "./wire/welcome.js" */

/** @typedef {Extract<Item, { pose: unknown }>} PoseItem */

/** The most poses that wait. */
const MAX_EARLY = 4096;
/** For how many ticks a pose waits for those that it is guessed from, which may only have been overtaken. */
const PATIENCE_FOR_POSES = 8;
/** For how many seconds a change waits for a render time that stands still, or that nobody advances. */
const PATIENCE = 1;

/** The client's state from one welcome to the next. */
export class Session {
  inputs = new Inputs();
  #chain = new PoseChain();
  /** @type {{ tick: number, item: PoseItem }[]} The poses that have overtaken an enter, a board or other poses. */
  #early = [];
  #messageTick;
  #heardAt;
  #owesReport = false;
  /** Whether it has had a frame. */
  #isDrawing = false;

  /**
   * @param {Welcome} welcome
   * @param {number} now
   */
  constructor({ tickRate, tick, classes, crowdPrecision }, now) {
    this.#messageTick = tick;
    this.#heardAt = now;
    this.playback = new Playback(tickRate, tick, now);
    this.crowd = crowdPrecision === null ? null : new Crowd(crowdPrecision, this.playback, now);
    this.store = new Store(classes, this.playback, this.crowd, tick, now);
    this.predictor = new Predictor(this.store, this.inputs, tickRate);
  }

  /** The moment being drawn, which an input carries for the server's rewind. */
  get viewTime() {
    return { renderTime: this.playback.now, messageTick: this.#messageTick };
  }

  /** @param {number} now */
  update(now) {
    this.playback.clock.update(now, this.playback.arrivals.loss);
    this.crowd?.update(now);
    this.store.spawns.update(now);
    this.#isDrawing = true;
    const changes = this.#show(now);
    this.predictor.update(this.inputs.clock.update(now, this.playback.tickRate));
    return changes;
  }

  catchUp() {
    return this.store.show(() => true);
  }

  /** @param {number} now */
  expireMarkers(now) {
    this.store.far.expire((now - this.#heardAt) / 1000);
    return this.#show(now);
  }

  /**
   * @param {number} now
   * @param {Reader} reader
   */
  receiveMessage(now, reader) {
    const elapsed = reader.varint(MAX_TICK - this.#messageTick, "a message's tick");
    expect(elapsed > 0, "a message is no later than the one before");
    const tick = (this.#messageTick += elapsed);
    [this.#owesReport, this.#heardAt] = [true, now];
    const { clock, arrivals, tickRate } = this.playback;
    // Retransmission delays messages, so they set the clock only while there are no datagrams.
    if (tick > arrivals.newestTick + tickRate) clock.observe(now, tick, true);
    this.crowd?.beginMessage(now, tick);
    for (let next; (next = readRecord(reader, this.#chain, tick)); ) {
      const record = next;
      if (record.type === "longPose") this.#applySentPose(record, tick);
      else if (record.type === "lastPose") this.#applySentPose(record.item, tick - 1);
      else if (record.type === "crowd") this.#applyToCrowd(record.record, tick);
      else if (record.type === "prediction") this.#applyPredictedState(record, tick);
      else if (record.type !== "board") this.store.apply(record, tick);
      else this.predictor.easeThrough(this.store.occupant(record.slot), () => this.store.apply(record, tick));
      if (record.type === "pawn") this.predictor.notePawnChanged();
    }
    this.store.far.leavers.clear();
    reader.finish();
    this.#applyEarlyPoses();
    clock.nudge();
    return this.#show(now);
  }

  /**
   * @param {number} now
   * @param {Uint8Array} bytes
   */
  receiveDatagram(now, bytes) {
    const newestTick = Math.max(this.playback.arrivals.newestTick, this.#messageTick);
    const { header, items, pages } = readDatagram(bytes, newestTick);
    const isTooLate = pages && this.#crowdFor(pages.highestClass).hasForgotten(header.tick);
    if (isTooLate || !this.playback.accept(now, header)) return this.#show(now);
    [this.#owesReport, this.#heardAt] = [true, now];
    const since = this.playback.holdBack(header.holdback, header.tick);
    if (since !== null && since < this.playback.arrivals.newestTick) {
      for (const held of this.store.entities) held.track.recompute(since, this.playback.now);
    }
    let isRead = true;
    for (const item of items) {
      if (item.type === "shortPose" || item.type === "longPose") isRead = this.#applyPose(item, header.tick) && isRead;
      else this.#apply(item, header.tick);
    }
    if (!isRead) this.playback.arrivals.noteUnread(header);
    if (header.tick < this.playback.arrivals.newestTick) this.#applyEarlyPoses();
    this.crowd?.applyDatagram(now, pages && pages.runs, header.tick);
    return this.#show(now);
  }

  /** The report that is due, if any. */
  report() {
    const { unreceived } = this.inputs;
    if (!this.#owesReport && unreceived.length === 0) return null;
    this.#owesReport = false;
    return writeReport(this.#messageTick, this.playback.arrivals.acks, unreceived);
  }

  /**
   * Shows what is due. A client that has never had a frame has nothing to wait for.
   * @param {number} now
   */
  #show(now) {
    if (!this.#isDrawing) return this.catchUp();
    const { playback, store } = this;
    const newest = Math.max(this.#messageTick, playback.arrivals.newestTick);
    const silence = Math.max(now - this.#heardAt, 0) / 1000;
    const time = Math.max(playback.now, newest + (silence - PATIENCE) * playback.tickRate);
    return store.show((held, tick) => held === store.pawn || (tick <= time && tick <= held.track.ownTime(time)));
  }

  /**
   * Takes a pose from a message, whose slot has to be occupied.
   * @param {PoseItem} item
   * @param {number} tick
   */
  #applySentPose(item, tick) {
    this.store.occupant(item.slot);
    this.#applyPose(item, tick);
  }

  /**
   * @param {CrowdRecord} record
   * @param {number} tick
   */
  #applyToCrowd(record, tick) {
    this.#crowdFor(record.type === "arrivals" ? record.classId : 0).applyRecord(record, tick);
  }

  /** @param {number} classId Of figures that have come. */
  #crowdFor(classId) {
    expect(this.crowd, "a payload has figures, but the welcome has no crowd");
    expect(classId < this.store.classes.length, "figures name an unknown class");
    return this.crowd;
  }

  /**
   * @param {Exclude<Item, PoseItem>} item
   * @param {number} tick
   */
  #apply(item, tick) {
    if (item.type === "prediction") return this.#applyPredictedState(item, tick);
    if (item.type === "inputReceipt") {
      this.inputs.clock.notePace(item.pace, tick);
      return this.inputs.noteReceived(item.number);
    }
    const held = item.slot === null ? undefined : this.store.slots[item.slot];
    const subject = held && tick >= held.enteredAt ? held : undefined;
    if (item.type === "event") {
      if (subject || item.slot === null) this.store.planEvent(item, subject, tick);
    } else if (subject) {
      for (const [key, bytes] of item.components) this.store.components.refresh(subject, key, bytes, tick);
    }
  }

  /**
   * @param {PoseItem} item
   * @param {number} tick
   * @returns {boolean} False if the client lacks the poses that it is guessed from.
   */
  #applyPose(item, tick) {
    const held = this.store.posed(item.slot, tick);
    if (!held || (item.type === "longPose" && held.isOvertakenBy(item))) {
      if (tick > this.#messageTick) this.#keep(item, tick);
    } else if (item.type === "longPose") {
      held.takeLongPose(item, tick, this.inputs);
    } else if (!held.takeShortPose(item.pose, tick)) {
      if (tick + PATIENCE_FOR_POSES > this.playback.arrivals.newestTick) this.#keep(item, tick);
      return false;
    }
    return true;
  }

  /**
   * The pawn's pose is taken like any other, but its input counts only along with the rest.
   * @param {PredictedState} state
   * @param {number} tick
   */
  #applyPredictedState(state, tick) {
    const { item } = state.pawn;
    this.#applyPose({ ...item, appliedInput: null }, tick);
    this.predictor.take(state, tick);
  }

  /** Retries the poses that wait, after a message or a late datagram. */
  #applyEarlyPoses() {
    const early = this.#early.splice(0).sort((one, other) => one.tick - other.tick);
    for (const { item, tick } of early) this.#applyPose(item, tick);
  }

  /**
   * Dropping one is safe, since the server counts on no pose that waits.
   * @param {PoseItem} item
   * @param {number} tick
   */
  #keep(item, tick) {
    if (this.#early.length === MAX_EARLY) this.#early.shift();
    this.#early.push({ tick, item });
  }
}
