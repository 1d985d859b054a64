/** @import { Datagram } from "./wire/datagram.js" */
/** @import { Acks } from "./wire/uplink.js" */

/** A lost datagram before a long silence casts doubt on at most this many ticks of it. */
const DOUBT_PER_LOSS = 8;
/** How many ticks before the newest can be in doubt. */
const DOUBT_TICKS = 127;
const LOSS_SMOOTHING = 0.02;

/** Which datagrams have arrived, and so for which ticks silence about an entity means that it rested. */
export class Receipts {
  /** The recent share of datagrams that were lost. */
  loss = 0;
  /** @type {Omit<Datagram, "items"> | null} */
  #newest = null;
  /** Bit `n` is set if the datagram `n + 1` before the newest has arrived. */
  #arrived = 0n;
  /** @type {Set<number>} The ticks of which a pose may have been lost or held back. */
  #doubts = new Set();
  #firstSequence;

  /** @param {number} welcomeTick */
  constructor(welcomeTick) {
    this.#firstSequence = welcomeTick % 0x10000;
  }

  /** @returns {Acks | null} */
  get acks() {
    return this.#newest && { newest: this.#newest.sequence, missing: BigInt.asUintN(64, ~this.#arrived) };
  }

  get newestTick() {
    return this.#newest?.tick ?? 0;
  }

  /** Whether the byte budget is holding poses back. */
  get isRationed() {
    return this.#newest?.rationed ?? false;
  }

  /**
   * @param {Datagram} datagram
   * @returns {boolean} False for one that has come before, or is too old to tell.
   */
  admit({ sequence, tick, split, rationed }) {
    const last = this.#newest;
    if (!last) {
      this.#newest = { sequence, tick, split, rationed };
      if (rationed || sequence !== this.#firstSequence) this.#doubtBefore(tick, DOUBT_TICKS);
      return true;
    }
    const ahead = (sequence - last.sequence) & 0xffff;
    // The tick decides first, since sequence numbers can wrap during a long outage.
    const isNewer = tick > last.tick || (tick === last.tick && ahead > 0 && ahead < 0x8000);
    if (!isNewer) return this.#admitLate(-ahead & 0xffff);

    const lost = (ahead - 1) & 0xffff;
    this.#newest = { sequence, tick, split, rationed };
    this.#arrived = BigInt.asUintN(64, ((this.#arrived << 1n) | 1n) << BigInt(Math.min(lost, 64)));
    this.loss = (1 - (1 - this.loss) * (1 - LOSS_SMOOTHING) ** lost) * (1 - LOSS_SMOOTHING);

    for (const doubt of this.#doubts) if (doubt < tick - DOUBT_TICKS) this.#doubts.delete(doubt);
    const skipped = Math.min(tick - last.tick, DOUBT_TICKS) - 1;
    this.#doubtBefore(tick, rationed ? skipped : Math.min(skipped, lost * DOUBT_PER_LOSS));
    if (rationed || (lost > 0 && split)) this.castDoubt(tick);
    if (lost > 0 && last.split) this.castDoubt(last.tick);
    return true;
  }

  /** @param {number} tick */
  isDoubtful(tick) {
    return this.#doubts.has(tick);
  }

  /** @param {number} tick */
  castDoubt(tick) {
    if (tick >= this.newestTick - DOUBT_TICKS) this.#doubts.add(tick);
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
   * @param {number} tick
   * @param {number} count
   */
  #doubtBefore(tick, count) {
    for (let age = count; age > 0; age--) this.#doubts.add(tick - age);
  }
}
