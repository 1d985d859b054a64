// Bolts, and the bursts where they land.

import { BURST_SECONDS } from "../combat.js";
import { rules } from "../setup.js";
import { TAU, at, glow, label, line, oval, ring, scatter } from "./pen.js";

/** @import { Bolt, Burst } from "../combat.js" */
/** @import { Pen } from "./pen.js" */

const TAIL = 4.5;
const BURSTS = { impact: { hue: 24, size: 2 }, deflection: { hue: 192, size: 1.8 }, knockout: { hue: 350, size: 3.6 } };

/**
 * @param {Pen} pen
 * @param {Bolt} bolt
 * @param {number} hue
 */
export function drawBolt(pen, { x, z, heading, flown }, hue) {
  const length = Math.min(TAIL, flown);
  const [tailX, tailZ] = [-heading.x * length, -heading.z * length];
  at(pen, x, z, () => {
    const tail = pen.createLinearGradient(0, 0, tailX, tailZ);
    tail.addColorStop(0, `hsl(${hue} 100% 68%)`);
    tail.addColorStop(1, `hsl(${hue} 100% 55% / 0)`);
    pen.globalCompositeOperation = "lighter";
    pen.globalAlpha = Math.max(0, Math.min(1, (rules.boltRange - flown) / 3));
    line(pen, tail, 0.34, 0, 0, tailX, tailZ);
    glow(pen, hue, 0.8, 0, 0, 1.7);
    oval(pen, "#fff", 0, 0, 0.2);
  });
}

/**
 * @param {Pen} pen
 * @param {Burst} burst
 */
export function drawBurst(pen, { x, z, kind, age, isOwn }) {
  const [{ hue, size }, left, random] = [BURSTS[kind], 1 - age / BURST_SECONDS, scatter(x + z)];
  const [reach, paint] = [size * (1 - left ** 3), `hsl(${hue} 100% 72%)`];
  at(pen, x, z, () => {
    pen.globalAlpha = left;
    if (isOwn) label(pen, "#ffb4a6", 0.9, `−${rules.damage}`, 1.8, -reach);
    pen.globalCompositeOperation = "lighter";
    glow(pen, hue, left, 0, 0, size * 1.2);
    ring(pen, paint, 0.14 * left, 0, 0, reach * 0.7);
    for (let spark = 0; spark < 9; spark++) {
      const [angle, far] = [random() * TAU, reach * (0.7 + random() * 0.6)];
      const [sparkX, sparkZ] = [Math.cos(angle) * far, Math.sin(angle) * far];
      line(pen, paint, 0.1, sparkX, sparkZ, sparkX * (1 - left * 0.35), sparkZ * (1 - left * 0.35));
    }
  });
}
