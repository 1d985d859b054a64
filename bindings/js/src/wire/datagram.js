import { forEachPageOfRuns } from "./crowd.js";
import { readLongPose } from "./longpose.js";
import { PoseChain, readShortPose } from "./pose.js";
import { readPredictedState } from "./prediction.js";
import { MAX_TICK, Reader, checkSlot, expect, nearest, readSlot } from "./reader.js";
import { readComponents, readEvent } from "./state.js";

/** @import { LongPose, ShortPose } from "./pose.js" */
/** @import { PredictedState } from "./prediction.js" */
/** @import { Remainder } from "./remainder.js" */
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
  const [flags, sequence, tick] = [reader.u8(), reader.u16(), nearest(newestTick, reader.u32(), 32)];
  expect(tick >= 0 && tick <= MAX_TICK, "a datagram's tick is out of range");
  const [nextIn, holdback] = [flags & 16 ? reader.u8() : 1, flags & 32 ? reader.u8() : 0];
  /** @type {Item[]} */
  const items = [];
  for (const [section, size] of [4, 5, 8].entries()) {
    if (flags & (1 << section)) readBlocks(reader, size, items);
  }
  const chain = new PoseChain();
  for (let left = flags & 8 ? reader.u8() : 0; left > 0; left--) items.push(readItem(reader, chain, tick));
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
 * @param {number} size Of each pose.
 * @param {Item[]} items
 */
function readBlocks(reader, size, items) {
  const [count, first] = [reader.u8(), reader.varint()];
  for (let index = 0; index < count; index++) {
    for (const slot of readBitmap(reader, first + index)) {
      items.push({ type: "shortPose", slot, pose: readShortPose(reader, size) });
    }
  }
}

/**
 * The slots that a block's bitmap names, lowest first.
 * @param {Reader} reader
 * @param {number} block
 */
export function readBitmap(reader, block) {
  const base = checkSlot(64 * block);
  return setBits(reader.u8()).flatMap((i) => setBits(reader.u8()).map((j) => base + 8 * i + j));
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
