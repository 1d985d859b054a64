import { blend, copy } from "./pose.js";

/** @import { Pose, Vector } from "./pose.js" */

/**
 * @typedef {object} Sample
 * @property {number} tick
 * @property {Pose} pose
 * @property {boolean} snap It is not approached from the sample before.
 * @property {Vector} [steps] Only on a pose that the server sent.
 */

const MAX_SAMPLES = 48;
/** In ticks per tick. Any faster, and a change of interval shows as a stumble. */
const LAG_EASING = 0.25;

/** The recent poses of one entity, and how far behind the render time they are shown. */
export class Track {
  /** @type {Sample[]} Oldest first, and never empty. */
  samples;
  #lag;

  /**
   * @param {Sample} first
   * @param {number} interval
   */
  constructor(first, interval) {
    this.samples = [first];
    this.#lag = { from: lagFor(interval), to: lagFor(interval), since: first.tick };
  }

  get newest() {
    return this.samples[this.samples.length - 1];
  }

  /**
   * @param {number} interval
   * @param {number} tick
   */
  setInterval(interval, tick) {
    const to = lagFor(interval);
    if (to !== this.#lag.to) this.#lag = { from: this.lagAt(tick), to, since: tick };
  }

  /** @param {number} time */
  lagAt(time) {
    const { from, to, since } = this.#lag;
    const reach = Math.max(0, time - since) * LAG_EASING;
    return from + Math.max(-reach, Math.min(reach, to - from));
  }

  /**
   * Adds the newest pose.
   * @param {Sample} sample
   * @param {number} restedUntil The entity stood at the pose before until this tick.
   */
  push(sample, restedUntil) {
    const { tick, pose } = this.newest;
    if (restedUntil > tick) this.samples.push({ tick: restedUntil, pose, snap: false });
    this.samples.push(sample);
    this.samples.splice(0, this.samples.length - MAX_SAMPLES);
  }

  /**
   * The pose to draw at a render time. It waits at the newest, because an entity that has stopped isn't sent,
   * and would overshoot.
   * @param {number} time
   */
  shownAt(time) {
    const tick = time - this.lagAt(time);
    const index = this.samples.findLastIndex((sample) => sample.tick <= tick);
    const [from, to] = [this.samples[Math.max(index, 0)], this.samples[index + 1]];
    if (index < 0 || !to || to.snap) return copy(from.pose);
    return blend(from.pose, to.pose, (tick - from.tick) / (to.tick - from.tick));
  }
}

/** @param {number} interval */
function lagFor(interval) {
  return Math.max(0, interval - 2);
}
