// The arithmetic of poses.

/** @typedef {[x: number, y: number, z: number]} Vector */
/** @typedef {[x: number, y: number, z: number, w: number]} Quaternion */
/** @typedef {{ position: Vector, rotation: Quaternion }} Pose Metres, with y up. Unrotated, it faces +z. */

const TAU = 2 * Math.PI;

/**
 * Where a rotation faces on the ground, in radians from +z towards +x.
 * @param {Quaternion} rotation
 */
export function yawOf(rotation) {
  const [x, , z] = rotate(rotation, [0, 0, 1]);
  return Math.atan2(x, z);
}

/**
 * A passenger's pose in the frame that its carrier is in.
 * @param {Pose} carrier
 * @param {Pose} local
 * @returns {Pose}
 */
export function compose(carrier, local) {
  const [x, y, z] = rotate(carrier.rotation, local.position);
  const [cx, cy, cz] = carrier.position;
  return { position: [cx + x, cy + y, cz + z], rotation: multiply(carrier.rotation, local.rotation) };
}

/**
 * The inverse of `compose`.
 * @param {Pose} carrier
 * @param {Pose} pose
 * @returns {Pose}
 */
export function relativeTo(carrier, { position: [x, y, z], rotation }) {
  const [cx, cy, cz] = carrier.position;
  const [i, j, k, w] = carrier.rotation;
  /** @type {Quaternion} */
  const back = [-i, -j, -k, w];
  return { position: rotate(back, [x - cx, y - cy, z - cz]), rotation: multiply(back, rotation) };
}

/**
 * A turn about the y axis and a tilt upwards, in radians.
 * @param {number} yaw
 * @param {number} pitch
 */
export function fromYawPitch(yaw, pitch) {
  return multiply([0, Math.sin(yaw / 2), 0, Math.cos(yaw / 2)], [-Math.sin(pitch / 2), 0, 0, Math.cos(pitch / 2)]);
}

/**
 * The pose that is `share` of the way from one to the other. Past 1 it moves on, but turns no further.
 * @param {Pose} from
 * @param {Pose} to
 * @param {number} share
 * @param {boolean} byAngles Whether yaw and pitch turn apart, so that what has no roll gets none on the way.
 * @returns {Pose}
 */
export function blend({ position: p, rotation: a }, { position: q, rotation: b }, share, byAngles) {
  return {
    position: [p[0] + (q[0] - p[0]) * share, p[1] + (q[1] - p[1]) * share, p[2] + (q[2] - p[2]) * share],
    rotation: (byAngles ? turnAngles : turn)(a, b, Math.min(share, 1)),
  };
}

/**
 * Turns each of yaw and pitch the short way round, unless there is a roll to undo.
 * @param {Quaternion} a
 * @param {Quaternion} b
 * @param {number} share
 */
function turnAngles(a, b, share) {
  const [from, to] = [anglesOf(a), anglesOf(b)];
  if (!from || !to) return turn(a, b, share);
  const [yaw, pitch] = from.map((angle, i) => {
    const way = to[i] - angle;
    return angle + (way - Math.round(way / TAU) * TAU) * share;
  });
  return fromYawPitch(yaw, pitch);
}

/**
 * The inverse of `fromYawPitch`, also past the vertical, or `null` if there is a roll.
 * @param {Quaternion} rotation
 */
function anglesOf([x, y, z, w]) {
  if (Math.abs(x * y + z * w) > 1e-9) return null;
  const [xx, yy, zz, ww] = [x * x, y * y, z * z, w * w];
  return [Math.atan2(2 * (y * w - x * z), ww + xx - yy - zz), Math.atan2(2 * (y * z - x * w), ww - xx + yy - zz)];
}

/**
 * Turns the short way round, at an even rate.
 * @param {Quaternion} a
 * @param {Quaternion} b
 * @param {number} share
 * @returns {Quaternion}
 */
function turn(a, b, share) {
  const cosine = a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
  const angle = Math.max(Math.acos(Math.min(Math.abs(cosine), 1)), 1e-6);
  const [ofA, ofB] = [Math.sin((1 - share) * angle), Math.sin(share * angle) * (cosine < 0 ? -1 : 1)];
  const [x, y, z, w] = a.map((part, i) => (part * ofA + b[i] * ofB) / Math.sin(angle));
  return [x, y, z, w];
}

/**
 * @param {Pose} pose
 * @returns {Pose}
 */
export function copy({ position, rotation }) {
  return { position: [...position], rotation: [...rotation] };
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
function rotate([i, j, k, w], [x, y, z]) {
  const [tx, ty, tz] = [2 * (j * z - k * y), 2 * (k * x - i * z), 2 * (i * y - j * x)];
  return [x + w * tx + j * tz - k * ty, y + w * ty + k * tx - i * tz, z + w * tz + i * ty - j * tx];
}
