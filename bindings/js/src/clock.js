import { BASE_DELAY } from "./path.js";

/** How many mean deviations of the arrival time the delay covers. */
const JITTER_COVER = 3;
/**
 * Each of these loss rates adds a tick of delay. The first hides a lost tick from the render time,
 * and the second from entities that are sent on every second tick.
 */
const LOSS_COVERS = [0.0025, 0.05];
/** The estimates forget what they have seen over about this many ticks, or payloads. */
const MEMORY = 20;
/** How much fast or slow the render time runs to reach its target. The slew grows with each tick of error. */
const MIN_SLEW = 0.03;
const MAX_SLEW = 0.4;
const SLEW_PER_TICK = 0.2;
/** An error of more than this many seconds is corrected with a jump. */
const STEP_SECONDS = 0.35;
/** While entities move, the render time waits for a late server by up to this many seconds, and then jumps back. */
const LONGEST_WAIT = 0.5;
/** The burst after a server's hitch arrives in any order, so the render time waits this long for the rest of it. */
const SETTLING = 0.4;
/** A payload that is this much further off than the jitter explains is an outlier. */
const TOLERANCE = 3;
/** This many late outliers in a row mean that the server or the path has changed. */
const MAX_LATE_OUTLIERS = 3;
/** What arrives within this long is read together, like the backlog after a long frame. */
const BATCH = 0.25;
/** The finest step of a time on the wire. */
const RESOLUTION = 1 / 256;

/** Estimates the server's clock from when payloads arrive. `now` is in milliseconds, and all else in ticks. */
export class Clock {
  /** The tick that is arriving, less the local time. */
  #offset;
  #jitter = 0;
  #observations = 1;
  /** @type {{ at: number, newest: number | null, oldest: number } | null} `newest` is `null` if all were late. */
  #batch = null;
  #observedAt;
  #lateOutliers = 0;
  #render;
  /**
   * How far the render time can go until the next datagram comes. Waiting there keeps a server's hitch from looking
   * like entities that stop.
   * @type {number | null} `null` while nothing moves, when there is no limit.
   */
  #limit = null;
  /** Whether the render time waits at the limit. */
  #isStalled = false;
  /** @type {number | null} When a datagram raised the limit during a stall. */
  #releasedAt = null;
  #updatedAt;

  /**
   * @param {number} tickRate
   * @param {number} now
   * @param {number} tick
   */
  constructor(tickRate, now, tick) {
    this.tickRate = tickRate;
    this.#updatedAt = this.#inTicks(now);
    this.#observedAt = this.#updatedAt;
    this.#offset = tick - this.#updatedAt;
    this.#render = tick - BASE_DELAY;
  }

  get renderTime() {
    return roundToWire(this.#render);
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

    // The server has lost time. While nothing moves, a jump back is invisible.
    const ahead = this.#render - (tick - BASE_DELAY);
    if (isNewest && ahead > (this.#limit === null ? 0 : LONGEST_WAIT * this.tickRate)) this.#render -= ahead;
  }

  /**
   * Sets the tick by which the next datagram is sent, as the newest one states it.
   * @param {number | null} tick
   */
  expect(tick) {
    this.#limit = tick === null ? null : tick - BASE_DELAY;
  }

  /** Call after a message. It changes the view, and a rewind tells views apart by their render time. */
  nudge() {
    if (this.#isStalled) this.#render += RESOLUTION;
  }

  /**
   * Advances the render time.
   * @param {number} now
   * @param {number} loss
   */
  update(now, loss) {
    this.#readBatch();
    const elapsed = Math.max(0, this.#inTicks(now) - this.#updatedAt);
    this.#updatedAt += elapsed;
    const lossCover = LOSS_COVERS.reduce((sum, from) => sum + Math.min(loss / from, 1), 0);
    const target = this.#updatedAt + this.#offset - (BASE_DELAY + JITTER_COVER * this.#jitter + lossCover);
    const error = target - (this.#render + elapsed);
    const urgency = Math.max(MIN_SLEW, Math.min((Math.abs(error) - 1) * SLEW_PER_TICK, MAX_SLEW));
    const slew = error > STEP_SECONDS * this.tickRate ? error : urgency * elapsed;
    const next = this.#render + elapsed + limit(error, slew);
    let furthest = Math.max(this.#limit ?? Infinity, this.#render);
    if (this.#isStalled && furthest > this.#render + 1) {
      this.#releasedAt ??= this.#updatedAt;
      if (this.#updatedAt - this.#releasedAt < SETTLING) furthest = this.#render;
    }
    this.#isStalled = next > furthest || (this.#isStalled && elapsed === 0);
    if (furthest !== this.#render) this.#releasedAt = null;
    this.#render = Math.min(next, furthest);
  }

  /** Updates the estimate from the batch's newest payload. A late one only adds a bounded error. */
  #readBatch() {
    if (!this.#batch) return;
    const { at, newest, oldest } = this.#batch;
    this.#batch = null;
    // During a long frame a payload waits unread, so it may be this much older than it looks.
    const waited = Math.max(0, at - this.#updatedAt - 1);
    const errorOf = (/** @type {number} */ tick) => {
      const error = tick - at - this.#offset;
      return Math.max(error, Math.min(error + waited, 0));
    };
    const straggling = Math.min(errorOf(oldest), 0);
    if (newest !== null) {
      const [error, silence] = [errorOf(newest), at - this.#observedAt];
      this.#observedAt = at;
      this.#lateOutliers = error < -this.#tolerance ? this.#lateOutliers + 1 : 0;
      // Nothing arrives before it is sent, so one early payload proves a shift. So does a late one after a silence.
      const isProof = error > 0 || this.#lateOutliers >= MAX_LATE_OUTLIERS || silence > this.#tolerance;
      if (Math.abs(error) > this.#tolerance && isProof) {
        [this.#offset, this.#observations, this.#lateOutliers] = [this.#offset + error, 1, 0];
        return;
      }
      this.#absorb(error, silence);
    }
    if (newest !== oldest) this.#absorb(straggling, 0);
  }

  /**
   * @param {number} error
   * @param {number} silence The longer it was, the further the clocks may have drifted, and the more the error counts.
   */
  #absorb(error, silence) {
    const bounded = limit(error, this.#tolerance);
    this.#observations = Math.min(this.#observations + 1, MEMORY);
    this.#offset += bounded * Math.max(silence / (silence + MEMORY), 1 / this.#observations);
    this.#jitter += (Math.abs(bounded) - this.#jitter) / this.#observations;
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
export function roundToWire(ticks) {
  return Math.sign(ticks) * Math.round(Math.abs(ticks) / RESOLUTION) * RESOLUTION;
}

/**
 * @param {number} change
 * @param {number} most Either way.
 */
function limit(change, most) {
  return Math.max(-most, Math.min(most, change));
}
