// The arithmetic of poses.

import { blendRotations, composeRotations, invert, rotate, toQuaternion } from "./rotation.js";

/** @import { Rotation } from "./rotation.js" */

/** @typedef {[x: number, y: number, z: number]} Vector */
/** @typedef {[x: number, y: number, z: number, w: number]} Quaternion */
/** @typedef {{ position: Vector, rotation: Quaternion }} Pose Metres, with y up. Unrotated, it faces +z. */
/** @typedef {Readonly<{ position: Vector, rotation: Rotation }>} PathPose A pose as the client works with it. */

/** @type {PathPose} */
export const ORIGIN = { position: [0, 0, 0], rotation: [0, 0] };

/**
 * Where a rotation faces on the ground, in radians from +z towards +x.
 * @param {Quaternion} rotation
 */
export function yawOf(rotation) {
  const [x, , z] = rotate(rotation, [0, 0, 1]);
  return Math.atan2(x, z);
}

/** @param {PathPose} pose */
export function yawOfPath({ rotation }) {
  return rotation.length === 2 ? rotation[0] : yawOf(toQuaternion(rotation));
}

/**
 * A copy for the game to keep.
 * @param {PathPose} pose
 * @returns {Pose}
 */
export function toPose({ position, rotation }) {
  return { position: [...position], rotation: toQuaternion(rotation) };
}

/**
 * A passenger's pose in the frame that its carrier is in.
 * @param {PathPose} carrier
 * @param {PathPose} local
 * @returns {PathPose}
 */
export function compose(carrier, { position, rotation }) {
  const isZero = (/** @type {number} */ part) => part === 0;
  if (position.every(isZero) && rotation.every(isZero)) return carrier;
  return {
    position: addScaled(carrier.position, rotate(toQuaternion(carrier.rotation), position), 1),
    rotation: composeRotations(carrier.rotation, rotation),
  };
}

/**
 * The inverse of `compose`.
 * @param {PathPose} carrier
 * @param {PathPose} pose
 * @returns {PathPose}
 */
export function relativeTo(carrier, { position, rotation }) {
  const back = invert(carrier.rotation);
  return {
    position: rotate(toQuaternion(back), addScaled(position, carrier.position, -1)),
    rotation: composeRotations(back, rotation),
  };
}

/**
 * The pose that is `share` of the way from one to the other. Past 1 only the position is extrapolated.
 * @param {PathPose} from
 * @param {PathPose} to
 * @param {number} share
 * @returns {PathPose}
 */
export function blend(from, to, share) {
  return {
    position: addScaled(from.position, addScaled(to.position, from.position, -1), share),
    rotation: blendRotations(from.rotation, to.rotation, Math.max(0, Math.min(share, 1))),
  };
}

/**
 * @param {Vector} to
 * @param {Vector} vector
 * @param {number} scale
 * @returns {Vector}
 */
export function addScaled(to, vector, scale) {
  return [to[0] + vector[0] * scale, to[1] + vector[1] * scale, to[2] + vector[2] * scale];
}

/**
 * @param {Vector} from
 * @param {Vector} to
 */
export function distance(from, to) {
  return Math.hypot(...addScaled(to, from, -1));
}
