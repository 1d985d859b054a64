import { Clock } from "./clock.js";
import { Inputs } from "./inputs.js";
import { Receipts } from "./receipts.js";
import { Store } from "./store.js";
import { readDatagram } from "./wire/datagram.js";
import { readRecord } from "./wire/message.js";
import { PoseChain } from "./wire/pose.js";
import { MAX_TICK, expect } from "./wire/reader.js";
import { writeReport } from "./wire/uplink.js";

/** @import { Change } from "./change.js" */
/** @import { Tenant } from "./tenant.js" */
/** @import { Item } from "./wire/datagram.js" */
/** @import { Reader } from "./wire/reader.js" */
/** @import { Welcome } from "./wire/welcome.js" */

/** All that starts with a welcome and ends with the next. */
export class Session {
  inputs = new Inputs();
  #receipts;
  #chain = new PoseChain();
  #messageTick;
  #owesReport = false;

  /**
   * @param {Welcome} welcome
   * @param {number} now
   */
  constructor({ tickRate, tick, classes }, now) {
    this.#messageTick = tick;
    this.#receipts = new Receipts(tick);
    this.clock = new Clock(tickRate, now, tick + 1);
    this.store = new Store(classes, { clock: this.clock, receipts: this.#receipts });
  }

  /** @param {number} now */
  update(now) {
    const setback = this.clock.update(now, this.#receipts.loss);
    if (setback === 0) return;
    for (const tenant of this.store.slots) tenant?.setBack(setback);
    this.store.far.setBack(setback);
  }

  /**
   * @param {number} now
   * @param {Reader} reader
   */
  receiveMessage(now, reader) {
    const elapsed = reader.varint(MAX_TICK - this.#messageTick, "a message's tick");
    expect(elapsed > 0, "a message is no later than the one before");
    const tick = (this.#messageTick += elapsed);
    this.#owesReport = true;
    // Retransmission delays messages, so they tell the time only while there are no datagrams.
    if (tick > this.#receipts.newestTick + this.clock.tickRate) this.clock.observe(now, tick, true);
    /** @type {Change[]} */
    const changes = [];
    for (let record; (record = readRecord(reader, this.#chain, tick)); ) {
      if (record.type === "appliedInput") this.inputs.noteApplied(record.number);
      else this.store.apply(record, { tick, now }, changes);
    }
    reader.finish();
    return changes;
  }

  /**
   * @param {number} now
   * @param {Uint8Array} bytes
   */
  receiveDatagram(now, bytes) {
    const { newestTick } = this.#receipts;
    const datagram = readDatagram(bytes, Math.max(newestTick, this.#messageTick));
    /** @type {Change[]} */
    const changes = [];
    if (!this.#receipts.admit(datagram)) return changes;
    this.#owesReport = true;
    this.clock.observe(now, datagram.tick, datagram.tick >= newestTick);
    for (const item of datagram.items) this.#apply(item, datagram.tick, changes);
    return changes;
  }

  /** The report that is due, if any. */
  report() {
    const { unreceived } = this.inputs;
    if (!this.#owesReport && unreceived.length === 0) return null;
    this.#owesReport = false;
    return writeReport(this.#messageTick, this.#receipts.acks, unreceived);
  }

  /**
   * @param {Item} item
   * @param {number} tick
   * @param {Change[]} changes
   */
  #apply(item, tick, changes) {
    if (item.type === "inputReceipt") return this.inputs.noteReceived(item.number);
    const tenant = item.slot === null ? undefined : this.store.slots[item.slot];
    if (item.type === "shortPose" || item.type === "longPose") return this.#applyPose(item, tenant, tick);
    const subject = tenant && tick >= tenant.enteredAt ? tenant : null;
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
   * @param {Extract<Item, { pose: unknown }>} item
   * @param {Tenant | undefined} tenant
   * @param {number} tick
   */
  #applyPose(item, tenant, tick) {
    // It has overtaken an enter or a board. The server knows that it may have, and sends another.
    if (!tenant || (item.type === "longPose" && tenant.isOvertakenBy(item))) return this.#receipts.castDoubt(tick);
    if (item.type === "shortPose") return tenant.takeShortPose(item.pose, tick);
    if (item.appliedInput !== null && tick >= tenant.latestTick) this.inputs.noteApplied(item.appliedInput);
    tenant.takeLongPose(item, tick);
  }
}
