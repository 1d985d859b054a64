import { rules } from "../setup.js";
import { GOLD, hueOf, oval, penOf, ring } from "./pen.js";

/** @import { View } from "../game.js" */

/** @type {Record<string, string>} Those that can be seen from afar. */
export const LANDMARKS = { banker: GOLD, ship: "#9fe8f5", titan: "#ff9d6b" };

/**
 * The whole island, with the little of it that this client is told of. Markers are hollow.
 * @param {HTMLCanvasElement} canvas
 * @param {View} view
 */
export function drawMinimap(canvas, { own, actors, markers }) {
  const [pen, extent] = [penOf(canvas), rules.islandRadius * 1.24];
  canvas.width = canvas.height = canvas.clientWidth * devicePixelRatio;
  pen.scale(canvas.width / extent / 2, canvas.width / extent / 2);
  pen.translate(extent, extent);
  oval(pen, "#0f3248", 0, 0, extent);
  pen.clip();
  oval(pen, "#6f6c52", 0, 0, rules.islandRadius);
  oval(pen, "#1d3d33", 0, 0, rules.islandRadius - 3);
  oval(pen, "#b57aff50", ...rules.lantern, rules.lanternRadius);
  oval(pen, "#ffffff12", own.x, own.z, rules.playerRange);
  ring(pen, "#ffffff50", 1.2, own.x, own.z, rules.playerRange);
  for (const { id, kind, x, z } of actors) {
    oval(pen, LANDMARKS[kind] ?? `hsl(${hueOf(id)} 72% 68%)`, x, z, kind in LANDMARKS ? 5.5 : 2);
  }
  for (const { kind, x, z } of markers) ring(pen, LANDMARKS[kind], 2.4, x, z, 5.5);
  oval(pen, "#06141c", own.x, own.z, 6);
  oval(pen, "#fff", own.x, own.z, 4);
}
