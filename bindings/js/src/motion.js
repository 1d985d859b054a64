import { BASE_DELAY, onWire } from "./clock.js";
import { blend, compose, copy, relativeTo } from "./pose.js";

/** @import { Clock } from "./clock.js" */
/** @import { Pose } from "./pose.js" */
/** @import { Receipts } from "./receipts.js" */
/** @import { Sample, Track } from "./track.js" */

/** @typedef {{ clock: Clock, receipts: Receipts }} Timing What a session knows of its link. */
/** @typedef {{ pose: Pose, isLocal: boolean }} Placement A pose on the carrier, or else in the world. */
/**
 * A change of carrier. Poses from before are in another frame, so the entity is eased from where it was drawn.
 * @typedef {object} Transfer
 * @property {Pose} inWorld Where it was being drawn when the news came.
 * @property {Pose} local The same, in the new frame.
 * @property {number} since Its render time then.
 * @property {number} carrierSince Its new carrier's.
 * @property {number} until
 * @property {boolean} teleported On the way.
 */

/** How long an entity whose update is known to be lost runs on, in seconds. */
const MAX_EXTRAPOLATION = 0.2;

/** Where a held entity is drawn, given its track and those of its carriers. Times are in ticks. */
export class Motion {
  /** @type {Motion | null} */
  carrier = null;
  #timing;
  /** @type {Transfer | null} */
  #transfer = null;

  /**
   * @param {Track} track
   * @param {Timing} timing
   */
  constructor(track, timing) {
    this.track = track;
    /** When it entered or last changed carrier. Older poses are in another frame, or another's. */
    this.framedAt = track.newest.tick;
    this.#timing = timing;
  }

  get renderTime() {
    const time = this.#timing.clock.renderTime;
    return onWire(time - this.track.lagAt(time));
  }

  get pose() {
    return this.#inWorld((motion) => motion.#placementAt(motion.renderTime));
  }

  /** @returns {Pose} */
  get localPose() {
    const { pose, isLocal } = this.#placementAt(this.renderTime);
    return isLocal || !this.carrier ? pose : relativeTo(this.carrier.pose, pose);
  }

  get latestPose() {
    return this.#inWorld(({ track }) => ({ pose: copy(track.newest.pose), isLocal: true }));
  }

  /** @param {number} time */
  poseAt(time) {
    return this.#inWorld((motion) => motion.#placementAt(time));
  }

  /**
   * @param {Motion | null} carrier
   * @param {Sample} sample Its first pose in the new frame.
   * @param {boolean} teleported
   */
  board(carrier, sample, teleported) {
    const [since, inWorld, { tick }] = [this.renderTime, this.pose, sample];
    const [formerSince, carrierSince] = [this.carrier, carrier].map((it) => it?.renderTime ?? since);
    // News that is late, and a carrier that is drawn apart from its passenger, leave more ground to make up.
    const skew = Math.max(Math.abs(formerSince - since), Math.abs(carrierSince - since));
    const lateness = Math.max(0, since + BASE_DELAY - tick);
    const until = Math.max(tick, since + BASE_DELAY) + Math.min(lateness + skew, this.#timing.clock.tickRate / 2);
    teleported ||= !this.#placementAt(since).isLocal;
    for (let it = /** @type {Motion | null} */ (this); it; it = it.carrier) {
      teleported ||= it.track.teleportsBetween(it.renderTime, tick);
    }
    const local = carrier ? relativeTo(carrier.pose, inWorld) : inWorld;
    this.#transfer = { inWorld, local, since, carrierSince, until, teleported };
    this.track.restart(sample);
    [this.carrier, this.framedAt] = [carrier, tick];
  }

  /** @param {number} setback How far the client's render time has gone back. */
  setBack(setback) {
    const [own, transfer] = [this.track.setBack(this.#timing.clock.renderTime, setback), this.#transfer];
    if (!transfer) return;
    transfer.since -= own;
    transfer.carrierSince -= own;
    transfer.until -= own;
  }

  /**
   * @param {number} time
   * @returns {Placement}
   */
  #placementAt(time) {
    const [own, transfer] = [{ pose: this.#trackedPoseAt(time), isLocal: true }, this.#transfer];
    if (!transfer || time >= transfer.until) return own;
    const { inWorld, local, since, carrierSince, until, teleported } = transfer;
    if (teleported || this.carrier?.track.teleportsBetween(carrierSince, this.framedAt)) {
      return time < this.framedAt ? { pose: copy(inWorld), isLocal: false } : own;
    }
    if (this.track.teleportsBetween(this.framedAt, time)) return own;
    const share = Math.max(0, (time - since) / (until - since));
    return { pose: blend(local, own.pose, share, this.track.hasAngles), isLocal: true };
  }

  /** @param {number} time */
  #trackedPoseAt(time) {
    const [{ clock, receipts }, { track }] = [this.#timing, this];
    const lost = !receipts.isRationed && receipts.isDoubtful(track.newest.tick + track.interval);
    return track.poseAt(time, lost ? MAX_EXTRAPOLATION * clock.tickRate : 0);
  }

  /** @param {(motion: Motion) => Placement} place */
  #inWorld(place) {
    let { pose, isLocal } = place(this);
    for (let { carrier } = this; carrier && isLocal; carrier = carrier.carrier) {
      const around = place(carrier);
      [pose, isLocal] = [compose(around.pose, pose), around.isLocal];
    }
    return pose;
  }
}
