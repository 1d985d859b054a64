import { isInWall } from "./keep.js";
import { VIGOUR, readIntent, writeIntent } from "./protocol.js";
import { rules } from "./setup.js";

/** @import { Client, Prediction } from "/client/index.js" */
/** @import { Intent, Place } from "./protocol.js" */

/** The player's own pawn, which answers at once and doesn't wait for the server. */
export class Pawn {
  /** @type {Intent} The last one sent. It has `cast` only if that casts a bolt. */
  intent = { walk: { x: 0, z: 0 }, yaw: 0, cast: false, shield: false, dash: false };
  /** @type {Place} Where the last input takes it. */
  predicted = { x: 0, z: 0 };
  stamina = rules.fullStamina;
  #cooldown = 0;

  /**
   * Sends one tick's input, and predicts its outcome.
   * @param {Client} client
   * @param {Intent} wish
   * @returns {number | null} The input's number.
   */
  act(client, wish) {
    this.intent = { ...wish, cast: wish.cast && !wish.shield && this.#cooldown <= 1 };
    const number = client.sendInput(writeIntent(this.intent));
    this.predict(client);
    return number;
  }

  /** @param {Client} client */
  predict(client) {
    const { pose, components } = client.simulate(step)?.pawn ?? {};
    if (pose) this.predicted = { x: pose.position[0], z: pose.position[2] };
    [this.stamina, , this.#cooldown] = components?.get(VIGOUR) ?? [0, 0, 0];
  }
}

/**
 * The twin of the server's `Vigour::after` and `Island::walk`.
 * @param {Prediction} state
 * @param {Uint8Array} input
 */
function step({ pawn }, input) {
  const { walk, yaw, cast, shield, dash } = readIntent(input);
  let [stamina, dashLeft, cooldown] = pawn.components.get(VIGOUR) ?? [0, 0, 0];
  [dashLeft, cooldown] = [dashLeft, cooldown].map((left) => Math.max(0, left - 1));
  if (!dashLeft && dash && !shield && (walk.x || walk.z) && stamina >= rules.dashCost) {
    [stamina, dashLeft] = [stamina - rules.dashCost, rules.dashLength];
  } else if (!dashLeft) {
    stamina = Math.min(stamina + 1, rules.fullStamina);
  }
  if (!cooldown && cast && !shield) cooldown = rules.cooldown;
  pawn.components.set(VIGOUR, Uint8Array.of(stamina, dashLeft, cooldown));

  const length = (dashLeft ? rules.dashSpeed : shield ? rules.shieldedSpeed : rules.walkSpeed) / rules.tickRate;
  let [x, , z] = pawn.pose.position;
  if (!isInWall(x + walk.x * length, z)) x += walk.x * length;
  if (!isInWall(x, z + walk.z * length)) z += walk.z * length;
  const ashore = Math.min(1, rules.islandRadius / Math.hypot(x, z));
  pawn.pose = { position: [x * ashore, 0, z * ashore], rotation: [0, Math.sin(yaw / 2), 0, Math.cos(yaw / 2)] };
}
