// Drawing an entity across a change of carrier. Its earlier poses are relative to a carrier that may be about to
// leave, so the rest of that path is converted to world space. From its end the entity continues in the new frame.

import { BASE_DELAY } from "../path.js";
import { addScaled, blend, relativeTo } from "../pose.js";

/** @import { PathPose, Vector } from "../pose.js" */
/** @import { Chain } from "./chain.js" */
/** @import { Sample, Track } from "./track.js" */

/** @typedef {{ pose: PathPose, isLocal: boolean }} Placement A pose on the carrier, or else in the world. */
/** @typedef {{ time: number, inWorld: PathPose, isJump: boolean }} Waypoint */

/**
 * A passenger that is drawn at another time than its carriers boards with an offset. That eases out over this many
 * ticks for each tick of difference, which changes the passenger's speed by an eighth of theirs.
 */
const EASING = 8;
/** In seconds. A rewind has to remember the change for as long. */
const LONGEST_EASING = 2.5;
/** The most ticks of the old path that are kept. Only a very bad link leaves more of it to draw. */
const LONGEST_APPROACH = 32;

/**
 * @param {Track} track
 * @param {number} time The track's own time.
 * @returns {Placement}
 */
export function placementOf(track, time) {
  const own = track.poseAt(time);
  return track.transfer?.place(track, own, time) ?? { pose: own, isLocal: true };
}

/** One change of carrier. Its times are in the passenger's own time. */
export class Transfer {
  /** @type {Vector} In the new frame, on the way to its first pose there. */
  velocity = [0, 0, 0];
  /** @type {Waypoint[]} The rest of the old path, up to the departure. */
  #approach;
  /** @type {Waypoint} */
  #departure;
  /** @type {number} When it joins its track in the new frame. */
  #arrival;
  /** @type {PathPose | null} Where it departs from in the new frame, or `null` if it waits and then jumps. */
  #local = null;
  /** @type {Vector} The offset to ease out, in the new frame. */
  #offset = [0, 0, 0];
  /** How many ticks that takes. */
  #easing = 0;

  /**
   * @param {Chain} passenger With its former carriers.
   * @param {Chain} carriers What it rides from `first` on.
   * @param {Sample} first Its first pose in the new frame.
   * @param {{ now: number, tickRate: number }} playback `now` is the render time.
   */
  constructor(passenger, carriers, first, { now, tickRate }) {
    const [[track], { tick, teleportedAt }] = [passenger.tracks, first];
    const start = Math.max(now, tick - BASE_DELAY);
    const waypoint = (/** @type {number} */ time) => ({
      time: track.ownTime(time),
      inWorld: passenger.drawnAt(time),
      isJump: passenger.jumps(time - 1, (it) => it.ownTime(time)),
    });
    const length = Math.max(1, Math.min(Math.ceil(start - now), LONGEST_APPROACH));
    this.first = first;
    this.#approach = Array.from({ length }, (_, index) => waypoint(start - (length - index)));
    this.#departure = waypoint(start);
    this.#arrival = tick;
    const [before, departure] = [this.#approach[length - 1], this.#departure];

    const waitsForCarrier = carriers.jumps(start, () => tick);
    const isUnseen = passenger.tracks.every(({ placedAt }) => placedAt < teleportedAt);
    if (waitsForCarrier || isUnseen || passenger.jumps(start, () => tick)) {
      if (waitsForCarrier) this.#arrival += carriers.skew(track, start, 0);
      return;
    }

    this.#local = relativeTo(carriers.drawnAt(start), departure.inWorld);
    const [from, to, ticks] = [this.#local.position, track.decode(first).position, tick - departure.time];
    const unfinished = track.transfer && track.transfer.#offsetAt(departure.time) ? track.transfer.#easing : 0;
    const needed = EASING * Math.max(carriers.skew(track, start, ticks), passenger.skew(track, start, ticks));
    const easing = Math.min(Math.max(needed, unfinished), LONGEST_EASING * tickRate);
    if (ticks < BASE_DELAY) {
      // The board arrived late, so the entity has stood still and needs extra time to catch up.
      const lateness = BASE_DELAY - ticks;
      this.#arrival += lateness + Math.min(lateness, tickRate / 2);
    } else if (easing < 1 || departure.isJump || carriers.jumps(start - 1, () => tick)) {
      this.velocity = velocityBetween(from, to, ticks);
    } else {
      // It keeps its velocity, and the resulting offset eases out.
      const earlier = relativeTo(carriers.drawnAt(start - 1), before.inWorld);
      this.velocity = velocityBetween(earlier.position, from, departure.time - before.time);
      this.#local = { ...this.#local, position: addScaled(to, this.velocity, -ticks) };
      [this.#offset, this.#easing] = [addScaled(from, this.#local.position, -1), easing];
    }
  }

  /**
   * @param {number} since
   * @param {number} until
   */
  jumpsBetween(since, until) {
    return !this.#local && since < this.#arrival && this.#arrival <= until;
  }

  /**
   * @param {Track} track
   * @param {PathPose} own Where the track alone puts it.
   * @param {number} time
   * @returns {Placement}
   */
  place(track, own, time) {
    const [departure, arrival] = [this.#departure, this.#arrival];
    const [elapsed, arrived] = [time - departure.time, { pose: own, isLocal: true }];
    if (elapsed < 0) return { pose: this.#approaching(time), isLocal: false };
    if (!this.#local) return time < arrival ? { pose: departure.inWorld, isLocal: false } : arrived;
    if ((time >= arrival && elapsed >= this.#easing) || track.teleportsBetween(departure.time, time)) return arrived;
    const pose = blend(this.#local, own, Math.min(elapsed / (arrival - departure.time), 1));
    const position = addScaled(pose.position, this.#offsetAt(time) ?? [0, 0, 0], 1);
    return { pose: { ...pose, position }, isLocal: true };
  }

  /**
   * The offset that remains, or `null` once it has eased out.
   * @param {number} time
   */
  #offsetAt(time) {
    const elapsed = Math.max(0, time - this.#departure.time);
    return elapsed < this.#easing ? addScaled([0, 0, 0], this.#offset, 1 - elapsed / this.#easing) : null;
  }

  /** @param {number} time */
  #approaching(time) {
    const at = this.#approach.findLastIndex((waypoint) => waypoint.time <= time);
    const [from, to] = [this.#approach[at], this.#approach[at + 1] ?? this.#departure];
    if (!from) return to.inWorld;
    return to.isJump ? from.inWorld : blend(from.inWorld, to.inWorld, (time - from.time) / (to.time - from.time));
  }
}

/**
 * @param {Vector} from
 * @param {Vector} to
 * @param {number} ticks
 * @returns {Vector}
 */
function velocityBetween(from, to, ticks) {
  return addScaled([0, 0, 0], addScaled(to, from, -1), 1 / ticks);
}
