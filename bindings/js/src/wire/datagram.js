import { BitReader } from "./bits.js";
import { forEachPageOfRuns } from "./crowd.js";
import { readLongPose } from "./longpose.js";
import { PoseChain } from "./pose.js";
import { readPredictedState } from "./prediction.js";
import { MAX_TICK, Reader, checkSlot, expect, nearest, readSlot } from "./reader.js";
import { readShortPose } from "./short.js";
import { readComponents, readEvent } from "./state.js";

/** @import { LongPose } from "./pose.js" */
/** @import { PredictedState } from "./prediction.js" */
/** @import { Remainder } from "./remainder.js" */
/** @import { ShortPose } from "./short.js" */
/** @import { Components, EventRecord } from "./state.js" */

/**
 * @typedef {{ type: "longPose", slot: number, pose: LongPose, teleportedAt: number, boardedAt: number,
 *   appliedInput: number | null, remainder: Remainder | null }} LongPoseItem
 * @typedef {(
 *   | LongPoseItem
 *   | EventRecord
 *   | PredictedState
 *   | { type: "shortPose", slot: number, pose: ShortPose }
 *   | { type: "components", slot: number, components: Components }
 *   | { type: "inputReceipt", number: number, pace: number }
 * )} Item
 */
/**
 * @typedef {object} Header
 * @property {number} sequence
 * @property {number} tick
 * @property {boolean} split Whether the tick has more datagrams than this one.
 * @property {number} nextIn Within how many ticks another datagram is sent, or 0 for no promise.
 * @property {number} holdback How many ticks after its turn the byte budget may send a pose.
 */

const MAX_DATAGRAM_SIZE = 65_000;
/** What the bytes of a block's bitmap can be, where they are not sent. */
const FILLS = [0, 0xff, 0x55, 0xaa];
/** By kind of item, with the kind's own bits. */
const KNOWN_FLAGS = [0xff, 7, 7, 7];

/**
 * @param {Uint8Array} bytes
 * @param {number} newestTick
 * @returns {{ header: Header, items: Item[], pages: { runs: Uint8Array, highestClass: number } | null }}
 */
export function readDatagram(bytes, newestTick) {
  expect(bytes.length <= MAX_DATAGRAM_SIZE, "a datagram is over the limit of 65,000 bytes");
  const reader = new Reader(bytes);
  const [flags, sequence] = [reader.u8(), reader.u16()];
  const tick = nearest(newestTick, reader.u16() + 0x10000 * reader.u8(), 24);
  expect(!(flags & 8), "a datagram has an unknown flag");
  expect(tick >= 0 && tick <= MAX_TICK, "a datagram's tick is out of range");
  const [nextIn, holdback] = [flags & 16 ? reader.u8() : 1, flags & 32 ? reader.u8() : 0];
  /** @type {Item[]} */
  const items = [];
  if (flags & 1) readBlocks(reader, !!(flags & 4), items);
  const chain = new PoseChain();
  for (let left = flags & 2 ? reader.u8() : 0; left > 0; left--) items.push(readItem(reader, chain, tick));
  if (!(flags & 128)) reader.finish();
  const pages = checkRuns(bytes.subarray(bytes.length - reader.remaining));
  return { header: { sequence, tick, split: !!(flags & 64), nextIn, holdback }, items, pages };
}

/**
 * Reads the crowd's pages and keeps none, so that a bad one is found before any is applied.
 * @param {Uint8Array} runs
 */
function checkRuns(runs) {
  let highestClass = -1;
  forEachPageOfRuns(runs, ({ classId }) => (highestClass = Math.max(highestClass, classId)));
  return highestClass < 0 ? null : { runs, highestClass };
}

/**
 * @param {Reader} reader
 * @param {boolean} hasFirst
 * @param {Item[]} items
 */
function readBlocks(reader, hasFirst, items) {
  const [count, first] = [reader.u8(), hasFirst ? reader.varint() : 0];
  for (let block = first; block < first + count; block++) {
    const [bitmap, bits] = [readBitmap(reader), new BitReader(reader)];
    for (const slot of slotsOf(block, bitmap, FILLS[bits.bits(2)])) {
      items.push({ type: "shortPose", slot, pose: readShortPose(bits) });
    }
  }
}

/**
 * A bitmap's eight bytes, with `null` for each that is not sent.
 * @param {Reader} reader
 */
export function readBitmap(reader) {
  const sent = reader.u8();
  return Array.from({ length: 8 }, (_, index) => (sent & (1 << index) ? reader.u8() : null));
}

/**
 * The slots that a block's bitmap names, lowest first.
 * @param {number} block
 * @param {(number | null)[]} bitmap
 * @param {number} fill
 */
export function slotsOf(block, bitmap, fill) {
  const base = checkSlot(64 * block);
  return bitmap.flatMap((byte, i) => setBits(byte ?? fill).map((j) => base + 8 * i + j));
}

/** @param {number} byte */
function setBits(byte) {
  return [0, 1, 2, 3, 4, 5, 6, 7].filter((bit) => byte & (1 << bit));
}

/**
 * @param {Reader} reader
 * @param {PoseChain} chain
 * @param {number} tick
 * @returns {Item}
 */
function readItem(reader, chain, tick) {
  const flags = reader.u8();
  expect((flags & ~KNOWN_FLAGS[flags & 3]) === 0, "an item has an unknown flag");
  switch (flags & 3) {
    case 0:
      return readLongPose(reader, flags, chain, tick);
    case 1:
      if (flags & 4) return readPredictedState(reader, tick);
      return { type: "components", slot: readSlot(reader), components: readComponents(reader) };
    case 2:
      return readEvent(reader, !!(flags & 4));
    default:
      return { type: "inputReceipt", number: reader.varint(), pace: flags & 4 ? (reader.u8() << 24) >> 24 : 0 };
  }
}
