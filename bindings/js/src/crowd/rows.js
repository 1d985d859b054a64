import { POSE_NUMBERS, addPose } from "./motion.js";
import { PoseSum } from "./sum.js";

/** @import { FigureArrays } from "../figure.js" */
/** @import { Vector } from "../pose.js" */
/** @import { Entry } from "./entry.js" */

/**
 * A copy of what drawing needs of each figure, in columns. Going through the entries on every frame would spend most
 * of its time waiting for memory.
 */
export class Rows {
  /** @type {number[]} */
  #motions = [];
  /** @type {(bigint | null | undefined)[]} `null` for one on foot, and `undefined` for one that isn't shown. */
  #carriers = [];
  #netIds = new BigUint64Array();
  #classes = new Uint8Array();
  #looks = new Uint16Array();
  #sum = new PoseSum(0);

  /**
   * @param {number} row One that is in use, or the next.
   * @param {Entry} entry
   */
  set(row, { figure, classId, motion, isShown }) {
    if (row === this.#netIds.length) this.#grow(Math.max(2 * row, 64));
    motion.copyTo(this.#motions, row * POSE_NUMBERS);
    this.#carriers[row] = isShown ? figure.carrier : undefined;
    this.#netIds[row] = figure.netId;
    this.#classes[row] = classId;
    this.#looks[row] = figure.look;
  }

  /** @param {number} count */
  truncate(count) {
    this.#motions.length = count * POSE_NUMBERS;
    this.#carriers.length = count;
  }

  /**
   * @param {{ now: number }} timing
   * @param {Readonly<Vector>} origin
   * @param {FigureArrays} arrays
   * @param {(carrier: bigint, sum: PoseSum) => boolean} addCarrier Adds where a carrier is, if that is known.
   */
  draw(timing, origin, arrays, addCarrier) {
    if (arrays.netIds.length < this.#netIds.length) makeRoom(arrays, this.#netIds.length);
    const { netIds, classes, positions, yaws, looks } = arrays;
    // Net ids are only ever copied in bulk, since reading one would allocate a `bigint`.
    netIds.set(this.#netIds);
    classes.set(this.#classes);
    looks.set(this.#looks);
    const motions = this.#motions;
    const carriers = this.#carriers;
    const sum = this.#sum;
    sum.time = timing.now;
    let count = carriers.length;
    for (let row = count - 1; row >= 0; row--) {
      const carrier = carriers[row];
      sum.x = sum.y = sum.z = 0;
      if (carrier === null || (carrier !== undefined && addCarrier(carrier, sum))) {
        addPose(motions, row * POSE_NUMBERS, sum);
        positions[3 * row] = sum.x - origin[0];
        positions[3 * row + 1] = sum.y - origin[1];
        positions[3 * row + 2] = sum.z - origin[2];
        yaws[row] = sum.yaw;
      } else {
        // The last figure fills the gap.
        netIds.copyWithin(row, --count, count + 1);
        for (let axis = 0; axis < 3; axis++) positions[3 * row + axis] = positions[3 * count + axis];
        classes[row] = classes[count];
        yaws[row] = yaws[count];
        looks[row] = looks[count];
      }
    }
    arrays.count = count;
  }

  /** @param {number} room */
  #grow(room) {
    const [netIds, classes, looks] = [new BigUint64Array(room), new Uint8Array(room), new Uint16Array(room)];
    netIds.set(this.#netIds);
    classes.set(this.#classes);
    looks.set(this.#looks);
    [this.#netIds, this.#classes, this.#looks] = [netIds, classes, looks];
  }
}

/**
 * @param {FigureArrays} arrays
 * @param {number} room
 */
function makeRoom(arrays, room) {
  arrays.netIds = new BigUint64Array(room);
  arrays.classes = new Uint8Array(room);
  arrays.positions = new Float32Array(3 * room);
  arrays.yaws = new Float32Array(room);
  arrays.looks = new Uint16Array(room);
}
