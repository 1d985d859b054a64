import { ORIGIN, compose, relativeTo } from "../pose.js";
import { placementOf } from "./transfer.js";

/** @import { PathPose } from "../pose.js" */
/** @import { Track } from "./track.js" */

/** An entity and the carriers above it, drawn as one. */
export class Chain {
  /** @param {Track[]} tracks From an entity up to its root carrier. Each has a time of its own. */
  constructor(tracks) {
    this.tracks = tracks;
  }

  /** The chain of the entity's carrier. */
  get carriers() {
    return new Chain(this.tracks.slice(1));
  }

  /**
   * The pose in the world at a render time.
   * @param {number} time
   */
  drawnAt(time) {
    return this.#place((track) => track.ownTime(time));
  }

  /**
   * The pose in the world with every track sampled at `time`, without its lag.
   * @param {number} time
   */
  poseAt(time) {
    return this.#place(() => time);
  }

  /**
   * The first track's pose at a render time, relative to the rest.
   * @param {number} time
   * @returns {PathPose}
   */
  drawnLocallyAt(time) {
    const [track] = this.tracks;
    const { pose, isLocal } = placementOf(track, track.ownTime(time));
    return isLocal ? pose : relativeTo(this.carriers.drawnAt(time), pose);
  }

  /**
   * The largest difference between `own` and a track's own time, at the render time `time`.
   * @param {number} time
   * @param {number} own
   */
  skew(time, own) {
    return this.tracks.reduce((most, track) => Math.max(most, Math.abs(own - track.ownTime(time))), 0);
  }

  /**
   * Whether any track teleports after the render time `since`, by its own time `until`.
   * @param {number} since
   * @param {(track: Track) => number} until
   */
  jumps(since, until) {
    return this.tracks.some((track) => {
      const [from, to] = [track.ownTime(since), until(track)];
      return track.teleportsBetween(from, to) || track.transfer?.jumpsBetween(from, to);
    });
  }

  /**
   * @param {(track: Track) => number} timeOf
   * @returns {PathPose}
   */
  #place(timeOf) {
    let inner = ORIGIN;
    for (const track of this.tracks) {
      const { pose, isLocal } = placementOf(track, timeOf(track));
      inner = compose(pose, inner);
      if (!isLocal) break;
    }
    return inner;
  }
}
