// A pose that needs nothing from the client to be read, as an item or a record.

import { expect, readAge, readSlot } from "./reader.js";
import { readRemainder } from "./remainder.js";

/** @import { LongPoseItem } from "./datagram.js" */
/** @import { PoseChain } from "./pose.js" */
/** @import { Reader } from "./reader.js" */

/**
 * @param {Reader} reader
 * @param {number} flags The item's first byte.
 * @param {PoseChain} chain
 * @param {number} tick
 * @returns {LongPoseItem}
 */
export function readLongPose(reader, flags, chain, tick) {
  expect((flags & 3) === 0, "a pose record has no pose");
  return {
    type: "longPose",
    slot: readSlot(reader),
    pose: chain.read(reader, (flags >> 2) & 3),
    teleportedAt: flags & 16 ? readAge(reader, tick) : -Infinity,
    boardedAt: flags & 32 ? readAge(reader, tick) : -Infinity,
    appliedInput: flags & 64 ? reader.varint() : null,
    remainder: flags & 128 ? readRemainder(reader) : null,
  };
}
