import { Chain } from "./path/chain.js";
import { toPose } from "./pose.js";
import { MAX_SLOTS, expect } from "./wire/reader.js";

/** @import { Agenda } from "./agenda.js" */
/** @import { Crowd } from "./crowd.js" */
/** @import { Cover, Scene } from "./crowd/scene.js" */
/** @import { Track } from "./path/track.js" */
/** @import { Playback } from "./playback.js" */
/** @import { MarkerRecord } from "./wire/message.js" */
/** @import { ClassInfo } from "./wire/welcome.js" */

/** @typedef {{ info: ClassInfo, track: Track }} ClassTrack A track that a marker or a replica can continue. */

const MAX_MARKERS = 4096;
/** In seconds. */
const MIN_LIFETIME = 5;

/** An entity that is seen from afar: a class and a pose, and nothing else. */
export class Marker {
  #cover;
  #track;
  #playback;
  #scene;

  /**
   * @param {Cover} cover
   * @param {ClassInfo} info
   * @param {Playback} playback
   * @param {Scene | undefined} scene If there is a crowd.
   */
  constructor(cover, info, playback, scene) {
    /** The net id, which its replica has too when it comes near. @readonly */
    this.netId = cover.netId;
    /** @readonly */
    this.class = info;
    this.#cover = cover;
    this.#track = cover.chain.tracks[0];
    this.#playback = playback;
    this.#scene = scene;
  }

  /** Where to draw it: its smooth pose at its `renderTime`. */
  get pose() {
    return toPose(this.#scene?.coverPose(this.#cover) ?? this.#cover.chain.drawnAt(this.#playback.now));
  }

  /** The moment at which it is drawn, which trails by about one of its periods. */
  get renderTime() {
    return this.#playback.timeOf(this.#track);
  }

  /** The newest pose that has arrived, without smoothing. */
  get latestPose() {
    return toPose(this.#track.newestPose);
  }
}

/** Adds, refreshes and expires markers. */
export class FarTier {
  /** @type {Map<bigint, Marker>} */
  markers = new Map();
  /** @type {Map<bigint, ClassTrack>} The replicas that left in this message, for markers to continue. */
  leavers = new Map();
  /** @type {Map<bigint, ClassTrack>} */
  #tracks = new Map();
  #playback;
  #crowd;
  #agenda;

  /**
   * @param {Playback} playback
   * @param {Crowd | null} crowd
   * @param {Agenda} agenda
   */
  constructor(playback, crowd, agenda) {
    this.#playback = playback;
    this.#crowd = crowd;
    this.#agenda = agenda;
  }

  /**
   * @param {bigint} netId
   * @param {ClassTrack} classTrack
   */
  noteLeaver(netId, classTrack) {
    if (this.leavers.size < MAX_SLOTS) this.leavers.set(netId, classTrack);
  }

  /**
   * @param {MarkerRecord} record
   * @param {ClassInfo} info
   * @param {number} tick
   */
  mark({ netId, period, pose, takesOver, teleportedAt }, info, tick) {
    if (this.markers.get(netId)?.class !== info) this.replace(netId);
    const classTrack = this.#tracks.get(netId) ?? (takesOver ? this.leavers.get(netId) : undefined);
    this.leavers.delete(netId);
    const former = classTrack?.info === info ? classTrack.track : undefined;
    const sample = { ...pose, tick, teleportedAt };
    const track = this.#playback.continueTrack(former, sample, { kind: "marker", ticks: period }, info.precision);
    if (this.markers.has(netId)) return;
    expect(this.markers.size < MAX_MARKERS, "there are more than 4,096 markers");
    this.#tracks.set(netId, { info, track });
    const cover = { netId, chain: new Chain([track]), carrier: null };
    this.markers.set(netId, new Marker(cover, info, this.#playback, this.#crowd?.scene));
    this.#crowd?.eclipse(cover, tick);
    this.#agenda.announce({ type: "markerAdded", netId });
  }

  /**
   * @param {bigint} netId
   * @param {boolean} despawned
   */
  unmark(netId, despawned) {
    if (this.markers.has(netId)) this.#crowd?.expose(netId, despawned);
    this.#remove(netId, despawned);
  }

  /**
   * Removes a marker that a replica or another marker is about to replace, so its figure stays eclipsed.
   * @param {bigint} netId
   * @returns {ClassTrack | undefined} The marker's, if there was one.
   */
  replace(netId) {
    const classTrack = this.#tracks.get(netId);
    this.#remove(netId, false);
    return classTrack;
  }

  /**
   * @param {number} silence For how many seconds nothing has come from the server.
   */
  expire(silence) {
    for (const [netId, { track }] of this.#tracks) {
      const lifetime = Math.max((3 * track.rate.ticks) / this.#playback.tickRate, MIN_LIFETIME);
      if (silence >= lifetime) this.unmark(netId, false);
    }
  }

  /**
   * @param {bigint} netId
   * @param {boolean} despawned
   */
  #remove(netId, despawned) {
    this.#tracks.delete(netId);
    if (this.markers.delete(netId)) this.#agenda.announce({ type: "markerRemoved", netId, despawned });
  }
}
