// Messages on a stream: a length, and then that many bytes.

import { MAX_MESSAGE_SIZE } from "./wire/message.js";
import { Reader, expect } from "./wire/reader.js";
import { Writer } from "./wire/writer.js";

/** @param {Uint8Array} message */
export function frame(message) {
  return new Writer().u32(message.length).bytes(message).finish();
}

/**
 * Yields a stream's messages, however its chunks fall.
 * @param {ReadableStream<Uint8Array>} stream
 * @returns {AsyncGenerator<Uint8Array, void>}
 */
export async function* messagesOf(stream) {
  const reader = stream.getReader();
  /** @type {Uint8Array} */
  let chunk = new Uint8Array();

  /**
   * Allocates only once the bytes are here, so that a false length costs nothing.
   * @param {number} size
   */
  async function take(size) {
    const parts = [];
    for (let left = size; left > 0; ) {
      if (chunk.length === 0) {
        const { done, value } = await reader.read();
        if (done) return null;
        chunk = value;
      }
      const part = chunk.subarray(0, left);
      parts.push(part);
      chunk = chunk.subarray(part.length);
      left -= part.length;
    }
    const whole = new Uint8Array(size);
    let at = 0;
    for (const part of parts) {
      whole.set(part, at);
      at += part.length;
    }
    return whole;
  }

  for (let head; (head = await take(4)); ) {
    const size = new Reader(head).u32();
    expect(size <= MAX_MESSAGE_SIZE, "a message is over the limit of 64 MiB");
    const message = await take(size);
    if (!message) return;
    yield message;
  }
}
