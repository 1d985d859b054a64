import { MAX_TICK, expect } from "./reader.js";

/** @import { Vector } from "../pose.js" */
/** @import { Reader } from "./reader.js" */

/**
 * A `caster` or `victim` of `null` is one that the viewer doesn't hold. A hit on scenery has `hasVictim` false.
 *
 * @typedef {{ caster: bigint | null, ability: bigint, container: number, object: number }} AbilityHead
 * @typedef {AbilityHead & (
 *   | { kind: "destroyed" }
 *   | { kind: "redirect", heading: Vector, tick: number }
 *   | { kind: "deflected", heading: Vector, blocked: boolean, ended: boolean }
 *   | { kind: "impact", point: Vector, normal: Vector, direct: boolean, blocked: boolean, ended: boolean,
 *       hasVictim: boolean, victim: bigint | null }
 * )} AbilityEvent
 */

const [DEFLECTED, DIRECT, HAS_VICTIM, BLOCKED, ENDED] = [1, 2, 4, 8, 16];

/**
 * @param {Reader} reader
 * @param {number} kind
 * @returns {AbilityEvent}
 */
export function readAbilityEvent(reader, kind) {
  if (kind === 0) return { kind: "destroyed", ...readHead(reader) };
  if (kind === 2) return readHit(reader);
  expect(kind === 1, "an ability event is of an unknown kind");
  const [head, heading] = [readHead(reader), readDirection(reader)];
  return { kind: "redirect", ...head, heading, tick: reader.varint(MAX_TICK, "a redirect's tick") };
}

/**
 * @param {Reader} reader
 * @returns {AbilityEvent}
 */
function readHit(reader) {
  const shape = reader.u8();
  expect(shape < 32, "a hit has an unknown flag");
  const hit = { ...readHead(reader), blocked: !!(shape & BLOCKED), ended: !!(shape & ENDED) };
  if (shape & DEFLECTED) {
    expect(!(shape & (DIRECT | HAS_VICTIM)), "a deflection has the flags of an impact");
    return { kind: "deflected", ...hit, heading: readDirection(reader) };
  }
  /** @type {Vector} */
  const point = [reader.f32(), reader.f32(), reader.f32()];
  expect(point.every(Number.isFinite), "an impact's point is not finite");
  const [normal, hasVictim] = [readDirection(reader), !!(shape & HAS_VICTIM)];
  const victim = (hasVictim && reader.bigVarint()) || null;
  return { kind: "impact", ...hit, point, normal, direct: !!(shape & DIRECT), hasVictim, victim };
}

/**
 * @param {Reader} reader
 * @returns {AbilityHead}
 */
function readHead(reader) {
  return {
    caster: reader.bigVarint() || null,
    ability: reader.bigVarint(),
    container: reader.u32(),
    object: reader.varint(2 ** 32 - 1, "an ability's object"),
  };
}

/**
 * @param {Reader} reader
 * @returns {Vector}
 */
function readDirection(reader) {
  let [x, y] = [reader.i16() / 32_767, reader.i16() / 32_767];
  const z = 1 - Math.abs(x) - Math.abs(y);
  if (z < 0) [x, y] = [(1 - Math.abs(y)) * (x < 0 ? -1 : 1), (1 - Math.abs(x)) * (y < 0 ? -1 : 1)];
  const length = Math.hypot(x, y, z);
  return [x / length, y / length, z / length];
}
