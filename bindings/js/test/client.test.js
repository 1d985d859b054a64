import assert from "node:assert/strict";
import test from "node:test";

import { frame, messagesOf } from "../src/framing.js";
import { Client, DecodeError, Writer, yawOf } from "../src/index.js";
import { header } from "./session.js";

/** A client at 10 Hz and tick 1, whose pawn 1 is at x = 0, beside entity 2 at x = 50. A step is a metre. */
function joined() {
  const client = new Client();
  client.receiveMessage(0, new Writer().u8(0).u8(2).u8(10).u8(0).u8(1).text("").f64(1).u8(0).finish());
  client.receiveMessage(100, Uint8Array.of(1, ...[1, 0, 1, 1, 0, 0, 0], ...[1, 1, 2, 1, 100, 0, 0], 0x14, 0, 0));
  return client;
}

/** Gives the pawn a long pose. */
function move(client, { sequence, tick, x, flags = 0, extra = [], now = tick * 100 }) {
  const head = header(2, sequence, tick).u8(1).u8(flags).u8(0);
  client.receiveDatagram(now, head.zigzag(x).u8(0).u8(0).bytes(extra).finish());
}

const probe = (client, sequence, tick) => client.receiveDatagram(tick * 100, header(0, sequence, tick).finish());

const xAt = (client, time) => client.pawn.poseAt(time).position[0];

test("an entity that starts after a rest doesn't glide in from the past, and stops at its newest pose", () => {
  const client = joined();
  move(client, { sequence: 0, tick: 2, x: 0 });
  move(client, { sequence: 1, tick: 50, x: 8 });
  assert.deepEqual([25, 49, 49.5, 50, 99].map((time) => xAt(client, time)), [0, 0, 4, 8, 8]);
});

test("a lost datagram is bridged, and not taken for a rest", () => {
  const client = joined();
  move(client, { sequence: 65_535, tick: 2, x: 1 });
  move(client, { sequence: 1, tick: 4, x: 3 });
  assert.equal(xAt(client, 3), 2);
});

test("an entity whose updates are known to be lost runs on for a fifth of a second, and comes back", () => {
  const client = joined();
  move(client, { sequence: 0, tick: 2, x: 1 });
  probe(client, 6, 8);
  assert.deepEqual([2, 3, 4, 6, 7, 8, 99].map((time) => xAt(client, time)), [1, 2, 3, 3, 2, 1, 1]);
});

test("a straggler without an entity's pose proves that it has stopped", () => {
  const client = joined();
  move(client, { sequence: 0, tick: 2, x: 1 });
  probe(client, 6, 8);
  probe(client, 1, 3);
  assert.equal(xAt(client, 4), 1);
});

test("a pose that overtakes its enter waits for it, through earlier messages", () => {
  const client = joined();
  client.receiveDatagram(400, header(2, 0, 4).bytes([1, 0, 2]).zigzag(7).u8(0).u8(0).finish());
  client.receiveMessage(400, Uint8Array.of(1, 0));
  client.receiveMessage(400, Uint8Array.of(1, ...[1, 2, 3, 1, 0, 0, 0], 0));
  assert.equal(client.replicas.get(3n).latestPose.position[0], 7);
});

test("a teleport moves to its own tick when that tick's pose comes late", () => {
  const client = joined();
  move(client, { sequence: 1, tick: 3, x: 92, flags: 16, extra: [1] });
  move(client, { sequence: 0, tick: 2, x: 90, flags: 16, extra: [0], now: 300 });
  assert.deepEqual([1.9, 2, 2.5].map((time) => xAt(client, time)), [0, 90, 91]);
});

test("a late pose fills its place in the path, and never becomes the newest", () => {
  const client = joined();
  move(client, { sequence: 0, tick: 2, x: 1 });
  move(client, { sequence: 2, tick: 4, x: 3 });
  move(client, { sequence: 1, tick: 3, x: 9, now: 400 });
  assert.deepEqual([xAt(client, 3), client.pawn.latestPose.position[0]], [9, 3]);
});

test("a camera hint outside the world is refused before the server would close the connection", () => {
  for (const x of [2e7, NaN]) assert.throws(() => joined().setCameraHint([x, 0, 0]), /10,000 km/);
});

test("a teleport snaps", () => {
  const client = joined();
  move(client, { sequence: 0, tick: 2, x: 90, flags: 16, extra: [0] });
  assert.deepEqual([xAt(client, 1.9), xAt(client, 2)], [0, 90]);
});

test("boarding makes no jump", () => {
  const client = joined();
  client.receiveMessage(200, new Writer().u8(1).u8(0x45).u8(0).u8(1).zigzag(-98).u8(0).u8(0).u8(0).finish());
  assert.equal(client.pawn.latestLocalPose.position[0], -48);
  assert.deepEqual([0, 1, 2].map((time) => xAt(client, time)), [0, 1, 2]);
});

