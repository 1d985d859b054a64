// Where and when an entity is drawn. This must match the Rust engine's `path` module, which the server's rewind
// uses. Times are in ticks.

/** The least that the render time trails the newest payload by. That covers an interval of 2. */
export const BASE_DELAY = 2;

/**
 * What all tracks of one client have in common.
 * @typedef {object} Stream
 * @property {import("./path/cadence.js").Cadence} holdback How long the byte budget may delay a pose.
 * @property {import("./path/lost.js").LostTicks} lostTicks
 * @property {number} tickRate
 */

/**
 * The tick that a moment lies in.
 * @param {number} time
 */
export function tickAt(time) {
  return Math.max(0, Math.floor(time));
}
