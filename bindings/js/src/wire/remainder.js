// The rounding error of the pawn's pose. Prediction needs it, or small steps would be lost.

import { addScaled } from "../pose.js";
import { expect } from "./reader.js";

/** @import { PathPose, Vector } from "../pose.js" */
/** @import { Rotation } from "../rotation.js" */
/** @import { Reader } from "./reader.js" */

/** @typedef {{ parts: Vector, rotation: Rotation }} Remainder */

const PARTS_PER_STEP = 65_534;

/**
 * @param {Reader} reader
 * @returns {Remainder}
 */
export function readRemainder(reader) {
  /** @type {Vector} */
  const parts = [reader.i16(), reader.i16(), reader.i16()];
  const count = reader.u8();
  expect([1, 2, 4].includes(count), "a rotation has an unknown number of parts");
  const numbers = Array.from({ length: count }, () => reader.f32());
  expect(numbers.every(Number.isFinite) && (count < 4 || numbers.some(Boolean)), "a rotation is impossible");
  const [a, b = 0, c, d] = numbers;
  return { parts, rotation: count === 4 ? [a, b, c, d] : [a, b] };
}

/**
 * @param {Remainder} remainder
 * @param {Vector} steps
 * @param {number} precision
 * @returns {PathPose}
 */
export function restore({ parts, rotation }, steps, precision) {
  return { position: addScaled([0, 0, 0], addScaled(steps, parts, 1 / PARTS_PER_STEP), precision), rotation };
}
