// The crowd's records in a message, and the runs of pages in a datagram.

import { Page } from "./page.js";
import { DecodeError, Reader, expect, readAge, readNetId } from "./reader.js";

/**
 * `close`: the viewer no longer reads a roster. `horizon`: the client has every page as of a tick. `arrivals`: whole
 * figures, ahead of their own pages. `departure`: a figure is no longer where it is drawn, and with `isJump` goes on
 * somewhere else. `jump`: a replica or marker that is about to go has missed a teleport.
 * @typedef {(
 *   | { type: "close", subscription: number }
 *   | { type: "horizon", tick: number }
 *   | { type: "arrivals", subscription: number, classId: number, pages: Uint8Array }
 *   | { type: "departure", netId: bigint, isJump: boolean }
 *   | { type: "jump", netId: bigint }
 * )} CrowdRecord
 */
/**
 * Consecutive pages of one roster. A subscription is the viewer's number for a roster, and none is used twice.
 * @typedef {{ subscription: number, classId: number }} Run
 */

/** Every payload's pages are read into this, one at a time. */
const page = new Page();

/**
 * @param {Reader} reader
 * @param {number} flags
 * @param {number} tick
 * @returns {CrowdRecord}
 */
export function readCrowdRecord(reader, flags, tick) {
  switch (flags) {
    case 0:
      return { type: "close", subscription: reader.varint() };
    case 1:
      return { type: "horizon", tick: Math.max(0, readAge(reader, tick)) };
    case 2:
      return { type: "arrivals", subscription: reader.varint(), classId: reader.u8(), pages: reader.blob(Infinity) };
    case 3:
    case 4:
      return { type: "departure", netId: readNetId(reader), isJump: flags === 4 };
    case 5:
      return { type: "jump", netId: readNetId(reader) };
    default:
      throw new DecodeError("a record of the crowd is of an unknown kind");
  }
}

/**
 * @param {Uint8Array} bytes Pages in a row.
 * @param {(page: Page) => void} visit It must not keep the page.
 */
export function forEachPage(bytes, visit) {
  for (const reader = new Reader(bytes); reader.remaining > 0; ) {
    page.read(reader);
    visit(page);
  }
}

/**
 * @param {Uint8Array} bytes The runs at the end of a datagram.
 * @param {(run: Run, index: number, page: Page) => void} visit It must not keep the page.
 */
export function forEachPageOfRuns(bytes, visit) {
  for (const reader = new Reader(bytes); reader.remaining > 0; ) {
    const [subscription, first] = [reader.varint(), reader.varint()];
    const [run, end] = [{ subscription, classId: reader.u8() }, first + reader.u8()];
    expect(end < 2 ** 32, "a page's index is out of range");
    for (let index = first; index < end; index++) {
      page.read(reader);
      visit(run, index, page);
    }
  }
}
