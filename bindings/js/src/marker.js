import { copy } from "./pose.js";
import { Track } from "./track.js";
import { toPose } from "./wire/pose.js";
import { expect } from "./wire/reader.js";

/** @import { Change } from "./change.js" */
/** @import { MarkerRecord } from "./wire/message.js" */
/** @import { ClassInfo } from "./wire/welcome.js" */

const MAX_MARKERS = 4096;

/** An entity that is seen from afar: a class and a pose, and nothing else. */
export class Marker {
  #track;

  /**
   * @param {bigint} id
   * @param {ClassInfo} info
   * @param {Track} track
   */
  constructor(id, info, track) {
    /** The net id, which its replica has too when it comes near. @readonly */
    this.id = id;
    /** @readonly */
    this.class = info;
    this.#track = track;
  }

  /** The newest pose. */
  get pose() {
    return copy(this.#track.newest.pose);
  }

  /**
   * The smooth pose to draw.
   * @param {number} time From `Client.renderTime`.
   */
  poseAt(time) {
    return this.#track.shownAt(time);
  }
}

/** Adds, refreshes and expires markers. */
export class FarTier {
  /** @type {Map<bigint, Marker>} */
  markers = new Map();
  /** @type {Map<bigint, { track: Track, period: number }>} */
  #refreshes = new Map();

  /**
   * @param {MarkerRecord} record
   * @param {ClassInfo} info
   * @param {number} tick
   * @param {Change[]} changes
   */
  mark({ id, period, pose, teleported }, info, tick, changes) {
    const sample = { tick, pose: toPose(pose.steps, pose.code, info), snap: teleported };
    if (this.markers.get(id)?.class !== info) this.unmark(id, false, changes);
    const known = this.#refreshes.get(id);
    if (known) {
      known.track.push(sample, -Infinity);
      known.track.setInterval(period, tick);
      known.period = period;
      return;
    }
    expect(this.markers.size < MAX_MARKERS, "there are more than 4,096 markers");
    const track = new Track(sample, period);
    this.#refreshes.set(id, { track, period });
    this.markers.set(id, new Marker(id, info, track));
    changes.push({ type: "marked", id });
  }

  /**
   * @param {bigint} id
   * @param {boolean} despawned
   * @param {Change[]} changes
   */
  unmark(id, despawned, changes) {
    this.#refreshes.delete(id);
    if (this.markers.delete(id)) changes.push({ type: "unmarked", id, despawned });
  }

  /**
   * @param {number} time The server's, in ticks.
   * @param {number} tickRate
   * @param {Change[]} changes
   */
  expire(time, tickRate, changes) {
    for (const [id, { track, period }] of this.#refreshes) {
      if (time - track.newest.tick > Math.max(3 * period, 5 * tickRate)) this.unmark(id, false, changes);
    }
  }
}
