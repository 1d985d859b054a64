/** By close code. */
export const REASONS = /** @type {const} */ ([
  "lost",
  "goodbye",
  "shutdown",
  "kicked",
  "refused",
  "replaced",
  "full",
  "wrong_version",
  "bad_token",
  "expired_token",
  "reused_token",
  "expired_ticket",
  "handshake_timeout",
  "malformed",
  "oversized",
  "flood",
  "too_slow",
  "tls",
  "reconnect",
]);

/** @typedef {(typeof REASONS)[number]} CloseReason */

/** Why a connection has ended, or never began. */
export class ClosedError extends Error {
  name = "ClosedError";

  /**
   * @param {CloseReason} reason
   * @param {string} [detail] The other end's own words.
   */
  constructor(reason, detail) {
    super(detail || reason);
    /** @readonly */
    this.reason = reason;
  }

  /** Whether the server keeps the player's place for a while, so that `Connection.resume` may succeed. */
  get resumable() {
    return ["lost", "too_slow", "reconnect"].includes(this.reason);
  }
}
