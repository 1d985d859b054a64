import { ClosedError, REASONS } from "./closed.js";
import { DecodeError, Reader } from "./wire/reader.js";
import { Writer } from "./wire/writer.js";

/** The first byte of each message. */
const [STREAM, DATAGRAM, RECEIPT, CLOSE] = [0, 1, 2, 3];
const MAX_BODY_SIZE = 16384;
/** How long a receipt waits for a datagram to go with. */
const RECEIPT_WAIT_MS = 40;
/** More would come out of an outage all at once, and look like a flood. */
const UNCONFIRMED_DATAGRAMS = 64;
/** A server pings at least four times within this. */
const IDLE_SECONDS = 10;

/**
 * A stream and datagrams in the messages of one WebSocket. Its receipts tell the server how much the page has taken,
 * so that stale datagrams are never sent.
 */
export class WebSocketSession {
  /** @readonly */
  kind = "websocket";
  #socket;
  #opened;
  #stream = inbox();
  #datagrams = inbox();
  /** Bytes so far, modulo 2³². */
  #taken = 0;
  #sent = 0;
  /** @type {number[]} What `#sent` was after each datagram that has no receipt. */
  #unconfirmed = [];
  /** @type {{ since: number, timer: ReturnType<typeof setTimeout> } | null} */
  #owed = null;
  /** Counted, and not read from a clock, since a page that was frozen has yet to see what came meanwhile. */
  #silentSeconds = 0;
  /** @type {((cause: ClosedError) => void) | null} */
  #resolveClosed = null;

  /** @param {string} url */
  constructor(url) {
    const socket = (this.#socket = new WebSocket(url));
    socket.binaryType = "arraybuffer";
    /** @type {Promise<ClosedError>} */
    this.closed = new Promise((resolve) => (this.#resolveClosed = resolve));
    this.#opened = new Promise((resolve) => (socket.onopen = resolve));
    socket.onclose = () => this.close(new ClosedError("lost", `no connection to ${url}`));
    socket.onmessage = ({ data }) => {
      try {
        if (this.#resolveClosed) this.#take(new Uint8Array(typeof data === "string" ? new ArrayBuffer(0) : data));
      } catch (error) {
        if (!(error instanceof DecodeError)) throw error;
        this.close(new ClosedError("malformed", error.message));
      }
    };
    const watch = setInterval(() => {
      if (++this.#silentSeconds > IDLE_SECONDS) this.close(new ClosedError("lost", "the server stopped answering"));
    }, 1000);
    this.closed.then(() => clearInterval(watch));
  }

  async open() {
    await this.#opened;
    return { stream: this.#stream.readable, datagrams: this.#datagrams.readable };
  }

  /** @param {Uint8Array} bytes */
  async write(bytes) {
    for (let at = 0; at < bytes.length; at += MAX_BODY_SIZE) this.#sendCounted(STREAM, bytes.subarray(at, at + MAX_BODY_SIZE));
  }

  /** @param {Uint8Array} bytes */
  async sendDatagram(bytes) {
    this.#sendReceipt();
    if (this.#unconfirmed.length >= UNCONFIRMED_DATAGRAMS) return;
    this.#sendCounted(DATAGRAM, bytes);
    this.#unconfirmed.push(this.#sent);
  }

  /** @param {ClosedError} cause */
  close(cause) {
    if (!this.#resolveClosed) return;
    const message = new TextEncoder().encode(cause.message.slice(0, 128));
    this.#send(new Writer().u8(CLOSE).u8(REASONS.indexOf(cause.reason)).bytes(message));
    this.#socket.close();
    this.#resolveClosed(cause);
    this.#resolveClosed = null;
    this.#stream.end();
    this.#datagrams.end();
  }

  /** @param {Uint8Array} message */
  #take(message) {
    const [reader, body] = [new Reader(message), message.subarray(1)];
    const kind = reader.u8();
    this.#silentSeconds = 0;
    if (kind === STREAM || kind === DATAGRAM) {
      this.#taken = (this.#taken + message.length) >>> 0;
      this.#owed ??= { since: performance.now(), timer: setTimeout(() => this.#sendReceipt(), RECEIPT_WAIT_MS) };
      // A hidden tab's timers barely run.
      if (body.length === 0 || performance.now() - this.#owed.since > RECEIPT_WAIT_MS) this.#sendReceipt();
      if (body.length > 0) (kind === STREAM ? this.#stream : this.#datagrams).add(body);
    } else if (kind === RECEIPT) {
      const taken = reader.u32();
      this.#unconfirmed = this.#unconfirmed.filter((end) => ((end - taken) | 0) > 0);
    } else if (kind === CLOSE) {
      this.close(new ClosedError(REASONS[reader.u8()] ?? "lost", new TextDecoder().decode(body.subarray(1))));
    } else {
      this.close(new ClosedError("malformed", "a WebSocket message is of an unknown kind"));
    }
  }

  #sendReceipt() {
    if (!this.#owed) return;
    const held = Math.min(Math.floor(performance.now() - this.#owed.since), 0xffff);
    clearTimeout(this.#owed.timer);
    this.#owed = null;
    this.#send(new Writer().u8(RECEIPT).u32(this.#taken).u16(held));
  }

  /**
   * @param {number} kind
   * @param {Uint8Array} body
   */
  #sendCounted(kind, body) {
    this.#sent = (this.#sent + 1 + body.length) >>> 0;
    this.#send(new Writer().u8(kind).bytes(body));
  }

  /** @param {Writer} message */
  #send(message) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(message.finish());
  }
}

/** A stream of what has arrived. */
function inbox() {
  /** @type {ReadableStreamDefaultController<Uint8Array>} */
  let controller;
  return {
    /** @type {ReadableStream<Uint8Array>} */
    readable: new ReadableStream({ start: (started) => void (controller = started) }),
    add: (/** @type {Uint8Array} */ bytes) => controller.enqueue(bytes),
    end: () => controller.close(),
  };
}
