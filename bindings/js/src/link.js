import { ClosedError, REASONS } from "./closed.js";
import { frame, messagesOf } from "./framing.js";
import { DecodeError, Reader } from "./wire/reader.js";
import { PROTOCOL_VERSION } from "./wire/welcome.js";
import { Writer } from "./wire/writer.js";

/** @typedef {{ name: string } | { token: string } | { ticket: string }} Credential */

/** How long to wait for `closed` to give the cause, after a read has failed or the stream has ended. */
const CAUSE_TIMEOUT_MS = 3000;
/** How long a goodbye waits for the messages before it. */
const CLOSING_TIME_MS = 2000;
/** A client's last message. Unlike a close, it can't overtake the others. */
const GOODBYE = new Uint8Array();
/** Chromium keeps a single unread datagram, and a tick can bring several while a frame is drawn. */
const UNREAD_DATAGRAMS = 64;
/** A longer queue would come out of an outage all at once, and look like a flood. */
const UNSENT_DATAGRAMS = 16;

/** One WebTransport session, with its handshake and its cause of closing. */
export class Link {
  #transport;
  /** @type {ClosedError | null} */
  #ownCause = null;
  /** @type {WritableStreamDefaultWriter | undefined} */
  #messageWriter;
  /** @type {WritableStreamDefaultWriter | undefined} */
  #datagramWriter;

  /**
   * @param {string} url
   * @param {string | undefined} certificateHash
   */
  constructor(url, certificateHash) {
    if (typeof WebTransport === "undefined") {
      throw new Error("WebTransport is missing: it needs a recent browser, and a page from HTTPS or localhost");
    }
    const pinned = certificateHash && [{ algorithm: "sha-256", value: parseHash(certificateHash) }];
    this.#transport = new WebTransport(url, pinned ? { serverCertificateHashes: pinned } : {});
    /** @type {Promise<ClosedError>} */
    this.closed = this.#transport.closed.then(
      ({ closeCode = 0, reason }) => this.#ownCause ?? new ClosedError(REASONS[closeCode] ?? "lost", reason),
      (error) => this.#ownCause ?? new ClosedError("lost", `no connection to ${url}: ${error.message}`),
    );
  }

  /**
   * Says hello, and waits for the acceptance and the welcome.
   * @param {Credential} credential
   */
  async join(credential) {
    await this.#transport.ready;
    const stream = await this.#transport.createBidirectionalStream();
    const { datagrams } = this.#transport;
    this.#messageWriter = stream.writable.getWriter();
    // The standard has moved from `writable` to `createWritable`, and browsers have one or the other.
    this.#datagramWriter = (datagrams.writable ?? Reflect.get(datagrams, "createWritable").call(datagrams)).getWriter();
    // The standard has renamed this too.
    Object.assign(datagrams, { incomingHighWaterMark: UNREAD_DATAGRAMS, incomingMaxBufferedDatagrams: UNREAD_DATAGRAMS });
    this.sendMessage(writeHello(credential));
    const messages = this.#messages(stream.readable);
    const [acceptance, welcome] = [(await messages.next()).value, (await messages.next()).value];
    if (!acceptance || !welcome) throw new Error("the server ended the stream");
    const reader = new Reader(acceptance);
    const [player, ticket] = [reader.u64(), new TextDecoder().decode(reader.bytes(reader.remaining))];
    return { player, ticket, welcome, messages };
  }

  /** @returns {AsyncGenerator<Uint8Array, void>} */
  async *datagrams() {
    const reader = this.#transport.datagrams.readable.getReader();
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  }

  /** @param {Uint8Array} bytes */
  sendMessage(bytes) {
    this.#messageWriter?.write(frame(bytes)).catch((error) => this.fail(error));
  }

  /** @param {Uint8Array} bytes */
  sendDatagram(bytes) {
    if ((this.#datagramWriter?.desiredSize ?? 0) < -UNSENT_DATAGRAMS) return;
    this.#datagramWriter?.write(bytes).catch((error) => this.fail(error));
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
    const close = () =>
      this.#transport.close({ closeCode: REASONS.indexOf(cause.reason), reason: cause.message.slice(0, 128) });
    if (cause.reason !== "goodbye" || !this.#messageWriter) return close();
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
}

/** @param {Credential} credential */
function writeHello(credential) {
  const { name, token, ticket } = /** @type {Record<string, unknown>} */ (credential);
  const kind = [name, token, ticket].findIndex((text) => typeof text === "string");
  const text = new TextEncoder().encode(String([name, token, ticket][kind]));
  return new Writer().u32(PROTOCOL_VERSION).u8(kind).bytes(text).finish();
}

/** @param {string} hash */
function parseHash(hash) {
  const digits = hash.replaceAll(":", "");
  if (!/^[0-9a-f]{64}$/i.test(digits)) throw new TypeError(`the certificate hash "${hash}" is not 64 hex digits`);
  return Uint8Array.from({ length: 32 }, (_, index) => parseInt(digits.slice(2 * index, 2 * index + 2), 16));
}
