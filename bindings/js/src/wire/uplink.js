// What a client sends: reports and requests.

import { MAX_BODY_SIZE } from "./reader.js";
import { Writer } from "./writer.js";

/** @import { Vector } from "../pose.js" */

/** @typedef {{ renderTime: number, messageTick: number }} ViewTime What was drawn when an input was given. */
/** @typedef {{ number: number, viewTime: ViewTime, bytes: Uint8Array }} Input */
/** @typedef {{ newest: number, isUnread: boolean, missing: bigint }} Acks */

export const MAX_INPUT_SIZE = 255;
const MAX_INPUTS = 32;
/** Keeps a report within any path's datagram size. */
const MAX_BYTES_PER_REPORT = 900;
const ENTRY_FRAME = 16;
const WORLD_EXTENT = 1e7;

/**
 * @param {number} messageTick
 * @param {Acks | null} acks
 * @param {Input[]} inputs Consecutive. The newest that fit are sent.
 */
export function writeReport(messageTick, acks, inputs) {
  const newest = inputs.slice(-MAX_INPUTS);
  let size = 0;
  const tooOld = newest.findLastIndex(({ bytes }) => (size += bytes.length + ENTRY_FRAME) > MAX_BYTES_PER_REPORT);
  const sent = newest.slice(tooOld + 1);
  const writer = new Writer().u8((acks ? 1 : 0) | (sent.length > 0 ? 2 : 0) | (acks?.isUnread ? 4 : 0)).u32(messageTick);
  if (acks) writer.u16(acks.newest).varint(acks.missing);
  if (sent.length > 0) writer.varint(sent[0].number).varint(sent.length);
  for (const { viewTime, bytes } of sent) {
    writer.zigzag(viewTime.renderTime * 256).zigzag(viewTime.messageTick - Math.floor(viewTime.renderTime)).blob(bytes);
  }
  return writer.finish();
}

/** @param {Vector | null} position */
export function writeCameraHint(position) {
  if (!position) return Uint8Array.of(0);
  const [x, y, z] = position;
  if (![x, y, z].every((axis) => Math.abs(axis) <= WORLD_EXTENT)) {
    throw new RangeError(`the camera hint (${position}) is not within 10,000 km of the origin`);
  }
  return new Writer().u8(1).f64(x).f64(y).f64(z).finish();
}

/** @param {number} input The client has predicted spawns with it. */
export function writeAwaitSpawns(input) {
  return new Writer().u8(3).varint(input).finish();
}

/** @param {Uint8Array} bytes */
export function writeGameMessage(bytes) {
  if (bytes.length > MAX_BODY_SIZE) {
    throw new RangeError(`a message of ${bytes.length} bytes is over the limit of ${MAX_BODY_SIZE}`);
  }
  return new Writer().u8(2).blob(bytes).finish();
}
