/** @import { Vector } from "../pose.js" */

/**
 * Adds up a figure's position from its carriers' and its own. Fractions go in and out as its fields, since one that is
 * passed to a function or returned from one may be allocated.
 */
export class PoseSum {
  x = 0;
  y = 0;
  z = 0;
  /** That of the last to be added. */
  yaw = 0;

  /** @param {number} time In seconds. */
  constructor(time) {
    this.time = time;
  }

  /** @returns {Vector} */
  get position() {
    return [this.x, this.y, this.z];
  }

  /** @param {Vector} position */
  add(position) {
    this.x += position[0];
    this.y += position[1];
    this.z += position[2];
  }
}
