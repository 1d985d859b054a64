// How an entity goes on from where it is drawn, when it changes tier or its figure changes carrier.

import { BASELINE } from "../path/track.js";
import { addScaled, distance, yawOfPath } from "../pose.js";

/** @import { Entry, Handover } from "./entry.js" */
/** @import { Movement } from "./motion.js" */
/** @import { Cover, Fade, Scene } from "./scene.js" */

/**
 * A replica is drawn in the past, and a figure in the present. So a fade takes this many times the difference, which
 * slows a steady mover by less than half, and at least so many seconds.
 */
const FADE_PER_LAG = 4;
const SHORTEST_FADE = 0.5;

/**
 * For a figure whose replica or marker has just come.
 * @param {Scene} scene
 * @param {Entry} entry
 * @param {Cover} cover
 * @param {number} tick
 * @returns {Fade | null} `null` if there is nothing on the screen to fade from.
 */
export function fadeFromFigure(scene, entry, { chain }, tick) {
  const [{ timing, playback }, pose] = [scene, entry.hasBeenDrawn && scene.figurePose(entry)];
  if (!pose) return null;
  const lag = (timing.drawnTick - chain.tracks[0].ownTime(playback.now)) / timing.tickRate;
  const apart = distance(pose.position, chain.drawnAt(playback.now).position);
  const motion = entry.motion.clone();
  const seconds = Math.max(FADE_PER_LAG * lag, SHORTEST_FADE, motion.timeToCover(apart));
  motion.prolong(timing.now, seconds);
  return { motion, carrier: entry.figure.carrier, tick, beganAt: timing.now, seconds };
}

/**
 * For a figure whose replica or marker is about to go.
 * @param {Scene} scene
 * @param {Entry} entry
 * @param {Cover} cover
 * @returns {Handover | null} In the figure's frame, or `null` if a teleport lies between the two.
 */
export function handoverToFigure(scene, entry, cover) {
  const [{ timing, playback }, { chain }, { carrier }] = [scene, cover, entry.figure];
  const [track] = chain.tracks;
  const time = track.ownTime(playback.now);
  if (entry.isGone || entry.jumpedAt > Math.max(Math.min(time, track.newest.tick), track.placedAt)) return null;
  if (chain.jumps(playback.now, () => Infinity)) return null;
  // One that has just entered or teleported has no velocity to speak of.
  const hasVelocity = chain.tracks.every(({ placedAt }) => placedAt <= time - BASELINE);
  const drawnAgo = (/** @type {number} */ seconds) => {
    const [pose, origin] = [scene.coverPose(cover, seconds), scene.originOf(carrier, seconds)];
    return origin && { position: addScaled(pose.position, origin, -1), yaw: yawOfPath(pose) };
  };
  const baseline = BASELINE / timing.tickRate;
  const [drawn, before] = [drawnAgo(0), drawnAgo(baseline)];
  if (!drawn || !before) return null;
  const velocity = hasVelocity
    ? addScaled([0, 0, 0], addScaled(drawn.position, before.position, -1), 1 / baseline)
    : entry.motion.at(timing.now).velocity;
  const isAfoot = carrier === null && !cover.carrier;
  const newest = { position: track.newestPose.position, tick: track.newest.tick, precision: track.precision };
  return { drawn: { position: drawn.position, velocity, yaw: drawn.yaw }, newest: isAfoot && hasVelocity ? newest : null };
}

/**
 * How a figure is drawn, as seen from another carrier or from none.
 * @param {Scene} scene
 * @param {Entry} entry
 * @param {bigint | null} carrier
 * @returns {Movement | null}
 */
export function reframed(scene, entry, carrier) {
  const baseline = BASELINE / scene.timing.tickRate;
  const [now, before] = [0, baseline].map((ago) => {
    const [from, to] = [scene.originOf(entry.figure.carrier, ago), scene.originOf(carrier, ago)];
    return from && to && addScaled(from, to, -1);
  });
  if (!now || !before) return null;
  const { position, velocity, yaw } = entry.motion.at(scene.timing.now);
  const drift = addScaled(now, before, -1);
  return { position: addScaled(position, now, 1), velocity: addScaled(velocity, drift, 1 / baseline), yaw };
}
