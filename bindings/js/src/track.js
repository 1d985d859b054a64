import { BASE_DELAY, limit } from "./clock.js";
import { blend, copy } from "./pose.js";
import { FULL_FORM } from "./wire/pose.js";

/** @import { Pose, Vector } from "./pose.js" */
/** @import { Receipts } from "./receipts.js" */

/**
 * @typedef {object} Sample
 * @property {number} tick
 * @property {number} span Over how many ticks the entity moved here. Before those it rested, and with 0 it teleported.
 * @property {Pose} pose
 * @property {Vector} steps
 */

/** Bounds the history of a client whose render time stands still. */
const MAX_SAMPLES = 128;
/** An entity's own clock runs this much fast or slow while its lag changes. */
const LAG_SLEW = 0.25;
/** A lag that is no longer needed is gone within this many ticks. */
const LONGEST_FALL = 24;

/** One entity's recent poses, and the smooth path through them. Times are in ticks. */
export class Track {
  /** @type {Sample[]} Oldest first, and never empty. */
  #samples;
  /** The interval until `since`. */
  #former;
  /** How much further behind than the render time it is drawn, to cover its interval. */
  #lag;

  /**
   * @param {Sample} first
   * @param {number} interval
   * @param {number} form Its class's rotation form.
   */
  constructor(first, interval, form) {
    this.hasAngles = form !== FULL_FORM;
    this.interval = interval;
    this.#samples = [first];
    this.#former = { interval, since: 0 };
    this.#lag = { from: lagFor(interval), to: lagFor(interval), since: 0 };
  }

  get newest() {
    return this.#samples[this.#samples.length - 1];
  }

  /**
   * The sample that a pose would follow, unless that pose is known already or too old.
   * @param {number} tick
   */
  before(tick) {
    const sample = this.#samples.findLast((sample) => sample.tick <= tick);
    return sample?.tick === tick ? undefined : sample;
  }

  /**
   * For how long the entity may have been moving to a pose of `tick`, from one of `since`. It was still at the
   * old one on the last of its turns whose datagram arrived without it.
   * @param {number} since
   * @param {number} tick
   * @param {Receipts} receipts
   */
  span(since, tick, receipts) {
    const [gap, former] = [tick - since, this.#former];
    let span = this.interval;
    while (span < gap && receipts.isDoubtful(tick - span)) span += this.interval;
    if (tick < former.since + span) span = Math.max(span, Math.max(0, tick - former.since) + former.interval);
    return Math.min(span, gap);
  }

  /**
   * @param {number} interval
   * @param {number} tick From when it applies.
   * @param {number} renderTime
   */
  setInterval(interval, tick, renderTime) {
    this.#former = { interval: this.interval, since: tick };
    this.interval = interval;
    this.expectEvery(interval, renderTime);
  }

  /**
   * Adds a sample that has one `before` it.
   * @param {Sample} sample
   * @param {number} horizon What is older than this is forgotten.
   */
  insert(sample, horizon) {
    const samples = this.#samples;
    samples.splice(samples.findLastIndex(({ tick }) => tick < sample.tick) + 1, 0, sample);
    const oldest = horizon - Math.max(this.#lag.from, this.#lag.to);
    while (samples.length > MAX_SAMPLES || (samples.length > 1 && samples[1].tick < oldest)) samples.shift();
  }

  /** @param {Sample} sample It replaces the whole history. */
  restart(sample) {
    this.#samples = [sample];
  }

  /**
   * Whether it teleports later than `since`, and no later than `until`.
   * @param {number} since
   * @param {number} until
   */
  teleportsBetween(since, until) {
    return this.#samples.some(({ tick, span }, index) => index > 0 && span === 0 && since < tick && tick <= until);
  }

  /**
   * Eases the lag towards what poses this many ticks apart need.
   * @param {number} ticks
   * @param {number} renderTime
   */
  expectEvery(ticks, renderTime) {
    const to = lagFor(ticks);
    if (to !== this.#lag.to) this.#lag = { from: this.lagAt(renderTime), to, since: renderTime };
  }

  /**
   * The client's render time has gone back. The lag takes up what it can, so that the entity stays where it is drawn.
   * @param {number} renderTime
   * @param {number} setback
   * @returns {number} The rest, which was past its newest pose, where it rests anyway.
   */
  setBack(renderTime, setback) {
    const left = this.lagAt(renderTime + setback) - setback;
    this.#lag = { from: Math.max(0, left), to: this.#lag.to, since: renderTime };
    return Math.max(0, -left);
  }

  /** @param {number} renderTime */
  lagAt(renderTime) {
    const { from, to, since } = this.#lag;
    // A rise has to be complete within one of the longer intervals, or the poses run out.
    const slew = Math.max(LAG_SLEW, (to - from) / (to + BASE_DELAY), (from - to) / LONGEST_FALL);
    return from + limit(to - from, Math.max(0, renderTime - since) * slew);
  }

  /**
   * Past the newest sample it holds still, or with a `reach` runs on for that long and then comes back.
   * @param {number} time
   * @param {number} reach
   */
  poseAt(time, reach) {
    const samples = this.#samples;
    const next = Math.min(samples.findLastIndex(({ tick }) => tick <= time) + 1, samples.length - 1);
    if (next === 0) return copy(samples[0].pose);
    const [from, to] = [samples[next - 1], samples[next]];
    const [past, span] = [time - to.tick, Math.min(to.span, to.tick - from.tick)];
    const ahead = past < 0 ? past : Math.max(0, Math.min(past, 2 * reach - past));
    if (ahead === 0 || span === 0) return copy(ahead < 0 ? from.pose : to.pose);
    return blend(from.pose, to.pose, Math.max(0, 1 + ahead / span), this.hasAngles);
  }
}

/** @param {number} interval */
function lagFor(interval) {
  return Math.max(0, interval - BASE_DELAY);
}
