// How a predicted spawn moves, alone and then together with its replica.

import { addScaled, blend } from "./pose.js";

/** @import { PathPose, Quaternion, Vector } from "./pose.js" */

/**
 * How the client expects an entity to move from its spawn on, in the world, in metres and seconds.
 * @typedef {object} Flight
 * @property {Vector} position Where it starts.
 * @property {Quaternion} [rotation]
 * @property {number} [classId] The class that the server will give it.
 * @property {Vector} [velocity]
 * @property {Vector} [acceleration] Such as gravity.
 * @property {number} [seconds] After how long it stops, at what the client expects it to hit.
 */

/**
 * A point of a merge, in seconds since the spawn: the age at which the replica's own path is drawn, how far along its
 * flight it is shown, and how much it shows of the difference between the two.
 * @typedef {{ realAge: number, age: number, share: number }} Stage
 */

/** By this share a confirmed spawn flies slower, until its replica has caught up with it. */
const SLOWING = 0.4;

/**
 * A copy that has every field.
 * @param {Flight} flight
 * @returns {Required<Flight>}
 */
export function checkFlight(flight) {
  const { position, rotation = [0, 0, 0, 1], velocity = [0, 0, 0], acceleration = [0, 0, 0] } = flight;
  const { classId = 0, seconds = Infinity } = flight;
  for (const [name, parts] of Object.entries({ position, rotation, velocity, acceleration })) {
    const count = name === "rotation" ? 4 : 3;
    const isValid = parts?.length === count && parts.every((part) => Number.isFinite(part));
    if (!isValid) throw new RangeError(`a flight's ${name} is ${parts}, but must be ${count} finite numbers`);
  }
  if (!(seconds >= 0)) throw new RangeError(`a flight lasts ${seconds} seconds, but that must be at least 0`);
  return structuredClone({ position, rotation, velocity, acceleration, classId, seconds });
}

/**
 * @param {Required<Flight>} flight
 * @param {number} age
 * @returns {PathPose}
 */
export function flownPose({ position, rotation, velocity, acceleration, seconds }, age) {
  const flown = Math.max(0, Math.min(age, seconds));
  return { position: addScaled(position, addScaled(velocity, acceleration, flown / 2), flown), rotation };
}

/**
 * A flight that gives way to its replica's path. The replica is a round trip and the render delay behind, so moving
 * straight towards it would turn an arrow round. The flight slows down instead, and takes on the difference in course.
 */
export class Merge {
  #flight;
  /** @type {Stage} */
  #from;
  /** @type {Stage} */
  #to;
  /** The ages of the replica's first and last pose. */
  #first;
  #last = Infinity;

  /**
   * @param {Required<Flight>} flight
   * @param {number} age The flight's.
   * @param {number} realAge The replica's.
   * @param {number} first The age at which the replica's path begins.
   */
  constructor(flight, age, realAge, first) {
    const end = realAge + Math.abs(age - realAge) / SLOWING;
    this.#flight = flight;
    this.#first = first;
    this.#from = { realAge, age, share: 0 };
    this.#to = { realAge: end, age: end, share: 1 };
  }

  /** @param {number} realAge */
  isOver(realAge) {
    return realAge >= this.#to.realAge;
  }

  /**
   * Learns where the path ends, and makes for there, unless the flight is more than a tick past it.
   * @param {number} realAge
   * @param {number} last
   * @param {number} tick In seconds.
   */
  end(realAge, last, tick) {
    const now = this.#stage(realAge);
    const age = Math.min(now.age, this.#flight.seconds);
    this.#last = last;
    if (realAge < last && last < this.#to.realAge && age <= last + tick) {
      [this.#from, this.#to] = [{ ...now, age }, { realAge: last, age: last, share: 1 }];
    }
  }

  /**
   * @param {number} realAge
   * @param {PathPose} real Where the replica's own path has it.
   */
  pose(realAge, real) {
    if (this.isOver(realAge)) return real;
    const { age, share } = this.#stage(realAge);
    const flown = flownPose(this.#flight, age);
    const expected = flownPose(this.#flight, Math.min(Math.max(realAge, this.#first), this.#last));
    const position = addScaled(real.position, addScaled(flown.position, expected.position, -1), 1);
    return blend(flown, { position, rotation: real.rotation }, share);
  }

  /**
   * @param {number} realAge
   * @returns {Stage}
   */
  #stage(realAge) {
    const [from, to] = [this.#from, this.#to];
    const done = Math.max(0, Math.min((realAge - from.realAge) / (to.realAge - from.realAge), 1));
    return { realAge, age: from.age + (to.age - from.age) * done, share: from.share + (to.share - from.share) * done };
  }
}
