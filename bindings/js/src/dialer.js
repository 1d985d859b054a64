import { ClosedError } from "./closed.js";
import { race, sleep } from "./race.js";

/** @import { Alternate } from "./alternates.js" */
/** @import { Credential, TransportKind } from "./link.js" */
/** @import { Destination, Entrant } from "./race.js" */

/**
 * @typedef {object} DialOptions
 * @property {string} [certificateHash] The SHA-256 of a generated certificate, in hex. Only WebTransport can pin it.
 * @property {TransportKind} [transport] The only one to use. By default it falls back from WebTransport to WebSocket.
 * @property {string} [webSocketUrl] By default the server's own, with `wss:`. It may have `ws:` only on loopback.
 * @property {number} [retryTime] For how many milliseconds to try again when unanswered or turned away as full.
 */

const DEFAULT_RETRY_TIME_MS = 30_000;
const FIRST_WAIT_MS = 250;
/** Short enough for several tries within a server's grace time. */
const LONGEST_WAIT_MS = 3000;
const WORTH_RETRYING = ["lost", "full", "handshake_timeout", "reconnect"];
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])(:\d+)?$/;

/** Gets a client into a server: it finds a gateway and a transport that work, and tries again with backoff. */
export class Dialer {
  /** @type {Destination} */
  #target;
  /** @type {TransportKind[]} In the order in which to try them. */
  #kinds = [];
  /** @type {Entrant | null} The last stay, while its player may be resumed. */
  #stay = null;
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
    this.#target = { url, certificateHash, webSocketUrl: socketUrl, isAlternate: false };
    if (transport === "webtransport" || (!transport && typeof WebTransport !== "undefined")) this.#kinds.push("webtransport");
    if (transport !== "webtransport") this.#kinds.push("websocket");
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
    /** @type {ClosedError[]} Why tries failed after their hellos, which may have spent the token. */
    const afterHello = [];
    const destinations = "ticket" in credential ? this.#destinations() : [this.#target];
    for (let wait = FIRST_WAIT_MS; ; wait = Math.min(2 * wait, LONGEST_WAIT_MS)) {
      try {
        return await this.#tryEach(destinations, credential, signal, afterHello);
      } catch (cause) {
        signal.throwIfAborted();
        if (!(cause instanceof ClosedError)) throw cause;
        // The player needs to hear what went wrong, and not that the retry came with a spent token.
        if (cause.reason === "reused_token") throw afterHello.at(-1) ?? cause;
        // The jitter spreads out clients that were turned away together.
        const pause = wait * (0.5 + Math.random());
        if (!WORTH_RETRYING.includes(cause.reason) || performance.now() + pause >= deadline) throw cause;
        onRetry(cause);
        await sleep(pause, signal);
      }
    }
  }

  /**
   * Says hello to the first server that answers. If that turns the client away, the others race on.
   * @param {Destination[]} destinations
   * @param {Credential} credential
   * @param {AbortSignal} signal
   * @param {ClosedError[]} afterHello It adds to them.
   */
  async #tryEach(destinations, credential, signal, afterHello) {
    /** @type {ClosedError | null} */
    let refusal = null;
    while (destinations.length > 0) {
      /** @type {Entrant} */
      const stay = await race(destinations, this.#kinds, signal, refusal !== null).catch((error) => {
        throw refusal ?? error;
      });
      const { link, destination } = stay;
      try {
        const joined = await link.join(credential);
        this.#stay = stay;
        // Another gateway may not have heard yet that the player is out.
        link.closed.then((cause) => {
          if (this.#stay === stay && !cause.resumable) this.#stay = null;
        });
        return { link, ...joined };
      } catch (error) {
        refusal = await link.fail(error);
        if (!WORTH_RETRYING.includes(refusal.reason)) break;
        afterHello.push(refusal);
        destinations = destinations.filter((other) => other !== destination);
      }
    }
    throw refusal;
  }

  /** The last server is among them, since none names itself as an alternate and the target may be gone. */
  #destinations() {
    if (!this.#stay) return [this.#target];
    const { link, destination } = this.#stay;
    const all = [this.#target, destination, ...link.alternates.map((alternate) => this.#destinationOf(alternate))];
    const keys = all.map(({ url, certificateHash }) => `${url} ${certificateHash}`);
    return all.filter((_, index) => keys.indexOf(keys[index]) === index);
  }

  /**
   * @param {Alternate} alternate
   * @returns {Destination}
   */
  #destinationOf({ address, pin = this.#target.certificateHash }) {
    const isPlain = new URL(this.#target.webSocketUrl).protocol === "ws:" && LOOPBACK.test(address);
    const webSocketUrl = `${isPlain ? "ws" : "wss"}://${address}`;
    return { url: `https://${address}`, certificateHash: pin, webSocketUrl, isAlternate: true };
  }
}

/**
 * Without TLS, a token must not leave the machine.
 * @param {string} url
 */
function checkSecure(url) {
  const { protocol, hostname } = new URL(url);
  if (protocol === "wss:" || (protocol === "ws:" && LOOPBACK.test(hostname))) return url;
  throw new TypeError(`the WebSocket URL "${url}" must start with wss:, or with ws: on loopback`);
}
