const SMOOTHING = 1 / 20;
/** The render time runs at most this much faster or slower than real time while it adapts. */
const SLEW = 0.1;

/** Estimates the server's clock from when payloads arrive. Local times are in milliseconds, others in ticks. */
export class Clock {
  #tickRate;
  /** The tick that is arriving, minus local time. */
  #offset;
  #jitter = 0;
  /** The render time's own offset, on its way to where it should be. */
  #shown;

  /**
   * @param {number} tickRate
   * @param {number} now
   * @param {number} tick
   */
  constructor(tickRate, now, tick) {
    this.#tickRate = tickRate;
    this.#offset = tick - this.#inTicks(now);
    this.#shown = { from: this.#offset - 2, to: this.#offset - 2, since: now };
  }

  /**
   * Notes the first payload of a tick.
   * @param {number} now
   * @param {number} tick
   * @param {number} loss
   */
  observe(now, tick, loss) {
    const error = tick - this.#inTicks(now) - this.#offset;
    // A second's difference is a stall or a sleep, and would take too long to slew away.
    const jumped = Math.abs(error) > this.#tickRate;
    this.#offset += jumped ? error : error * SMOOTHING;
    if (!jumped) this.#jitter += (Math.abs(error) - this.#jitter) * SMOOTHING;
    const to = this.#offset - 2 - 2.5 * this.#jitter - Math.min(3, 15 * loss);
    this.#shown = { from: jumped ? to : this.#shownOffset(now), to, since: now };
  }

  /** @param {number} now */
  serverTime(now) {
    return this.#inTicks(now) + this.#offset;
  }

  /** @param {number} now */
  renderTime(now) {
    return this.#inTicks(now) + this.#shownOffset(now);
  }

  /** @param {number} now */
  #shownOffset(now) {
    const { from, to, since } = this.#shown;
    const reach = this.#inTicks(Math.max(0, now - since)) * SLEW;
    return from + Math.max(-reach, Math.min(reach, to - from));
  }

  /** @param {number} milliseconds */
  #inTicks(milliseconds) {
    return (milliseconds * this.#tickRate) / 1000;
  }
}
