// The twins of what the server knows of the keep's walls.

import { rules } from "./setup.js";

/** @import { Place } from "./protocol.js" */

/**
 * @param {number} x
 * @param {number} z
 */
export function isInWall(x, z) {
  const margin = rules.wallClearance;
  return rules.walls.some(([min, max]) => [x, z].every((at, axis) => at > min[axis] - margin && at < max[axis] + margin));
}

/**
 * How far a bolt flies.
 * @param {Place} from
 * @param {number} yaw
 */
export function boltRange({ x, z }, yaw) {
  const distances = rules.walls.map((corners) => {
    const [xs, zs] = [corners.map((it) => (it[0] - x) / Math.sin(yaw)), corners.map((it) => (it[1] - z) / Math.cos(yaw))];
    const [enters, leaves] = [Math.max(Math.min(...xs), Math.min(...zs)), Math.min(Math.max(...xs), Math.max(...zs))];
    return enters <= leaves && leaves >= 0 ? Math.max(enters, 0) : Infinity;
  });
  return Math.min(rules.boltRange, ...distances);
}
