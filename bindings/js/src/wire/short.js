// Short poses: only as many low bits as it takes to tell a pose from the client's own guess at it.

import { expect, nearest } from "./reader.js";

/** @import { Vector } from "../pose.js" */
/** @import { BitReader } from "./bits.js" */

/** @typedef {{ low: number, width: number }} LowBits */
/**
 * @typedef {object} ShortPose
 * @property {number} stride How many ticks apart the turns are that it is guessed from. With 0, the guess is the pose before it.
 * @property {LowBits[]} axes
 * @property {(LowBits & { at: number, bits: number })[]} parts Of the rotation's code, each with where it lies in that.
 */

/** The longest interval whose poses are guessed along a line. */
export const MAX_STRIDE = 4;
/** A line goes through two of this many of the entity's last turns. */
export const TURNS = 4;

// Each field's choices. One is written as that many 1 bits as come before it, and a 0.
const STRIDES = [1, 2, 0, 4, 3];
const LEVEL_WIDTHS_FROM_LAST = [9, 8, 10, 6, 11, 3, 12, 14];
const LEVEL_WIDTHS_FROM_LINE = [4, 5, 6, 7, 8, 3, 10, 14];
const HEIGHT_WIDTHS = [0, 4, 6, 8, 11, 14];
const [YAW, PITCH] = [{ at: 0, bits: 7 }, { at: 7, bits: 8 }];
const QUATERNION = [2, 14, 26].map((at) => ({ at, bits: 12 }));
const ROTATIONS = [
  { parts: [], width: 0 },
  ...[3, 5, 7].map((width) => ({ parts: [YAW], width })),
  ...[3, 5, 8].map((width) => ({ parts: [YAW, PITCH], width })),
  ...[5, 9].map((width) => ({ parts: QUATERNION, width })),
  { parts: [{ at: 0, bits: 2 }, ...QUATERNION], width: 12 },
];

/**
 * @param {BitReader} reader
 * @returns {ShortPose}
 */
export function readShortPose(reader) {
  const stride = readChoice(reader, STRIDES);
  const level = readChoice(reader, stride === 0 ? LEVEL_WIDTHS_FROM_LAST : LEVEL_WIDTHS_FROM_LINE);
  const [x, z] = [readLowBits(reader, level), readLowBits(reader, level)];
  const y = readLowBits(reader, readChoice(reader, HEIGHT_WIDTHS));
  const rotation = readChoice(reader, ROTATIONS);
  const parts = rotation.parts.map(({ at, bits }) => ({ at, bits, ...readLowBits(reader, Math.min(bits, rotation.width)) }));
  return { stride, axes: [x, y, z], parts };
}

/**
 * The pose nearest to `guess` that has these low bits.
 * @param {ShortPose} short
 * @param {{ steps: Vector, code: number }} guess
 * @returns {{ steps: Vector, code: number }}
 */
export function resolve({ axes, parts }, { steps, code }) {
  for (const { at, bits, low, width } of parts) {
    // A code is too wide for the bitwise operators.
    const guessed = Math.floor(code / 2 ** at) % 2 ** bits;
    code += ((nearest(guessed, low, width) & (2 ** bits - 1)) - guessed) * 2 ** at;
  }
  const [x, y, z] = axes.map(({ low, width }, axis) => (width === 0 ? steps[axis] : nearest(steps[axis], low, width)));
  return { steps: [x, y, z], code };
}

/**
 * @template T
 * @param {BitReader} reader
 * @param {T[]} choices
 */
function readChoice(reader, choices) {
  let choice = 0;
  while (reader.bits(1) === 1) expect(++choice < choices.length, "a short pose has an unknown width");
  return choices[choice];
}

/**
 * @param {BitReader} reader
 * @param {number} width
 * @returns {LowBits}
 */
function readLowBits(reader, width) {
  return { low: reader.bits(width), width };
}
