// An entity is drawn at its *own time*, which trails the render time by its lag. While the lag covers the gap to its
// next pose it is interpolated. While the lag is still growing it *coasts* at its last velocity, and when the pose
// comes it continues from where it is.

import { BASE_DELAY, tickAt } from "../path.js";
import { addScaled, blend } from "../pose.js";
import { FULL_FORM, decodePose } from "../wire/pose.js";
import { MAX_STRIDE, TURNS, resolve } from "../wire/short.js";
import { Cadence, Step } from "./cadence.js";

/** @import { Stream } from "../path.js" */
/** @import { PathPose, Vector } from "../pose.js" */
/** @import { ShortPose } from "../wire/short.js" */
/** @import { Rate } from "./cadence.js" */
/** @import { Transfer } from "./transfer.js" */

/**
 * A pose as it was sent. Its form is its class's, or the full one while it carries something. `teleportedAt`
 * is when it last teleported, if the client may not know that, and otherwise at most 0.
 * @typedef {{ tick: number, steps: Vector, code: number, form: number, teleportedAt: number }} Sample
 */
/**
 * A sample, and the path to it from the one before.
 * @typedef {object} Leg
 * @property {Sample} to
 * @property {number} ticks How long the entity takes to get there, or waits to teleport.
 * @property {number} coasted How many ticks it had coasted when this leg began.
 * @property {boolean} isTeleport
 * @property {boolean} isContinuous Whether it was moving all the time since the sample before.
 * @property {Vector} velocity What it coasts at after this, in metres a tick.
 */

/** A velocity is taken over at least this many ticks, since over fewer it is mostly rounding. */
export const BASELINE = 4;
/** How many seconds before its own time an entity can still be drawn. */
const HISTORY = 0.25;
/** The most seconds for which it coasts towards a pose that a byte budget or a longer interval has put off. */
const LONGEST_COAST = 10;
/** For how many seconds an entity coasts because its next poses are lost. */
const COAST_AFTER_LOSS = 0.2;
/** The most samples kept beyond what the lag needs. It bounds the history while the render time stands still. */
const MAX_SAMPLES = 128;

/** One entity's recent poses, and the path that is drawn through them. */
export class Track {
  /** The tick of its entity's leave. What was lost from then on had no pose of it. */
  leftAt = Infinity;
  /** @type {Transfer | null} Its last change of carrier. */
  transfer = null;
  /** In order, and never empty. */
  #legs;
  #cadence;
  #stream;

  /**
   * @param {Sample} first
   * @param {Rate} rate
   * @param {number} precision
   * @param {Stream} stream
   */
  constructor(first, rate, precision, stream) {
    /** The tick of its first sample, or of its newest after a teleport. */
    this.placedAt = first.tick;
    this.#legs = [firstLeg(first)];
    this.#cadence = new Cadence(new Step(first.tick, rate));
    /** @readonly */
    this.precision = precision;
    this.#stream = stream;
  }

  get newest() {
    return this.#legs[this.#legs.length - 1].to;
  }

  get newestPose() {
    return this.decode(this.newest);
  }

  get rate() {
    return this.#cadence.newest.rate;
  }

  /**
   * The newest sample that is no later than `tick`.
   * @param {number} tick
   * @returns {Sample | undefined}
   */
  asOf(tick) {
    return this.#legs[this.#legBefore(tick)]?.to;
  }

  /**
   * The sample that a short pose stands for, unless the track lacks what that is guessed from.
   * @param {ShortPose} short
   * @param {number} tick
   * @param {number} form Its class's.
   * @returns {Sample | undefined}
   */
  resolve(short, tick, form) {
    const guess = short.stride === 0 ? this.asOf(tick) : this.#line(tick, short.stride);
    if (!guess) return undefined;
    const { steps, code } = resolve(short, guess);
    // With another form, it has been overtaken by a carrier's first full rotation, which would have replaced its own.
    return { tick, steps, code: guess.form === form ? code : guess.code, form: guess.form, teleportedAt: 0 };
  }

