// The records of a tick message.

import { readAbilityEvent } from "./ability.js";
import { readComponentRecord } from "./component.js";
import { readCrowdRecord } from "./crowd.js";
import { readBitmap, slotsOf } from "./datagram.js";
import { readLongPose } from "./longpose.js";
import { readPredictedState } from "./prediction.js";
import { expect, readAge, readNetId, readSlot } from "./reader.js";
import { readAttributes, readComponents, readEvent } from "./state.js";

/** @import { AbilityEvent } from "./ability.js" */
/** @import { ComponentRecord } from "./component.js" */
/** @import { CrowdRecord } from "./crowd.js" */
/** @import { LongPoseItem } from "./datagram.js" */
/** @import { LongPose, PoseChain } from "./pose.js" */
/** @import { PredictedState } from "./prediction.js" */
/** @import { Reader } from "./reader.js" */
/** @import { Attributes, Components, EventRecord } from "./state.js" */

/**
 * @typedef {{ type: "enter", slot: number, netId: bigint, classId: number, interval: number,
 *   carrier: number | null, pose: LongPose, attributes: Attributes, components: Components }} EnterRecord
 *   With a net id of 0 a covered replica returns, and `classId` is its place.
 * @typedef {{ type: "board", slot: number, carrier: number | null, pose: LongPose, teleportedAt: number }}
 *   BoardRecord
 * @typedef {{ type: "marker", netId: bigint, classId: number, period: number, pose: LongPose, takesOver: boolean,
 *   teleportedAt: number }} MarkerRecord
 * @typedef {{ type: "spawnConfirmed", netId: bigint, input: number, age: number }} Confirmation
 * @typedef {(
 *   | Confirmation
 *   | { type: "spawnsSettled", input: number }
 *   | EnterRecord
 *   | BoardRecord
 *   | MarkerRecord
 *   | EventRecord
 *   | LongPoseItem
 *   | PredictedState
 *   | { type: "lastPose", item: LongPoseItem }
 *   | { type: "leave", slot: number, despawned: boolean }
 *   | { type: "cover", slot: number }
 *   | { type: "forget", place: number }
 *   | { type: "leaves", slots: number[], despawned: boolean }
 *   | { type: "interval", slot: number, interval: number }
 *   | { type: "pawn", slot: number | null }
 *   | { type: "attributes", slot: number, attributes: Attributes, fullSet: boolean }
 *   | { type: "attributeRemoved", slot: number, attribute: number }
 *   | ComponentRecord
 *   | { type: "ability", event: AbilityEvent }
 *   | { type: "unmark", netId: bigint, despawned: boolean }
 *   | { type: "crowd", record: CrowdRecord }
 *   | { type: "followed", netId: bigint | null }
 *   | { type: "clipPart", bytes: Uint8Array, isLast: boolean }
 * )} TickRecord
 */

export const MAX_MESSAGE_SIZE = 64 << 20;
/** By kind of record. */
const KNOWN_FLAGS = [0, 15, 3, 3, 1, 15, 1, 0, 15, 1, 3, 15, 1, 3, 1, 15];

/**
 * Reads the next record, or `null` at the byte that ends the message.
 * @param {Reader} reader
 * @param {PoseChain} chain
 * @param {number} tick
 * @returns {TickRecord | null}
 */
export function readRecord(reader, chain, tick) {
  const byte = reader.u8();
  const [kind, flags] = [byte & 15, byte >> 4];
  if (kind === 0 && flags >= 14) return { type: "clipPart", bytes: reader.blob(), isLast: flags === 15 };
  if (kind === 4 && flags >> 1 === 1) return { type: "followed", netId: flags & 1 ? readNetId(reader) : null };
  expect((flags & ~KNOWN_FLAGS[kind]) === 0, "a record has an unknown flag");
  const flagged = flags === 1;
  switch (kind) {
    case 1:
      return readEnter(reader, chain, flags);
    case 2:
      if (flags === 2) return { type: "cover", slot: readSlot(reader) };
      if (flags === 3) return { type: "forget", place: reader.u8() };
      return { type: "leave", slot: readSlot(reader), despawned: flagged };
    case 3:
      expect(flags < 3, "a record has an unknown flag");
      if (flags === 2) return { type: "spawnsSettled", input: reader.varint() };
      if (flags === 1) {
        const netId = readNetId(reader);
        return { type: "spawnConfirmed", netId, input: reader.varint(), age: reader.varint() };
      }
      return { type: "interval", slot: readSlot(reader), interval: readInterval(reader) };
    case 4:
      return { type: "pawn", slot: flagged ? readSlot(reader) : null };
    case 5:
      return {
        type: "board",
        slot: readSlot(reader),
        carrier: flags & 4 ? readSlot(reader) : null,
        pose: chain.read(reader, flags & 3),
        teleportedAt: flags & 8 ? readAge(reader, tick) : -Infinity,
      };
    case 6:
      return { type: "attributes", slot: readSlot(reader), attributes: readAttributes(reader), fullSet: flagged };
    case 7:
      return {
        type: "attributeRemoved",
        slot: readSlot(reader),
        attribute: reader.varint(2 ** 32 - 1, "an attribute's id"),
      };
    case 8:
      return readComponentRecord(reader, flags);
    case 9:
      return readEvent(reader, flagged);
    case 10:
      return { type: "ability", event: readAbilityEvent(reader, flags) };
    case 11:
      return readMarker(reader, chain, flags, tick);
    case 12:
      return { type: "unmark", netId: readNetId(reader), despawned: flagged };
    case 13:
      expect(flags < 3, "a record has an unknown flag");
      if (flags === 2) return { type: "lastPose", item: readLongPose(reader, reader.u8(), chain, tick - 1) };
      return flagged ? readPredictedState(reader, tick) : readLongPose(reader, reader.u8(), chain, tick);
    case 14:
      return { type: "leaves", slots: slotsOf(reader.varint(), readBitmap(reader), 0), despawned: flagged };
    case 15:
      return { type: "crowd", record: readCrowdRecord(reader, flags, tick) };
    default:
      return null;
  }
}

/**
 * @param {Reader} reader
 * @param {PoseChain} chain
 * @param {number} flags
 * @returns {EnterRecord}
 */
function readEnter(reader, chain, flags) {
  const [slot, netId, both] = [readSlot(reader), reader.bigVarint(), reader.varint(8 * 256 - 1, "an enter's class")];
  return {
    type: "enter",
    slot,
    netId,
    classId: both >> 3,
    interval: both & 7 || readInterval(reader),
    carrier: flags & 4 ? readSlot(reader) : null,
    pose: chain.read(reader, flags & 3),
    attributes: flags & 8 ? readAttributes(reader) : [],
    components: flags & 8 ? readComponents(reader) : [],
  };
}

/**
 * @param {Reader} reader
 * @param {PoseChain} chain
 * @param {number} flags
 * @param {number} tick
 * @returns {MarkerRecord}
 */
function readMarker(reader, chain, flags, tick) {
  const [netId, classId, period] = [readNetId(reader), reader.u8(), reader.varint(0xffff, "a marker's period")];
  expect(period > 0, "a marker's period is 0");
  const [pose, teleportedAt] = [chain.read(reader, flags & 3), flags & 8 ? readAge(reader, tick) : -Infinity];
  return { type: "marker", netId, classId, period, pose, takesOver: !!(flags & 4), teleportedAt };
}

/** @param {Reader} reader */
function readInterval(reader) {
  const interval = reader.u8();
  expect(interval > 0, "an interval is 0");
  return interval;
}
