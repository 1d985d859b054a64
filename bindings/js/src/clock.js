/** How many ticks the render time trails the newest news, at least. That covers an interval of 2. */
export const BASE_DELAY = 2;
/** How many mean deviations of the arrival time the delay covers. */
const JITTER_COVER = 3;
/** From 5% loss on, the delay also covers one lost update. */
const LOSS_COVER = 2;
const SMOOTHING = 0.05;
/** The render time runs at most this much fast or slow to catch up with its target. */
const MAX_SLEW = 0.1;
/** An error of more than this many seconds is a stall or a sleep, and is jumped over. */
const STEP_SECONDS = 0.75;

/** Estimates the server's clock from when payloads arrive. `now` is in milliseconds, and all else in ticks. */
export class Clock {
  /** The tick that is arriving, less the local time. */
  #offset;
  #jitter = 0;
  #observations = 1;
  #render;
  #updatedAt;

  /**
   * @param {number} tickRate
   * @param {number} now
   * @param {number} tick
   */
  constructor(tickRate, now, tick) {
    this.tickRate = tickRate;
    this.#updatedAt = this.#inTicks(now);
    this.#offset = tick - this.#updatedAt;
    this.#render = tick - BASE_DELAY;
  }

  get renderTime() {
    return onWire(this.#render);
  }

  /** @param {number} now */
  serverTime(now) {
    return this.#inTicks(now) + this.#offset;
  }

  /**
   * Notes that a payload has arrived. A straggler can widen the delay a little, but no more.
   * @param {number} now
   * @param {number} tick
   * @param {boolean} isNewest
   */
  observe(now, tick, isNewest) {
    const step = STEP_SECONDS * this.tickRate;
    let error = tick - this.serverTime(now);
    if (!isNewest) {
      error = Math.min(0, Math.max(error, -3 - JITTER_COVER * this.#jitter, -step));
    } else if (Math.abs(error) > step) {
      this.#offset += error;
      this.#observations = 1;
      return;
    }
    this.#offset += error * Math.max(SMOOTHING, 1 / ++this.#observations);
    this.#jitter += (Math.abs(error) - this.#jitter) * SMOOTHING;
  }

  /**
   * Advances the render time.
   * @param {number} now
   * @param {number} loss
   */
  update(now, loss) {
    const elapsed = Math.max(0, this.#inTicks(now) - this.#updatedAt);
    this.#updatedAt += elapsed;
    const delay = BASE_DELAY + JITTER_COVER * this.#jitter + LOSS_COVER * Math.min(1, 20 * loss);
    const error = this.#updatedAt + this.#offset - delay - (this.#render + elapsed);
    const slew = Math.abs(error) > STEP_SECONDS * this.tickRate ? Infinity : MAX_SLEW * elapsed;
    this.#render += elapsed + limit(error, slew);
  }

  /** @param {number} milliseconds */
  #inTicks(milliseconds) {
    return (milliseconds / 1000) * this.tickRate;
  }
}

/**
 * The nearest moment that a report can state, so that the server rewinds to the very one that was drawn.
 * @param {number} ticks
 */
export function onWire(ticks) {
  return Math.round(ticks * 256) / 256;
}

/**
 * @param {number} change
 * @param {number} most Either way.
 */
export function limit(change, most) {
  return Math.max(-most, Math.min(most, change));
}
