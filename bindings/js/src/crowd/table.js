/** @import { Entry } from "./entry.js" */

/** The figures, in one array and by net id. */
export class Table {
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

  /** @param {Entry} entry Its net id is new. */
  insert(entry) {
    this.#byNetId.set(entry.figure.netId, entry);
    this.#entries.push(entry);
    return entry;
  }

  /** @param {(entry: Entry) => boolean} isRemoved */
  removeWhere(isRemoved) {
    const entries = this.#entries;
    for (let at = entries.length - 1; at >= 0; at--) {
      if (!isRemoved(entries[at])) continue;
      this.#byNetId.delete(entries[at].figure.netId);
      entries[at] = entries[entries.length - 1];
      entries.pop();
    }
  }
}
