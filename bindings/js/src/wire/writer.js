/** Writes what a `Reader` reads. The calls chain: `new Writer().u8(1).f32(0.5).finish()`. */
export class Writer {
  /** @type {number[]} */
  #bytes = [];

  /** How many bytes have been written. */
  get size() {
    return this.#bytes.length;
  }

  /** @param {number} value */
  u8(value) {
    this.#bytes.push(value & 255);
    return this;
  }

  /** @param {number} value */
  u16(value) {
    return this.u8(value).u8(value >>> 8);
  }

  /** @param {number} value Only its low 32 bits are written. */
  u32(value) {
    return this.u16(value).u16(value >>> 16);
  }

  /** @param {number} value */
  f32(value) {
    const bytes = new Uint8Array(4);
    new DataView(bytes.buffer).setFloat32(0, value, true);
    return this.bytes(bytes);
  }

  /** @param {number} value */
  f64(value) {
    const bytes = new Uint8Array(8);
    new DataView(bytes.buffer).setFloat64(0, value, true);
    return this.bytes(bytes);
  }

  /** @param {number | bigint} value */
  varint(value) {
    let rest = BigInt(value);
    if (rest >> 64n !== 0n) throw new RangeError(`${value} is not an unsigned number of 64 bits`);
    for (; rest > 127n; rest >>= 7n) this.u8(Number(rest & 127n) | 128);
    return this.u8(Number(rest));
  }

  /** @param {number | bigint} value */
  zigzag(value) {
    const doubled = BigInt(value) * 2n;
    return this.varint(doubled < 0n ? -doubled - 1n : doubled);
  }

  /** @param {Uint8Array} bytes */
  bytes(bytes) {
    for (const byte of bytes) this.#bytes.push(byte);
    return this;
  }

  /** @param {Uint8Array} bytes */
  blob(bytes) {
    return this.varint(bytes.length).bytes(bytes);
  }

  /** @param {string} text */
  text(text) {
    return this.blob(new TextEncoder().encode(text));
  }

  /** @returns {Uint8Array} */
  finish() {
    return Uint8Array.from(this.#bytes);
  }
}
