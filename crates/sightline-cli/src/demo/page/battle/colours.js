// In linear light, as the shaders take them.

/** @import { Colour } from "./batch.js" */

/** @typedef {"replica" | "figure" | "marker"} Tier */

/** Red, then blue. Each has eight shades, which tell its regiments apart. */
export const TEAMS = [
  [[0.5, 0.016, 0.014], [0.8, 0.055, 0.014]],
  [[0.016, 0.085, 0.55], [0.025, 0.22, 0.8]],
].map(([dark, light]) =>
  Array.from({ length: 8 }, (_, shade) => [...dark.map((part, index) => part + ((light[index] - part) * shade) / 7), 0]),
);

/** @type {Record<Tier, Colour>} The page's legend has the same. */
export const TIERS = { replica: [1.3, 0.75, 0.03, 0.9], figure: [0.03, 0.62, 0.55, 0.9], marker: [1.2, 0.08, 0.8, 0.9] };

/** @type {Record<string, Colour>} */
export const CLASSES = { banker: [0.9, 0.5, 0.06, 0], rogue: [0.08, 0.03, 0.2, 0], sailor: [0.7, 0.75, 0.85, 0] };

/** Players are on neither side. */
export const [OWN, PLAYER] = [[1.6, 0.95, 0.12, 0], [0.8, 0.74, 0.9, 0]];
