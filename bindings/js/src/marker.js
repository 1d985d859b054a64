import { copy } from "./pose.js";
import { Track } from "./track.js";
import { toPose } from "./wire/pose.js";
import { expect } from "./wire/reader.js";

/** @import { Change } from "./change.js" */
/** @import { Clock } from "./clock.js" */
/** @import { MarkerRecord } from "./wire/message.js" */
/** @import { ClassInfo } from "./wire/welcome.js" */

const MAX_MARKERS = 4096;
/** In seconds. */
const MIN_LIFETIME = 5;

/** An entity that is seen from afar: a class and a pose, and nothing else. */
export class Marker {
  #track;
  #clock;

  /**
   * @param {bigint} id
   * @param {ClassInfo} info
   * @param {Track} track
   * @param {Clock} clock
   */
  constructor(id, info, track, clock) {
    /** The net id, which its replica has too when it comes near. @readonly */
    this.id = id;
    /** @readonly */
    this.class = info;
    this.#track = track;
    this.#clock = clock;
  }

  /** Where to draw it. To be smooth, this trails by about one of its periods. */
  get pose() {
    const time = this.#clock.renderTime;
    return this.#track.poseAt(time - this.#track.lagAt(time), 0);
  }

  /** The newest pose that has arrived, without smoothing. */
  get latestPose() {
    return copy(this.#track.newest.pose);
  }
}

/** Adds, refreshes and expires markers. */
export class FarTier {
  /** @type {Map<bigint, Marker>} */
  markers = new Map();
  /** @type {Map<bigint, { track: Track, expiresAt: number }>} */
  #refreshes = new Map();
  #clock;

  /** @param {Clock} clock */
  constructor(clock) {
    this.#clock = clock;
  }

  /**
   * @param {MarkerRecord} record
   * @param {ClassInfo} info
   * @param {{ tick: number, now: number }} arrival
   * @param {Change[]} changes
   */
  mark({ id, period, pose: { steps, code }, teleported }, info, { tick, now }, changes) {
    const { renderTime, tickRate } = this.#clock;
    const pose = toPose(steps, code, info);
    if (this.markers.get(id)?.class !== info) this.unmark(id, false, changes);
    const track = this.#refreshes.get(id)?.track ?? new Track({ tick, span: 0, steps, pose }, period);
    if (!this.markers.has(id)) {
      expect(this.markers.size < MAX_MARKERS, "there are more than 4,096 markers");
      this.markers.set(id, new Marker(id, info, track, this.#clock));
      changes.push({ type: "markerAdded", id });
    }
    this.#refreshes.set(id, { track, expiresAt: now + 1000 * Math.max((3 * period) / tickRate, MIN_LIFETIME) });
    const before = track.before(tick);
    if (!before) return;
    const span = teleported ? 0 : tick - before.tick;
    track.expectEvery(Math.min(Math.max(span, period), 4 * period), renderTime);
    track.insert({ tick, span, steps, pose }, renderTime);
  }

  /**
   * @param {bigint} id
   * @param {boolean} despawned
   * @param {Change[]} changes
   */
  unmark(id, despawned, changes) {
    this.#refreshes.delete(id);
    if (this.markers.delete(id)) changes.push({ type: "markerRemoved", id, despawned });
  }

  /**
   * @param {number} now
   * @param {Change[]} changes
   */
  expire(now, changes) {
    for (const [id, { expiresAt }] of this.#refreshes) if (expiresAt <= now) this.unmark(id, false, changes);
  }
}
