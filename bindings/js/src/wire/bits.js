// Fields of any number of bits, lowest first, and the sets and columns that pages are made of.

import { expect } from "./reader.js";

/** @import { Reader } from "./reader.js" */

/** The figures on a page. A set of them is a bitmap of lanes. */
export const LANES = 16;
export const ALL_LANES = 2 ** LANES - 1;

/** The bits in which the width of a column's base, and of its values, is written. */
const BASE_WIDTH_BITS = 6;
const VALUE_WIDTH_BITS = 7;
/** The widest field that is read in one piece. */
const PIECE = 16;

/**
 * @param {number} set
 * @param {number} lane
 */
export function has(set, lane) {
  return ((set >> lane) & 1) === 1;
}

/** It takes from its reader only the bytes that it needs. */
export class BitReader {
  #bytes;
  #pending = 0;
  #length = 0;

  /** @param {Reader} bytes */
  constructor(bytes) {
    this.#bytes = bytes;
  }

  /**
   * @param {number} width At most 32.
   * @returns {number}
   */
  bits(width) {
    if (width > PIECE) return this.bits(PIECE) + this.bits(width - PIECE) * 2 ** PIECE;
    for (; this.#length < width; this.#length += 8) this.#pending |= this.#bytes.u8() << this.#length;
    const value = this.#pending & ((1 << width) - 1);
    this.#pending >>= width;
    this.#length -= width;
    return value;
  }

  /** @param {number} of The set that it is a part of. */
  subset(of) {
    const subset = this.bits(1) ? this.bits(1) * of : this.bits(LANES);
    expect((subset & ~of) === 0, "a page names a lane that it doesn't have");
    return subset;
  }

  /**
   * Reads a number for each of a set's lanes, as the least of them and what each adds to it.
   * @param {number} set
   * @param {BigInt64Array} into By lane. Sums wrap round in it.
   */
  column(set, into) {
    if (set === 0) return;
    let least = 0n;
    let width = 0;
    if (this.bits(1) === 0) {
      const base = this.#bigBits(this.bits(BASE_WIDTH_BITS) + 1);
      least = (base >> 1n) ^ -(base & 1n);
      const hasSeveral = (set & (set - 1)) !== 0;
      if (hasSeveral) width = this.bits(VALUE_WIDTH_BITS);
      expect(width <= 64, "a page has a number of more than 64 bits");
    }
    for (let lane = 0; lane < LANES; lane++) {
      if (has(set, lane)) into[lane] = width === 0 ? least : least + this.#bigBits(width);
    }
  }

  /** @param {number} width At most 64. */
  #bigBits(width) {
    return width <= 32 ? BigInt(this.bits(width)) : BigInt(this.bits(32)) | (BigInt(this.bits(width - 32)) << 32n);
  }
}
