import assert from "node:assert/strict";
import test from "node:test";

import { Client } from "../src/index.js";
import { receive, smoothing, unhex } from "./session.js";

function assertNear(actual, golden, what) {
  assert.ok(actual.every((number, index) => Math.abs(number - golden[index]) < 2e-4), `${what}: ${actual}, not ${golden}`);
}

test("over a bad link, the client draws what the Rust client draws", () => {
  const client = new Client();
  for (const { now, received, renderTime, drawn } of smoothing) {
    for (const [channel, text] of received) receive(client, now, channel, unhex(text));
    client.update(now);
    client.expireMarkers(now);
    assertNear([client.renderTime], [renderTime ?? 0], `the render time at ${now} ms`);
    assert.equal(client.replicas.size + client.markers.size, Object.keys(drawn).length);
    for (const [id, [position, rotation, ahead]] of Object.entries(drawn)) {
      const [seen, what] = [client.replicas.get(BigInt(id)) ?? client.markers.get(BigInt(id)), `${id} at ${now} ms`];
      assertNear(seen.pose.position, position, what);
      if (ahead) assertNear(seen.poseAt(renderTime + 6).position, ahead, `ahead of ${what}`);
      // A quaternion and its negative are one rotation.
      const sign = Math.sign(seen.pose.rotation.reduce((sum, part, index) => sum + part * rotation[index], 0));
      assertNear(seen.pose.rotation.map((part) => part * sign), rotation, `the rotation of ${what}`);
    }
  }
});
