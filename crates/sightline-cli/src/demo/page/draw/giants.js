// The ship and the titan.

import { GOLD, SHADOW, at, glow, line, oval, ring, shape } from "./pen.js";

/** @import { Sighting } from "../game.js" */
/** @import { Pen } from "./pen.js" */

const HULL = new Path2D("M0 7.6Q2.9 4.5 2.7-1Q2.6-5 1.8-6.6H-1.8Q-2.6-5-2.7-1Q-2.9 4.5 0 7.6");
const WING = new Path2D("M2.4 2.6L7.6-.2Q6.2-1 6.6-2.8Q5.2-2.6 4.8-4.2Q3.6-3.2 2.4-3.4Z");
const TORSO = new Path2D("M-3.8-4.6L0-5.6L3.8-4.6L3-.4L2 2.4H-2L-3-.4Z");
const HEAD = new Path2D("M-1.3-4.6L-1.6-7L-2.3-8.4L-.8-7.4H.8L2.3-8.4L1.6-7L1.3-4.6L0-4Z");

/**
 * @param {Pen} pen
 * @param {Sighting} ship
 * @param {number} seconds
 */
export function drawShip(pen, { x, z, yaw, height }, seconds) {
  /** @type {(draw: () => void) => void} */
  const onBothSides = (draw) =>
    [1, -1].forEach((side) =>
      at(pen, 0, 0, () => {
        pen.scale(side * (1 + Math.sin(seconds * 1.5) * 0.04), 1);
        draw();
      }),
    );
  at(pen, x + height * 0.15, z + height * 0.3, () => {
    pen.rotate(-yaw);
    shape(pen, "#04121a38", HULL);
    onBothSides(() => shape(pen, "#04121a28", WING));
  });
  at(pen, x, z, () => {
    pen.rotate(-yaw);
    onBothSides(() => {
      shape(pen, "#eadfc6e8", WING);
      for (const [tipX, tipZ] of [[7.6, -0.2], [6.6, -2.8], [4.8, -4.2]]) line(pen, "#8a5f3c", 0.13, 2.4, 2.6, tipX, tipZ);
    });
    line(pen, "#5a3823", 0.28, 0, 7, 0, 9.4);
    shape(pen, "#a6774a", HULL);
    at(pen, 0, 0, () => {
      pen.clip(HULL);
      for (let plank = -2.4; plank < 3; plank += 0.6) line(pen, "#6e482b70", 0.06, plank, -7, plank, 8);
      line(pen, "#5a382350", 3, -3, -5.4, 3, -5.4);
    });
    Object.assign(pen, { strokeStyle: "#5a3823", lineWidth: 0.45, lineJoin: "round" });
    pen.stroke(HULL);
    Object.assign(pen, { strokeStyle: GOLD, lineWidth: 0.07 });
    pen.stroke(HULL);
    glow(pen, 185, 1, 0, -0.8, 2);
    oval(pen, "#e2fdff", 0, -0.8, 0.4);
    const blade = Math.sin(seconds * 22) * 1.7;
    line(pen, "#eadfc6c0", 0.2, -blade, -7.2, blade, -7.2);
  });
}

/**
 * @param {Pen} pen
 * @param {Sighting} titan
 * @param {number} seconds
 */
export function drawTitan(pen, { x, z }, seconds) {
  const [gait, ripple] = [Math.sin(seconds * 1.6), (seconds / 2) % 1];
  at(pen, x, z, () => {
    at(pen, 0, 6, () => {
      pen.scale(1, 0.35);
      oval(pen, SHADOW, 0, 0, 5);
      ring(pen, `rgb(200 240 245 / ${0.6 * (1 - ripple)})`, 0.3, 0, 0, 4 + ripple * 6);
    });
    for (const side of [-1, 1]) line(pen, "#39485a", 2.1, side * 1.3, 2, side * 1.7, 5.2 + side * gait * 0.5);
    pen.rotate(gait * 0.03);
    for (const side of [-1, 1]) {
      line(pen, "#46586c", 1.9, side * 4, -3.6, side * 5.2, 1 - side * gait * 0.7);
      oval(pen, "#5d7288", side * 5.3, 1.6 - side * gait * 0.7, 1.35);
    }
    shape(pen, "#566a80", TORSO);
    for (const side of [-1, 1]) oval(pen, "#6f869c", side * 3.8, -4.1, 1.6, 1.3);
    shape(pen, "#7b92a8", HEAD);
    glow(pen, 18, 0.9, 0, -1.8, 3.4);
    ring(pen, "#ffc48a", 0.2, 0, -1.8, 0.8);
    for (const side of [-1, 1]) line(pen, "#ffc48a", 0.26, side * 0.35, -5.8, side * 0.95, -6.05);
  });
}
