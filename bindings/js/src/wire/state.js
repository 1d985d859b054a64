// Attributes, components and events, as both channels carry them.

import { readSlot } from "./reader.js";

/** @import { Reader } from "./reader.js" */

/** @typedef {{ value: number, modifier: number }} Attribute */
/** @typedef {[id: number, attribute: Attribute][]} Attributes */
/** @typedef {[key: number, bytes: Uint8Array][]} Components */
/** @typedef {{ type: "event", slot: number | null, kind: number, bytes: Uint8Array }} EventRecord */

export const MAX_ATTRIBUTES = 1024;

/**
 * @param {Reader} reader
 * @returns {Attributes}
 */
export function readAttributes(reader) {
  return reader.list(() => {
    const tag = reader.varint(2 ** 33 - 1, "an attribute's id");
    const value = reader.zigzag(32);
    return [Math.floor(tag / 2), { value, modifier: tag % 2 ? reader.zigzag(32) : 0 }];
  }, MAX_ATTRIBUTES);
}

/**
 * @param {Reader} reader
 * @returns {Components}
 */
export function readComponents(reader) {
  return reader.list(() => [reader.u8(), reader.blob()], 256);
}

/**
 * @param {Reader} reader
 * @param {boolean} hasSubject
 * @returns {EventRecord}
 */
export function readEvent(reader, hasSubject) {
  const slot = hasSubject ? readSlot(reader) : null;
  return { type: "event", slot, kind: reader.varint(0xffff, "an event's kind"), bytes: reader.blob() };
}
