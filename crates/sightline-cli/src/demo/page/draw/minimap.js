import { teamOf } from "../protocol.js";
import { rules } from "../setup.js";
import { fillBlocks } from "./keep.js";
import { GOLD, hueOf, oval, penOf, ring } from "./pen.js";

/** @import { View } from "../game.js" */

/** @type {Record<string, string>} Those that can be seen from afar. */
export const LANDMARKS = { banker: GOLD, ship: "#9fe8f5", titan: "#ff9d6b", gate: "#c9d2d6" };
const TEAMS = ["#f0563f", "#4c97ff"];

/**
 * The whole island, with what this client is told of it. Markers are hollow.
 * @param {HTMLCanvasElement} canvas
 * @param {View} view
 */
export function drawMinimap(canvas, { own, actors, markers, figures, classes }) {
  const [pen, extent] = [penOf(canvas), rules.islandRadius * 1.24];
  // Dots keep their size on an island of any.
  const dot = extent / 136;
  canvas.width = canvas.height = canvas.clientWidth * devicePixelRatio;
  pen.scale(canvas.width / extent / 2, canvas.width / extent / 2);
  pen.translate(extent, extent);
  oval(pen, "#0f3248", 0, 0, extent);
  pen.clip();
  oval(pen, "#6f6c52", 0, 0, rules.islandRadius);
  oval(pen, "#1d3d33", 0, 0, rules.islandRadius - 3);
  oval(pen, "#b57aff50", ...rules.lantern, rules.lanternRadius);
  fillBlocks(pen, LANDMARKS.gate, rules.walls);
  const soldiers = classes.findIndex(({ name }) => name === "soldier");
  TEAMS.forEach((paint, team) => {
    pen.fillStyle = paint;
    // At this size, a few thousand dots look the same as all of them.
    for (let index = 0; index < figures.count; index += Math.ceil(figures.count / 2500)) {
      if (figures.classes[index] !== soldiers || teamOf(figures.looks[index]) !== team) continue;
      pen.fillRect(figures.positions[3 * index] - dot, figures.positions[3 * index + 2] - dot, 2 * dot, 2 * dot);
    }
  });
  oval(pen, "#ffffff12", own.x, own.z, rules.playerRange);
  ring(pen, "#ffffff50", 1.2 * dot, own.x, own.z, rules.playerRange);
  for (const { id, kind, look, x, z } of actors) {
    if (kind === "soldier") oval(pen, TEAMS[teamOf(look)], x, z, dot);
    else oval(pen, LANDMARKS[kind] ?? `hsl(${hueOf(id)} 72% 68%)`, x, z, (kind in LANDMARKS ? 5.5 : 2) * dot);
  }
  for (const { kind, x, z } of markers) ring(pen, LANDMARKS[kind], 2.4 * dot, x, z, 5.5 * dot);
  oval(pen, "#06141c", own.x, own.z, 6 * dot);
  oval(pen, "#fff", own.x, own.z, 4 * dot);
}
