import { toPose } from "./pose.js";

/** @import { HeldEntity } from "./held.js" */
/** @import { Playback } from "./playback.js" */
/** @import { Attribute } from "./wire/state.js" */
/** @import { ClassInfo } from "./wire/welcome.js" */

/** The client's copy of an entity that it holds. The client updates it in place. */
export class Replica {
  /** Whether walls cover it. Then it stays as it was last seen, and if it returns a new replica takes its place. */
  isCovered = false;
  /** @type {Replica | null} What it rides. */
  carrier = null;
  /** @type {Map<number, Attribute>} By id. */
  attributes = new Map();
  /** @type {Map<number, Uint8Array>} By key. */
  components = new Map();
  #held;
  #playback;

  /**
   * @param {bigint} netId
   * @param {ClassInfo} info
   * @param {HeldEntity} held
   * @param {Playback} playback
   */
  constructor(netId, info, held, playback) {
    /** Its net id. @readonly */
    this.netId = netId;
    /** @readonly */
    this.class = info;
    this.#held = held;
    this.#playback = playback;
  }

  /**
   * Where to draw it: its smooth pose in the world, at its `renderTime`. While the game calls `simulate`, the pawn, its
   * vehicle and what rides them are where they are predicted.
   */
  get pose() {
    return toPose(this.#held.shownPose);
  }

  /** Like `pose`, but relative to its carrier, for a scene graph. */
  get localPose() {
    return toPose(this.#held.shownLocalPose);
  }

  /**
   * The moment at which it is drawn: the client's render time, or earlier if its interval is over 2 or a byte budget
   * holds poses back.
   */
  get renderTime() {
    return this.#playback.timeOf(this.#held.track);
  }

  /** The newest pose that has arrived, in the world, without smoothing. */
  get latestPose() {
    return toPose(this.#held.latestPose);
  }

  /** Like `latestPose`, but relative to the carrier that it had then. */
  get latestLocalPose() {
    return toPose(this.#held.latestLocalPose);
  }

  /** While it moves, it is sent once in this many ticks. */
  get interval() {
    return this.#held.track.rate.ticks;
  }

  /**
   * Its smooth pose in the world at any time, from a quarter of a second before its `renderTime` on.
   *
   * Past its newest pose it holds still, since it has probably stopped. While its next pose is known to be lost or
   * late it coasts instead, for a bounded time, and comes back if none follows.
   * @param {number} time In ticks.
   */
  poseAt(time) {
    return toPose(this.#held.poseAt(time));
  }
}
