// Where things are drawn on one frame, when that depends on the crowd: figures, which may ride something of any tier,
// and the replicas and markers that have just taken over from figures.

import { addScaled, blend } from "../pose.js";
import { PoseSum } from "./sum.js";

/** @import { FigureArrays } from "../figure.js" */
/** @import { Chain } from "../path/chain.js" */
/** @import { Playback } from "../playback.js" */
/** @import { PathPose, Vector } from "../pose.js" */
/** @import { Entry } from "./entry.js" */
/** @import { Motion } from "./motion.js" */
/** @import { Table } from "./table.js" */
/** @import { Timing } from "./timing.js" */

/** @typedef {{ netId: bigint, chain: Chain, carrier: Cover | null }} Cover A replica or a marker. */
/**
 * A figure's motion, from which the pose of its replica or marker is blended in.
 * @typedef {{ motion: Motion, carrier: bigint | null, tick: number, beganAt: number, seconds: number }} Fade
 */

/** Pages of different ages can have figures ride each other in a ring. */
const MAX_CARRIERS = 4;

export class Scene {
  /** @type {Map<bigint, Cover>} */
  #covers = new Map();
  /** @type {Map<bigint, Fade>} */
  #fades = new Map();
  /** @type {Map<Cover, Vector>} During `draw`, where the carriers are that aren't figures. */
  #placed = new Map();
  /** @type {(carrier: bigint, sum: PoseSum) => boolean} */
  #addCarrier = (carrier, sum) => this.#addCarriers(carrier, sum, 0, 0, this.#placed);
  #figures;

  /**
   * @param {Timing} timing
   * @param {Table} figures
   * @param {Playback} playback
   */
  constructor(timing, figures, playback) {
    /** @readonly */
    this.timing = timing;
    /** @readonly */
    this.playback = playback;
    this.#figures = figures;
  }

  /**
   * @param {Cover} cover
   * @param {Fade | null} fade Without one, any that is under way goes on.
   */
  addCover(cover, fade) {
    this.#covers.set(cover.netId, cover);
    if (fade) this.#fades.set(cover.netId, fade);
  }

  /** @param {bigint} netId */
  removeCover(netId) {
    this.#covers.delete(netId);
    this.#fades.delete(netId);
  }

  /** @param {bigint} netId */
  coverOf(netId) {
    return this.#covers.get(netId);
  }

  /** @param {bigint} netId */
  isFading(netId) {
    return this.#fades.has(netId);
  }

  /** @param {bigint} netId */
  dropFade(netId) {
    this.#fades.delete(netId);
  }

  dropFinishedFades() {
    for (const [netId, { beganAt, seconds }] of this.#fades) {
      if (this.timing.now >= beganAt + seconds) this.#fades.delete(netId);
    }
  }

  /**
   * @param {Readonly<Vector>} origin
   * @param {FigureArrays} arrays
   */
  draw(origin, arrays) {
    this.#figures.rows.draw(this.timing, origin, arrays, this.#addCarrier);
    if (this.#placed.size > 0) this.#placed.clear();
  }

  /**
   * Where a figure is drawn, if it is.
   * @param {Entry} entry
   */
  figurePose(entry) {
    return entry.isShown ? this.#poseOf(entry.motion, entry.figure.carrier, 0, 0) : null;
  }

  /**
   * A figure's newest position in the world.
   * @param {Entry} entry
   */
  latestPosition(entry) {
    let [{ position }, root] = [entry, entry.figure.carrier];
    for (let depth = 1, above; depth < MAX_CARRIERS && root !== null && (above = this.#figures.get(root)); depth++) {
      [position, root] = [addScaled(position, above.position, 1), above.figure.carrier];
    }
    return addScaled(position, this.originOf(root, 0) ?? [0, 0, 0], 1);
  }

  /**
   * What the positions of a carrier's figures are measured from, or `null` if the client doesn't have the carrier.
   * @param {bigint | null} carrier
   * @param {number} ago In seconds.
   */
  originOf(carrier, ago, depth = 0) {
    const sum = new PoseSum(this.timing.now - ago);
    return this.#addCarriers(carrier, sum, ago, depth, null) ? sum.position : null;
  }

  /**
   * Where a replica or a marker is drawn.
   * @param {Cover} cover
   * @returns {PathPose}
   */
  coverPose(cover, ago = 0, depth = 0) {
    let pose = this.#onTrack(cover, ago);
    if (this.#fades.size === 0) return pose;
    // A passenger stays aboard a carrier that is fading in.
    let { carrier } = cover;
    while (carrier && !this.#fades.has(carrier.netId)) carrier = carrier.carrier;
    const drawn = carrier && this.originOf(carrier.netId, ago, depth);
    if (carrier && drawn) {
      const shift = addScaled(drawn, this.#onTrack(carrier, ago).position, -1);
      pose = { position: addScaled(pose.position, shift, 1), rotation: pose.rotation };
    }
    const fade = this.#fades.get(cover.netId);
    if (!fade || cover.chain.tracks.some((track) => track.placedAt > fade.tick)) return pose;
    const from = this.#poseOf(fade.motion, fade.carrier, ago, depth);
    const share = Math.max(0, Math.min((this.timing.now - ago - fade.beganAt) / fade.seconds, 1));
    return from ? blend(from, pose, share * share * (3 - 2 * share)) : pose;
  }

  /**
   * @param {Cover} cover
   * @param {number} ago
   */
  #onTrack({ chain }, ago) {
    return chain.drawnAt(this.playback.now - ago * this.timing.tickRate);
  }

  /**
   * @param {Motion} motion
   * @param {bigint | null} carrier
   * @param {number} ago
   * @param {number} depth
   * @returns {PathPose | null}
   */
  #poseOf(motion, carrier, ago, depth) {
    const sum = new PoseSum(this.timing.now - ago);
    if (!this.#addCarriers(carrier, sum, ago, depth, null)) return null;
    motion.addTo(sum);
    return { position: sum.position, rotation: [sum.yaw, 0] };
  }

  /**
   * Adds where a carrier is drawn, in whichever tier. A figure that has gone still counts, since its passengers may
   * have yet to hear that they are set down.
   * @param {bigint | null} carrier
   * @param {PoseSum} sum
   * @param {number} ago
   * @param {number} depth
   * @param {Map<Cover, Vector> | null} placed
   * @returns {boolean} Whether the client has it.
   */
  #addCarriers(carrier, sum, ago, depth, placed) {
    while (carrier !== null) {
      if (++depth > MAX_CARRIERS) return false;
      const entry = this.#figures.get(carrier);
      if (!entry || entry.isEclipsed) {
        const cover = this.#covers.get(carrier);
        if (!cover) return false;
        const position = placed?.get(cover) ?? this.coverPose(cover, ago, depth).position;
        placed?.set(cover, position);
        sum.add(position);
        return true;
      }
      entry.motion.addTo(sum);
      carrier = entry.figure.carrier;
    }
    return true;
  }
}
