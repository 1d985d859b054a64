import { Entry } from "./entry.js";
import { Rows } from "./rows.js";

/** @import { Sample } from "./entry.js" */
/** @import { Timing } from "./timing.js" */

/** The figures, by row and by net id. */
export class Table {
  /** @readonly */
  rows = new Rows();
  /** @type {Entry[]} */
  #entries = [];
  /** @type {Map<bigint, Entry>} */
  #byNetId = new Map();

  /** @returns {readonly Entry[]} */
  get entries() {
    return this.#entries;
  }

  /** @param {bigint} netId */
  get(netId) {
    return this.#byNetId.get(netId);
  }

  /**
   * @param {Sample} sample Its net id is new.
   * @param {Timing} timing
   */
  insert(sample, timing) {
    const entry = new Entry(sample, timing, this.rows, this.#entries.length);
    this.#byNetId.set(sample.figure.netId, entry);
    this.#entries.push(entry);
    return entry;
  }

  /** @param {(entry: Entry) => boolean} isRemoved */
  removeWhere(isRemoved) {
    const entries = this.#entries;
    for (let row = entries.length - 1; row >= 0; row--) {
      if (!isRemoved(entries[row])) continue;
      this.#byNetId.delete(entries[row].figure.netId);
      entries[row] = entries[entries.length - 1];
      entries[row].moveTo(row);
      entries.pop();
    }
    this.rows.truncate(entries.length);
  }
}
