import { BASE_DELAY } from "./path.js";

/** How many mean deviations of the arrival time the delay covers. */
const JITTER_COVER = 3;
/**
 * From each of these shares of loss on, the delay is a tick longer. The first hides a lost tick from the render time,
 * and the second from entities that are sent on every second tick.
 */
const LOSS_COVERS = [0.0025, 0.05];
/** The estimates forget what they have seen over about this many ticks, or payloads. */
const MEMORY = 20;
/** The render time runs this much fast or slow to reach its target, and by up to the most for an error of ticks. */
const MIN_SLEW = 0.03;
const MAX_SLEW = 0.4;
const SLEW_PER_TICK = 0.2;
/** An error of more than this many seconds is a new situation, and is jumped over. */
const STEP_SECONDS = 0.35;
/** Among moving things, the render time waits this many seconds for a server that has fallen behind it. */
const LONGEST_WAIT = 0.5;
/** What the server sends at once after a hitch comes in any order, so the render time waits this long for the rest. */
const SETTLING = 0.4;
/** A payload that is this much further off than the jitter explains is an outlier. */
const TOLERANCE = 3;
/** This many late outliers in a row mean that the server or the path has changed. */
const PERSISTENCE = 3;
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
  /** @type {{ at: number, newest: number | null, oldest: number } | null} Without a newest, all were overtaken. */
  #batch = null;
  #observedAt;
  #lateOutliers = 0;
  #render;
  /**
   * How far the render time can go without the datagram that the server has promised. Waiting there keeps what is
   * drawn true while the server hitches.
   * @type {number | null} `null` while nothing moves, and any time is as good.
   */
  #limit = null;
  /** Whether the render time waits at the limit. */
  #isStalled = false;
  /** @type {number | null} Since when it could have gone on. */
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

    // The server has lost time. With nothing on the move, going back doesn't show.
    const ahead = this.#render - (tick - BASE_DELAY);
    if (isNewest && ahead > (this.#limit === null ? 0 : LONGEST_WAIT * this.tickRate)) this.#render -= ahead;
  }

  /**
   * Takes the newest datagram's word for when the next is sent.
   * @param {number | null} tick
   */
  expect(tick) {
    this.#limit = tick === null ? null : tick - BASE_DELAY;
  }

  /** Follows a message. No two screens may share a render time, since a rewind tells them apart by it. */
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

  /** The newest payload tells the time. A straggler can widen the delay a little, but no more. */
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
      // Nothing arrives before it is sent, so one early payload is proof. So is a late one that ends a silence.
      const isProof = error > 0 || this.#lateOutliers >= PERSISTENCE || silence > this.#tolerance;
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
export function onWire(ticks) {
  return Math.sign(ticks) * Math.round(Math.abs(ticks) / RESOLUTION) * RESOLUTION;
}

/**
 * @param {number} change
 * @param {number} most Either way.
 */
function limit(change, most) {
  return Math.max(-most, Math.min(most, change));
}
