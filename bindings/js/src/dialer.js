import { ClosedError } from "./closed.js";
import { Link } from "./link.js";
import { WebSocketSession } from "./websocket.js";
import { WebTransportSession } from "./webtransport.js";

/** @import { Credential, Transport, TransportKind } from "./link.js" */

/**
 * @typedef {object} DialOptions
 * @property {string} [certificateHash] The SHA-256 of a generated certificate, in hex. Only WebTransport can pin it.
 * @property {TransportKind} [transport] The only one to use. By default it falls back from WebTransport to WebSocket.
 * @property {string} [webSocketUrl] By default the server's own, with `wss:`. It may have `ws:` only on loopback.
 * @property {number} [retryTime] For how many milliseconds to try again when unanswered or turned away as full.
 */

/** WebTransport's head start. It leaves a WebSocket time to join within 3 s. */
const FALLBACK_MS = 1500;
const DEFAULT_RETRY_TIME_MS = 30_000;
const FIRST_WAIT_MS = 250;
/** Short enough for several tries within a server's grace time. */
const LONGEST_WAIT_MS = 3000;
const WORTH_RETRYING = ["lost", "full", "handshake_timeout"];

/** Gets a client into a server: it finds a transport that works, and tries again with backoff. */
export class Dialer {
  /** @type {(() => Transport)[]} In the order in which to try them. */
  #routes = [];
  #retryTime;

  /**
   * @param {string} url
   * @param {DialOptions} options
   */
  constructor(url, { certificateHash, transport, webSocketUrl, retryTime = DEFAULT_RETRY_TIME_MS }) {
    if (![undefined, "webtransport", "websocket"].includes(transport)) {
      throw new TypeError(`the transport "${transport}" is neither "webtransport" nor "websocket"`);
    }
    if (!(retryTime >= 0)) throw new TypeError(`the retry time "${retryTime}" is not a number of milliseconds`);
    if (new URL(url).protocol !== "https:") throw new TypeError(`the URL "${url}" must start with https:`);
    const socketUrl = checkSecure(webSocketUrl ?? new URL(url).href.replace("https:", "wss:"));
    if (transport === "webtransport" || (!transport && typeof WebTransport !== "undefined")) {
      this.#routes.push(() => new WebTransportSession(url, certificateHash));
    }
    if (transport !== "webtransport") this.#routes.push(() => new WebSocketSession(socketUrl));
    this.#retryTime = retryTime;
  }

  /**
   * Resolves after the welcome, or rejects with a `ClosedError`.
   * @param {Credential} credential
   * @param {AbortSignal} signal Its reason closes whatever has been opened, also after the welcome.
   * @param {(cause: ClosedError) => void} onRetry
   */
  async join(credential, signal, onRetry) {
    const deadline = performance.now() + this.#retryTime;
    /** @type {ClosedError | null} Why a try failed after its hello, which may have spent the token. */
    let afterHello = null;
    for (let wait = FIRST_WAIT_MS; ; wait = Math.min(2 * wait, LONGEST_WAIT_MS)) {
      /** @type {Link | null} */
      let link = null;
      try {
        link = await this.#race(signal);
        return { link, ...(await link.join(credential)) };
      } catch (error) {
        const cause = link ? await link.fail(error) : error;
        signal.throwIfAborted();
        if (!(cause instanceof ClosedError)) throw cause;
        // The player needs to hear what went wrong, and not that the retry came with a spent token.
        if (afterHello && cause.reason === "reused_token") throw afterHello;
        if (link) afterHello = cause;
        // The jitter spreads out clients that were turned away together.
        const pause = wait * (0.5 + Math.random());
        if (!WORTH_RETRYING.includes(cause.reason) || performance.now() + pause >= deadline) throw cause;
        onRetry(cause);
        await sleep(pause, signal);
      }
    }
  }

  /**
   * Opens one route after another, until one is answered. Only that one says hello, so a token is spent once.
   * @param {AbortSignal} signal
   * @returns {Promise<Link>}
   */
  async #race(signal) {
    /** @type {Link[]} */
    const links = [];
    const firstReady = () => Promise.any(links.map((link) => link.ready));
    /** @type {unknown} */
    let winner;
    try {
      for (const route of this.#routes) {
        signal.throwIfAborted();
        const link = new Link(route());
        const abort = () => link.close(signal.reason);
        signal.addEventListener("abort", abort);
        link.closed.then(() => signal.removeEventListener("abort", abort));
        links.push(link);
        winner = await Promise.race([firstReady().catch(() => {}), sleep(FALLBACK_MS, signal)]);
        if (winner instanceof Link) return winner;
      }
      return (winner = await firstReady().catch(({ errors }) => Promise.reject(allOf(errors))));
    } finally {
      for (const link of links) if (link !== winner) link.close(new ClosedError("lost", "another route was faster"));
    }
  }
}

/** @param {ClosedError[]} causes */
function allOf(causes) {
  return new ClosedError(causes[0].reason, [...new Set(causes.map(({ message }) => message))].join("; "));
}

/**
 * Ends early on the signal.
 * @param {number} milliseconds
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
function sleep(milliseconds, signal) {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, milliseconds);
    signal.addEventListener("abort", wake);
  });
}

/**
 * Without TLS, a token must not leave the machine.
 * @param {string} url
 */
function checkSecure(url) {
  const { protocol, hostname } = new URL(url);
  const isLoopback = /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
  if (protocol === "wss:" || (protocol === "ws:" && isLoopback)) return url;
  throw new TypeError(`the WebSocket URL "${url}" must start with wss:, or with ws: on loopback`);
}
