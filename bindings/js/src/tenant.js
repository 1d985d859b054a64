import { Motion } from "./motion.js";
import { Replica } from "./replica.js";
import { Track } from "./track.js";
import { SHORT_POSE_SIZES, toPose, widen } from "./wire/pose.js";

/** @import { Timing } from "./motion.js" */
/** @import { Vector } from "./pose.js" */
/** @import { Sample } from "./track.js" */
/** @import { LongPoseItem } from "./wire/datagram.js" */
/** @import { BoardRecord, EnterRecord } from "./wire/message.js" */
/** @import { ShortPose } from "./wire/pose.js" */
/** @import { ClassInfo } from "./wire/welcome.js" */

/** How far behind its render time a replica can still be drawn, in seconds. */
const HISTORY = 0.25;

/** What occupies a slot: a replica, and the ticks that settle the races between the two channels. */
export class Tenant {
  passengers = 0;
  /** @type {Map<number, number>} The tick of each component's value. */
  componentTicks = new Map();
  /** @type {Tenant | null} */
  carrier = null;
  #motion;
  #timing;

  /**
   * @param {EnterRecord} record
   * @param {ClassInfo} info
   * @param {number} tick
   * @param {Timing} timing
   */
  constructor({ netId, interval, pose: { steps, code } }, info, tick, timing) {
    this.enteredAt = tick;
    this.#timing = timing;
    const track = new Track({ tick, span: 0, steps, pose: toPose(steps, code, info) }, interval, info.form);
    this.#motion = new Motion(track, timing);
    this.replica = new Replica(netId, info, this.#motion);
  }

  get latestTick() {
    return this.#motion.track.newest.tick;
  }

  /** @param {Tenant | null} carrier */
  setCarrier(carrier) {
    if (this.carrier) this.carrier.passengers--;
    if (carrier) carrier.passengers++;
    this.carrier = carrier;
    this.replica.carrier = carrier && carrier.replica;
    this.#motion.carrier = carrier && carrier.#motion;
  }

  /**
   * @param {number} interval
   * @param {number} tick
   */
  setInterval(interval, tick) {
    this.#motion.track.setInterval(interval, tick, this.#timing.clock.renderTime);
  }

  /**
   * @param {BoardRecord} record
   * @param {Tenant | null} carrier
   * @param {number} tick
   */
  board({ pose: { steps, code }, teleportedAt }, carrier, tick) {
    const sample = { tick, span: 0, steps, pose: toPose(steps, code, this.replica.class) };
    this.#motion.board(carrier && carrier.#motion, sample, teleportedAt > this.latestTick);
    this.setCarrier(carrier);
  }

  /**
   * Takes a datagram's value for a component that is there and older.
   * @param {number} key
   * @param {Uint8Array} bytes
   * @param {number} tick
   * @returns {boolean} Whether that changed it. The server repeats a value until it is acked.
   */
  refreshComponent(key, bytes, tick) {
    const last = this.replica.components.get(key);
    if (!last || tick <= (this.componentTicks.get(key) ?? tick)) return false;
    this.componentTicks.set(key, tick);
    this.replica.components.set(key, bytes);
    return last.length !== bytes.length || last.some((byte, index) => byte !== bytes[index]);
  }

  /**
   * Whether a pose is in a frame that no message has told of yet.
   * @param {LongPoseItem} item
   */
  isOvertakenBy({ boardedAt }) {
    return boardedAt > this.#motion.framedAt;
  }

  /**
   * @param {ShortPose} pose
   * @param {number} tick
   */
  takeShortPose(pose, tick) {
    const before = this.#before(tick);
    if (!before || pose.size !== SHORT_POSE_SIZES[this.replica.class.form]) return;
    this.#insert(before, tick, { steps: widen(pose, before.steps), code: pose.code }, false);
  }

  /**
   * @param {LongPoseItem} item
   * @param {number} tick
   */
  takeLongPose({ pose, teleportedAt }, tick) {
    const before = this.#before(tick);
    if (before && pose.form === this.replica.class.form) this.#insert(before, tick, pose, teleportedAt > before.tick);
  }

  /** @param {number} tick */
  #before(tick) {
    return tick > this.#motion.framedAt ? this.#motion.track.before(tick) : undefined;
  }

  /**
   * @param {Sample} before
   * @param {number} tick
   * @param {{ steps: Vector, code: number }} pose
   * @param {boolean} teleported
   */
  #insert(before, tick, { steps, code }, teleported) {
    const [{ clock, receipts }, { track }] = [this.#timing, this.#motion];
    const span = teleported ? 0 : track.span(before.tick, tick, receipts);
    const spacing = receipts.isRationed ? Math.min(span, clock.tickRate) : 0;
    const sample = { tick, span, steps, pose: toPose(steps, code, this.replica.class) };
    track.expectEvery(Math.max(track.interval, spacing), clock.renderTime);
    track.insert(sample, clock.renderTime - HISTORY * clock.tickRate);
  }

  /** @param {number} setback How far the client's render time has gone back. */
  setBack(setback) {
    this.#motion.setBack(setback);
  }
}
