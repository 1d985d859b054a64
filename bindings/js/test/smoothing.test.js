import assert from "node:assert/strict";
import test from "node:test";

import { Client } from "../src/index.js";
import { assertMatches, contentsOf, predictionOf, receive, smoothing, tour, unhex } from "./session.js";

/** The files leave out those who are only there to use up the budget. */
const isOfCrowd = ({ netId }) => netId >= 100n && netId < 124n;

function assertDraws(frames) {
  const client = new Client();
  for (const { now, received, renderTime, drawn, prediction } of frames) {
    for (const [channel, text] of received) receive(client, now, channel, unhex(text));
    client.update(now);
    client.expireMarkers(now);
    assertMatches(client.renderTime, renderTime ?? 0, `the render time at ${now} ms`);
    assertMatches(predictionOf(client), prediction, `the prediction at ${now} ms`);
    const shown = [...client.replicas.values(), ...client.markers.values()].filter((seen) => !isOfCrowd(seen));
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
}

test("over a bad link, the client draws what the Rust client draws", () => assertDraws(smoothing));

test("through handovers, boardings and hitches, the client draws what the Rust client draws", () => assertDraws(tour));

test("the tour has a handover each way, a holdback that comes and goes, a wait and a rest", () => {
  const { records, datagrams } = contentsOf(tour);
  const story = records.filter(({ netId }) => netId === 4n).map(({ type, takesOver }) => (takesOver ? "takeover" : type));
  assert.match(story.join(), /marker,enter,takeover,marker/);
  assert.ok(records.some(({ type, slots }) => type === "leaves" && slots.length > 8));
  assert.ok(records.some(({ type, interval }) => type === "interval" && interval > 2));
  const holdbacks = datagrams.map(({ header }) => header.holdback);
  assert.ok(Math.max(...holdbacks) > 2 && holdbacks.at(-1) === 0, `${holdbacks}`);
  assert.ok(datagrams.some(({ header }) => header.nextIn === 0));
  assert.ok(tour.some(({ renderTime }, index) => renderTime > 0 && renderTime === tour[index - 1].renderTime));
});
