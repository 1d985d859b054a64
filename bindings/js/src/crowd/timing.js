/** Turns the server's ticks and steps into the client's seconds and metres. */
export class Timing {
  /** How many frames there have been. */
  frames = 0;
  /** When the last payload was read, and the tick that was arriving then. */
  #readAt;
  #arriving = 0;

  /**
   * @param {number} precision
   * @param {number} tickRate
   * @param {number} now In milliseconds.
   */
  constructor(precision, tickRate, now) {
    /** @readonly */
    this.precision = precision;
    /** @readonly */
    this.tickRate = tickRate;
    /** The time of the last frame. */
    this.now = now / 1000;
    this.#readAt = this.now;
  }

  /** The tick that the last frame stands for. */
  get drawnTick() {
    return this.#arriving + (this.now - this.#readAt) * this.tickRate;
  }

  /** @param {number} now In milliseconds. */
  beginFrame(now) {
    this.now = Math.max(now / 1000, this.now);
    this.frames++;
  }

  /**
   * @param {number} now In milliseconds.
   * @param {number} arriving The tick whose payloads would be arriving now.
   */
  beginPayload(now, arriving) {
    [this.#readAt, this.#arriving] = [now / 1000, arriving];
  }

  /**
   * When a tick's payloads arrived, or would have.
   * @param {number} tick
   */
  timeOf(tick) {
    return this.#readAt - Math.max(this.#arriving - tick, 0) / this.tickRate;
  }
}
