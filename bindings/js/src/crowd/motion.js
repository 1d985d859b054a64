// Where a figure is drawn. Times are in seconds on the client's own clock, so no change to its estimate of the
// server's makes a figure jump.
//
// Samples can be a second apart, and interpolating between them would be a second late. So a figure follows a straight
// *course* onward from its last samples, and when that changes it eases over from where it is drawn.

import { shortestTurn } from "../rotation.js";
import { PoseSum } from "./sum.js";

/** @import { Vector } from "../pose.js" */

/** @typedef {{ position: Vector, velocity: Vector, yaw: number }} Movement */

/** Whole steps often tie with a threshold, so what meets one is rounded to single precision, as in the Rust client. */
const { fround } = Math;

/**
 * How long it takes to ease onto a new course, unless that would take it past this speed, at which a frame's step begins
 * to look like a jump. One that is nearly as fast by itself may still go this much faster, and a quarter.
 */
const EASING = fround(0.4);
const TOP_SPEED = 24;
const LEAST_CATCH_UP = 4;
/** Over this many seconds, the velocity of a figure that keeps turning says nothing of where it goes next. */
const FICKLE = 3;
const SINGLE_EPSILON = 2 ** -23;
/** It keeps to a course for this many gaps between samples, which outlasts a lost one, and for at least this long. */
const GAPS_AHEAD = 2.5;
const LEAST_AHEAD = 1.5;
/**
 * While samples lie within this many steps of the course, they are averaged over up to this long, since over less a
 * velocity is mostly rounding.
 */
const ROUNDING = 1.5;
const MEMORY = 1.5;

// A motion's numbers share one array, since as fields each would be a box of its own somewhere in the heap.
/** The course, which holds as of `SINCE` and for `AHEAD` seconds. */
const [POSITION, VELOCITY, YAW, SINCE, AHEAD] = [0, 3, 6, 7, 8];
/** What it differed from the course by at `EASED_AT`, which fades over `EASED_OVER` seconds. */
const [EASED_AT, EASED_OVER, OFFSET, SWERVE, TURN] = [9, 10, 11, 14, 17];
/** The velocity that its samples gave, and for how long they have kept to it. */
const [TREND, STEADY_FOR] = [18, 21];
/** How many of them say where it is drawn. */
export const POSE_NUMBERS = TURN + 1;
const UNSET = Array.from({ length: STEADY_FOR + 1 }, () => NaN);

/** Working space. */
const SURPRISE = new Float32Array(3);

/**
 * Adds a motion's pose to a sum.
 * @param {number[]} it
 * @param {number} at Where the motion's numbers begin.
 * @param {PoseSum} sum
 */
export function addPose(it, at, sum) {
  const eased = (sum.time - it[at + EASED_AT]) / it[at + EASED_OVER];
  const share = Math.max(0, Math.min(eased, 1));
  // A cubic, so that its velocity doesn't jump either.
  const rest = (1 - share) * (1 - share);
  const left = rest * (1 + 2 * share);
  const carried = rest * share * it[at + EASED_OVER];
  const onward = Math.min(sum.time - it[at + SINCE], it[at + AHEAD]);
  sum.yaw = fround(it[at + YAW] + it[at + TURN] * left);
  sum.x += it[at + POSITION] + it[at + VELOCITY] * onward + it[at + OFFSET] * left + it[at + SWERVE] * carried;
  at++;
  sum.y += it[at + POSITION] + it[at + VELOCITY] * onward + it[at + OFFSET] * left + it[at + SWERVE] * carried;
  at++;
  sum.z += it[at + POSITION] + it[at + VELOCITY] * onward + it[at + OFFSET] * left + it[at + SWERVE] * carried;
}

export class Motion {
  #numbers = UNSET.slice();

  clone() {
    const copy = new Motion();
    copy.#numbers = this.#numbers.slice();
    return copy;
  }

  /**
   * Stands it still, and forgets its past.
   * @param {Vector} position
   * @param {number} yaw
   * @param {number} time
   */
  stand(position, yaw, time) {
    const it = this.#numbers;
    for (let at = 0; at < it.length; at++) it[at] = at < VELOCITY ? position[at] : 0;
    it[YAW] = yaw;
    it[SINCE] = it[EASED_AT] = time;
    it[AHEAD] = LEAST_AHEAD;
    it[EASED_OVER] = EASING;
  }

