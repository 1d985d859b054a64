// Players, the banker, the rogue and the sailors: one figure in different clothes, drawn about its middle.

import { GOLD, SHADOW, TAU, at, glow, hueOf, label, line, oval, ring, shape } from "./pen.js";

/** @import { Actor } from "../game.js" */
/** @import { Pen } from "./pen.js" */

const ROBE = new Path2D("M-.3-.3H.3Q.55 .2 .58 .7Q0 .98-.58 .7Q-.55 .2-.3-.3");
const FOLD = new Path2D("M.1-.3H.3Q.55 .2 .58 .7Q.4 .8 .2 .83Q.25 .2 .1-.3");
const POINTED_HAT = new Path2D("M-.36-.72Q-.2-1.3 .25-1.6Q.18-1.15 .36-.72Q0-.58-.36-.72");
const TALL_HAT = new Path2D("M-.32-.72L-.37-1.4H.37L.32-.72Q0-.6-.32-.72");
const HOOD = new Path2D("M-.46-.25Q-.55-.95 0-1.15Q.55-.95 .46-.25L.3-.6H-.3Z");

/** @type {Record<string, { robe: string, hat: string, outline: Path2D, size: number }>} */
const CLOTHES = {
  banker: { robe: "#e9b44c", hat: "#2a2233", outline: TALL_HAT, size: 1.45 },
  rogue: { robe: "#3a2a5c", hat: "#241a3d", outline: HOOD, size: 1.2 },
  sailor: { robe: "#e8eef2", hat: "#2f5f9e", outline: HOOD, size: 0.8 },
};

/**
 * @param {Pen} pen
 * @param {Actor} actor
 * @param {number} seconds
 */
export function drawPerson(pen, actor, seconds) {
  const hue = actor.isOwn ? 44 : hueOf(actor.id);
  const own = { robe: `hsl(${hue} 72% 64%)`, hat: `hsl(${hue} 58% 46%)`, outline: POINTED_HAT, size: 1 };
  const { robe, hat, outline, size } = CLOTHES[actor.kind] ?? own;
  const [x, z, isPlayer] = [Math.sin(actor.yaw), Math.cos(actor.yaw), actor.kind === "player"];
  const gait = actor.isMoving && actor.height === 0 ? Math.sin(seconds * 11 + Number(actor.id % 7n)) : 0;
  const drawStaff = () => {
    line(pen, "#3b2a20", 0.11, x * 0.5, 0.6 + z * 0.2, x * 0.85, z * 0.45 - 0.35);
    oval(pen, `hsl(${hue} 100% 85%)`, x * 0.85, z * 0.45 - 0.4, 0.15);
  };
  at(pen, actor.x, actor.z, () => {
    pen.scale(size, size);
    if (actor.kind === "rogue") glow(pen, 285, 0.7, 0, 0, 2);
    if (actor.isOwn) drawAim(pen, actor.yaw);
    oval(pen, SHADOW, 0.1, 0.8, 0.72, 0.28);
    at(pen, 0, -Math.abs(gait) * 0.1, () => {
      pen.rotate(gait * 0.06);
      if (isPlayer && z < 0) drawStaff();
      shape(pen, robe, ROBE);
      shape(pen, "#10183030", FOLD);
      oval(pen, z < -0.5 ? "#6b4a36" : "#f3cfae", 0, -0.45, 0.34);
      if (z >= -0.5) for (const eye of [-0.11, 0.11]) oval(pen, "#20161a", x * 0.15 + eye, -0.38, 0.045, 0.06);
      if (outline !== HOOD) oval(pen, hat, 0, -0.7, 0.62, 0.19);
      shape(pen, hat, outline);
      if (isPlayer && z >= 0) drawStaff();
    });
    if (actor.shield) drawShield(pen, actor.yaw);
  });
}

/** @type {(pen: Pen, yaw: number) => void} */
export const drawAim = (pen, yaw) => {
  const angle = TAU / 4 - yaw;
  glow(pen, 44, 0.45, 0, 0, 3);
  ring(pen, `${GOLD}70`, 0.07, 0, 0, 1.9);
  ring(pen, GOLD, 0.2, 0, 0, 1.9, angle - 0.22, angle + 0.22);
};

/** @type {(pen: Pen, yaw: number) => void} */
export const drawShield = (pen, yaw) => {
  const angle = TAU / 4 - yaw;
  oval(pen, "#8fe4ff1c", 0, 0, 1.4);
  ring(pen, "#6fd8ff50", 0.45, 0, 0, 1.3, angle - 1.4, angle + 1.4);
  ring(pen, "#d5f6ff", 0.11, 0, 0, 1.42, angle - 1.4, angle + 1.4);
};

/**
 * A name, and for a player a health bar.
 * @param {Pen} pen
 * @param {Actor} actor
 */
export function drawPlate(pen, { kind, name, health, isOwn, x, z }) {
  if (kind === "sailor") return;
  if (kind !== "player") return label(pen, GOLD, 0.66, name, x, z - (CLOTHES[kind] ? 2.4 : 9));
  const [left, top] = [x - 0.8, z - (isOwn ? 2.3 : 1.85)];
  label(pen, isOwn ? GOLD : "#e4efeed0", isOwn ? 0.66 : 0.48, name, x, top - 0.28);
  line(pen, "#06141cb0", 0.26, left, top, left + 1.6, top);
  line(pen, `hsl(${health * 150 - 10} 68% 62%)`, 0.14, left, top, left + 1.6 * health, top);
}
