// What a client shows of the crowd.

import { roundToWire } from "./clock.js";
import { toPose } from "./pose.js";
import { yawOfFigure } from "./wire/page.js";

/** @import { Entry } from "./crowd/entry.js" */
/** @import { Scene } from "./crowd/scene.js" */
/** @import { Pose } from "./pose.js" */
/** @import { ClassInfo } from "./wire/welcome.js" */

/**
 * An entity of the crowd, as it is on one frame. It is a copy, which later frames don't change.
 * @typedef {object} Figure
 * @property {bigint} netId Which its replica has too when it comes near.
 * @property {ClassInfo} class
 * @property {number} look The 16 bits that the game has set.
 * @property {Pose} pose Where to draw it: a smooth estimate of where it is in the world at its `renderTime`, with a
 *   yaw and no other rotation.
 * @property {number} renderTime The moment that its pose stands for: the newest that the client can have heard of.
 * @property {Pose} latestPose The newest pose that has arrived, in the world, without smoothing.
 * @property {number} latestTick The tick of that.
 */

/**
 * Every figure of one frame, for instanced drawing. Keep one, and give it to `client.drawFigures` on each frame. Only
 * the first `count` entries count, a figure's index may change between frames, and the arrays are replaced as they grow.
 */
export class FigureArrays {
  count = 0;
  netIds = new BigUint64Array();
  /** Class ids. */
  classes = new Uint8Array();
  /** The x, y and z of each, from the origin that was asked for. */
  positions = new Float32Array();
  /** In radians from +z towards +x. */
  yaws = new Float32Array();
  looks = new Uint16Array();
}

/**
 * @param {Entry} entry
 * @param {Scene} scene
 * @param {readonly ClassInfo[]} classes
 * @returns {Figure | null} `null` if it isn't shown.
 */
export function toFigure(entry, scene, classes) {
  const [{ figure }, pose] = [entry, scene.figurePose(entry)];
  if (!pose) return null;
  return {
    netId: figure.netId,
    class: classes[entry.classId],
    look: figure.look,
    pose: toPose(pose),
    renderTime: roundToWire(scene.timing.drawnTick),
    latestPose: toPose({ position: scene.latestPosition(entry), rotation: [yawOfFigure(figure), 0] }),
    latestTick: entry.tick,
  };
}
