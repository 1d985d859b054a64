// Long poses, and what their steps and codes mean.

import { expect, nearest } from "./reader.js";

/** @import { PathPose, Quaternion, Vector } from "../pose.js" */
/** @import { Rotation } from "../rotation.js" */
/** @import { Reader } from "./reader.js" */

/** @typedef {{ steps: Vector, code: number, form: number }} LongPose */

/** The rotation form that is a quaternion. The others are angles. */
export const FULL_FORM = 3;
/** By rotation form. */
const CODE_SIZES = [0, 1, 2, 5];

/** Each long pose is written as its difference from the one before. */
export class PoseChain {
  /** @type {Vector} */
  #steps = [0, 0, 0];

  /**
   * @param {Reader} reader
   * @param {number} form
   * @returns {LongPose}
   */
  read(reader, form) {
    const [x, y, z] = this.#steps;
    this.#steps = [x + reader.zigzag(), y + reader.zigzag(), z + reader.zigzag()];
    expect(this.#steps.every(Number.isSafeInteger), "a position is out of range");
    return { steps: this.#steps, code: readUnsigned(reader, CODE_SIZES[form]), form };
  }
}

/**
 * @param {LongPose} pose
 * @param {number} precision
 * @returns {PathPose}
 */
export function decodePose({ steps: [x, y, z], code, form }, precision) {
  return { position: [x * precision, y * precision, z * precision], rotation: toRotation(code, form) };
}

/**
 * @param {number} code
 * @param {number} form
 * @returns {Rotation}
 */
function toRotation(code, form) {
  if (form === FULL_FORM) return fromSmallestThree(code);
  return [form === 0 ? 0 : toAngle(code, 7), form === 2 ? toAngle(code >>> 7, 8) : 0];
}

/**
 * @param {number} code
 * @param {number} bits
 */
function toAngle(code, bits) {
  return Math.fround((nearest(0, code, bits) * 2 * Math.PI) / 2 ** bits);
}

/**
 * @param {number} code
 * @returns {Quaternion}
 */
function fromSmallestThree(code) {
  const parts = [2, 14, 26].map((bit) => (((Math.floor(code / 2 ** bit) % 4096) - 2047) / 2047) * Math.SQRT1_2);
  parts.splice(code % 4, 0, Math.sqrt(Math.max(0, 1 - Math.hypot(...parts) ** 2)));
  return [parts[0], parts[1], parts[2], parts[3]];
}

/**
 * @param {Reader} reader
 * @param {number} size
 */
function readUnsigned(reader, size) {
  let value = 0;
  for (let i = 0; i < size; i++) value += reader.u8() * 256 ** i;
  return value;
}
