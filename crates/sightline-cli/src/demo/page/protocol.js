// The client's end of the arena's `protocol.rs`. Bodies are in postcard's encoding.

import { Reader, Writer } from "/client/index.js";

/** @import { Client, Replica } from "/client/index.js" */

/** @typedef {{ x: number, z: number }} Place */
/** @typedef {{ walk: Place, yaw: number, cast: boolean, shield: boolean, dash: boolean }} Intent */

export const [HEALTH, SHIELD, KNOCKOUTS, LOOK] = [1, 2, 3, 4];
/** What an impact has done, if more than a wound, is told as its ability. */
export const [KNOCKOUT, FELLING] = [2n, 3n];
const NAME = 1;
const COURSE = 7;
const SCORE = 10;
/** Three bytes: stamina, and the inputs that are left of a dash and of the cooldown. */
export const VIGOUR = 2;
const AIM_STEPS = 65536;

// The parts of a soldier's look.
export const [FIGHTING, FALLEN, BANNER] = [1, 2, 8];
export const stanceOf = (/** @type {number} */ look) => look & 3;
export const teamOf = (/** @type {number} */ look) => (look >> 2) & 1;
export const shadeOf = (/** @type {number} */ look) => (look >> 4) & 7;

/**
 * @param {Replica} replica
 * @param {number} attribute
 */
export function valueOf(replica, attribute) {
  return replica.attributes.get(attribute)?.value ?? 0;
}

/** @param {Replica | undefined} replica */
export function nameOf(replica) {
  const body = replica?.components.get(NAME);
  return body ? new Reader(body).text() : "Someone";
}

/**
 * The best players. A `pawn` is 0 unless it is in view.
 * @param {Client} client
 */
export function scoreOf(client) {
  const body = client.state.get(SCORE);
  return body ? new Reader(body).list((it) => ({ pawn: it.u64(), name: it.text(), knockouts: it.zigzag() })) : [];
}

/**
 * The stretch that a replica is on, if it is a missile.
 * @param {Replica | undefined} replica
 */
export function courseOf(replica) {
  const body = replica?.components.get(COURSE);
  if (!body) return null;
  const reader = new Reader(body);
  return { caster: reader.bigVarint(), origin: { x: reader.f32(), z: reader.f32() }, length: reader.f32() };
}

/** @param {Intent} intent */
export function writeIntent({ walk, yaw, cast, shield, dash }) {
  const writer = new Writer();
  for (const part of [walk.x, walk.z]) writer.u8(Math.round(part * 127) & 0xff);
  for (const flag of [cast, shield, dash]) writer.u8(Number(flag));
  writer.varint(Math.round((yaw / (2 * Math.PI)) * AIM_STEPS) & (AIM_STEPS - 1));
  return writer.finish();
}

/**
 * An intent, rounded as the server reads it.
 * @param {Uint8Array} bytes
 * @returns {Intent}
 */
export function readIntent(bytes) {
  const [x, z, cast, shield, dash] = new Int8Array(bytes);
  const length = Math.max(127, Math.hypot(x, z));
  const yaw = (new Reader(bytes.subarray(5)).varint() / AIM_STEPS) * 2 * Math.PI;
  return { walk: { x: x / length, z: z / length }, yaw, cast: !!cast, shield: !!shield, dash: !!dash };
}
