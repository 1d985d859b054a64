/** @import { Connection } from "/client/index.js" */

/** In milliseconds. */
const OVERDUE = 1000;

/** Measures a connection as the player feels it. */
export class Meter {
  /** @type {number | null} Payload bytes per second. */
  download = null;
  /** @type {number | null} Milliseconds from an input to the frame that has the server's answer. */
  delay = null;
  /** @type {{ number: number, sentAt: number } | null} The input that is being timed. */
  #probe = null;
  /** @type {{ since: number, bytes: number } | null} */
  #second = null;

  /**
   * @param {number} number
   * @param {number} now
   */
  noteInput(number, now) {
    // Numbers start over on a new connection.
    if (!this.#probe || number < this.#probe.number) this.#probe = { number, sentAt: now };
  }

  /**
   * @param {number} now
   * @param {Connection} connection
   */
  update(now, { client, bytesReceived }) {
    if (this.#probe && client.appliedInput >= this.#probe.number) {
      const delay = now - this.#probe.sentAt;
      this.delay = this.delay === null || this.delay > OVERDUE ? delay : 0.9 * this.delay + 0.1 * delay;
      this.#probe = null;
    }
    // An answer that never comes would leave the last good figure standing.
    if (this.#probe && now - this.#probe.sentAt > OVERDUE) this.delay = now - this.#probe.sentAt;
    const second = (this.#second ??= { since: now, bytes: bytesReceived });
    if (now - second.since < 1000) return;
    this.download = (Math.max(0, bytesReceived - second.bytes) * 1000) / (now - second.since);
    this.#second = { since: now, bytes: bytesReceived };
  }
}
