import { compose, copy } from "./pose.js";

/** @import { Pose } from "./pose.js" */
/** @import { Track } from "./track.js" */
/** @import { Attribute } from "./wire/state.js" */
/** @import { ClassInfo } from "./wire/welcome.js" */

/** The client's copy of an entity that it holds. The client updates it in place. */
export class Replica {
  /** @type {Replica | null} What it rides. */
  carrier = null;
  /** It is sent once in this many ticks while it moves. */
  interval = 1;
  /** @type {Map<number, Attribute>} By id. */
  attributes = new Map();
  /** @type {Map<number, Uint8Array>} By key. */
  components = new Map();
  #track;

  /**
   * @param {bigint} id
   * @param {ClassInfo} info
   * @param {Track} track
   */
  constructor(id, info, track) {
    /** Its net id. @readonly */
    this.id = id;
    /** @readonly */
    this.class = info;
    this.#track = track;
  }

  /** The newest pose, relative to its carrier if it has one. */
  get localPose() {
    return copy(this.#track.newest.pose);
  }

  /** The newest pose, in the world. */
  get pose() {
    return this.#inWorld((track) => copy(track.newest.pose));
  }

  /**
   * The smooth pose to draw, in the world.
   * @param {number} time From `Client.renderTime`.
   */
  poseAt(time) {
    return this.#inWorld((track) => track.shownAt(time));
  }

  /** @param {(track: Track) => Pose} read */
  #inWorld(read) {
    let pose = read(this.#track);
    for (let carrier = this.carrier; carrier; carrier = carrier.carrier) {
      pose = compose(read(carrier.#track), pose);
    }
    return pose;
  }
}
