import { Chain } from "./path/chain.js";
import { Transfer } from "./path/transfer.js";
import { Replica } from "./replica.js";
import { FULL_FORM, SHORT_POSE_SIZES, widen } from "./wire/pose.js";
import { restore } from "./wire/remainder.js";

/** @import { Inputs } from "./inputs.js" */
/** @import { Trail } from "./marker.js" */
/** @import { Playback } from "./playback.js" */
/** @import { PathPose } from "./pose.js" */
/** @import { LongPoseItem } from "./wire/datagram.js" */
/** @import { BoardRecord } from "./wire/message.js" */
/** @import { ShortPose } from "./wire/pose.js" */

/** What occupies a slot: a replica, and the ticks that settle the races between the two channels. */
export class Tenant {
  passengers = 0;
  /** @type {Map<number, number>} The tick of each component's value. */
  componentTicks = new Map();
  /** @type {Tenant | null} */
  carrier = null;
  #isPawn = false;
  /** @type {{ tick: number, pose: PathPose } | null} The pawn's newest unrounded pose. */
  #unrounded = null;
  /** When it entered or last changed carrier. Older poses are in another frame, or another's. */
  #framedAt;
  #playback;

  /**
   * @param {bigint} netId
   * @param {Trail} trail
   * @param {number} tick
   * @param {Playback} playback
   */
  constructor(netId, { info, track }, tick, playback) {
    this.enteredAt = tick;
    this.track = track;
    /** @type {Replica} */
    this.replica = new Replica(netId, info, this, playback);
    this.#framedAt = tick;
    this.#playback = playback;
  }

  /** Its track, and those of the carriers above it. */
  get chain() {
    const tracks = [this.track];
    for (let { carrier } = this; carrier; carrier = carrier.carrier) tracks.push(carrier.track);
    return new Chain(tracks);
  }

  /** Its newest pose in its frame, as exactly as it is known. */
  get exactPose() {
    const [unrounded, { track }] = [this.#unrounded, this];
    return unrounded && unrounded.tick >= track.newest.tick ? unrounded.pose : track.newestPose;
  }

  /** @param {Tenant | null} carrier */
  setCarrier(carrier) {
    if (this.carrier) this.carrier.passengers--;
    if (carrier) carrier.passengers++;
    this.carrier = carrier;
    this.replica.carrier = carrier && carrier.replica;
  }

  /**
   * @param {number} ticks
   * @param {number} tick
   */
  setInterval(ticks, tick) {
    this.track.setRate(this.#isPawn ? { kind: "pawn", ticks: 1 } : { kind: "replica", ticks }, tick, this.#playback.now);
  }

  /**
   * @param {boolean} isPawn
   * @param {number} tick
   */
  setPawn(isPawn, tick) {
    [this.#isPawn, this.#unrounded] = [isPawn, null];
    this.setInterval(1, tick);
  }

  /**
   * @param {BoardRecord} record
   * @param {Tenant | null} carrier
   * @param {number} tick
   */
  board({ pose, teleportedAt }, carrier, tick) {
    const first = { ...pose, tick, teleportedAt };
    this.track.reframe(new Transfer(this.chain, carrier?.chain ?? new Chain([]), first, this.#playback));
    this.#framedAt = tick;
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
    return boardedAt > this.#framedAt;
  }

  /**
   * @param {ShortPose} pose
   * @param {number} tick
   */
  takeShortPose(pose, tick) {
    const [before, { form }] = [this.track.asOf(tick), this.replica.class];
    if (!before || tick <= Math.max(before.tick, this.#framedAt) || pose.size !== SHORT_POSE_SIZES[form]) return;
    this.#playback.add(this.track, { tick, steps: widen(pose, before.steps), code: pose.code, form, teleportedAt: 0 });
  }

  /**
   * @param {LongPoseItem} item
   * @param {number} tick
   * @param {Inputs} inputs
   */
  takeLongPose({ pose, teleportedAt, appliedInput, remainder }, tick, inputs) {
    const { form, precision } = this.replica.class;
    if (tick < this.#framedAt || (pose.form !== form && pose.form !== FULL_FORM)) return;
    if (tick >= this.track.newest.tick) {
      if (appliedInput !== null) inputs.noteApplied(appliedInput);
      if (remainder && this.#isPawn) this.#unrounded = { tick, pose: restore(remainder, pose.steps, precision) };
    }
    this.#playback.add(this.track, { ...pose, tick, teleportedAt });
  }
}
