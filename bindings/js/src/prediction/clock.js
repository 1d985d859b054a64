/** After a longer frame, in seconds, the player goes on without making up for it. */
const LONGEST_FRAME = 0.25;

/** When the player's next input is due: once a tick, and a little faster or slower as the server asks. */
export class InputClock {
  /** Ticks since the last input was due. */
  #phase = 0;
  /** In 256ths, and the tick of the datagram that said so. */
  #pace = 0;
  #pacedAt = 0;
  /** @type {number | null} */
  #updatedAt = null;

  get due() {
    return Math.floor(this.#phase);
  }

  /** How much of the newest input's tick has passed. */
  get share() {
    return Math.min(this.#phase, 1);
  }

  /**
   * @param {number} now
   * @param {number} tickRate
   * @returns {number} The seconds since the last call.
   */
  update(now, tickRate) {
    const seconds = Math.max(0, now - (this.#updatedAt ?? now)) / 1000;
    // With half an input in hand, frames that last whole ticks don't round to none and then two.
    const phase = this.#updatedAt === null ? 0.5 : this.#phase;
    this.#updatedAt = Math.max(this.#updatedAt ?? now, now);
    const rate = tickRate * (1 + this.#pace / 256);
    // What the game left unsent is not owed.
    this.#phase = Math.min(phase, 1) + Math.min(seconds * rate, Math.max(LONGEST_FRAME * rate, 2));
    return seconds;
  }

  /**
   * @param {number} pace
   * @param {number} tick
   */
  notePace(pace, tick) {
    if (tick >= this.#pacedAt) [this.#pace, this.#pacedAt] = [pace, tick];
  }

  noteInput() {
    this.#phase = Math.max(this.#phase - 1, 0);
  }
}
