import { Client } from "./client.js";
import { ClosedError } from "./closed.js";
import { Link } from "./link.js";
import { DecodeError } from "./wire/reader.js";

/** @import { Change } from "./change.js" */
/** @import { Credential } from "./link.js" */

/**
 * In milliseconds. A client repeats its inputs until the server has them, and at this pace even the largest reports
 * are within a server's default limits.
 */
const REPORT_PERIOD = 8;

/**
 * @typedef {object} ConnectOptions
 * @property {string} [token] A join token.
 * @property {string} [name] In place of a token, for a server that admits anyone.
 * @property {string} [certificateHash] The SHA-256 of a generated certificate, in hex.
 * @property {(changes: Change[], client: Client) => void} [onChanges] Gets each payload's changes, in order.
 */

/**
 * Joins a server over WebTransport. It resolves after the welcome, or rejects with a `ClosedError`.
 * @param {string} url Such as `https://play.example.com:4433`.
 * @param {ConnectOptions} options
 */
export async function connect(url, options) {
  const { name, token } = options;
  const credential = typeof token === "string" ? { token } : typeof name === "string" && { name };
  if (!credential) throw new TypeError("connect needs a token or a name");
  const connection = new Connection(url, options);
  await connection.resume(credential);
  return connection;
}

/** Feeds a `Client` from the network, and sends its payloads once a tick. */
export class Connection {
  /** @readonly */
  client = new Client();
  /** The player's id. */
  player = 0n;
  /** How many datagrams were dropped as malformed. */
  badDatagrams = 0;
  /** Payload bytes so far, on both channels. */
  bytesReceived = 0;
  #url;
  #options;
  #ticket = "";
  #flushedAt = 0;
  /** @type {Uint8Array | null} The newest datagram, while it waits for its turn. */
  #report = null;
  #nextReportAt = 0;
  /** @type {Link | null} The newest, which may still be joining, or closed. */
  #link = null;
  /** @type {Link | null} The one that feeds the client. */
  #joined = null;

  /**
   * @param {string} url
   * @param {ConnectOptions} options
   */
  constructor(url, options) {
    this.#url = url;
    this.#options = options;
  }

  /** Resolves with the cause when the connection ends. After `resume` it is a new promise. */
  get closed() {
    return this.#link?.closed ?? Promise.resolve(new ClosedError("lost"));
  }

  /**
   * Connects again, and gets the old pawn back if the grace time hasn't passed. The client starts afresh, with
   * a `reset` change. It rejects with a `ClosedError`.
   * @param {Credential} [credential] By default the ticket that the server gave.
   */
  async resume(credential = { ticket: this.#ticket }) {
    this.#link?.close(new ClosedError("lost"));
    this.#joined = this.#report = null;
    const link = (this.#link = new Link(this.#url, this.#options.certificateHash));
    try {
      const { player, ticket, welcome, messages } = await link.join(credential);
      [this.player, this.#ticket, this.#joined] = [player, ticket, link];
      this.#takeMessage(welcome);
      this.#pump(link, messages, (bytes) => this.#takeMessage(bytes));
      this.#pump(link, link.datagrams(), (bytes) => this.#takeDatagram(bytes));
    } catch (error) {
      throw await link.fail(error);
    }
    const timer = setInterval(() => this.#tick(), this.#period);
    link.closed.then(() => {
      clearInterval(timer);
      if (this.#joined === link) this.#joined = null;
    });
  }

  /**
   * Sends at once what would go with the next tick. Call it after `sendInput`, to save that wait. However short the
   * frames, acks and inputs leave at most once in 8 ms, and otherwise wait for a later call or tick.
   */
  flush() {
    if (!this.#joined) return;
    const { messages, datagram } = this.client.flush();
    for (const message of messages) this.#joined.sendMessage(message);
    this.#report = datagram ?? this.#report;
    this.#flushedAt = performance.now();
    if (this.#report && this.#flushedAt >= this.#nextReportAt) {
      this.#joined.sendDatagram(this.#report);
      [this.#report, this.#nextReportAt] = [null, this.#flushedAt + REPORT_PERIOD];
    }
  }

  /** Delivers the queued messages, and then leaves the game. `closed` resolves when that is done. */
  close() {
    this.flush();
    this.#joined = null;
    this.#link?.close(new ClosedError("goodbye"));
  }

  get #period() {
    return 1000 / (this.client.tickRate ?? 1);
  }

  #tick() {
    const now = performance.now();
    if (this.#report || now - this.#flushedAt > this.#period / 2) this.flush();
    this.#notify(this.client.expireMarkers(now));
  }

  /**
   * @param {Link} link
   * @param {AsyncIterable<Uint8Array>} payloads
   * @param {(bytes: Uint8Array) => void} take
   */
  async #pump(link, payloads, take) {
    try {
      for await (const bytes of payloads) {
        if (this.#joined !== link) return;
        this.bytesReceived += bytes.length;
        take(bytes);
        // A hidden tab's timers barely run, and without acks the server would drop it as too slow.
        if (performance.now() - this.#flushedAt > 2 * this.#period) this.flush();
      }
      link.fail(new Error("the server ended the stream"));
    } catch (error) {
      link.fail(error);
    }
  }

  /** @param {Uint8Array} bytes */
  #takeMessage(bytes) {
    this.#notify(this.client.receiveMessage(performance.now(), bytes));
  }

  /** @param {Uint8Array} bytes */
  #takeDatagram(bytes) {
    try {
      this.#notify(this.client.receiveDatagram(performance.now(), bytes));
    } catch (error) {
      if (!(error instanceof DecodeError)) throw error;
      this.badDatagrams++;
    }
  }

  /** @param {Change[]} changes */
  #notify(changes) {
    try {
      if (changes.length > 0) this.#options.onChanges?.(changes, this.client);
    } catch (error) {
      // An error in the game's handler must not close the connection.
      reportError(error);
    }
  }
}
