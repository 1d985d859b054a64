// The arithmetic of rotations.

/** @import { Quaternion, Vector } from "./pose.js" */

/**
 * Yaw and pitch stay as angles where possible, so that interpolating them adds no roll.
 * @typedef {[yaw: number, pitch: number] | Quaternion} Rotation
 */

const { fround } = Math;
/** Angles are single-precision, as on the server, so that both take the same way round half a turn. */
const TAU = fround(2 * Math.PI);

/**
 * @param {Rotation} rotation
 * @returns {Quaternion}
 */
export function toQuaternion(rotation) {
  if (rotation.length === 2) {
    const [yaw, pitch] = rotation;
    return multiply([0, Math.sin(yaw / 2), 0, Math.cos(yaw / 2)], [-Math.sin(pitch / 2), 0, 0, Math.cos(pitch / 2)]);
  }
  const [[x, y, z, w], length] = [rotation, Math.hypot(...rotation)];
  return [x / length, y / length, z / length, w / length];
}

/**
 * @param {Rotation} outer
 * @param {Rotation} local
 * @returns {Rotation}
 */
export function composeRotations(outer, local) {
  if (outer.length === 2 && outer[1] === 0 && local.length === 2) return [fround(outer[0] + local[0]), local[1]];
  return multiply(toQuaternion(outer), toQuaternion(local));
}

/**
 * @param {Rotation} rotation
 * @returns {Rotation}
 */
export function invert(rotation) {
  if (rotation.length === 2 && rotation[1] === 0) return [-rotation[0], 0];
  const [x, y, z, w] = toQuaternion(rotation);
  return [-x, -y, -z, w];
}

/**
 * Turns the short way round, at an even rate.
 * @param {Rotation} from
 * @param {Rotation} to
 * @param {number} share
 * @returns {Rotation}
 */
export function blendRotations(from, to, share) {
  if (from.length === 2 && to.length === 2) return [turn(from[0], to[0], share), turn(from[1], to[1], share)];
  const [a, b] = [toQuaternion(from), toQuaternion(to)];
  const cosine = a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
  const angle = Math.max(Math.acos(Math.min(Math.abs(cosine), 1)), 1e-6);
  const [ofA, ofB] = [Math.sin((1 - share) * angle), Math.sin(share * angle) * (cosine < 0 ? -1 : 1)];
  const [x, y, z, w] = a.map((part, i) => (part * ofA + b[i] * ofB) / Math.sin(angle));
  return [x, y, z, w];
}

/**
 * @param {number} from
 * @param {number} to
 * @param {number} share
 */
function turn(from, to, share) {
  return fround(from + shortestTurn(from, to) * share);
}

/**
 * The angle from one heading to another, the short way round.
 * @param {number} from
 * @param {number} to
 */
export function shortestTurn(from, to) {
  const way = fround(fround(to - from) + TAU / 2) % TAU;
  return (way < 0 ? way + TAU : way) - TAU / 2;
}

/**
 * The second rotation, and then the first.
 * @param {Quaternion} a
 * @param {Quaternion} b
 * @returns {Quaternion}
 */
function multiply([ax, ay, az, aw], [bx, by, bz, bw]) {
  return [
    aw * bx + ax * bw + ay * bz - az * by,
    aw * by - ax * bz + ay * bw + az * bx,
    aw * bz + ax * by - ay * bx + az * bw,
    aw * bw - ax * bx - ay * by - az * bz,
  ];
}

/**
 * @param {Quaternion} rotation
 * @param {Vector} vector
 * @returns {Vector}
 */
export function rotate([i, j, k, w], [x, y, z]) {
  const [tx, ty, tz] = [2 * (j * z - k * y), 2 * (k * x - i * z), 2 * (i * y - j * x)];
  return [x + w * tx + j * tz - k * ty, y + w * ty + k * tx - i * tz, z + w * tz + i * ty - j * tx];
}
