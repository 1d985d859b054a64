// A clip: the payloads of one viewer from its welcome on, each with its tick.

import { Reader, expect } from "./reader.js";

/**
 * Ticks count from that of the first payload. Those from `first` to `last` are shown, and earlier ones only set the scene.
 * @typedef {{ tick: number, isDatagram: boolean, bytes: Uint8Array }} ClipPayload
 * @typedef {{ first: number, last: number, payloads: ClipPayload[] }} ClipContents
 */

const MAX_CLIP_SIZE = 2 << 20;
const MAX_CLIP_TICKS = 1 << 17;

/**
 * @param {Uint8Array} bytes
 * @returns {ClipContents}
 */
export function readClip(bytes) {
  expect(bytes.length <= MAX_CLIP_SIZE, "a clip is over the limit of 2 MiB");
  const reader = new Reader(bytes);
  const [first, last] = [reader.varint(), reader.varint(MAX_CLIP_TICKS, "a clip's length")];
  expect(first <= last, "a clip ends before it starts");
  const payloads = [];
  for (let tick = 0; reader.remaining > 0; ) {
    const head = reader.varint();
    tick += Math.floor(head / 2);
    expect(tick <= last, "a clip has a payload from after its end");
    payloads.push({ tick, isDatagram: head % 2 === 1, bytes: reader.blob(MAX_CLIP_SIZE) });
  }
  return { first, last, payloads };
}

/** Puts clips together from their parts. */
export class ClipParts {
  /** @type {Uint8Array | null} */
  #buffer = null;
  #size = 0;

  /**
   * @param {{ bytes: Uint8Array, isLast: boolean }} part
   * @returns {Uint8Array | null} The clip, if this was its last part.
   */
  add({ bytes, isLast }) {
    expect(this.#size + bytes.length <= MAX_CLIP_SIZE, "a clip is over the limit of 2 MiB");
    (this.#buffer ??= new Uint8Array(MAX_CLIP_SIZE)).set(bytes, this.#size);
    this.#size += bytes.length;
    if (!isLast) return null;
    const clip = this.#buffer.slice(0, this.#size);
    this.#size = 0;
    return clip;
  }
}
