import { readStride, writeIntent } from "./protocol.js";
import { rules } from "./setup.js";

/** @import { Client, Pose } from "/client/index.js" */
/** @import { Intent, Place } from "./protocol.js" */

/** A prediction that was wrong by more metres than this was a teleport. */
const SNAP_DISTANCE = 4;
/** The share of a correction that is still to be shown after each input. */
const CORRECTION_KEPT = 0.75;

/** The player's own pawn, which moves at once and doesn't wait for the server. */
export class Pawn {
  /** @type {Intent} The last one sent. */
  intent = { walk: { x: 0, z: 0 }, yaw: 0, cast: false, shield: false };
  /** @type {Place} Where the last input takes it. */
  predicted = { x: Infinity, z: Infinity };
  #correction = { x: 0, z: 0 };
  #from = { x: 0, z: 0 };
  #to = { x: 0, z: 0 };
  #cooldown = 0;

  /**
   * Sends one tick's input, and predicts its outcome.
   * @param {Client} client
   * @param {Intent} wish
   * @returns {number | null} The input's number.
   */
  act(client, wish) {
    this.#cooldown = Math.max(0, this.#cooldown - 1);
    this.intent = { ...wish, cast: wish.cast && !wish.shield && this.#cooldown === 0 };
    if (this.intent.cast) this.#cooldown = rules.cooldown;

    const before = predict(client);
    const number = client.sendInput(writeIntent(this.intent));
    const error = { x: this.predicted.x - before.x, z: this.predicted.z - before.z };
    const snaps = Math.hypot(error.x, error.z) > SNAP_DISTANCE;
    this.predicted = predict(client);
    for (const axis of /** @type {const} */ (["x", "z"])) {
      this.#correction[axis] = snaps ? 0 : (this.#correction[axis] + error[axis]) * CORRECTION_KEPT;
      this.#from[axis] = snaps ? before[axis] : this.#to[axis];
      this.#to[axis] = this.predicted[axis] + this.#correction[axis];
    }
    return number;
  }

  /**
   * Where to draw it.
   * @param {number} share How much of the tick since the last input has passed.
   * @returns {Place}
   */
  placeAt(share) {
    const [from, to] = [this.#from, this.#to];
    return { x: from.x + (to.x - from.x) * share, z: from.z + (to.z - from.z) * share };
  }
}

/** @param {Client} client */
function predict(client) {
  const [x, , z] = client.predict(walk)?.position ?? [0, 0, 0];
  return { x, z };
}

/**
 * The twin of the server's `walk`.
 * @param {Pose} pose
 * @param {Uint8Array} input
 * @returns {Pose}
 */
function walk({ position, rotation }, input) {
  const stride = readStride(input);
  const length = (stride.shield ? rules.shieldedSpeed : rules.walkSpeed) / rules.tickRate;
  const [x, z] = [position[0] + stride.x * length, position[2] + stride.z * length];
  const ashore = Math.min(1, rules.islandRadius / Math.hypot(x, z));
  return { position: [x * ashore, 0, z * ashore], rotation };
}
