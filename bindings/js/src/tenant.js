import { relativeTo } from "./pose.js";
import { Replica } from "./replica.js";
import { Track } from "./track.js";
import { SHORT_POSE_SIZES, toPose, widen } from "./wire/pose.js";

/** @import { Vector } from "./pose.js" */
/** @import { Receipts } from "./receipts.js" */
/** @import { Sample } from "./track.js" */
/** @import { LongPoseItem } from "./wire/datagram.js" */
/** @import { BoardRecord, EnterRecord } from "./wire/message.js" */
/** @import { ShortPose } from "./wire/pose.js" */
/** @import { ClassInfo } from "./wire/welcome.js" */

/** How much of the past is redrawn in a new carrier's frame. The render time is rarely further behind. */
const REFRAMED_TICKS = 24;

/** What occupies a slot: a replica, and the ticks that settle the races between the two channels. */
export class Tenant {
  passengers = 0;
  /** @type {Map<number, number>} The tick of each component's value. */
  componentTicks = new Map();
  /** Poses up to this tick are about the slot's last tenant, or in the last carrier's frame. */
  #framedAt;
  /** The longest interval since the newest pose. */
  #longestInterval;
  #track;

  /**
   * @param {EnterRecord} record
   * @param {ClassInfo} info
   * @param {number} tick
   */
  constructor({ id, interval, pose: { steps, code } }, info, tick) {
    this.enteredAt = this.#framedAt = tick;
    this.#track = new Track({ tick, steps, pose: toPose(steps, code, info), snap: false }, interval);
    this.replica = new Replica(id, info, this.#track);
    this.replica.interval = this.#longestInterval = interval;
  }

  /**
   * @param {number} interval
   * @param {number} tick
   */
  setInterval(interval, tick) {
    // A pose may have been waiting for its turn under the old interval, but not for longer than that.
    const rested = tick - this.#track.newest.tick > this.#longestInterval;
    this.#longestInterval = Math.max(interval, rested ? this.replica.interval : this.#longestInterval);
    this.replica.interval = interval;
    this.#track.setInterval(interval, tick);
  }

  /**
   * Moves the track into a new frame, so that what is on screen stays where it is.
   * @param {BoardRecord} record
   * @param {Replica | null} carrier
   * @param {number} tick
   */
  board({ pose, teleportedAt }, carrier, tick) {
    const track = this.#track;
    const snaps = new Set(track.samples.filter(({ snap }) => snap).map((sample) => sample.tick));
    const boarding = this.#sample(tick, pose.steps, pose.code, teleportedAt);
    const past = Array.from({ length: REFRAMED_TICKS }, (_, index) => {
      const then = tick - REFRAMED_TICKS + index;
      const shown = then + track.lagAt(then);
      const world = this.replica.poseAt(shown);
      return { tick: then, pose: carrier ? relativeTo(carrier.poseAt(shown), world) : world, snap: snaps.has(then) };
    });
    track.samples = [...past, boarding];
    this.replica.carrier = carrier;
    this.#framedAt = tick;
  }

  /**
   * Takes a datagram's value for a component that is there and older.
   * @param {number} key
   * @param {Uint8Array} body
   * @param {number} tick
   * @returns {boolean} Whether that changed it. The server repeats a value until it is acked.
   */
  refreshComponent(key, body, tick) {
    const last = this.replica.components.get(key);
    if (!last || tick <= (this.componentTicks.get(key) ?? tick)) return false;
    this.componentTicks.set(key, tick);
    this.replica.components.set(key, body);
    return last.length !== body.length || last.some((byte, index) => byte !== body[index]);
  }

  /**
   * @param {ShortPose} pose
   * @param {number} tick
   * @param {Receipts} receipts
   */
  takeShortPose(pose, tick, receipts) {
    const { steps, tick: newest } = this.#track.newest;
    if (tick <= newest || !steps || pose.size !== SHORT_POSE_SIZES[this.replica.class.form]) return;
    this.#push(this.#sample(tick, widen(pose, steps), pose.code, -Infinity), receipts);
  }

  /**
   * @param {LongPoseItem} item
   * @param {number} tick
   * @param {Receipts} receipts
   * @returns {boolean} Whether the replica's newest pose is now of this tick.
   */
  takeLongPose({ pose, teleportedAt, boardedAt }, tick, receipts) {
    if (boardedAt > this.#framedAt || pose.form !== this.replica.class.form) return false;
    if (tick > this.#track.newest.tick) this.#push(this.#sample(tick, pose.steps, pose.code, teleportedAt), receipts);
    return tick === this.#track.newest.tick;
  }

  /**
   * @param {number} tick
   * @param {Vector} steps
   * @param {number} code
   * @param {number} teleportedAt
   * @returns {Sample}
   */
  #sample(tick, steps, code, teleportedAt) {
    const snap = teleportedAt > this.#track.newest.tick;
    return { tick, steps, pose: toPose(steps, code, this.replica.class), snap };
  }

  /**
   * @param {Sample} sample
   * @param {Receipts} receipts
   */
  #push(sample, receipts) {
    const firstWord = Math.min(sample.tick, receipts.firstDoubtAfter(this.#track.newest.tick));
    this.#track.push(sample, firstWord - this.#longestInterval);
    this.#longestInterval = this.replica.interval;
  }
}
