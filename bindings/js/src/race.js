// One try to reach a server: a link on each route, one after another, until the first is answered.

import { ClosedError } from "./closed.js";
import { Link } from "./link.js";
import { WebSocketSession } from "./websocket.js";
import { WebTransportSession } from "./webtransport.js";

/** @import { TransportKind } from "./link.js" */

/**
 * A server in a race.
 * @typedef {object} Destination
 * @property {string} url
 * @property {string | undefined} certificateHash
 * @property {string} webSocketUrl
 * @property {boolean} isAlternate
 */

/** @typedef {{ link: Link, destination: Destination }} Entrant */

/** The head start of each server over the next. */
const STAGGER_MS = 250;
/** WebTransport's head start. It leaves a WebSocket time to join within 3 s. */
const FALLBACK_MS = 1500;
/** How long a race in a hurry waits after it has opened its last route. */
const HURRIED_WAIT_MS = 1000;

/**
 * Resolves with the only link that is left open, so that a token is spent once. It rejects with a `ClosedError`.
 * @param {Destination[]} destinations In the order in which to try them.
 * @param {TransportKind[]} kinds Likewise.
 * @param {AbortSignal} signal Its reason closes every link, the winner too.
 * @param {boolean} hurries Whether to give up early on silence, as when another server may have room by then.
 * @returns {Promise<Entrant>}
 */
export async function race(destinations, kinds, signal, hurries) {
  const routes = kinds.flatMap((kind, turn) =>
    destinations.map((destination, rank) => ({ kind, destination, due: turn * FALLBACK_MS + rank * STAGGER_MS })),
  );
  /** @type {Entrant[]} */
  const opened = [];
  const firstReady = () => Promise.any(opened.map((entrant) => entrant.link.ready.then(() => entrant)));
  /** @type {Entrant | void} */
  let winner = undefined;
  try {
    for (const [index, { kind, destination, due }] of routes.entries()) {
      signal.throwIfAborted();
      const link = open(kind, destination, signal);
      if (link) opened.push({ link, destination });
      const wait = index + 1 < routes.length ? routes[index + 1].due - due : HURRIED_WAIT_MS;
      winner = await Promise.race([firstReady().catch(() => {}), sleep(wait, signal)]);
      if (winner) return winner;
    }
    if (hurries) throw new ClosedError("lost", "no server answered");
    const late = await firstReady().catch(({ errors }) => Promise.reject(allOf(errors)));
    winner = late;
    return late;
  } finally {
    const losers = opened.filter((entrant) => entrant !== winner);
    for (const { link } of losers) link.close(new ClosedError("lost", "another route was faster"));
  }
}

/**
 * @param {TransportKind} kind
 * @param {Destination} destination
 * @param {AbortSignal} signal
 */
function open(kind, { url, certificateHash, webSocketUrl, isAlternate }, signal) {
  try {
    const transport = kind === "websocket" ? new WebSocketSession(webSocketUrl) : new WebTransportSession(url, certificateHash);
    const link = new Link(transport);
    const abort = () => link.close(signal.reason);
    signal.addEventListener("abort", abort);
    link.closed.then(() => signal.removeEventListener("abort", abort));
    return link;
  } catch (error) {
    // The browser may forbid an address that a server has named, which must not end the race for the others.
    if (isAlternate) return null;
    throw error;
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
export function sleep(milliseconds, signal) {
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
