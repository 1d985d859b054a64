import { TAU } from "../draw/pen.js";

/** @typedef {readonly number[]} Numbers */

/** A shape of few polygons, built of tapered limbs. It stands on the origin and faces along z. */
export class Model {
  /** @type {number[]} For each a point, a paint and a joint, as the batch's shader reads them. */
  vertices = [];
  /** @type {number[]} */
  indices = [];
  #scale;

  constructor(scale = 1) {
    this.#scale = scale;
  }

  /**
   * Adds a limb: rings of corners, each joined to the next.
   * @param {Numbers} paint Red, green, blue, and 1 if that is a shade of the instance's colour.
   * @param {number} sides
   * @param {Numbers[]} rings Each is x, y, z and a radius, which is 0 for a point.
   * @param {{ joint?: Numbers, flatten?: number, roll?: number }} options The joint is the y and z that it turns about, its swing in
   *   walking, and its turn on guard. Flattening scales the limb's depth, or if it lies level, its height. The roll is in turns.
   */
  limb(paint, sides, rings, { joint = [0, 0, 0, 0], flatten = 1, roll = 0 } = {}) {
    const axis = unit([0, 1, 2].map((part) => rings[rings.length - 1][part] - rings[0][part]));
    const across = unit(cross(axis, Math.abs(axis[1]) > 0.7 ? [0, 0, 1] : [0, 1, 0]));
    const [deep, scale] = [cross(axis, across), this.#scale];
    const corners = rings.map((ring) => {
      const first = this.vertices.length / 12;
      for (let side = 0; side < (ring[3] ? sides : 1); side++) {
        const angle = ((side + 0.5) / sides + roll) * TAU;
        const point = across.map((_, part) => ring[part] + ring[3] * (across[part] * Math.sin(angle) + deep[part] * Math.cos(angle) * flatten));
        this.vertices.push(...point.map((part) => part * scale), 0, ...paint, joint[0] * scale, joint[1] * scale, joint[2], joint[3]);
      }
      return (/** @type {number} */ side) => first + (ring[3] ? side % sides : 0);
    });
    for (let ring = 1; ring < rings.length; ring++) {
      const [low, high] = [corners[ring - 1], corners[ring]];
      for (let side = 0; side < sides; side++) {
        if (rings[ring - 1][3]) this.indices.push(low(side), low(side + 1), high(side));
        if (rings[ring][3]) this.indices.push(high(side), low(side + 1), high(side + 1));
      }
    }
    return this;
  }

  /** @param {(side: number) => void} add Is called for the left and the right, with the sign of x. */
  pair(add) {
    [-1, 1].forEach(add);
    return this;
  }
}

/** @type {(a: Numbers, b: Numbers) => number[]} */
const cross = (a, b) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

/** @type {(vector: Numbers) => number[]} */
const unit = (vector) => vector.map((part) => part / Math.hypot(...vector));
