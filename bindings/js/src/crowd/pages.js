import { LANES } from "../wire/bits.js";

/** @import { WireFigure } from "../wire/page.js" */

/** @typedef {{ subscription: number, tick: number, lanes: (WireFigure | null)[] }} KnownPage */

/** The newest copy of each page, which the next says the changes to. */
export class Pages {
  /** @type {Map<number, Map<number, KnownPage>>} By subscription and index. */
  #rosters = new Map();
  /** @type {Map<number, number>} The subscriptions that have ended lately, and on which tick. */
  #closed = new Map();
  #room;

  /** @param {number} most */
  constructor(most) {
    this.#room = most;
  }

  /**
   * A page, which is empty if it is new.
   * @param {number} subscription
   * @param {number} index
   * @returns {KnownPage | null} `null` if its subscription has ended, or there is no room for it.
   */
  open(subscription, index) {
    const roster = this.#rosters.get(subscription) ?? new Map();
    if (!roster.has(index)) {
      if (this.#room === 0 || this.#closed.has(subscription)) return null;
      this.#room--;
      this.#rosters.set(subscription, roster.set(index, { subscription, tick: 0, lanes: Array(LANES).fill(null) }));
    }
    return roster.get(index);
  }

  /**
   * @param {number} subscription
   * @param {number} tick
   */
  close(subscription, tick) {
    this.#room += this.#rosters.get(subscription)?.size ?? 0;
    this.#rosters.delete(subscription);
    this.#closed.set(subscription, tick);
  }

  /** @param {number} tick */
  forgetBefore(tick) {
    for (const [subscription, closedAt] of this.#closed) {
      if (closedAt < tick) this.#closed.delete(subscription);
    }
  }
}
