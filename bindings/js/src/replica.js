import { copy } from "./pose.js";

/** @import { Motion } from "./motion.js" */
/** @import { Attribute } from "./wire/state.js" */
/** @import { ClassInfo } from "./wire/welcome.js" */

/** The client's copy of an entity that it holds. The client updates it in place. */
export class Replica {
  /** @type {Replica | null} What it rides. */
  carrier = null;
  /** @type {Map<number, Attribute>} By id. */
  attributes = new Map();
  /** @type {Map<number, Uint8Array>} By key. */
  components = new Map();
  #motion;

  /**
   * @param {bigint} netId
   * @param {ClassInfo} info
   * @param {Motion} motion
   */
  constructor(netId, info, motion) {
    /** Its net id. @readonly */
    this.netId = netId;
    /** @readonly */
    this.class = info;
    this.#motion = motion;
  }

  /** Where to draw it: its smooth pose in the world, at its `renderTime`. */
  get pose() {
    return this.#motion.pose;
  }

  /** Like `pose`, but relative to its carrier, for a scene graph. */
  get localPose() {
    return this.#motion.localPose;
  }

  /** The moment at which it is drawn: the client's render time, or earlier if its interval is over 2. */
  get renderTime() {
    return this.#motion.renderTime;
  }

  /** The newest pose that has arrived, in the world, without smoothing. */
  get latestPose() {
    return this.#motion.latestPose;
  }

  /** Like `latestPose`, but relative to its carrier. */
  get latestLocalPose() {
    return copy(this.#motion.track.newest.pose);
  }

  /** While it moves, it is sent once in this many ticks. */
  get interval() {
    return this.#motion.track.interval;
  }

  /**
   * Its smooth pose in the world at any time, from a quarter of a second before its `renderTime` on.
   *
   * Past its newest pose it holds still, since it has probably stopped. If its next update is known to be
   * lost, it runs on for up to 0.2 s instead, and then comes back.
   * @param {number} time In ticks.
   */
  poseAt(time) {
    return this.#motion.poseAt(time);
  }
}
