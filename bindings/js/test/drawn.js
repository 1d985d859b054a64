// Comparing what the client draws with what the Rust client drew on a recorded frame.

import assert from "node:assert/strict";

import { FigureArrays, yawOf } from "../src/index.js";
import { assertMatches, predictionOf } from "./session.js";

/** The files have only sums of those who fill a scene. */
const isExtra = ({ netId }) => netId >= 100n && netId < 1_000_000n;

export function assertDraws(client, frame) {
  const { now, renderTime, prediction, figures, extras } = frame;
  assertMatches(client.renderTime, renderTime ?? 0, `the render time at ${now} ms`);
  assertMatches(predictionOf(client), prediction, `the prediction at ${now} ms`);
  assertReplicasAndMarkers(client, frame);
  const shown = [...client.figures()];
  assert.equal(shown.length > 0, !!figures, `whether there are figures at ${now} ms`);
  assertArrays(client, shown);
  if (!figures) return;
  assertFigures(shown, frame);
  assertMatches(sumsOf([...client.replicas.values()], shown), extras, `the extras at ${now} ms`);
}

function assertReplicasAndMarkers(client, { now, renderTime, drawn }) {
  const shown = [...client.replicas.values(), ...client.markers.values()].filter((seen) => !isExtra(seen));
  assert.deepEqual(shown.map(({ netId }) => `${netId}`).sort(), Object.keys(drawn).sort());
  for (const seen of shown) {
    const [{ position, rotation }, golden] = [seen.pose, drawn[seen.netId]];
    // A quaternion and its negative are one rotation.
    const sign = Math.sign(rotation.reduce((sum, part, index) => sum + part * golden[1][1][index], 0));
    const parts = [renderTime - seen.renderTime, [position, rotation.map((part) => part * sign)]];
    if (seen.poseAt) parts.push(seen.poseAt(renderTime + 6).position);
    if (seen.carrier) parts.push(seen.localPose.position);
    assertMatches(parts, golden, `at ${now} ms, ${seen.netId}`);
  }
}

function assertFigures(shown, { now, figures }) {
  const described = shown.filter((figure) => !isExtra(figure)).map((figure) => {
    const { netId, look, pose, latestPose, latestTick } = figure;
    // Yaws that are a turn apart are the same.
    const [yaw, turn] = [yawOf(pose.rotation), 2 * Math.PI];
    const turns = Math.round(((figures[1][netId]?.[2][3] ?? 0) - yaw) / turn);
    return [netId, [figure.class.id, look, [...pose.position, yaw + turns * turn], latestPose.position, latestTick]];
  });
  assertMatches([shown[0].renderTime, Object.fromEntries(described)], figures, `the figures at ${now} ms`);
}

const [arrays, ORIGIN] = [new FigureArrays(), [100, -5, 30]];

/** The arrays and `client.figure` say the same as `client.figures`. */
function assertArrays(client, shown) {
  client.drawFigures(ORIGIN, arrays);
  const netIds = arrays.netIds.slice(0, arrays.count);
  assert.deepEqual(netIds.toSorted(), BigUint64Array.from(shown, ({ netId }) => netId).sort());
  for (const [at, netId] of netIds.entries()) {
    const { look, pose, class: info } = client.figure(netId);
    const position = ORIGIN.map((part, axis) => part + arrays.positions[3 * at + axis]);
    const askew = Math.sin((arrays.yaws[at] - yawOf(pose.rotation)) / 2);
    const drawn = [arrays.classes[at], arrays.looks[at], ...position, askew];
    assertMatches(drawn, [info.id, look, ...pose.position, 0], `${netId} in the arrays`);
  }
  for (const netId of [...client.replicas.keys(), ...client.markers.keys()]) assert.equal(client.figure(netId), null);
}

function sumsOf(replicas, figures) {
  const parts = ({ pose }) => [1, ...pose.position, Math.sin(yawOf(pose.rotation))];
  const sum = (all, rowOf, size) =>
    all.filter(isExtra).map(rowOf).reduce((total, row) => total.map((part, at) => part + row[at]), Array(size).fill(0));
  return [sum(replicas, parts, 5), sum(figures, parts, 5), sum(figures, (it) => [it.look, it.latestTick], 2)];
}
