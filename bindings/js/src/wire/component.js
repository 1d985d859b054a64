// The record that changes one component, with its patches and its lists of targets.

import { MAX_BODY_SIZE, Reader, expect, readNetId, readSlot } from "./reader.js";

/**
 * @typedef {object} ComponentRecord
 * @property {"component"} type
 * @property {number | null} slot `null` for the world's state.
 * @property {number} key
 * @property {Uint8Array | null} bytes `null` removes it.
 * @property {boolean} isPatch
 * @property {boolean} isTargets Whether the bytes are about its references, and not its value.
 */

/** @typedef {{ offset: number, netId: bigint }} Target */

const REFERENCE_SIZE = 8;

/**
 * @param {Reader} reader
 * @param {number} flags
 * @returns {ComponentRecord}
 */
export function readComponentRecord(reader, flags) {
  const what = flags & 7;
  expect(what <= 4, "a record has an unknown flag");
  const [slot, key] = [flags & 8 ? null : readSlot(reader), reader.u8()];
  const bytes = what === 0 ? null : reader.blob();
  return { type: "component", slot, key, bytes, isPatch: what === 2 || what === 4, isTargets: what >= 3 };
}

/**
 * @param {Uint8Array} old
 * @param {Uint8Array} patch
 */
export function applyPatch(old, patch) {
  const [reader, result] = [new Reader(patch), new Uint8Array(old.length + patch.length)];
  let [cursor, copied, length] = [0, 0, 0];
  while (reader.remaining > 0) {
    const added = reader.blob();
    result.set(added, length);
    length += added.length;
    if (reader.remaining === 0) break;
    const [from, count] = [cursor + reader.zigzag(), reader.varint()];
    [cursor, copied] = [from + count, copied + count];
    expect(from >= 0 && cursor <= old.length, "a patch copies from outside its value");
    expect(copied <= old.length, "a patch copies more than its value has");
    result.set(old.subarray(from, cursor), length);
    length += count;
  }
  expect(length <= MAX_BODY_SIZE, "a patch makes a value of over 16,384 bytes");
  return result.slice(0, length);
}

/**
 * @param {Uint8Array} list
 * @param {number} size Of the value.
 */
export function readTargets(list, size) {
  /** @type {Target[]} */
  const targets = [];
  for (let reader = new Reader(list), end = 0; reader.remaining > 0; end += REFERENCE_SIZE) {
    end += reader.varint();
    expect(end + REFERENCE_SIZE <= size, "a reference is outside its value");
    targets.push({ offset: end, netId: readNetId(reader) });
  }
  return targets;
}

/**
 * A copy of a value with the net ids of these targets.
 * @param {Uint8Array} bytes
 * @param {Target[]} targets
 */
export function withTargets(bytes, targets) {
  const filled = bytes.slice();
  const view = new DataView(filled.buffer);
  for (const { offset, netId } of targets) {
    if (offset + REFERENCE_SIZE <= filled.length) view.setBigUint64(offset, netId, true);
  }
  return filled;
}
