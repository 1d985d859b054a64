import { nearest } from "./wire/reader.js";

/** @import { Datagram } from "./wire/datagram.js" */
/** @import { Acks } from "./wire/uplink.js" */

/** By then the server has made up for a lost pose, so an older loss explains no gap. */
const DOUBT_TICKS = 12;

/** Which datagrams have arrived, and in which ticks poses may have gone missing. */
export class Receipts {
  /** The share of recent datagrams that didn't arrive in their turn. */
  loss = 0;
  /** @type {{ sequence: number, tick: number, split: boolean } | null} */
  #newest = null;
  /** Bit `n` is set if the datagram `n + 1` before the newest has arrived. */
  #arrived = 0n;
  /** @type {{ from: number, to: number }[]} Disjoint spans of ticks, oldest first. */
  #doubts = [];

  /** @returns {Acks | null} */
  get acks() {
    return this.#newest && { newest: this.#newest.sequence, missing: BigInt.asUintN(64, ~this.#arrived) };
  }

  /**
   * @param {Datagram} datagram
   * @returns {boolean} False for one that has come before, or is too old to tell.
   */
  admit({ sequence, tick, split, rationed }) {
    const last = this.#newest;
    if (last) {
      const ahead = (sequence - last.sequence) & 0xffff;
      const isNewer = tick > last.tick || (tick === last.tick && nearest(0, ahead, 16) > 0);
      if (!isNewer) return this.#admitLate((last.sequence - sequence) & 0xffff);
      const shift = BigInt(ahead === 0 || ahead > 64 ? 65 : ahead);
      this.#arrived = BigInt.asUintN(64, ((this.#arrived << 1n) | 1n) << (shift - 1n));
      this.loss += ((ahead > 1 ? 1 : 0) - this.loss) / 32;
      if (ahead > 1) this.#doubt(last.tick + (last.split ? 0 : 1), tick - (split ? 0 : 1));
    }
    if (rationed) this.#doubt(tick, tick);
    this.#doubts = this.#doubts.filter(({ to }) => to >= tick - DOUBT_TICKS);
    this.#newest = { sequence, tick, split };
    return true;
  }

  /**
   * The first recent tick after the given one whose poses may not all be here, or `Infinity`.
   * @param {number} tick
   */
  firstDoubtAfter(tick) {
    const doubt = this.#doubts.find(({ to }) => to > tick);
    return doubt ? Math.max(doubt.from, tick + 1) : Infinity;
  }

  /** @param {number} behind */
  #admitLate(behind) {
    if (behind < 1 || behind > 64) return false;
    const bit = 1n << BigInt(behind - 1);
    const isNew = (this.#arrived & bit) === 0n;
    this.#arrived |= bit;
    return isNew;
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  #doubt(from, to) {
    const last = this.#doubts.at(-1);
    if (last && from <= last.to + 1) last.to = Math.max(last.to, to);
    else if (from <= to) this.#doubts.push({ from, to });
  }
}
