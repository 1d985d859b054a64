import assert from "node:assert/strict";
import test from "node:test";

import { assertMatches, contentsOf, drive, replay } from "./session.js";

const FUEL = 1;

/** The twin of the recording's step. */
function step({ pawn, vehicle }, [stride]) {
  const { pose, components } = vehicle ?? pawn;
  const fuel = components.get(FUEL);
  pose.position[2] += (stride + Number(fuel[0] % 8 === 0)) / 8;
  fuel[0]--;
}

/** A rotation and its negative are the same. */
const poseOf = ({ position, rotation }) => [position, rotation.map((part) => part * (rotation[3] < 0 ? -1 : 1))];

test("the client paces its inputs, predicts and draws as the Rust client does", () => {
  replay(drive, (client, frame) => {
    if ("due" in frame) {
      assert.equal(client.inputsDue, frame.due, `${frame.now} ms`);
      while (client.inputsDue > 0) client.sendInput(Uint8Array.of(2));
      const bodies = Object.values(client.simulate(step) ?? {}).filter(Boolean);
      const outcome = bodies.map(({ pose, components }) => [poseOf(pose), components.get(FUEL)]);
      assertMatches(outcome, frame.outcome, `${frame.now} ms: outcome`);
    }
    const drawn = [...client.replicas].map(([id, { pose, localPose }]) => [id, [poseOf(pose), localPose.position]]);
    assertMatches(Object.fromEntries(drawn), frame.drawn, `${frame.now} ms: drawn`);
  });
});

test("the drive has states on both channels, with a vehicle and without, and paces of both signs", () => {
  const { records, datagrams } = contentsOf(drive);
  const items = datagrams.flatMap((datagram) => datagram.items);
  for (const states of [records, items].map((all) => all.filter(({ type }) => type === "prediction"))) {
    assert.deepEqual(new Set(states.map(({ vehicle }) => !!vehicle)), new Set([false, true]));
  }
  assert.ok(items.some(({ pace }) => pace > 0) && items.some(({ pace }) => pace < 0));
});

test("a step that makes an impossible pose is an error, and moves nothing", () => {
  const client = replay(drive.slice(0, 10));
  const before = client.pawn.pose;
  client.sendInput(Uint8Array.of(1));
  assert.throws(() => client.simulate(({ pawn }) => (pawn.pose.position[0] = NaN)), /impossible pose/);
  assert.deepEqual(client.pawn.pose, before);
});
