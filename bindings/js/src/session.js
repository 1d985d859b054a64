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

/** @import { Change } from "./change.js" */
/** @import { HeldEntity } from "./held.js" */
/** @import { CrowdRecord } from "./wire/crowd.js" */
/** @import { Item } from "./wire/datagram.js" */
/** @import { PredictedState } from "./wire/prediction.js" */
/** @import { Reader } from "./wire/reader.js" */
/** @import { Welcome } from "./wire/welcome.js" */

/** @typedef {Extract<Item, { pose: unknown }>} PoseItem */

/** The most poses that wait for a message. */
const MAX_EARLY = 4096;

/** The client's state from one welcome to the next. */
export class Session {
  inputs = new Inputs();
  #chain = new PoseChain();
  /** @type {{ tick: number, item: PoseItem }[]} The poses that have overtaken their entity's enter or board. */
  #early = [];
  #messageTick;
  #heardAt;
  #owesReport = false;

  /**
   * @param {Welcome} welcome
   * @param {number} now
   */
  constructor({ tickRate, tick, classes, crowdPrecision }, now) {
    this.#messageTick = tick;
    this.#heardAt = now;
    this.playback = new Playback(tickRate, tick, now);
    this.crowd = crowdPrecision === null ? null : new Crowd(crowdPrecision, this.playback, now);
    this.store = new Store(classes, this.playback, this.crowd);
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
    this.predictor.update(this.inputs.clock.update(now, this.playback.tickRate));
  }

  /** @param {number} now */
  expireMarkers(now) {
    /** @type {Change[]} */
    const changes = [];
    this.store.far.expire((now - this.#heardAt) / 1000, changes);
    return changes;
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
    /** @type {Change[]} */
    const changes = [];
    for (let next; (next = readRecord(reader, this.#chain, tick)); ) {
      const record = next;
      if (record.type === "longPose") this.#applyPose(record, this.store.occupant(record.slot), tick);
      else if (record.type === "crowd") this.#applyToCrowd(record.record, tick);
      else if (record.type === "prediction") this.#applyPredictedState(record, tick);
      else if (record.type !== "board") this.store.apply(record, tick, changes);
      else this.predictor.easeThrough(this.store.occupant(record.slot), () => this.store.apply(record, tick, changes));
      if (record.type === "pawn") this.predictor.notePawnChanged();
    }
    this.store.far.leavers.clear();
    reader.finish();
    this.#applyEarlyPoses();
    clock.nudge();
    return changes;
  }

  /**
   * @param {number} now
   * @param {Uint8Array} bytes
   */
  receiveDatagram(now, bytes) {
    const newestTick = Math.max(this.playback.arrivals.newestTick, this.#messageTick);
    const { header, items, pages } = readDatagram(bytes, newestTick);
    /** @type {Change[]} */
    const changes = [];
    const isTooLate = pages && this.#crowdFor(pages.highestClass).hasForgotten(header.tick);
    if (isTooLate || !this.playback.accept(now, header)) return changes;
    [this.#owesReport, this.#heardAt] = [true, now];
    const since = this.playback.holdBack(header.holdback, header.tick);
    if (since !== null && since < this.playback.arrivals.newestTick) {
      for (const held of this.store.slots) held?.track.recompute(since, this.playback.now);
    }
    for (const item of items) this.#apply(item, header.tick, changes);
    this.crowd?.applyDatagram(now, pages && pages.runs, header.tick);
    return changes;
  }

  /** The report that is due, if any. */
  report() {
    const { unreceived } = this.inputs;
    if (!this.#owesReport && unreceived.length === 0) return null;
    this.#owesReport = false;
    return writeReport(this.#messageTick, this.playback.arrivals.acks, unreceived);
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
   * @param {Item} item
   * @param {number} tick
   * @param {Change[]} changes
   */
  #apply(item, tick, changes) {
    if (item.type === "prediction") return this.#applyPredictedState(item, tick);
    if (item.type === "inputReceipt") {
      this.inputs.clock.notePace(item.pace, tick);
      return this.inputs.noteReceived(item.number);
    }
    const held = item.slot === null ? undefined : this.store.slots[item.slot];
    if (item.type === "shortPose" || item.type === "longPose") return this.#applyPose(item, held, tick);
    const subject = held && tick >= held.enteredAt ? held : null;
    if (item.type === "event") {
      if (!subject && item.slot !== null) return;
      const { kind, bytes } = item;
      changes.push({ type: "event", subject: subject?.replica.netId ?? null, kind, bytes, tick });
    } else if (subject) {
      for (const [key, bytes] of item.components) {
        if (!subject.refreshComponent(key, bytes, tick)) continue;
        changes.push({ type: "component", netId: subject.replica.netId, key });
      }
    }
  }

  /**
   * @param {PoseItem} item
   * @param {HeldEntity | undefined} held
   * @param {number} tick
   */
  #applyPose(item, held, tick) {
    if (!held || (item.type === "longPose" && held.isOvertakenBy(item))) this.#keepEarly(item, tick);
    else if (item.type === "shortPose") held.takeShortPose(item.pose, tick);
    else held.takeLongPose(item, tick, this.inputs);
  }

  /**
   * The pawn's pose is taken like any other, but its input counts only along with the rest.
   * @param {PredictedState} state
   * @param {number} tick
   */
  #applyPredictedState(state, tick) {
    const { item } = state.pawn;
    this.#applyPose({ ...item, appliedInput: null }, this.store.slots[item.slot], tick);
    this.predictor.take(state, tick);
  }

  /** Retries the poses that have waited for a message. */
  #applyEarlyPoses() {
    const early = this.#early.splice(0).sort((one, other) => one.tick - other.tick);
    for (const { item, tick } of early) this.#applyPose(item, this.store.slots[item.slot], tick);
  }

  /**
   * Keeps a pose whose enter or board may still be in flight. Dropping one is safe, since the server repeats poses
   * until that message is acked.
   * @param {PoseItem} item
   * @param {number} tick
   */
  #keepEarly(item, tick) {
    if (tick <= this.#messageTick) return;
    if (this.#early.length === MAX_EARLY) this.#early.shift();
    this.#early.push({ tick, item });
  }
}
