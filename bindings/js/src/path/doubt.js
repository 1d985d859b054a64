/** How many of the newest ticks can be in doubt. */
const MEMORY = 128;

/** The ticks for which silence about an entity doesn't prove that it rested. */
export class Doubt {
  /** A ring of the ticks of which a pose may have been lost. */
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
  cast(first, last) {
    for (let tick = Math.max(first, this.#oldest); tick <= Math.min(last, this.#newest); tick++) {
      this.#ticks[tick % MEMORY] = tick;
    }
  }

  /** @param {number} tick */
  lift(tick) {
    if (this.#ticks[tick % MEMORY] === tick) this.#ticks[tick % MEMORY] = -1;
  }

  /**
   * @param {number} first
   * @param {number} last
   */
  coversAny(first, last) {
    for (let tick = Math.max(first, this.#oldest); tick <= Math.min(last, this.#newest); tick++) {
      if (this.#ticks[tick % MEMORY] === tick) return true;
    }
    return false;
  }

  get #oldest() {
    return Math.max(0, this.#newest + 1 - MEMORY);
  }
}
