import { Client } from "./client.js";
import { ClosedError } from "./closed.js";
import { Dialer } from "./dialer.js";
import { DecodeError } from "./wire/reader.js";

/** @import { Change } from "./change.js" */
/** @import { DialOptions } from "./dialer.js" */
/** @import { Credential, Link, TransportKind } from "./link.js" */

/**
 * In milliseconds. A client repeats its inputs until the server has them, and at this pace even the largest reports
 * are within a server's default limits.
 */
const REPORT_PERIOD = 8;

/** @typedef {"connecting" | "joined" | "closed"} Status */
/** @typedef {PlayOptions & DialOptions} ConnectOptions */

/**
 * @typedef {object} PlayOptions
 * @property {string} [token] A join token.
 * @property {string} [name] In place of a token, for a server that admits anyone.
 * @property {boolean} [reconnects] Whether a connection resumes by itself, which it does by default.
 * @property {(status: Status, cause: ClosedError | null) => void} [onStatus] Gets each change of status, and each retry.
 * @property {(changes: Change[], client: Client) => void} [onChanges] Gets the changes as they come due, in order.
 */

/**
 * Joins a server over WebTransport, or else WebSocket. It resolves after the welcome, or rejects with a `ClosedError`.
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
  client = new Client((changes) => this.#notify(changes));
  /** The player's id. */
  player = 0n;
  /** How many datagrams were dropped as malformed. */
  badDatagrams = 0;
  /** Payload bytes so far, on both channels. */
  bytesReceived = 0;
  #dialer;
  #options;
  #ticket = "";
  #flushedAt = 0;
  /** @type {Uint8Array | null} The newest datagram, while it waits for its turn. */
  #report = null;
  #nextReportAt = 0;
  /** @type {Status} */
  #status = "closed";
  /** Aborting it closes the newest link, or stops the search for one. */
  #stay = new AbortController();
  #closed = Promise.resolve(new ClosedError("lost"));
  /** @type {(cause: ClosedError) => void} */
  #resolveClosed = () => {};
  /** @type {Link | null} The one that feeds the client. */
  #joined = null;

  /**
   * @param {string} url
   * @param {ConnectOptions} options
   */
  constructor(url, options) {
    this.#dialer = new Dialer(url, options);
    this.#options = options;
  }

  /** It is `connecting` again while it resumes. */
  get status() {
    return this.#status;
  }

  /** @returns {TransportKind | null} What it is joined over. */
  get transport() {
    return this.#joined?.kind ?? null;
  }

  /** Resolves with the cause when the connection has ended for good. A `resume` after that makes a new promise. */
  get closed() {
    return this.#closed;
  }

  /**
   * Connects again, and gets the old pawn back if the grace time hasn't passed. The client starts afresh, with
   * a `reset` change. It rejects with a `ClosedError`.
   * @param {Credential} [credential] By default the ticket that the server gave.
   */
  resume(credential = { ticket: this.#ticket }) {
    return this.#join(credential, null);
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
    this.#stay.abort(new ClosedError("goodbye"));
  }

  /**
   * @param {Credential} credential
   * @param {ClosedError | null} cause How the last stay ended.
   */
  async #join(credential, cause) {
    this.#stay.abort(new ClosedError("lost", "the client is reconnecting"));
    const stay = (this.#stay = new AbortController());
    this.#joined = this.#report = null;
    if (this.#status === "closed") this.#closed = new Promise((resolve) => (this.#resolveClosed = resolve));
    this.#setStatus("connecting", cause);
    try {
      const joined = await this.#dialer.join(credential, stay.signal, (cause) => this.#setStatus("connecting", cause));
      stay.signal.throwIfAborted();
      await this.#play(joined, stay);
    } catch (error) {
      const cause = error instanceof ClosedError ? error : new ClosedError("lost", String(error));
      if (this.#stay === stay) this.#setStatus("closed", cause);
      throw error;
    }
  }

  /**
   * @param {Awaited<ReturnType<Dialer["join"]>>} joined
   * @param {AbortController} stay
   */
  async #play({ link, player, ticket, welcome, messages, datagrams }, stay) {
    [this.player, this.#ticket, this.#joined] = [player, ticket, link];
    try {
      this.#takeMessage(welcome);
    } catch (error) {
      this.#joined = null;
      throw await link.fail(error);
    }
    this.#pump(link, messages, (bytes) => this.#takeMessage(bytes));
    this.#pump(link, datagrams, (bytes) => this.#takeDatagram(bytes));
    const timer = setInterval(() => this.#tick(), this.#period);
    link.closed.then((cause) => {
      clearInterval(timer);
      if (this.#stay !== stay) return;
      this.#joined = null;
      this.client.catchUp();
      const resumes = cause.resumable && this.#options.reconnects !== false && !stay.signal.aborted;
      // `closed` tells of a failure.
      if (resumes) this.#join({ ticket }, cause).catch(() => {});
      else this.#setStatus("closed", cause);
    });
    if (this.#joined === link) this.#setStatus("joined", null);
  }

  /**
   * @param {Status} status
   * @param {ClosedError | null} cause
   */
  #setStatus(status, cause) {
    this.#status = status;
    if (status === "closed" && cause) this.#resolveClosed(cause);
    callGame(() => this.#options.onStatus?.(status, cause));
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
    if (changes.length > 0) callGame(() => this.#options.onChanges?.(changes, this.client));
  }
}

/**
 * An error in the game's handler must not close the connection.
 * @param {() => void} handler
 */
function callGame(handler) {
  try {
    handler();
  } catch (error) {
    reportError(error);
  }
}
