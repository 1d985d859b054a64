// The one account of where and when an entity is drawn, which the server's rewind shares. It mirrors the Rust
// engine's `path` module. Times are in ticks.

/** How many ticks the render time trails the newest news, at least. That covers an interval of 2. */
export const BASE_DELAY = 2;

/**
 * What all tracks of one client have in common.
 * @typedef {object} Stream
 * @property {import("./path/cadence.js").Cadence} holdback How late the byte budget has made poses.
 * @property {import("./path/doubt.js").Doubt} doubt
 * @property {number} tickRate
 */

/**
 * The tick that a moment lies in.
 * @param {number} time
 */
export function tickAt(time) {
  return Math.max(0, Math.floor(time));
}
