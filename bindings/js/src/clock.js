/** How many ticks the render time trails the newest news, at least. That covers an interval of 2. */
export const BASE_DELAY = 2;
/** How many mean deviations of the arrival time the delay covers. */
const JITTER_COVER = 3;
/** From 5% loss on, the delay also covers one lost update. */
const LOSS_COVER = 2;
const SMOOTHING = 0.05;
/** The render time runs this much fast or slow to catch up with its target, and more to make up an error in a second. */
const MIN_SLEW = 0.1;
/** An error of more than this many seconds is a stall or a sleep, and is jumped over. */
const STEP_SECONDS = 0.75;
/** A payload that is this much further off than the jitter explains is an outlier. */
const TOLERANCE = 3;
/** This many outliers in a row, all late or all early, mean that the server or the path has changed. */
const PERSISTENCE = 3;
/** What arrives within this long is read together, like the backlog after a long frame. */
const BATCH = 0.25;

/** Estimates the server's clock from when payloads arrive. `now` is in milliseconds, and all else in ticks. */
export class Clock {
  /** The tick that is arriving, less the local time. */
  #offset;
  #jitter = 0;
  #observations = 1;
  /** @type {{ at: number, newest: number | null, oldest: number } | null} Without a newest, all were overtaken. */
  #batch = null;
  /** How many in a row. Late ones count down. */
  #outliers = 0;
  #render;
  /** How far the render time has been set back since the last update. */
  #setback = 0;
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
   * Notes that a payload has arrived.
   * @param {number} now
   * @param {number} tick
   * @param {boolean} isNewest
   */
  observe(now, tick, isNewest) {
    const at = this.#inTicks(now);
    if (this.#batch && at > this.#batch.at + BATCH) this.#readBatch();
    const batch = (this.#batch ??= { at, newest: null, oldest: tick });
    if (isNewest) batch.newest = tick;
    batch.oldest = Math.min(batch.oldest, tick);
  }

  /**
   * Advances the render time.
   * @param {number} now
   * @param {number} loss
   * @returns {number} How far it has been set back, because the server has lost time.
   */
  update(now, loss) {
    const elapsed = Math.max(0, this.#inTicks(now) - this.#updatedAt);
    this.#updatedAt += elapsed;
    this.#render += elapsed;
    this.#readBatch();
    const delay = BASE_DELAY + JITTER_COVER * this.#jitter + LOSS_COVER * Math.min(1, 20 * loss);
    const error = this.#updatedAt + this.#offset - delay - this.#render;
    const urgency = Math.abs(error) / this.tickRate;
    this.#render += limit(error, urgency > STEP_SECONDS ? Infinity : Math.max(urgency, MIN_SLEW) * elapsed);
    const setback = this.#setback;
    this.#setback = 0;
    return setback;
  }

  /** The newest payload tells the time. A straggler can widen the delay a little, but no more. */
  #readBatch() {
    if (!this.#batch) return;
    const { at, newest, oldest } = this.#batch;
    this.#batch = null;
    if (newest !== null) {
      const error = newest - at - this.#offset;
      const side = Math.abs(error) > this.#tolerance ? Math.sign(error) : 0;
      this.#outliers = side === Math.sign(this.#outliers) ? this.#outliers + side : side;
      if (Math.abs(this.#outliers) >= PERSISTENCE || error > STEP_SECONDS * this.tickRate) {
        [this.#offset, this.#observations, this.#outliers] = [this.#offset + error, 1, 0];
        this.#setback += Math.max(0, this.#render - newest);
        this.#render = Math.min(this.#render, newest);
        return;
      }
      this.#absorb(error);
    }
    if (newest !== oldest) this.#absorb(Math.min(0, oldest - at - this.#offset));
  }

  /** @param {number} error */
  #absorb(error) {
    const bounded = limit(error, this.#tolerance);
    this.#offset += bounded * Math.max(SMOOTHING, 1 / ++this.#observations);
    this.#jitter += (Math.abs(bounded) - this.#jitter) * SMOOTHING;
  }

  get #tolerance() {
    return Math.min(TOLERANCE + JITTER_COVER * this.#jitter, STEP_SECONDS * this.tickRate);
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