test("prediction replays only the inputs that the pawn's pose doesn't include", () => {
  const client = joined();
  for (const stride of [1, 2, 4]) client.sendInput(Uint8Array.of(stride));
  move(client, { sequence: 0, tick: 2, x: 10, flags: 64, extra: [1] });
  const walk = (pose, [stride]) => ({ ...pose, position: [pose.position[0] + stride, 0, 0] });
  assert.equal(client.predict(walk).position[0], 16);
});

test("jitter lengthens the delay, and the render time never runs backwards", () => {
  const delays = [0, 90].map((jitter) => {
    const client = joined();
    for (let now = 200, tick = 2; now <= 20_000; now += 10) {
      const before = client.renderTime;
      for (; tick * 100 + (tick % 2) * jitter <= now; tick++) move(client, { sequence: tick - 2, tick, x: tick, now });
      client.update(now);
      assert.ok(client.renderTime >= before);
    }
    return client.serverTime(20_000) - client.renderTime;
  });
  assert.ok(Math.abs(delays[0] - 2) < 0.01 && delays[1] > 2.9, `${delays}`);
});

test("a component isn't set back by the messages that a datagram overtook", () => {
  const client = joined();
  const set = (value) => Uint8Array.of(1, 0x18, 0, 7, 1, value, 0);
  client.receiveMessage(200, set(1));
  client.receiveDatagram(500, header(2, 0, 5).bytes([1, 1, 0, 1, 7, 1, 3]).finish());
  assert.deepEqual(client.receiveMessage(500, Uint8Array.of(1, 8, 0, 7, 0)), []);
  assert.deepEqual(client.receiveMessage(500, set(2)), []);
  assert.deepEqual([...client.pawn.components.get(7)], [3]);
});

test("a marker lasts for as long as the server is heard, and expires after a silence", () => {
  const client = joined();
  client.receiveMessage(200, Uint8Array.of(1, 11, 9, 0, 10, 0, 0, 0, 0));
  move(client, { sequence: 0, tick: 40, x: 0 });
  assert.deepEqual(client.expireMarkers(8900), []);
  assert.deepEqual(client.expireMarkers(9000), [{ type: "markerRemoved", netId: 9n, despawned: false }]);
});

test("the render time waits for a datagram that was promised, and for no other", () => {
  const times = [3, 0].map((nextIn) => {
    const client = joined();
    client.receiveDatagram(100, header(16, 0, 2).u8(nextIn).finish());
    for (let now = 100; now <= 1000; now += 20) client.update(now);
    return client.renderTime;
  });
  assert.deepEqual(times, [3, 9]);
});

test("a waiting render time moves a little with each message, and settles before it goes on", () => {
  const client = joined();
  probe(client, 0, 2);
  for (let now = 200; now <= 600; now += 20) client.update(now);
  client.receiveMessage(600, Uint8Array.of(1, 0));
  probe(client, 4, 6);
  const times = [610, 640, 660].map((now) => (client.update(now), client.renderTime));
  assert.deepEqual(times.slice(0, 2), [1 + 1 / 256, 1 + 1 / 256]);
  assert.ok(times[2] > 1.1);
});

test("prediction starts from the unrounded pose, and an impossible one is refused", () => {
  const client = joined();
  const remainder = (yaw) => new Writer().u16(16_384).u16(0).u16(0).u8(1).f32(yaw).finish();
  move(client, { sequence: 0, tick: 2, x: 10, flags: 128, extra: remainder(0.5) });
  const { position, rotation } = client.predict((pose) => pose);
  assert.ok(Math.abs(position[0] - 10.25) < 1e-4 && Math.abs(yawOf(rotation) - 0.5) < 1e-9);
  assert.throws(() => move(client, { sequence: 1, tick: 3, x: 10, flags: 128, extra: remainder(NaN) }), DecodeError);
});

test("another protocol version is refused, naming both", () => {
  assert.throws(() => new Client().receiveMessage(0, Uint8Array.of(0, 7)), /version 7.*version 2/);
});

test("messages are whole however the stream is cut, and an oversized one is refused", async () => {
  const sent = [Uint8Array.of(1, 2, 3), Uint8Array.of(), Uint8Array.of(4)];
  const bytes = [...sent.flatMap((message) => [...frame(message)]), 255, 255, 255, 255];
  for (const chunks of [[Uint8Array.from(bytes)], bytes.map((byte) => Uint8Array.of(byte))]) {
    const messages = messagesOf(ReadableStream.from(chunks));
    for (const message of sent) assert.deepEqual((await messages.next()).value, message);
    await assert.rejects(messages.next(), DecodeError);
  }
});