  /** @param {PoseSum} sum */
  addTo(sum) {
    addPose(this.#numbers, 0, sum);
  }

  /**
   * Copies the numbers that `addPose` reads.
   * @param {number[]} numbers
   * @param {number} start
   */
  copyTo(numbers, start) {
    for (let at = 0; at < POSE_NUMBERS; at++) numbers[start + at] = this.#numbers[at];
  }

  /**
   * @param {number} time
   * @returns {Movement}
   */
  at(time) {
    const it = this.#numbers;
    const sum = new PoseSum(time);
    this.addTo(sum);
    const share = Math.max(0, Math.min((time - it[EASED_AT]) / it[EASED_OVER], 1));
    const ofCourse = this.#isOnCourse(time) ? 1 : 0;
    const ofOffset = ((-6 * share) / it[EASED_OVER]) * (1 - share);
    const ofSwerve = (1 - 3 * share) * (1 - share);
    const speed = (/** @type {number} */ axis) =>
      it[VELOCITY + axis] * ofCourse + it[OFFSET + axis] * ofOffset + it[SWERVE + axis] * ofSwerve;
    return { position: sum.position, velocity: [speed(0), speed(1), speed(2)], yaw: sum.yaw };
  }

  /**
   * Sets its course by a sample.
   * @param {Vector} position
   * @param {number} yaw
   * @param {number} time
   * @param {number} gap The seconds since the sample before.
   * @param {number} precision What the position is rounded to.
   */
  follow(position, yaw, time, gap, precision) {
    const it = this.#numbers;
    const climb = it[TREND + 1];
    let squared = 0;
    for (let axis = 0; axis < 3; axis++) {
      SURPRISE[axis] = fround(position[axis] - it[POSITION + axis]) - fround(it[TREND + axis] * gap);
      squared = fround(squared + fround(SURPRISE[axis] * SURPRISE[axis]));
    }
    const isSteady = fround(Math.sqrt(squared)) <= fround(ROUNDING * fround(precision));
    // The gains of a least-squares line through so many samples. With two, it goes through both.
    const samples = fround(2 + (isSteady ? fround(it[STEADY_FOR] / gap) : 0));
    const pairs = fround(samples * fround(samples + 1));
    const behind = fround(1 - fround(fround(4 * samples - 2) / pairs));
    const faster = fround(fround(6 / pairs) / gap);
    for (let axis = 0; axis < 3; axis++) {
      it[POSITION + axis] = position[axis] - fround(SURPRISE[axis] * behind);
      it[TREND + axis] = fround(it[TREND + axis] + fround(SURPRISE[axis] * faster));
    }
    const change = Math.sqrt(squared) * faster;
    const trust = 1 - (change / Math.max(this.#length(TREND), change, SINGLE_EPSILON)) * Math.min(gap / FICKLE, 1);
    it[VELOCITY] = it[TREND] * trust;
    // A slope goes on and a jump doesn't, so it climbs no faster than on both of its last two legs.
    it[VELOCITY + 1] = Math.max(Math.min(climb, 0), Math.min(it[TREND + 1], Math.max(climb, 0))) * trust;
    it[VELOCITY + 2] = it[TREND + 2] * trust;
    it[STEADY_FOR] = isSteady ? Math.min(fround(it[STEADY_FOR] + gap), MEMORY) : 0;
    it[YAW] = yaw;
    it[SINCE] = time;
    it[AHEAD] = Math.max(fround(GAPS_AHEAD * gap), LEAST_AHEAD);
  }

  /**
   * Takes a velocity from elsewhere.
   * @param {Vector} velocity
   * @param {{ position: Vector, time: number } | null} newer A position to take as well.
   */
  steer(velocity, newer) {
    const it = this.#numbers;
    for (let axis = 0; axis < 3; axis++) {
      it[VELOCITY + axis] = it[TREND + axis] = fround(velocity[axis]);
      if (newer) it[POSITION + axis] = newer.position[axis];
    }
    if (newer) it[SINCE] = newer.time;
    it[STEADY_FOR] = Math.max(it[STEADY_FOR], EASING);
  }

  /**
   * Makes it go on at `time` from how it is drawn. It follows every change of course.
   * @param {Movement} drawn
   * @param {number} time
   */
  easeFrom(drawn, time) {
    const it = this.#numbers;
    const onward = Math.min(time - it[SINCE], it[AHEAD]);
    const ofCourse = this.#isOnCourse(time) ? 1 : 0;
    for (let axis = 0; axis < 3; axis++) {
      it[OFFSET + axis] = drawn.position[axis] - (it[POSITION + axis] + it[VELOCITY + axis] * onward);
      it[SWERVE + axis] = drawn.velocity[axis] - it[VELOCITY + axis] * ofCourse;
    }
    it[TURN] = shortestTurn(it[YAW], drawn.yaw);
    it[EASED_AT] = time;
    it[EASED_OVER] = Math.max(this.timeToCover(this.#length(OFFSET)), EASING);
  }

  /**
   * How long it takes to make up ground without seeming to jump.
   * @param {number} metres
   */
  timeToCover(metres) {
    // At its fastest the cubic goes at one and a half times its mean, and overshoots by a third of the swerve.
    const speed = this.#length(VELOCITY);
    const spare = Math.max(TOP_SPEED - speed - this.#length(SWERVE) / 3, LEAST_CATCH_UP + speed / 4);
    return Math.min((1.5 * metres) / spare, 2 * this.#numbers[AHEAD]);
  }

  /**
   * If it is still on its course, keeps it there for so many seconds more.
   * @param {number} now
   * @param {number} seconds
   */
  prolong(now, seconds) {
    const it = this.#numbers;
    if (this.#isOnCourse(now)) it[AHEAD] = Math.max(it[AHEAD], fround(now - it[SINCE] + seconds));
  }

  /** @param {number} time */
  #isOnCourse(time) {
    return fround(time - this.#numbers[SINCE]) < this.#numbers[AHEAD];
  }

  /** @param {number} at Where a vector begins. */
  #length(at) {
    const it = this.#numbers;
    return Math.sqrt(it[at] * it[at] + it[at + 1] * it[at + 1] + it[at + 2] * it[at + 2]);
  }
}
