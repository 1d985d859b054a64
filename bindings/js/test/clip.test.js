import assert from "node:assert/strict";
import test from "node:test";

import { Client, DecodeError } from "../src/index.js";
import { assertMatches, killCam, receive, unhex, wordsOf } from "./session.js";

const [ticks, frames] = [killCam.filter((line) => line.received), killCam.filter((line) => line.poses)];

/** Follows as the Rust client did, and returns the clip that comes at the end. */
function follow() {
  const [client, changes] = [new Client(), []];
  for (const { now, received, followed } of ticks) {
    for (const [channel, text] of received) changes.push(...receive(client, now, channel, unhex(text)));
    changes.push(...client.update(now));
    assertMatches(client.followed?.netId ?? null, followed, `followed at ${now}`);
    assert.equal(client.pawn, null);
  }
  return changes.find(({ type }) => type === "clip").clip;
}

test("a follower gets a clip, and plays it as the Rust client does", () => {
  const client = Client.playing(follow());
  for (const { now, ...golden } of frames) {
    const changes = wordsOf(client.update(now));
    const poses = Object.fromEntries([...client.replicas].map(([id, { pose }]) => [id, [pose.position, pose.rotation]]));
    const timeLeft = Math.round(client.clipTimeLeft);
    assertMatches({ changes, poses, timeLeft, followed: client.followed?.netId ?? null }, golden, `frame at ${now}`);
    assert.equal(client.flush().datagram, null);
  }
  assert.ok(frames.length > 20 && client.clipTimeLeft === 0 && new Client().clipTimeLeft === null);
});

test("a damaged clip throws nothing but decode errors", () => {
  const clip = follow();
  let refused = 0;
  for (let at = 0; at < clip.length; at += 7) {
    try {
      const client = Client.playing(clip.map((byte, index) => (index === at ? byte ^ (1 << at % 8) : byte)));
      for (const now of [0, 500, 1e12]) client.update(now);
    } catch (error) {
      assert.ok(error instanceof DecodeError, error);
      refused++;
    }
  }
  assert.ok(refused > 10);
});
