// What is drawn flat over the battle: names, shields and spells.

import { hueOf } from "../draw/pen.js";
import { drawAim, drawPlate, drawShield } from "../draw/people.js";
import { drawBolt, drawBurst } from "../draw/spells.js";

/** @import { Pen } from "../draw/pen.js" */
/** @import { View } from "../game.js" */
/** @import { Camera } from "./camera.js" */

const CHEST = 1.2;
const ORIGIN = { x: 0, z: 0 };
/** In pixels a metre. Smaller names can't be read, and the player's own is never smaller. */
const [LEGIBLE, OWN_SCALE] = [19, 22];

/**
 * @param {Pen} pen In the window's pixels.
 * @param {Camera} camera
 * @param {View} view
 */
export function drawOverlay(pen, camera, { own, actors, combat }) {
  camera.drawAt(pen, own, 0, "level", () => drawAim(pen, own.yaw));
  for (const actor of actors) {
    if (actor.shield) camera.drawAt(pen, actor, CHEST, "level", () => drawShield(pen, actor.yaw));
  }
  for (const bolt of combat.bolts) {
    const hue = bolt.caster === own.id ? 44 : hueOf(bolt.caster);
    camera.drawAt(pen, bolt, CHEST, "level", () => drawBolt(pen, { ...bolt, ...ORIGIN }, hue));
  }
  for (const burst of combat.bursts) {
    camera.drawAt(pen, burst, CHEST, "upright", () => {
      pen.translate(-burst.x, -burst.z);
      drawBurst(pen, burst);
    });
  }
  for (const actor of actors.toReversed()) {
    const { scale } = camera.project(actor, CHEST);
    if (actor.kind === "soldier" || actor.kind === "titan" || (scale < LEGIBLE && !actor.isOwn)) continue;
    camera.drawAt(pen, actor, actor.height + 3.2, "upright", () => {
      pen.scale(OWN_SCALE / scale, OWN_SCALE / scale);
      drawPlate(pen, { ...actor, x: 0, z: 1.7 });
    });
  }
}
