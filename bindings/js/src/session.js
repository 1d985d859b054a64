import { Clock } from "./clock.js";
import { Inputs } from "./inputs.js";
import { Receipts } from "./receipts.js";
import { Store } from "./store.js";
import { readDatagram } from "./wire/datagram.js";
import { readRecord } from "./wire/message.js";
import { PoseChain } from "./wire/pose.js";
import { MAX_TICK } from "./wire/reader.js";
import { writeReport } from "./wire/uplink.js";

/** @import { Change } from "./change.js" */
/** @import { Item } from "./wire/datagram.js" */
/** @import { Reader } from "./wire/reader.js" */
/** @import { Welcome } from "./wire/welcome.js" */

/** All that starts with a welcome and ends with the next. */
export class Session {
  inputs = new Inputs();
  #receipts = new Receipts();
  #chain = new PoseChain();
  #messageTick;
  #owesReport = false;

  /**
   * @param {Welcome} welcome
   * @param {number} now
   */
  constructor({ tickRate, tick, classes }, now) {
    this.tickRate = tickRate;
    this.newestTick = this.#messageTick = tick;
    this.store = new Store(classes);
    this.clock = new Clock(tickRate, now, tick);
  }

  /**
   * @param {number} now
   * @param {Reader} reader
   */
  receiveMessage(now, reader) {
    const tick = this.#messageTick + reader.varint(MAX_TICK - this.#messageTick, "a message's tick");
    /** @type {Change[]} */
    const changes = [];
    for (let record; (record = readRecord(reader, this.#chain, tick)); ) this.store.apply(record, tick, changes);
    reader.finish();
    this.#messageTick = tick;
    this.#hear(now, tick);
    return changes;
  }

  /**
   * @param {number} now
   * @param {Uint8Array} bytes
   */
  receiveDatagram(now, bytes) {
    const datagram = readDatagram(bytes, this.newestTick);
    /** @type {Change[]} */
    const changes = [];
    if (!this.#receipts.admit(datagram)) return changes;
    for (const item of datagram.items) this.#apply(item, datagram.tick, changes);
    this.#hear(now, datagram.tick);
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
    if (item.type === "longPose" && item.appliedInput !== null) this.inputs.noteReceived(item.appliedInput);
    const tenant = item.slot === null ? undefined : this.store.slots[item.slot];
    const present = tenant && tick >= tenant.enteredAt;
    if (item.type === "event" && (present || item.slot === null)) {
      changes.push({ type: "event", subject: tenant?.replica.id ?? null, kind: item.kind, body: item.body, tick });
    }
    if (!present) return;
    if (item.type === "shortPose") {
      tenant.takeShortPose(item.pose, tick, this.#receipts);
    } else if (item.type === "longPose") {
      const isNewest = tenant.takeLongPose(item, tick, this.#receipts);
      if (isNewest && item.appliedInput !== null) this.inputs.noteApplied(item.appliedInput);
    } else if (item.type === "components") {
      for (const [key, body] of item.components) {
        if (tenant.refreshComponent(key, body, tick)) changes.push({ type: "component", id: tenant.replica.id, key });
      }
    }
  }

  /**
   * @param {number} now
   * @param {number} tick
   */
  #hear(now, tick) {
    this.#owesReport = true;
    if (tick <= this.newestTick) return;
    this.newestTick = tick;
    this.clock.observe(now, tick, this.#receipts.loss);
  }
}
