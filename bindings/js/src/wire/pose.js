// Long and short poses, and what their steps and codes mean.

import { fromYawPitch } from "../pose.js";
import { expect, nearest } from "./reader.js";

/** @import { Pose, Quaternion, Vector } from "../pose.js" */
/** @import { Reader } from "./reader.js" */
/** @import { ClassInfo } from "./welcome.js" */

/** @typedef {{ steps: Vector, code: number, form: number }} LongPose */
/** @typedef {{ low: number, code: number, size: number }} ShortPose */

/** The rotation form that is a quaternion. The others are angles. */
export const FULL_FORM = 3;
/** By rotation form. */
export const SHORT_POSE_SIZES = [4, 4, 5, 8];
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
 * @param {Reader} reader
 * @param {number} size
 * @returns {ShortPose}
 */
export function readShortPose(reader, size) {
  // Eight bytes are too many for a number, and each part on its own is not.
  const word = reader.u32();
  return { low: word & 0x1ff_ffff, code: (word >>> 25) + 128 * readUnsigned(reader, size - 4), size };
}

/**
 * The steps that a short pose stands for.
 * @param {ShortPose} short
 * @param {Vector} before
 * @returns {Vector}
 */
export function widen({ low }, [x, y, z]) {
  return [nearest(x, low & 511, 9), nearest(y, (low >>> 9) & 127, 7), nearest(z, low >>> 16, 9)];
}

/**
 * @param {Vector} steps
 * @param {number} code
 * @param {ClassInfo} info
 * @returns {Pose}
 */
export function toPose([x, y, z], code, { precision, form }) {
  return { position: [x * precision, y * precision, z * precision], rotation: toRotation(code, form) };
}

/**
 * @param {number} code
 * @param {number} form
 * @returns {Quaternion}
 */
function toRotation(code, form) {
  if (form === 0) return [0, 0, 0, 1];
  if (form === FULL_FORM) return fromSmallestThree(code);
  const pitch = form === 2 ? (nearest(0, (code >>> 7) & 255, 8) / 128) * Math.PI : 0;
  return fromYawPitch((nearest(0, code & 127, 7) / 64) * Math.PI, pitch);
}

/**
 * @param {number} code
 * @returns {Quaternion}
 */
function fromSmallestThree(code) {
  const parts = [2, 14, 26].map((bit) => (((Math.floor(code / 2 ** bit) % 4096) - 2047) / 2047) * Math.SQRT1_2);
  parts.splice(code % 4, 0, Math.sqrt(Math.max(0, 1 - Math.hypot(...parts) ** 2)));
  const length = Math.hypot(...parts);
  return [parts[0] / length, parts[1] / length, parts[2] / length, parts[3] / length];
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
