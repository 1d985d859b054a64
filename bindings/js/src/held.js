import { Chain } from "./path/chain.js";
import { Transfer } from "./path/transfer.js";
import { compose, relativeTo } from "./pose.js";
import { Replica } from "./replica.js";
import { merged } from "./spawns.js";
import { FULL_FORM } from "./wire/pose.js";
import { restore } from "./wire/remainder.js";

/** @import { Heard } from "./components.js" */
/** @import { Scene } from "./crowd/scene.js" */
/** @import { Inputs } from "./inputs.js" */
/** @import { ClassTrack } from "./marker.js" */
/** @import { Playback } from "./playback.js" */
/** @import { PathPose } from "./pose.js" */
/** @import { Merging } from "./spawns.js" */
/** @import { LongPoseItem } from "./wire/datagram.js" */
/** @import { BoardRecord } from "./wire/message.js" */
/** @import { ShortPose } from "./wire/short.js" */
/** @import { Attribute } from "./wire/state.js" */

/** The entity in a slot: its replica, and the ticks that settle races between messages and datagrams. */
export class HeldEntity {
  passengers = 0;
  /** The tick of its leave. */
  leftAt = Infinity;
  /** When it last ceased to be the pawn. */
  playedUntil = 0;
  /** @type {Map<number, Attribute>} Its attributes, as they have arrived. */
  attributes = new Map();
  /** @type {Map<number, Heard>} Its components, as they have arrived. */
  components = new Map();
  /** @type {HeldEntity | null} The frame of its track. Its replica's carrier follows when that change is shown. */
  carrier = null;
  /** @type {PathPose | null} Where it is drawn in the world, while it has a prediction or a correction of its own. */
  predictedPose = null;
  /** When it last teleported, if a long pose has said so. */
  teleportedAt = 0;
  /** @type {Merging | null} If the client has predicted its spawn. */
  merging = null;
  /** @type {PathPose | null} Where a covered passenger was last seen, in the world. */
  #setDownAt = null;
  #isPawn = false;
  /** @type {{ tick: number, pose: PathPose } | null} The pawn's newest unrounded pose. */
  #unrounded = null;
  /** When it entered or last changed carrier. Older poses are in another frame, or of the slot's previous entity. */
  #framedAt;
  #playback;
  #scene;

  /**
   * @param {bigint} netId
   * @param {ClassTrack} classTrack
   * @param {number} tick
   * @param {Playback} playback
   * @param {Scene | undefined} scene If there is a crowd.
   */
  constructor(netId, { info, track }, tick, playback, scene) {
    this.netId = netId;
    this.enteredAt = tick;
    this.track = track;
    /** @type {Replica} */
    this.replica = new Replica(netId, info, this, playback);
    this.#framedAt = tick;
    this.#playback = playback;
    this.#scene = scene;
  }

  /** Its track, and those of the carriers above it. */
  get chain() {
    const tracks = [this.track];
    for (let { carrier } = this; carrier; carrier = carrier.carrier) tracks.push(carrier.track);
    return new Chain(tracks);
  }

  /** @returns {PathPose} */
  get drawnPose() {
    return merged(this, this.#scene?.coverPose(this) ?? this.chain.drawnAt(this.#playback.now), this.#playback);
  }

  /** @returns {PathPose} */
  get drawnLocalPose() {
    if (!this.#scene?.isFading(this.netId)) return this.chain.drawnLocallyAt(this.#playback.now);
    return this.carrier ? relativeTo(this.carrier.drawnPose, this.drawnPose) : this.drawnPose;
  }

  /**
   * Where the game draws it. What rides a predicted entity goes along with that.
   * @returns {PathPose}
   */
  get shownPose() {
    if (this.#setDownAt) return this.#setDownAt;
    if (this.predictedPose) return this.predictedPose;
    for (let { carrier } = this; carrier; carrier = carrier.carrier) {
      if (carrier.predictedPose) return compose(carrier.predictedPose, relativeTo(carrier.drawnPose, this.drawnPose));
    }
    return this.drawnPose;
  }

  /** @returns {PathPose} */
  get shownLocalPose() {
    if (this.#setDownAt) return this.#setDownAt;
    const { carrier } = this.replica;
    if (!this.predictedPose && !this.merging && carrier === (this.carrier?.replica ?? null)) return this.drawnLocalPose;
    return carrier ? relativeTo(carrier.pose, this.shownPose) : this.shownPose;
  }

  /** @returns {PathPose} */
  get latestPose() {
    const poses = this.chain.tracks.map((track) => track.newestPose);
    return this.#setDownAt ?? poses.reduce((inner, outer) => compose(outer, inner));
  }

  /** @returns {PathPose} */
  get latestLocalPose() {
    return this.#setDownAt ?? this.track.newestPose;
  }

  /**
   * @param {number} time
   * @returns {PathPose}
   */
  poseAt(time) {
    return this.#setDownAt ?? this.chain.poseAt(time);
  }

  /** Follows its cover's being shown. A passenger stays where it was last seen, since its carrier goes on. */
  setDown() {
    if (this.carrier) this.#setDownAt = this.latestPose;
    [this.replica.isCovered, this.replica.carrier] = [true, null];
  }

  /** Its newest pose in its frame, as exactly as it is known. */
  get exactPose() {
    const [unrounded, { track }] = [this.#unrounded, this];
    return unrounded && unrounded.tick >= track.newest.tick ? unrounded.pose : track.newestPose;
  }

  /** @param {HeldEntity | null} carrier */
  setCarrier(carrier) {
    if (this.carrier) this.carrier.passengers--;
    if (carrier) carrier.passengers++;
    this.carrier = carrier;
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
    if (!isPawn) this.playedUntil = tick;
    this.setInterval(1, tick);
  }

  /**
   * @param {BoardRecord} record
   * @param {HeldEntity | null} carrier
   * @param {number} tick
   */
  board({ pose, teleportedAt }, carrier, tick) {
    const first = { ...pose, tick, teleportedAt };
    this.track.reframe(new Transfer(this.chain, carrier?.chain ?? new Chain([]), first, this.#playback));
    this.#framedAt = tick;
    this.setCarrier(carrier);
  }

  /**
   * Follows its leave. It keeps its carrier to be drawn on.
   * @param {number} tick
   */
  release(tick) {
    this.leftAt = this.track.leftAt = tick;
    if (this.carrier) this.carrier.passengers--;
  }

  /**
   * Whether a pose has overtaken the message with its change of carrier.
   * @param {LongPoseItem} item
   */
  isOvertakenBy({ boardedAt }) {
    return boardedAt > this.#framedAt;
  }

  /**
   * Whether a pose is relative to its present carrier.
   * @param {LongPoseItem} item
   * @param {number} tick
   */
  isFramedAs(item, tick) {
    return tick >= this.#framedAt && !this.isOvertakenBy(item);
  }

  /** @param {number} tick */
  noteTeleport(tick) {
    this.teleportedAt = Math.max(this.teleportedAt, tick);
  }

  /**
   * @param {ShortPose} pose
   * @param {number} tick
   * @returns {boolean} False if its track lacks the poses that it is guessed from.
   */
  takeShortPose(pose, tick) {
    const before = this.track.asOf(tick);
    if (!before || tick <= Math.max(before.tick, this.#framedAt)) return true;
    const sample = this.track.resolve(pose, tick, this.replica.class.form);
    if (sample) this.#playback.add(this.track, sample);
    return !!sample;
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
    this.noteTeleport(teleportedAt);
    this.#playback.add(this.track, { ...pose, tick, teleportedAt });
  }
}
