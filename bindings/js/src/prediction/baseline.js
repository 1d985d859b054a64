// The server's newest word on what the player's inputs act on, and replaying the rest of them from there.

import { toPose } from "../pose.js";
import { restore } from "../wire/remainder.js";

/** @import { HeldEntity } from "../held.js" */
/** @import { Inputs } from "../inputs.js" */
/** @import { PathPose, Pose } from "../pose.js" */
/** @import { BodyState } from "../wire/prediction.js" */
/** @import { Components } from "../wire/state.js" */

/**
 * One entity's part of a prediction.
 * @typedef {object} Body
 * @property {Pose} pose Unrounded, and relative to its carrier.
 * @property {Map<number, Uint8Array>} components Its predicted ones, by key.
 */
/**
 * What the player's inputs act on.
 * @typedef {object} Prediction
 * @property {Body} pawn
 * @property {Body | null} vehicle The pawn's carrier, if the player owns it and it has a predicted component.
 */
/** @typedef {{ held: HeldEntity, carrier: HeldEntity | null, pose: PathPose, components: Components }} Part */
/** @typedef {{ tick: number, parts: Part[] }} Baseline The pawn's part comes first, and then any vehicle's. */
/**
 * The poses of each part.
 * @typedef {object} Waypoints
 * @property {Pose[]} marked After the input that was asked for. Empty if the baseline is past that.
 * @property {Pose[]} previous Before the newest input. Empty if the baseline includes it.
 * @property {Pose[]} last
 */

/**
 * @param {BodyState} state
 * @param {HeldEntity | undefined} held
 * @param {number} tick
 * @returns {Part | null} `null` if it is in a frame that the entity has left, or has yet to be heard of.
 */
export function partOf({ item, remainder, components }, held, tick) {
  if (!held?.isFramedAs(item, tick)) return null;
  return { held, carrier: held.carrier, pose: restore(remainder, item.pose.steps, held.replica.class.precision), components };
}

/**
 * Until the server sends a predicted state, it is the pawn's pose alone.
 * @param {HeldEntity} held
 * @returns {Baseline}
 */
export function bareBaseline(held) {
  return { tick: held.track.newest.tick, parts: [{ held, carrier: held.carrier, pose: held.exactPose, components: [] }] };
}

/**
 * Takes a copy of the baseline through the unapplied inputs.
 * @param {Baseline} baseline
 * @param {Inputs} inputs
 * @param {number} mark
 * @param {(state: Prediction, input: Uint8Array) => void} step
 * @returns {[Prediction, Waypoints]}
 */
export function replay({ parts }, inputs, mark, step) {
  const [pawn, vehicle = null] = parts.map(({ pose, components }) => ({
    pose: toPose(pose),
    components: new Map(components.map(([key, bytes]) => [key, Uint8Array.from(bytes)])),
  }));
  const state = { pawn, vehicle };
  const poses = () => [state.pawn, state.vehicle].flatMap((body) => (body ? [checked(body.pose)] : []));
  /** @type {Waypoints} */
  const waypoints = { marked: [], previous: [], last: poses() };
  if (mark === inputs.newest - inputs.pending.length) waypoints.marked = waypoints.last;
  for (const { number, bytes } of inputs.pending) {
    step(state, bytes);
    [waypoints.previous, waypoints.last] = [waypoints.last, poses()];
    if (number === mark) waypoints.marked = waypoints.last;
  }
  return [state, waypoints];
}

/**
 * A copy, since the step writes in place.
 * @param {Pose} pose
 * @returns {Pose}
 */
function checked({ position: [x, y, z], rotation: [i, j, k, w] }) {
  if (![x, y, z, i, j, k, w].every(Number.isFinite) || !(i || j || k || w)) {
    throw new RangeError(`the step made an impossible pose: position ${[x, y, z]}, rotation ${[i, j, k, w]}`);
  }
  return { position: [x, y, z], rotation: [i, j, k, w] };
}
