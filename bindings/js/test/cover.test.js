import assert from "node:assert/strict";
import test from "node:test";

import { Client } from "../src/index.js";
import { assertMatches, contentsOf, cover, receive, unhex, wordsOf } from "./session.js";

function describe({ isCovered, carrier, latestPose, attributes, components }) {
  const sorted = (map) => [...map].sort(([a], [b]) => a - b);
  const values = sorted(attributes).map(([, { value }]) => value);
  return [isCovered, carrier?.netId ?? null, latestPose.position, values, sorted(components)];
}

test("replicas are covered, return and are forgotten as in the Rust client", () => {
  const client = new Client();
  for (const [index, tick] of cover.entries()) {
    const changes = tick.received
      .flatMap(([channel, text]) => receive(client, tick.now, channel, unhex(text)))
      .concat(client.update(tick.now));
    const sorted = (list) => list.map(String).sort();
    assert.deepEqual(sorted(wordsOf(changes)), sorted(tick.changes), `tick ${index}`);
    const all = [...client.replicas, ...client.coveredReplicas].map(([netId, replica]) => [netId, describe(replica)]);
    assertMatches(Object.fromEntries(all), tick.replicas, `tick ${index}`);
    assert.ok([...client.replicas.values()].every((replica) => !replica.isCovered));
  }
});

test("the recording has covers, both kinds of return, and forgetting", () => {
  const { records } = contentsOf(cover);
  assert.ok(["cover", "forget"].every((wanted) => records.some(({ type }) => type === wanted)));
  assert.ok(records.some(({ netId }) => netId === 0n));
  assert.ok(records.filter(({ type, netId }) => type === "enter" && netId === 2n).length > 1);
});
