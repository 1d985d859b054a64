import { compose, toPose } from "./pose.js";

/** @import { Playback } from "./playback.js" */
/** @import { Tenant } from "./tenant.js" */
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
  #tenant;
  #playback;

  /**
   * @param {bigint} netId
   * @param {ClassInfo} info
   * @param {Tenant} tenant
   * @param {Playback} playback
   */
  constructor(netId, info, tenant, playback) {
    /** Its net id. @readonly */
    this.netId = netId;
    /** @readonly */
    this.class = info;
    this.#tenant = tenant;
    this.#playback = playback;
  }

  /** Where to draw it: its smooth pose in the world, at its `renderTime`. */
  get pose() {
    return toPose(this.#tenant.chain.drawnAt(this.#playback.now));
  }

  /** Like `pose`, but relative to its carrier, for a scene graph. */
  get localPose() {
    return toPose(this.#tenant.chain.drawnLocallyAt(this.#playback.now));
  }

  /**
   * The moment at which it is drawn: the client's render time, or earlier if its interval is over 2 or a byte budget
   * holds poses back.
   */
  get renderTime() {
    return this.#playback.timeOf(this.#tenant.track);
  }

  /** The newest pose that has arrived, in the world, without smoothing. */
  get latestPose() {
    const poses = this.#tenant.chain.tracks.map((track) => track.newestPose);
    return toPose(poses.reduce((inner, outer) => compose(outer, inner)));
  }

  /** Like `latestPose`, but relative to its carrier. */
  get latestLocalPose() {
    return toPose(this.#tenant.track.newestPose);
  }

  /** While it moves, it is sent once in this many ticks. */
  get interval() {
    return this.#tenant.track.rate.ticks;
  }

  /**
   * Its smooth pose in the world at any time, from a quarter of a second before its `renderTime` on.
   *
   * Past its newest pose it holds still, since it has probably stopped. While its next pose is known to be lost or
   * late it runs on instead, for a bounded time, and comes back if none follows.
   * @param {number} time In ticks.
   */
  poseAt(time) {
    return toPose(this.#tenant.chain.poseAt(time));
  }
}
