// The wire's basic types, read with every bound checked.

export const MAX_BODY_SIZE = 16_384;
export const MAX_TICK = 2 ** 44;
export const MAX_SLOTS = 65_472;

/** A payload is truncated, oversized or malformed. */
export class DecodeError extends Error {
  name = "DecodeError";
}

/**
 * @param {unknown} condition
 * @param {string} fault What is wrong with the payload otherwise.
 * @returns {asserts condition}
 */
export function expect(condition, fault) {
  if (!condition) throw new DecodeError(fault);
}

/**
 * The integer nearest to `near` whose low bits are those of `low`.
 * @param {number} near
 * @param {number} low
 * @param {number} bits
 */
export function nearest(near, low, bits) {
  const span = 2 ** bits;
  const ahead = (((low - near) % span) + span) % span;
  return near + (ahead < span / 2 ? ahead : ahead - span);
}

/**
 * Reads little-endian numbers and varints, which is also how Rust's typed components and events are encoded.
 * Reading past the end throws a `DecodeError`.
 */
export class Reader {
  #view;
  #at = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  }

  /** How many bytes are left. */
  get remaining() {
    return this.#view.byteLength - this.#at;
  }

  u8() {
    return this.#view.getUint8(this.#take(1));
  }

  u16() {
    return this.#view.getUint16(this.#take(2), true);
  }

  i16() {
    return this.#view.getInt16(this.#take(2), true);
  }

  u32() {
    return this.#view.getUint32(this.#take(4), true);
  }

  u64() {
    return this.#view.getBigUint64(this.#take(8), true);
  }

  f32() {
    return this.#view.getFloat32(this.#take(4), true);
  }

  f64() {
    return this.#view.getFloat64(this.#take(8), true);
  }

  /** A varint that a `number` holds exactly. */
  varint(max = Number.MAX_SAFE_INTEGER, what = "a number") {
    let value = 0;
    for (let scale = 1; scale < 2 ** 64; scale *= 128) {
      const byte = this.u8();
      value += (byte & 127) * scale;
      if (value > max) throw new DecodeError(`${what} is over its limit of ${max}`);
      if (byte < 128) return value;
    }
    throw new DecodeError("a varint is longer than 64 bits");
  }

  /** A varint of up to 64 bits. */
  bigVarint() {
    let value = 0n;
    for (let shift = 0n; shift < 64n; shift += 7n) {
      const byte = this.u8();
      value |= BigInt(byte & 127) << shift;
      if (byte < 128 && value >> 64n === 0n) return value;
    }
    throw new DecodeError("a varint is longer than 64 bits");
  }

  /** A signed varint that fits in so many bits. */
  zigzag(bits = 53) {
    const folded = this.varint(2 ** bits - 1, "a signed number");
    return folded % 2 === 0 ? folded / 2 : -(folded + 1) / 2;
  }

  /**
   * A copy of the next bytes.
   * @param {number} count
   * @returns {Uint8Array}
   */
  bytes(count) {
    return new Uint8Array(this.#view.buffer, this.#view.byteOffset + this.#take(count), count).slice();
  }

  /** A varint length, and then that many bytes. */
  blob(max = MAX_BODY_SIZE) {
    return this.bytes(this.varint(max, "a length"));
  }

  /** A blob of UTF-8. */
  text(max = MAX_BODY_SIZE) {
    const bytes = this.blob(max);
    try {
      return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
    } catch {
      throw new DecodeError("a text is not UTF-8");
    }
  }

  /**
   * A varint count, and then that many items.
   * @template T
   * @param {(reader: Reader) => T} read
   * @returns {T[]}
   */
  list(read, max = this.remaining) {
    const items = [];
    for (let left = this.varint(max, "the length of a list"); left > 0; left--) items.push(read(this));
    return items;
  }

  /** Throws unless all has been read. */
  finish() {
    expect(this.remaining === 0, "the payload has bytes left over");
  }

  /** @param {number} count */
  #take(count) {
    expect(count <= this.remaining, "the payload ends early");
    this.#at += count;
    return this.#at - count;
  }
}

/** @param {number} slot */
export function checkSlot(slot) {
  expect(slot < MAX_SLOTS, "a slot is out of range");
  return slot;
}

/** @param {Reader} reader */
export function readSlot(reader) {
  return checkSlot(reader.varint());
}

/** @param {Reader} reader */
export function readNetId(reader) {
  const id = reader.bigVarint();
  expect(id !== 0n, "a net id is 0");
  return id;
}

/**
 * Reads an age, and gives the tick that it means.
 * @param {Reader} reader
 * @param {number} tick The payload's own.
 */
export function readAge(reader, tick) {
  return tick - reader.varint(MAX_TICK, "an age");
}
