import { ClosedError, REASONS } from "./closed.js";

/** Chromium keeps a single unread datagram, and a tick can bring several while a frame is drawn. */
const UNREAD_DATAGRAMS = 64;
/** A longer queue would come out of an outage all at once, and look like a flood. */
const UNSENT_DATAGRAMS = 16;

/**
 * One WebTransport session.
 */
export class WebTransportSession {
  /** @readonly */
  kind = "webtransport";
  #session;
  /** @type {WritableStreamDefaultWriter | undefined} */
  #streamWriter;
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
    this.#session = new WebTransport(url, pinned ? { serverCertificateHashes: pinned } : {});
    /** @type {Promise<ClosedError>} */
    this.closed = this.#session.closed.then(
      ({ closeCode = 0, reason }) => new ClosedError(REASONS[closeCode] ?? "lost", reason),
      (error) => new ClosedError("lost", `no connection to ${url}: ${error.message}`),
    );
    // Firefox keeps a session open after its page has gone, and the player would stand there until dropped as too slow.
    const leave = () => this.close(new ClosedError("lost", "the page was left"));
    addEventListener("pagehide", leave);
    this.closed.then(() => removeEventListener("pagehide", leave));
  }

  async open() {
    await this.#session.ready;
    const stream = await this.#session.createBidirectionalStream();
    const { datagrams } = this.#session;
    this.#streamWriter = stream.writable.getWriter();
    // The standard has moved from `writable` to `createWritable`, and browsers have one or the other.
    this.#datagramWriter = (datagrams.writable ?? Reflect.get(datagrams, "createWritable").call(datagrams)).getWriter();
    // The standard has renamed this too.
    Object.assign(datagrams, { incomingHighWaterMark: UNREAD_DATAGRAMS, incomingMaxBufferedDatagrams: UNREAD_DATAGRAMS });
    return { stream: stream.readable, datagrams: datagrams.readable };
  }

  /** @param {Uint8Array} bytes */
  async write(bytes) {
    await this.#streamWriter?.write(bytes);
  }

  /** @param {Uint8Array} bytes */
  async sendDatagram(bytes) {
    if ((this.#datagramWriter?.desiredSize ?? 0) >= -UNSENT_DATAGRAMS) await this.#datagramWriter?.write(bytes);
  }

  /** @param {ClosedError} cause */
  close({ reason, message }) {
    try {
      this.#session.close({ closeCode: REASONS.indexOf(reason), reason: message.slice(0, 128) });
    } catch {
      // A browser may refuse to close a session that is still connecting, which then times out at the server.
    }
  }
}

/** @param {string} hash */
function parseHash(hash) {
  const digits = hash.replaceAll(":", "");
  if (!/^[0-9a-f]{64}$/i.test(digits)) throw new TypeError(`the certificate hash "${hash}" is not 64 hex digits`);
  return Uint8Array.from({ length: 32 }, (_, index) => parseInt(digits.slice(2 * index, 2 * index + 2), 16));
}
