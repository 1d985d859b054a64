import { readAlternates } from "./alternates.js";
import { ClosedError } from "./closed.js";
import { frame, messagesOf } from "./framing.js";
import { DecodeError, Reader } from "./wire/reader.js";
import { PROTOCOL_VERSION } from "./wire/welcome.js";
import { Writer } from "./wire/writer.js";

/** @import { Alternate } from "./alternates.js" */

/** @typedef {{ name: string } | { token: string } | { ticket: string }} Credential */
/** @typedef {"webtransport" | "websocket"} TransportKind */
/** @typedef {{ stream: ReadableStream<Uint8Array>, datagrams: ReadableStream<Uint8Array> }} Inbound */

/**
 * One connection, with a reliable stream of bytes and unreliable datagrams.
 * @typedef {object} Transport
 * @property {TransportKind} kind
 * @property {Promise<ClosedError>} closed
 * @property {() => Promise<Inbound>} open Resolves once the server has answered.
 * @property {(bytes: Uint8Array) => Promise<void>} write
 * @property {(bytes: Uint8Array) => Promise<void>} sendDatagram
 * @property {(cause: ClosedError) => void} close
 */

/** How long a server gets to answer at all. From then on its handshake time applies. */
const CONNECT_TIME_MS = 5000;
/** How long to wait for `closed` to give the cause, after a read has failed or the stream has ended. */
const CAUSE_TIMEOUT_MS = 3000;
/** How long a goodbye waits for the messages before it. */
const CLOSING_TIME_MS = 2000;
/**
 * A gateway ticks, so it sends something every 5 s, and this lets one of those be lost. Firefox takes over 14 s to
 * give up by itself, which leaves no time to move before the mesh gives up the pawn.
 */
const GATEWAY_SILENCE_SECONDS = 11;
/** A client's last message. Unlike a close, it can't overtake the others. */
const GOODBYE = new Uint8Array();

/** A transport, with its handshake and its cause of closing. */
export class Link {
  /** @type {Alternate[]} The newest that the server has named. */
  alternates = [];
  #transport;
  #inbound;
  #hasSaidHello = false;
  /** Counted, so that a page that was frozen first sees what came meanwhile. */
  #silentSeconds = 0;
  /** @type {ClosedError | null} */
  #ownCause = null;
  /** @type {(cause: ClosedError) => void} */
  #resolveClosed = () => {};

  /** @param {Transport} transport */
  constructor(transport) {
    this.#transport = transport;
    this.kind = transport.kind;
    /** @type {Promise<ClosedError>} */
    this.closed = new Promise((resolve) => (this.#resolveClosed = resolve));
    transport.closed.then((cause) => this.#resolveClosed(this.#ownCause ?? cause));

    const timer = setTimeout(() => this.close(new ClosedError("lost", "no server answered")), CONNECT_TIME_MS);
    const opened = transport.open().catch((error) => this.fail(error).then((cause) => Promise.reject(cause)));
    this.#inbound = Promise.race([opened, this.closed.then((cause) => Promise.reject(cause))]);
    /** Resolves once the server has answered, or rejects with a `ClosedError`. */
    this.ready = this.#inbound.then(() => this).finally(() => clearTimeout(timer));
  }

  /**
   * Says hello, and waits for the acceptance and the welcome.
   * @param {Credential} credential
   */
  async join(credential) {
    const { stream, datagrams } = await this.#inbound;
    this.sendMessage(writeHello(credential));
    this.#hasSaidHello = true;
    const messages = this.#messages(stream);
    const acceptance = (await messages.next()).value;
    if (!acceptance) throw new Error("the server ended the stream");
    const reader = new Reader(acceptance);
    const player = reader.u64();
    this.alternates = readAlternates(reader);
    const ticket = new TextDecoder().decode(reader.bytes(reader.remaining));
    const payloads = this.#payloads(messages);
    const welcome = (await payloads.next()).value;
    if (!welcome) throw new Error("the server ended the stream");
    this.#watchForSilence();
    return { player, ticket, welcome, messages: payloads, datagrams: this.#datagrams(datagrams) };
  }

  /** @param {Uint8Array} bytes */
  sendMessage(bytes) {
    this.#transport.write(frame(bytes)).catch((error) => this.fail(error));
  }

  /** @param {Uint8Array} bytes */
  sendDatagram(bytes) {
    this.#transport.sendDatagram(bytes).catch((error) => this.fail(error));
  }

  /**
   * Ends the session after a failure. Reads and writes fail whenever it closes, and only `closed` knows why.
   * @param {unknown} error
   */
  fail(error) {
    const detail = error instanceof Error ? error.message : String(error);
    if (error instanceof DecodeError) {
      this.close(new ClosedError("malformed", detail));
    } else {
      const timer = setTimeout(() => this.close(new ClosedError("lost", detail)), CAUSE_TIMEOUT_MS);
      this.closed.then(() => clearTimeout(timer));
    }
    return this.closed;
  }

  /** @param {ClosedError} cause */
  close(cause) {
    if (this.#ownCause) return;
    this.#ownCause = cause;
    const close = () => {
      this.#transport.close(cause);
      this.#resolveClosed(cause);
    };
    if (cause.reason !== "goodbye" || !this.#hasSaidHello) return close();
    // The server closes the session when it has read this.
    this.sendMessage(GOODBYE);
    const timer = setTimeout(close, CLOSING_TIME_MS);
    this.closed.then(() => clearTimeout(timer));
  }

  /**
   * Closing a session discards unread data, so a server ends the stream first, and waits for this goodbye.
   * @param {ReadableStream<Uint8Array>} stream
   * @returns {AsyncGenerator<Uint8Array, void>}
   */
  async *#messages(stream) {
    yield* messagesOf(stream);
    this.sendMessage(GOODBYE);
  }

  /**
   * Takes out the lists of alternates, each of which follows an empty message.
   * @param {AsyncIterable<Uint8Array>} messages
   * @returns {AsyncGenerator<Uint8Array, void>}
   */
  async *#payloads(messages) {
    let isList = false;
    for await (const message of messages) {
      this.#silentSeconds = 0;
      if (isList) this.alternates = readAlternates(new Reader(message));
      else if (message.length > 0) yield message;
      isList = message.length === 0;
    }
  }

  /**
   * @param {ReadableStream<Uint8Array>} stream
   * @returns {AsyncGenerator<Uint8Array, void>}
   */
  async *#datagrams(stream) {
    const reader = stream.getReader();
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      this.#silentSeconds = 0;
      yield next.value;
    }
  }

  /** A lone server may pause its ticks, and a page can't see its pings, so only a gateway's silence counts. */
  #watchForSilence() {
    const watch = setInterval(() => {
      if (++this.#silentSeconds > GATEWAY_SILENCE_SECONDS && this.alternates.length > 0) {
        this.close(new ClosedError("lost", "the gateway stopped answering"));
      }
    }, 1000);
    this.closed.then(() => clearInterval(watch));
  }
}

/** @param {Credential} credential */
function writeHello(credential) {
  const { name, token, ticket } = /** @type {Record<string, unknown>} */ (credential);
  const kind = [name, token, ticket].findIndex((text) => typeof text === "string");
  const text = new TextEncoder().encode(String([name, token, ticket][kind]));
  return new Writer().u32(PROTOCOL_VERSION).u8(kind).bytes(text).finish();
}