  /**
   * The newer of the two newest samples of the turns before `tick`, moved to where the line through both is then.
   * @param {number} tick
   * @param {number} stride
   * @returns {Sample | undefined}
   */
  #line(tick, stride) {
    let newer;
    for (let turn = tick - stride; turn >= tick - TURNS * stride; turn -= stride) {
      const older = this.asOf(turn);
      if (older?.tick !== turn) continue;
      if (newer) {
        const [ahead, apart] = [tick - newer.tick, newer.tick - turn];
        const [x, y, z] = newer.steps.map((steps, axis) => steps + Math.trunc(((steps - older.steps[axis]) * ahead) / apart));
        return { ...newer, steps: [x, y, z] };
      }
      newer = older;
    }
    return undefined;
  }

  /**
   * The moment at which it is drawn when the render time is `time`.
   * @param {number} time
   */
  ownTime(time) {
    return time - this.#cadence.lag(time, this.#stream.holdback);
  }

  /**
   * Changes the rate. A change that arrives late takes effect from now, so that the entity doesn't jump.
   * @param {Rate} rate
   * @param {number} tick
   * @param {number} now The render time.
   */
  setRate(rate, tick, now) {
    const [former, { holdback, tickRate }] = [this.#cadence.newest, this.#stream];
    if (rate.kind === former.rate.kind && rate.ticks === former.rate.ticks) return;
    const since = Math.max(tick, tickAt(now + BASE_DELAY), former.since);
    this.#cadence.push(former.followedBy(since, rate, holdback), tickAt(this.ownTime(now)) - tickRate);
    this.recompute(since, now);
  }

  /**
   * Takes a sample, unless it is older than the whole track.
   * @param {Sample} sample
   * @param {number} now The render time.
   */
  insert(sample, now) {
    const before = this.#legBefore(sample.tick);
    if (before < 0) return;
    if (sample.form === FULL_FORM) this.#refine(before, sample);
    if (this.#legs[before].to.tick === sample.tick) return;
    if (sample.teleportedAt > this.#legs[before].to.tick) this.placedAt = Math.max(this.placedAt, sample.tick);
    if (before + 1 === this.#legs.length) {
      this.#legs.push(this.#leg(before, sample, now));
    } else {
      this.#legs.splice(before + 1, 0, firstLeg(sample));
      this.recompute(sample.tick, now);
    }
  }

  /**
   * Recomputes the legs from `tick` on, after a pose, a rate or a holdback has arrived out of order.
   * @param {number} tick
   * @param {number} now The render time.
   */
  recompute(tick, now) {
    for (let at = Math.max(this.#legBefore(tick - 1) + 1, 1); at < this.#legs.length; at++) {
      const { to } = this.#legs[at];
      this.#legs[at] = this.#leg(at - 1, to, Math.min(now, to.tick - BASE_DELAY));
    }
  }

  /**
   * Drops what is no longer drawn, nor needed for a velocity or a line.
   * @param {number} now The render time.
   */
  trim(now) {
    const [legs, own] = [this.#legs, this.ownTime(now)];
    const needed = Math.max(BASELINE, TURNS * Math.min(this.rate.ticks, MAX_STRIDE));
    const horizon = Math.min(own - HISTORY * this.#stream.tickRate, this.newest.tick - needed);
    const most = MAX_SAMPLES + tickAt(now - own);
    while (legs.length > most || (legs.length > 1 && legs[1].to.tick <= horizon)) legs.shift();
  }

  /**
   * Restarts the track in a new carrier's frame.
   * @param {Transfer} transfer
   */
  reframe(transfer) {
    this.#legs = [{ ...firstLeg(transfer.first), velocity: toSingle(transfer.velocity) }];
    this.transfer = transfer;
  }

  /**
   * Whether it teleports later than `since`, and no later than `until`.
   * @param {number} since
   * @param {number} until
   */
  teleportsBetween(since, until) {
    return this.#legs.some(({ to, isTeleport }) => isTeleport && since < to.tick && to.tick <= until);
  }

  /**
   * Its pose in the frame that it is in now.
   * @param {number} time Its own time.
   */
  poseAt(time) {
    const from = this.#legBefore(time);
    if (from < 0) return this.decode(this.#legs[0].to);
    const leg = this.#legs[from + 1];
    if (!leg || leg.to.tick - time >= leg.ticks) return this.#coasted(from, this.#coast(from, time));
    const left = leg.isTeleport ? 1 : (leg.to.tick - time) / leg.ticks;
    return blend(this.#coasted(from, leg.coasted), this.decode(leg.to), 1 - left);
  }

  /** @param {Sample} sample */
  decode(sample) {
    return decodePose(sample, this.precision);
  }

  /** @param {number} time */
  #legBefore(time) {
    return this.#legs.findLastIndex(({ to }) => to.tick <= time);
  }

  /**
   * @param {number} before
   * @param {Sample} to
   * @param {number} now
   * @returns {Leg}
   */
  #leg(before, to, now) {
    const since = this.#legs[before].to.tick;
    const gap = to.tick - since;
    let [span, heardAt] = [Infinity, Math.max(now, to.tick - BASE_DELAY)];
    // One tick without a pose doesn't mean a stop: a change to an interval of 2 may be in flight.
    if (gap > BASE_DELAY && to.tick > this.#deadline(since)) {
      // It was still resting on the last of its turns that passed without a pose.
      const [interval, holdback] = [this.#cadence.at(to.tick).rate.ticks, this.#holdback(to.tick)];
      span = interval + holdback;
      while (span < gap && this.#stream.lostTicks.anyBetween(to.tick - span - holdback, to.tick - span)) {
        [span, heardAt] = [span + interval + holdback, now];
      }
    }
    const [earliest, heard] = [to.tick - Math.min(span, gap), this.ownTime(heardAt)];
    const start = heard < to.tick ? Math.max(earliest, heard) : earliest;
    const [ticks, coasted] = [to.tick - start, this.#coast(before, start)].map(Math.fround);

    const isTeleport = to.teleportedAt > since;
    const [isContinuous, from] = [span >= gap && !isTeleport, this.#baseline(before, to.tick)];
    // A new marker's first refresh can come a tick after it, and one step says nothing of a whole period.
    const isHasty = to.tick - from.tick < BASELINE && this.#cadence.at(from.tick).rate.kind === "marker";
    const scale = isContinuous && !isHasty ? this.precision / (to.tick - from.tick) : 0;
    const velocity = toSingle(addScaled([0, 0, 0], addScaled(to.steps, from.steps, -1), scale));
    return { to, ticks, coasted, isTeleport, isContinuous, velocity };
  }

  /** @param {number} tick */
  #holdback(tick) {
    return this.#cadence.at(tick).isHeldBack ? this.#stream.holdback.at(tick).rate.ticks : 0;
  }

  /**
   * The tick by which the pose after that of `since` is sent, unless the entity has stopped.
   * @param {number} since
   */
  #deadline(since) {
    const turn = this.#cadence.dueAfter(since, since + 1);
    return this.#cadence.at(turn).isHeldBack ? this.#stream.holdback.dueAfter(turn, turn) : turn;
  }

  /**
   * How many ticks it has coasted past a sample. If no pose follows, this falls back to 0 by the deadline.
   * @param {number} at
   * @param {number} time Its own time.
   */
  #coast(at, time) {
    const [since, { lostTicks, tickRate }] = [this.#legs[at].to.tick, this.#stream];
    const ahead = time - since;
    if (ahead <= 0 || !this.#legs[at].velocity.some(Boolean)) return 0;
    const awaitedUntil = (/** @type {number} */ tick) => Math.max(0, this.ownTime(tick - BASE_DELAY) - since);
    let deadline = this.#deadline(since);
    let reach = Math.min(awaitedUntil(deadline), LONGEST_COAST * tickRate);
    // A held-back pose may be in any of several datagrams, so a loss among them is common, and counts only once.
    const [holdback, afterLoss] = [this.#holdback(deadline), reach + COAST_AFTER_LOSS * tickRate];
    while (lostTicks.anyBetween(deadline - holdback, Math.min(deadline, this.leftAt - 1)) && (holdback === 0 || reach < afterLoss)) {
      [deadline, reach] = [this.#deadline(deadline), afterLoss];
    }
    const [due, awaited] = [deadline - since, awaitedUntil(deadline)];
    const out = Math.min(ahead, awaited, reach);
    return ahead <= awaited ? out : out * Math.max(0, (due - ahead) / (due - awaited));
  }

  /**
   * @param {number} at
   * @param {number} ticks
   * @returns {PathPose}
   */
  #coasted(at, ticks) {
    const pose = this.decode(this.#legs[at].to);
    return { ...pose, position: addScaled(pose.position, this.#legs[at].velocity, ticks) };
  }

  /**
   * The sample, no later than that at `from`, that a velocity as of `tick` is taken from.
   * @param {number} from
   * @param {number} tick
   */
  #baseline(from, tick) {
    const legs = this.#legs;
    while (from > 0 && legs[from].isContinuous && tick - legs[from].to.tick < BASELINE) from--;
    return legs[from].to;
  }

  /**
   * A carrier's first full rotation replaces the rounded ones before it, whose steps would swing a passenger far from
   * the pivot.
   * @param {number} newest
   * @param {Sample} full
   */
  #refine(newest, { form, code }) {
    for (let at = newest; at >= 0 && this.#legs[at].to.form !== form; at--) {
      this.#legs[at].to = { ...this.#legs[at].to, form, code };
    }
  }
}

/**
 * @param {Sample} to
 * @returns {Leg}
 */
function firstLeg(to) {
  return { to, ticks: 0, coasted: 0, isTeleport: false, isContinuous: false, velocity: [0, 0, 0] };
}

/**
 * @param {Vector} vector
 * @returns {Vector}
 */
function toSingle([x, y, z]) {
  return [Math.fround(x), Math.fround(y), Math.fround(z)];
}
