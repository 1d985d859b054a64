import assert from "node:assert/strict";
import test from "node:test";

import { Client } from "../src/index.js";
import { assertMatches, contentsOf, guesses, hex, receive, unhex } from "./session.js";

test("short poses are read, kept waiting and reported as in the Rust client", () => {
  const client = new Client();
  for (const [index, tick] of guesses.entries()) {
    for (const [channel, text] of tick.received) receive(client, tick.now, channel, unhex(text));
    client.update(tick.now);
    const poses = [...client.replicas].map(([netId, { latestPose }]) => [netId, [latestPose.position, latestPose.rotation]]);
    assertMatches(Object.fromEntries(poses), tick.poses, `tick ${index}`);
    const { datagram } = client.flush();
    assert.deepEqual(datagram ? [["datagram", hex(datagram)]] : [], tick.sent, `tick ${index}`);
  }
});

test("the recording has every stride and width of rotation, and datagrams that can't be read", () => {
  const items = contentsOf(guesses).datagrams.flatMap((it) => it.items);
  const kinds = (of) => new Set(items.filter(({ type }) => type === "shortPose").map(({ pose }) => String(of(pose)))).size;
  assert.equal(kinds(({ stride }) => stride), 5);
  assert.equal(kinds(({ parts }) => parts.map(({ width }) => width)), 10);
  assert.equal(kinds(({ axes }) => axes[1].width), 6);
  assert.ok(guesses.filter(({ sent }) => sent.some(([, text]) => unhex(text)[0] & 4)).length >= 2);
});
