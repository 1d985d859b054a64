// How far apart an entity's poses come, and so how far behind the render time it is drawn.

import { BASE_DELAY, tickAt } from "../path.js";

/**
 * How poses are sent. A pawn's come on every tick while it moves, whatever the byte budget; a replica's once in
 * `ticks` while it moves; a marker's once in `ticks` always. The holdback is not an entity's rate, but how much later
 * than its turn any pose may come.
 * @typedef {{ kind: "pawn" | "replica" | "marker" | "holdback", ticks: number }} Rate
 */

// How fast a lag changes, per tick. An entity's own lag and the holdback's add up.
const RISE = 0.18;
const FALL = 0.22;
const FALL_OF_HOLDBACK = 0.1;
/** The most past steps that are kept. The holdback's steps also expire after this many ticks. */
const MEMORY = 2048;

/**
 * The lag at which the next pose always comes before it is needed.
 * @param {Rate} rate
 */
function lagFor({ kind, ticks }) {
  return kind === "holdback" ? ticks : Math.max(0, ticks - BASE_DELAY);
}

/** A rate that holds from some tick on, and the lag as it eases towards that rate's target. */
export class Step {
  #lag;

  /**
   * @param {number} since
   * @param {Rate} rate
   * @param {number} lag The lag at render time `since - BASE_DELAY`. A first step starts at its target.
   */
  constructor(since, rate, lag = lagFor(rate)) {
    this.since = since;
    this.rate = rate;
    this.#lag = Math.fround(lag);
  }

  get isHeldBack() {
    return this.rate.kind === "replica" || this.rate.kind === "marker";
  }

  /**
   * The step that follows this one without a jump.
   * @param {number} since
   * @param {Rate} rate
   * @param {Cadence} holdback
   * @returns {Step}
   */
  followedBy(since, rate, holdback) {
    const time = since - BASE_DELAY;
    return new Step(since, rate, this.lag(time, holdback) - new Step(since, rate).#sharedLag(time, holdback));
  }

  /**
   * How far behind the render time `time` the entity is drawn.
   * @param {number} time
   * @param {Cadence} holdback
   * @returns {number}
   */
  lag(time, holdback) {
    const [from, elapsed] = [this.#lag, Math.max(0, time - (this.since - BASE_DELAY))];
    const fall = this.rate.kind === "holdback" ? FALL_OF_HOLDBACK : FALL;
    const own = Math.min(Math.max(lagFor(this.rate), from - fall * elapsed), from + RISE * elapsed);
    return own + this.#sharedLag(time, holdback);
  }

  /**
   * @param {number} time
   * @param {Cadence} holdback
   */
  #sharedLag(time, holdback) {
    return this.isHeldBack ? holdback.lag(time, holdback) : 0;
  }
}

/** The recent steps of one entity, or of the holdback. */
export class Cadence {
  /** In order, and never empty. The first also applies to all earlier ticks. */
  #steps;

  /** @param {Step} first */
  constructor(first) {
    this.#steps = [first];
  }

  static withoutHoldback() {
    return new Cadence(new Step(0, { kind: "holdback", ticks: 0 }));
  }

  get newest() {
    return this.#steps[this.#steps.length - 1];
  }

  /**
   * Adds a step that is no earlier than the newest, and forgets those that ended before `horizon`.
   * @param {Step} step
   * @param {number} horizon
   */
  push(step, horizon) {
    const steps = this.#steps;
    if (this.newest.since >= step.since) steps.pop();
    steps.push(step);
    while (steps.length - 1 > MEMORY || (steps.length > 2 && steps[1].since + 2 * steps[1].rate.ticks < horizon)) {
      steps.shift();
    }
  }

  /**
   * Changes the holdback from `since` on. A change that arrives out of order is inserted before the later ones.
   * @param {number} since
   * @param {number} ticks
   */
  holdBack(since, ticks) {
    const later = this.#steps.splice(this.#indexAt(since) + 1);
    for (const step of [new Step(Math.max(since, this.newest.since), { kind: "holdback", ticks }), ...later]) {
      this.push(this.newest.followedBy(step.since, step.rate, this), since - MEMORY);
    }
  }

  /**
   * The step that holds on a tick.
   * @param {number} tick
   */
  at(tick) {
    return this.#steps[this.#indexAt(tick)];
  }

  /**
   * The first tick from `from` on at which a full interval has passed since `since`. For a marker, infinity.
   * @param {number} since
   * @param {number} from
   */
  dueAfter(since, from) {
    for (let index = this.#indexAt(from); ; index++) {
      const [{ rate }, next] = [this.#steps[index], this.#steps[index + 1]];
      const due = rate.kind === "marker" ? Infinity : Math.max(from, since + rate.ticks);
      if (!next || due < next.since) return due;
      from = next.since;
    }
  }

  /**
   * @param {number} time
   * @param {Cadence} holdback
   */
  lag(time, holdback) {
    return this.at(tickAt(time + BASE_DELAY)).lag(time, holdback);
  }

  /** @param {number} tick */
  #indexAt(tick) {
    let index = this.#steps.length - 1;
    while (index > 0 && this.#steps[index].since > tick) index--;
    return index;
  }
}
