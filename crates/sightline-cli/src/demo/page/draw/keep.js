import { rules } from "../setup.js";
import { label, ring } from "./pen.js";

/** @import { Sighting, View } from "../game.js" */
/** @import { Place } from "../protocol.js" */
/** @import { Pen } from "./pen.js" */

/** @typedef {[x: number, z: number][]} Block Its lowest and its highest corner. */

/** Past the edge of any screen, in metres. */
const SHADOW_LENGTH = 400;

/**
 * The walls, the gate, the shade that they cast from the player's eye, and where those in it were last seen.
 * @param {Pen} pen
 * @param {View} view
 */
export function drawKeep(pen, { eye, actors, covered }) {
  const gates = actors.filter(({ kind }) => kind === "gate").map(blockOf);
  pen.beginPath();
  for (const block of [...rules.walls, ...gates]) outlineShadow(pen, block, eye);
  pen.fillStyle = "#04101880";
  pen.fill();
  for (const { x, z } of covered) {
    ring(pen, "#ffffff66", 0.07, x, z, 0.6);
    label(pen, "#ffffff99", 0.8, "?", x, z + 0.28);
  }
  fillBlocks(pen, "#b07a45", gates);
  fillBlocks(pen, "#8e989c", rules.walls);
  pen.fillStyle = "#5d686e";
  for (const [[left, top], [right, bottom]] of rules.walls) {
    for (let x = left; x < right; x += 2) for (let z = top; z < bottom - 0.5; z += 2) pen.fillRect(x + 0.2, z + 0.2, 0.6, 0.6);
  }
}

/**
 * @param {Pen} pen
 * @param {string} paint
 * @param {Block[]} blocks
 */
export function fillBlocks(pen, paint, blocks) {
  pen.fillStyle = paint;
  for (const [[left, top], [right, bottom]] of blocks) pen.fillRect(left, top, right - left, bottom - top);
}

/**
 * @param {Sighting} gate
 * @returns {Block}
 */
function blockOf({ x, z }) {
  return [-1, 1].map((side) => [x + 0.25 * side, z + (rules.gateWidth / 2) * side]);
}

/**
 * Every side's shadow winds the same way, so that they fill as one.
 * @param {Pen} pen
 * @param {Block} block
 * @param {Place} eye
 */
function outlineShadow(pen, [[left, top], [right, bottom]], eye) {
  const corners = [[left, top], [right, top], [right, bottom], [left, bottom]];
  corners.forEach((from, at) => {
    const to = corners[(at + 1) % 4];
    const angles = [to, from].map(([x, z]) => Math.atan2(z - eye.z, x - eye.x));
    if (Math.sin(angles[0] - angles[1]) <= 0) return;
    pen.moveTo(from[0], from[1]);
    pen.lineTo(to[0], to[1]);
    pen.arc(eye.x, eye.z, SHADOW_LENGTH, angles[0], angles[1], true);
    pen.closePath();
  });
}
