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
   * By how many ticks the tracks' own times differ from another's, at most. Where they run at different paces, it adds
   * what they drift apart over `ticks` more.
   * @param {Track} of
   * @param {number} time The render time.
   * @param {number} ticks
   */
  skew(of, time, ticks) {
    return this.tracks.reduce((most, track) => {
      const [apart, before] = [time, time - 1].map((at) => of.ownTime(at) - track.ownTime(at));
      return Math.max(most, Math.abs(apart) + Math.abs(apart - before) * ticks);
    }, 0);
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
