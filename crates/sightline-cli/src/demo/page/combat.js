import { yawOf } from "/client/index.js";
import { boltRange } from "./keep.js";
import { FELLING, KNOCKOUT, courseOf, nameOf } from "./protocol.js";
import { rules } from "./setup.js";

/** @import { AbilityEvent, Change, Client, Pose, PredictedSpawn } from "/client/index.js" */
/** @import { Place } from "./protocol.js" */

/** @typedef {Place & { caster: bigint, heading: Place, flown: number }} Bolt */
/** @typedef {Place & { kind: "impact" | "deflection" | "knockout", age: number, isOwn: boolean }} Burst */

export const BURST_SECONDS = 0.7;
/** A hidden tab draws no frames, so nothing ages there. */
const MAX_ALIVE = 256;

/** The bolts in flight, and what became of them. */
export class Combat {
  /** @type {Bolt[]} */
  bolts = [];
  /** @type {Burst[]} */
  bursts = [];
  /** @type {WeakMap<PredictedSpawn, Place>} */
  #origins = new WeakMap();
  #tell;

  /** @param {(news: string, isBad: boolean) => void} tell Gets what concerns the player. */
  constructor(tell) {
    this.#tell = tell;
  }

  /**
   * Shows the player's bolt as it clicks.
   * @param {Client} client
   * @param {number} input
   * @param {Place} origin
   * @param {number} yaw
   */
  launch(client, input, { x, z }, yaw) {
    const spawn = client.predictSpawn(input, {
      position: [x, 0, z],
      rotation: [0, Math.sin(yaw / 2), 0, Math.cos(yaw / 2)],
      velocity: [Math.sin(yaw) * rules.boltSpeed, 0, Math.cos(yaw) * rules.boltSpeed],
      seconds: boltRange({ x, z }, yaw) / rules.boltSpeed,
    });
    this.#origins.set(spawn, { x, z });
  }

  /**
   * @param {Change} change
   * @param {Client} client
   */
  apply(change, client) {
    if (change.type === "ability") this.#settle(change.event, client);
    const turned = change.type === "component" && courseOf(client.replicas.get(change.netId));
    if (turned && turned.length > 0) this.#burst({ ...turned.origin, kind: "deflection", age: 0, isOwn: false });
  }

  /**
   * Begins a frame.
   * @param {number} seconds
   * @param {Client} client
   */
  advance(seconds, client) {
    const own = client.pawn?.netId ?? 0n;
    this.bolts = client.predictedSpawns.map((spawn) => toBolt(spawn.pose, own, this.#origins.get(spawn)));
    for (const replica of client.replicas.values()) {
      const course = courseOf(replica);
      if (course) this.bolts.push(toBolt(replica.pose, course.caster, course.origin));
    }
    for (const burst of this.bursts) burst.age += seconds;
    this.bursts = this.bursts.filter(({ age }) => age < BURST_SECONDS);
  }

  /**
   * @param {AbilityEvent} event
   * @param {Client} client
   */
  #settle(event, client) {
    if (event.kind !== "impact") return;
    const [caster, victim] = [event.caster, event.victim].map((id) => client.replicas.get(id ?? 0n));
    const [byOwn, onOwn] = [caster === client.pawn, victim === client.pawn];
    const [isKnockout, isSoldier] = [event.ability === KNOCKOUT, event.ability === FELLING];
    const [x, , z] = event.point;
    this.#burst({ x, z, kind: isKnockout ? "knockout" : "impact", age: 0, isOwn: (byOwn || onOwn) && !isSoldier });
    if (onOwn) {
      this.#tell(`${byOwn ? "Your own bolt" : nameOf(caster)} ${isKnockout ? "knocked you out" : "hit you"}`, true);
    } else if (byOwn) {
      this.#tell(isSoldier ? "You felled a soldier" : `You ${isKnockout ? "knocked out" : "hit"} ${nameOf(victim)}`, false);
    }
  }

  /** @param {Burst} burst */
  #burst(burst) {
    if (this.bursts.length < MAX_ALIVE) this.bursts.push(burst);
  }
}

/**
 * @param {Pose} pose
 * @param {bigint} caster
 * @param {Place} [origin] Where its tail ends.
 * @returns {Bolt}
 */
function toBolt({ position: [x, , z], rotation }, caster, origin = { x, z }) {
  const yaw = yawOf(rotation);
  return { x, z, caster, heading: { x: Math.sin(yaw), z: Math.cos(yaw) }, flown: Math.hypot(x - origin.x, z - origin.z) };
}
