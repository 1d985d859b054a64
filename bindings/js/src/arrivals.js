import { LostTicks } from "./path/lost.js";

/** @import { Header } from "./wire/datagram.js" */
/** @import { Acks } from "./wire/uplink.js" */

/** The most ticks that one lost datagram marks as lost, however long the gap. */
const MAX_TICKS_PER_LOSS = 8;
const LOSS_SMOOTHING = 0.005;

/** Tracks which datagrams have arrived, for acks, the loss rate and the lost ticks. */
export class Arrivals {
  /** The recent share of datagrams that were lost. */
  loss = 0;
  lostTicks = new LostTicks();
  /** @type {Header | null} */
  #newest = null;
  /** Bit `n` is set if the datagram `n + 1` before the newest has arrived. */
  #arrived = 0n;
  /** Bit `n` is set if the datagram `n` before the newest had a pose that couldn't be read. */
  #unread = 0n;
  #firstSequence;

  /** @param {number} welcomeTick */
  constructor(welcomeTick) {
    this.#firstSequence = welcomeTick % 0x10000;
  }

  /** @returns {Acks | null} */
  get acks() {
    const [isUnread, missing] = [(this.#unread & 1n) === 1n, BigInt.asUintN(64, ~this.#arrived | (this.#unread >> 1n))];
    return this.#newest && { newest: this.#newest.sequence, isUnread, missing };
  }

  get newestTick() {
    return this.#newest?.tick ?? 0;
  }

  /**
   * @param {Header} header
   * @returns {boolean} False for one that has come before, or is too old to tell.
   */
  accept(header) {
    const [{ sequence, tick, split }, last] = [header, this.#newest];
    if (!last) {
      this.#newest = header;
      this.lostTicks.advance(tick);
      if (sequence !== this.#firstSequence) this.lostTicks.mark(0, tick - 1);
      return true;
    }
    const ahead = (sequence - last.sequence) & 0xffff;
    // The tick decides first, since sequence numbers can wrap during a long outage.
    const isNewer = tick > last.tick || (tick === last.tick && ahead > 0 && ahead < 0x8000);
    if (!isNewer) return this.#acceptLate(-ahead & 0xffff);

    const lost = (ahead - 1) & 0xffff;
    this.#newest = header;
    this.#arrived = BigInt.asUintN(64, ((this.#arrived << 1n) | 1n) << BigInt(Math.min(lost, 64)));
    this.#unread = BigInt.asUintN(65, this.#unread << BigInt(Math.min(lost + 1, 65)));
    this.loss = (1 - (1 - this.loss) * (1 - LOSS_SMOOTHING) ** lost) * (1 - LOSS_SMOOTHING);

    this.lostTicks.advance(tick);
    if (lost > 0) {
      // The lost datagrams may also belong to the tick on either side, if that tick is split.
      const first = Math.max(last.split ? last.tick : last.tick + 1, tick - lost * MAX_TICKS_PER_LOSS);
      this.lostTicks.mark(first, split ? tick : tick - 1);
    }
    return true;
  }

  /**
   * Has a datagram that was accepted count as lost, since it has a pose that can't be read.
   * @param {Header} header
   */
  noteUnread({ sequence, tick }) {
    this.#unread |= 1n << BigInt(((this.#newest?.sequence ?? sequence) - sequence) & 0xffff);
    this.lostTicks.mark(tick, tick);
  }

  /** @param {number} behind */
  #acceptLate(behind) {
    if (behind < 1 || behind > 64) return false;
    const bit = 1n << BigInt(behind - 1);
    if (this.#arrived & bit) return false;
    this.#arrived |= bit;
    // It was counted as lost, but was only late.
    this.loss = Math.max(0, this.loss - LOSS_SMOOTHING);
    return true;
  }
}
