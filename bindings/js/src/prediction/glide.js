import { ORIGIN, addScaled, blend, compose, distance, relativeTo } from "../pose.js";
import { blendRotations, composeRotations, invert, toQuaternion } from "../rotation.js";

/** @import { PathPose } from "../pose.js" */

/** A correction shrinks by a factor of e in this many seconds at best, and in this many at worst. */
const [QUICKEST, SLOWEST] = [0.1, 0.5];
/** Between those it is made up at this many times the entity's usual speed, so that it looks like movement. */
const HASTE = 1.25;
/** In metres a second, for one that has not moved. */
const DEFAULT_SPEED = 1;
/** The usual speed forgets over about this many inputs that moved it. */
const MEMORY = 32;
/** In metres and in radians. */
const NEGLIGIBLE = 1e-4;

/**
 * How a predicted entity is drawn: on the way through its newest input, and off by what is left of its corrections.
 * All of it is relative to one frame.
 */
export class Glide {
  /** Before the newest input, and after it. */
  #from;
  #to;
  #offset = ORIGIN.position;
  #turn = ORIGIN.rotation;
  /** @type {number | null} */
  #speed = null;

  /** @param {PathPose} pose */
  constructor(pose) {
    this.#from = this.#to = pose;
  }

  get isSettled() {
    return this.#offset === ORIGIN.position && this.#turn === ORIGIN.rotation;
  }

  /**
   * @param {number} share Of the way through its newest input.
   * @returns {PathPose}
   */
  at(share) {
    const { position, rotation } = blend(this.#from, this.#to, share);
    return { position: addScaled(position, this.#offset, 1), rotation: composeRotations(this.#turn, rotation) };
  }

  /**
   * Takes a new opinion of the same input, and stays where it is drawn.
   * @param {PathPose | undefined} from Without it, the input's stride stays.
   * @param {PathPose} to
   * @param {number} share
   */
  correct(from, to, share) {
    const [drawn, stride] = [this.at(share), addScaled(this.#to.position, this.#from.position, -1)];
    [this.#from, this.#to] = [from ?? { ...this.#from, position: addScaled(to.position, stride, -1) }, to];
    this.#startFrom(drawn, share);
  }

  /**
   * Goes on to a newer input.
   * @param {PathPose | undefined} from
   * @param {PathPose} to
   * @param {number} tickRate
   */
  advance(from, to, tickRate) {
    [this.#from, this.#to] = [from ?? this.#to, to];
    const stride = distance(this.#from.position, to.position);
    if (stride <= NEGLIGIBLE) return;
    const [speed, usual] = [stride * tickRate, this.#speed];
    // A dash or a blink is not usual.
    this.#speed = usual === null ? speed : usual + Math.min(speed - usual, usual) / MEMORY;
  }

  /**
   * Keeps its correction, and goes along with a pose that is not predicted.
   * @param {PathPose} pose
   */
  follow(pose) {
    [this.#from, this.#to, this.#speed] = [pose, pose, null];
  }

  /**
   * Makes it relative to another frame, and leaves it where it is in the world.
   * @param {PathPose} former
   * @param {PathPose} frame
   */
  reframe(former, frame) {
    const moved = (/** @type {PathPose} */ pose) => relativeTo(frame, compose(former, pose));
    const drawn = moved(this.at(1));
    [this.#from, this.#to] = [moved(this.#from), moved(this.#to)];
    this.#startFrom(drawn, 1);
  }

  /**
   * @param {PathPose | undefined} from
   * @param {PathPose} to
   */
  snap(from, to) {
    [this.#from, this.#to, this.#offset, this.#turn] = [from ?? to, to, ORIGIN.position, ORIGIN.rotation];
  }

  /** @param {number} seconds */
  ease(seconds) {
    const [quickest, slowest] = [QUICKEST, SLOWEST].map((time) => 1 - Math.exp(-seconds / time));
    const [length, wanted] = [Math.hypot(...this.#offset), HASTE * (this.#speed ?? DEFAULT_SPEED) * seconds];
    const left = length - Math.min(Math.max(wanted, length * slowest), length * quickest);
    this.#offset = left > NEGLIGIBLE ? addScaled(ORIGIN.position, this.#offset, left / length) : ORIGIN.position;
    this.#turn = blendRotations(this.#turn, ORIGIN.rotation, quickest);
    if (Math.hypot(...toQuaternion(this.#turn).slice(0, 3)) < NEGLIGIBLE / 2) this.#turn = ORIGIN.rotation;
  }

  /**
   * Makes the correction whatever has it drawn at `drawn`.
   * @param {PathPose} drawn
   * @param {number} share
   */
  #startFrom(drawn, share) {
    const { position, rotation } = blend(this.#from, this.#to, share);
    this.#offset = addScaled(drawn.position, position, -1);
    this.#turn = composeRotations(drawn.rotation, invert(rotation));
    this.ease(0);
  }
}
