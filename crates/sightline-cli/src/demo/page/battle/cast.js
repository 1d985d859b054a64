import { TAU } from "../draw/pen.js";
import { BANNER, FALLEN, FIGHTING, shadeOf, stanceOf, teamOf } from "../protocol.js";
import { CLASSES, OWN, PLAYER, TEAMS, TIERS } from "./colours.js";

/** @import { Sighting, View } from "../game.js" */
/** @import { Batch, Motion } from "./batch.js" */
/** @import { Tier } from "./colours.js" */

/** @typedef {Motion & { x: number, z: number, frame: number }} Track */

/** In metres a second, and radians a metre. */
const [FULL_PACE, STRIDE, TITAN_STRIDE] = [3, 3.2, 0.5];
/** In radians a second. */
const THRUSTING = 6;
/** How much of a fall, or of taking guard, is done in a second. */
const AGILITY = 2.5;
/** Keys are this many of a net id's low bits, since a small integer is many times as fast as a `bigint`. */
const KEY_MASK = 2 ** 30 - 1;

/**
 * Sorts everyone in view into batches, and animates them by how they move. All tiers go the same way, so that nothing
 * shows when one takes over from another.
 */
export class Cast {
  /** @type {Record<Tier, number>} How many of each the last frame drew. */
  counts = { replica: 0, figure: 0, marker: 0 };
  #batches;
  /** @type {Map<number, Track>} */
  #tracks = new Map();
  #frame = 0;
  #elapsed = 0;
  #isTinted = false;

  /** @param {Record<string, Batch>} batches By class. */
  constructor(batches) {
    this.#batches = batches;
  }

  /**
   * @param {View | null} view
   * @param {number} elapsed Seconds since the last frame.
   * @param {boolean} isTinted
   */
  fill(view, elapsed, isTinted) {
    [this.#frame, this.#elapsed, this.#isTinted] = [this.#frame + 1, Math.max(elapsed, 1e-3), isTinted];
    for (const batch of Object.values(this.#batches)) batch.clear();
    this.counts = { replica: view?.actors.length ?? 0, figure: view?.figures.count ?? 0, marker: view?.markers.length ?? 0 };
    if (!view) return;
    for (const actor of view.actors) this.#addSighting(actor, actor.isOwn ? "own" : "replica", actor.look);
    for (const marker of view.markers) this.#addSighting(marker, "marker", 0);

    const { count, netIds, classes, positions, yaws, looks } = view.figures;
    const [kinds, words] = [view.classes.map(({ name }) => name), new Uint32Array(netIds.buffer, netIds.byteOffset, 2 * count)];
    for (let index = 0, at = 0; index < count; index++, at += 3) {
      const key = words[2 * index] & KEY_MASK;
      this.#add(kinds[classes[index]], "figure", key, looks[index], positions[at], positions[at + 1], positions[at + 2], yaws[index]);
    }
    if (this.#tracks.size > 2 * (count + view.actors.length + view.markers.length)) {
      for (const [key, { frame }] of this.#tracks) if (frame < this.#frame) this.#tracks.delete(key);
    }
  }

  /** @type {(sighting: Sighting, tier: Tier | "own", look: number) => void} */
  #addSighting({ id, kind, x, height, z, yaw }, tier, look) {
    this.#add(kind, tier, Number(id & BigInt(KEY_MASK)), look, x, height, z, yaw);
  }

  /** @type {(kind: string, tier: Tier | "own", key: number, look: number, x: number, y: number, z: number, yaw: number) => void} */
  #add(kind, tier, key, look, x, y, z, yaw) {
    const track = this.#animate(key, x, z, stanceOf(look), kind === "titan" ? TITAN_STRIDE : y > 1 ? 0 : STRIDE);
    const livery = kind === "soldier" ? TEAMS[teamOf(look)][shadeOf(look)] : (CLASSES[kind] ?? PLAYER);
    const colour = tier === "own" ? OWN : this.#isTinted ? TIERS[tier] : livery;
    this.#batches[kind].add(x, y, z, yaw, colour, track);
    if (look & BANNER) this.#batches.banner.add(x, y, z, yaw, colour, track);
  }

  /** @type {(key: number, x: number, z: number, stance: number, stridePerMetre: number) => Track} */
  #animate(key, x, z, stance, stridePerMetre) {
    const guard = Number(stance === FIGHTING);
    const fall = Number(stance === FALLEN);
    let track = this.#tracks.get(key);
    if (!track) this.#tracks.set(key, (track = { x, z, frame: 0, stride: (key % 628) / 100, pace: 0, guard, fall }));
    const step = this.#elapsed * AGILITY;
    const walked = Math.sqrt((x - track.x) ** 2 + (z - track.z) ** 2) * (1 - fall);
    track.pace = towards(track.pace, Math.min(1, walked / this.#elapsed / FULL_PACE), 2 * step);
    track.stride = (track.stride + walked * stridePerMetre + guard * (1 - track.pace) * THRUSTING * this.#elapsed) % TAU;
    track.guard = towards(track.guard, guard, step);
    track.fall = towards(track.fall, fall, step);
    track.x = x;
    track.z = z;
    track.frame = this.#frame;
    return track;
  }
}

/** @type {(value: number, goal: number, step: number) => number} */
const towards = (value, goal, step) => value + Math.max(-step, Math.min(step, goal - value));
