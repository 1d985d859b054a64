import { CAST, FELLING, KNOCKOUT, nameOf, readCast } from "./protocol.js";
import { rules } from "./setup.js";

/** @import { AbilityEvent, Change, Client } from "/client/index.js" */
/** @import { Place } from "./protocol.js" */

/** @typedef {Place & { caster: bigint, heading: Place, flown: number }} Bolt */
/** @typedef {Place & { kind: "impact" | "deflection" | "knockout", age: number, isOwn: boolean }} Burst */

export const BURST_SECONDS = 0.7;
/** A hidden tab draws no frames, so nothing ages there. */
const MAX_ALIVE = 256;

/** Flies the bolts that the server announces, and shows what became of them. */
export class Combat {
  /** @type {Map<string, Bolt>} By caster and container. */
  bolts = new Map();
  /** @type {Burst[]} */
  bursts = [];
  #tell;

  /** @param {(news: string, isBad: boolean) => void} tell Gets what concerns the player. */
  constructor(tell) {
    this.#tell = tell;
  }

  /**
   * @param {bigint} caster
   * @param {{ origin: Place, yaw: number, container: number }} cast
   */
  launch(caster, { origin, yaw, container }) {
    if (this.bolts.size >= MAX_ALIVE) return;
    const heading = { x: Math.sin(yaw), z: Math.cos(yaw) };
    this.bolts.set(`${caster}:${container}`, { ...origin, caster, heading, flown: 0 });
  }

  /**
   * @param {Change} change
   * @param {Client} client
   */
  apply(change, client) {
    if (change.type === "ability") this.#settle(change.event, client);
    // The player's own bolts set off when it clicks.
    if (change.type === "event" && change.kind === CAST && change.subject && change.subject !== client.pawn?.netId) {
      this.launch(change.subject, readCast(change.bytes));
    }
  }

  /** @param {number} seconds */
  advance(seconds) {
    const stride = rules.boltSpeed * seconds;
    for (const [key, bolt] of this.bolts) {
      bolt.x += bolt.heading.x * stride;
      bolt.z += bolt.heading.z * stride;
      bolt.flown += stride;
      // No word of its end comes if its caster has gone out of view.
      if (bolt.flown > rules.boltRange * 1.2) this.bolts.delete(key);
    }
    for (const burst of this.bursts) burst.age += seconds;
    this.bursts = this.bursts.filter(({ age }) => age < BURST_SECONDS);
  }

  /**
   * @param {AbilityEvent} event
   * @param {Client} client
   */
  #settle(event, client) {
    const key = `${event.caster}:${event.container}`;
    const bolt = this.bolts.get(key);
    if (event.kind === "deflected" && bolt) {
      Object.assign(bolt, { heading: { x: event.heading[0], z: event.heading[2] }, flown: 0 });
      this.#burst({ x: bolt.x, z: bolt.z, kind: "deflection", age: 0, isOwn: false });
    } else {
      this.bolts.delete(key);
    }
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
