import { ALL_LANES, BitReader, LANES, has } from "./bits.js";
import { expect } from "./reader.js";

/** @import { Reader } from "./reader.js" */

/**
 * All that is sent of one figure. `x`, `y` and `z` are in steps.
 * @typedef {object} WireFigure
 * @property {bigint} netId
 * @property {bigint | null} carrier The root carrier that it moves with. Its steps are then from that, along the
 *   world's axes.
 * @property {number} x
 * @property {number} y
 * @property {number} z
 * @property {number} look
 * @property {number} facing
 * @property {number} teleports A change to anything but 0 is a teleport.
 */

const FACING_BITS = 4;
const WIDTH_BITS = 5;
/** The columns of whole figures, in order. Only riders have the last. */
const [NET_ID, X, Y, Z, LOOK, FACING, TELEPORTS, CARRIER] = [0, 1, 2, 3, 4, 5, 6, 7];

/** @param {WireFigure} figure */
export function yawOfFigure({ facing }) {
  return Math.fround(nearestWrapped(0, facing, FACING_BITS) * Math.fround((2 * Math.PI) / 2 ** FACING_BITS));
}

/**
 * What has changed on a page since some tick. It is right for a client that has the page as of then or any later tick.
 * One object reads page after page, so that a payload takes the same memory however many it holds.
 */
export class Page {
  #occupied = 0;
  #moving = 0;
  /** The lanes that are sent whole. The sets below are of the others. */
  #whole = 0;
  /** Those with the low bits of a new position: in the ground plane, and in height. */
  #moved = 0;
  #climbed = 0;
  #turned = 0;
  #restyled = 0;
  #groundWidth = 0;
  #heightWidth = 0;
  #columns = Array.from({ length: CARRIER + 1 }, () => new BigInt64Array(LANES));
  /** @type {WireFigure[]} By lane. */
  #figures = Array(LANES);
  #lowX = new Int32Array(LANES);
  #lowY = new Int32Array(LANES);
  #lowZ = new Int32Array(LANES);
  #facings = new Uint8Array(LANES);

  /** @param {Reader} reader */
  read(reader) {
    const bits = new BitReader(reader);
    this.#occupied = bits.subset(ALL_LANES);
    this.#moving = bits.subset(this.#occupied);
    this.#whole = bits.subset(this.#occupied);
    if (this.#whole !== 0) this.#readWhole(bits);
    this.#readChanges(bits, this.#occupied & ~this.#whole);
  }

  /** @param {number} lane */
  isMoving(lane) {
    return has(this.#moving, lane);
  }

  /**
   * A lane's figure, given what the client had there.
   * @param {number} lane
   * @param {WireFigure | null} former
   * @returns {WireFigure | null}
   */
  figure(lane, former) {
    if (has(this.#whole, lane)) return this.#figures[lane];
    if (!former || !has(this.#occupied, lane)) return null;
    if (!has(this.#moved | this.#climbed | this.#turned | this.#restyled, lane)) return former;
    const hasMoved = has(this.#moved, lane);
    return {
      netId: former.netId,
      carrier: former.carrier,
      x: hasMoved ? nearestWrapped(former.x, this.#lowX[lane], this.#groundWidth) : former.x,
      y: has(this.#climbed, lane) ? nearestWrapped(former.y, this.#lowY[lane], this.#heightWidth) : former.y,
      z: hasMoved ? nearestWrapped(former.z, this.#lowZ[lane], this.#groundWidth) : former.z,
      look: has(this.#restyled, lane) ? Number(this.#columns[LOOK][lane]) & 0xffff : former.look,
      facing: has(this.#turned, lane) ? this.#facings[lane] : former.facing,
      teleports: former.teleports,
    };
  }

  /** @param {BitReader} bits */
  #readWhole(bits) {
    const [columns, riders] = [this.#columns, bits.subset(this.#whole)];
    for (let column = 0; column < CARRIER; column++) bits.column(this.#whole & ~riders, columns[column]);
    for (const column of columns) bits.column(riders, column);
    for (let lane = 0; lane < LANES; lane++) {
      if (!has(this.#whole, lane)) continue;
      const netId = BigInt.asUintN(64, columns[NET_ID][lane]);
      expect(netId !== 0n, "a net id is 0");
      this.#figures[lane] = {
        netId,
        carrier: (has(riders, lane) && BigInt.asUintN(64, columns[CARRIER][lane])) || null,
        x: narrow(columns[X][lane], -(2 ** 31), 2 ** 31),
        y: narrow(columns[Y][lane], -(2 ** 31), 2 ** 31),
        z: narrow(columns[Z][lane], -(2 ** 31), 2 ** 31),
        look: narrow(columns[LOOK][lane], 0, 2 ** 16),
        facing: narrow(columns[FACING][lane], 0, 256),
        teleports: narrow(columns[TELEPORTS][lane], 0, 256),
      };
    }
  }

  /**
   * @param {BitReader} bits
   * @param {number} others The lanes that aren't sent whole.
   */
  #readChanges(bits, others) {
    this.#moved = bits.subset(others);
    if (this.#moved !== 0) this.#groundWidth = bits.bits(WIDTH_BITS) + 1;
    for (let lane = 0; lane < LANES; lane++) {
      if (!has(this.#moved, lane)) continue;
      this.#lowX[lane] = bits.bits(this.#groundWidth);
      this.#lowZ[lane] = bits.bits(this.#groundWidth);
    }
    this.#climbed = bits.subset(others);
    if (this.#climbed !== 0) this.#heightWidth = bits.bits(WIDTH_BITS) + 1;
    for (let lane = 0; lane < LANES; lane++) {
      if (has(this.#climbed, lane)) this.#lowY[lane] = bits.bits(this.#heightWidth);
    }
    this.#turned = bits.subset(others);
    for (let lane = 0; lane < LANES; lane++) {
      if (has(this.#turned, lane)) this.#facings[lane] = bits.bits(FACING_BITS);
    }
    this.#restyled = bits.subset(others);
    bits.column(this.#restyled, this.#columns[LOOK]);
  }
}

/**
 * The 32-bit integer nearest to `near` whose low bits are those of `low`.
 * @param {number} near
 * @param {number} low
 * @param {number} bits
 */
function nearestWrapped(near, low, bits) {
  return (near + (((low - near) << (32 - bits)) >> (32 - bits))) | 0;
}

/**
 * @param {bigint} wide
 * @param {number} least
 * @param {number} end One more than the most.
 */
function narrow(wide, least, end) {
  const number = Number(wide);
  expect(number >= least && number < end, "a figure has a number that is too large for its field");
  return number | 0;
}
