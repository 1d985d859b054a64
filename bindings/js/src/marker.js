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
   * @param {bigint} netId
   * @param {ClassInfo} info
   * @param {Track} track
   * @param {Clock} clock
   */
  constructor(netId, info, track, clock) {
    /** The net id, which its replica has too when it comes near. @readonly */
    this.netId = netId;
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
  mark({ netId, period, pose: { steps, code }, teleported }, info, { tick, now }, changes) {
    const { renderTime, tickRate } = this.#clock;
    const pose = toPose(steps, code, info);
    if (this.markers.get(netId)?.class !== info) this.unmark(netId, false, changes);
    const track = this.#refreshes.get(netId)?.track ?? new Track({ tick, span: 0, steps, pose }, period, info.form);
    if (!this.markers.has(netId)) {
      expect(this.markers.size < MAX_MARKERS, "there are more than 4,096 markers");
      this.markers.set(netId, new Marker(netId, info, track, this.#clock));
      changes.push({ type: "markerAdded", netId });
    }
    this.#refreshes.set(netId, { track, expiresAt: now + 1000 * Math.max((3 * period) / tickRate, MIN_LIFETIME) });
    const before = track.before(tick);
    if (!before) return;
    const span = teleported ? 0 : tick - before.tick;
    track.expectEvery(Math.min(Math.max(span, period), 4 * period), renderTime);
    track.insert({ tick, span, steps, pose }, renderTime);
  }

  /**
   * @param {bigint} netId
   * @param {boolean} despawned
   * @param {Change[]} changes
   */
  unmark(netId, despawned, changes) {
    this.#refreshes.delete(netId);
    if (this.markers.delete(netId)) changes.push({ type: "markerRemoved", netId, despawned });
  }

  /** @param {number} setback How far the client's render time has gone back. */
  setBack(setback) {
    for (const { track } of this.#refreshes.values()) track.setBack(this.#clock.renderTime, setback);
  }

  /**
   * @param {number} now
   * @param {Change[]} changes
   */
  expire(now, changes) {
    for (const [netId, { expiresAt }] of this.#refreshes) if (expiresAt <= now) this.unmark(netId, false, changes);
  }
}
