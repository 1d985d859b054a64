/** How many of the newest ticks are tracked. */
const MEMORY = 128;

/** The ticks that may have lost a datagram. On those, a missing pose doesn't mean that the entity stopped. */
export class LostTicks {
  /** A ring buffer, in which a lost tick is stored at its own index. */
  #ticks = new Float64Array(MEMORY).fill(-1);
  #newest = 0;

  /** @param {number} tick */
  advance(tick) {
    this.#newest = tick;
  }

  /**
   * @param {number} first
   * @param {number} last
   */
  mark(first, last) {
    for (let tick = Math.max(first, this.#oldest); tick <= Math.min(last, this.#newest); tick++) {
      this.#ticks[tick % MEMORY] = tick;
    }
  }

  /** @param {number} tick */
  clear(tick) {
    if (this.#ticks[tick % MEMORY] === tick) this.#ticks[tick % MEMORY] = -1;
  }

  /**
   * @param {number} first
   * @param {number} last
   */
  anyBetween(first, last) {
    for (let tick = Math.max(first, this.#oldest); tick <= Math.min(last, this.#newest); tick++) {
      if (this.#ticks[tick % MEMORY] === tick) return true;
    }
    return false;
  }

  get #oldest() {
    return Math.max(0, this.#newest + 1 - MEMORY);
  }
}
