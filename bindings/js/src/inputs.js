import { InputClock } from "./prediction/clock.js";
import { MAX_INPUT_SIZE } from "./wire/uplink.js";

/** @import { Input, ViewTime } from "./wire/uplink.js" */

/** A game that never applies inputs must not make them pile up. */
const MAX_PENDING = 256;

/** Numbers inputs, and keeps each until the pawn's pose includes it. */
export class Inputs {
  /** @type {Input[]} Those after `applied`, oldest first. */
  pending = [];
  applied = 0;
  clock = new InputClock();
  #received = 0;
  #newest = 0;

  get newest() {
    return this.#newest;
  }

  /** Those that the server isn't known to have. */
  get unreceived() {
    return this.pending.filter(({ number }) => number > this.#received);
  }

  /**
   * @param {Uint8Array} bytes
   * @param {ViewTime} viewTime
   */
  push(bytes, viewTime) {
    if (bytes.length > MAX_INPUT_SIZE) {
      throw new RangeError(`an input of ${bytes.length} bytes is over the limit of ${MAX_INPUT_SIZE}`);
    }
    if (this.pending.length === MAX_PENDING) this.pending.shift();
    this.pending.push({ number: ++this.#newest, viewTime, bytes: Uint8Array.from(bytes) });
    this.clock.noteInput();
    return this.#newest;
  }

  /** @param {number} number */
  noteReceived(number) {
    this.#received = Math.max(this.#received, Math.min(number, this.#newest));
  }

  /** @param {number} number */
  noteApplied(number) {
    this.noteReceived(number);
    this.applied = Math.max(this.applied, Math.min(number, this.#newest));
    this.pending = this.pending.filter((input) => input.number > this.applied);
  }
}
