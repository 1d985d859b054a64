import assert from "node:assert/strict";
import test from "node:test";

import { Client, DecodeError, FigureArrays } from "../src/index.js";
import { assertMatches, contentsOf, cover, drive, hex, parade, payloadsOf, predictionOf, receive, session, state, unhex, wordsOf } from "./session.js";

const payloads = payloadsOf(session);

function viewOf(client) {
  const pose = ({ position, rotation }) => [position, rotation];
  const sorted = (map) => [...map].sort(([a], [b]) => a - b);
  const byId = (map, describe) => Object.fromEntries([...map].map(([id, seen]) => [id, describe(seen)]));
  return {
    pawn: client.pawn?.netId ?? null,
    appliedInput: client.appliedInput,
    prediction: predictionOf(client),
    predictedSpawns: client.predictedSpawns.map((spawn) => pose(spawn.pose)),
    arrow: client.replicas.has(20n) ? pose(client.replicas.get(20n).pose) : null,
    markers: byId(client.markers, (marker) => [marker.class.id, pose(marker.latestPose)]),
    replicas: byId(client.replicas, (replica) => [
      replica.class.id,
      replica.interval,
      replica.carrier?.netId ?? null,
      pose(replica.latestPose),
      sorted(replica.attributes).map(([id, { value, modifier }]) => [id, value, modifier]),
      sorted(replica.components),
    ]),
  };
}

test("the client holds, announces and sends what the Rust client does", () => {
  const client = new Client();
  for (const [index, tick] of session.entries()) {
    const received = tick.received.flatMap(([channel, text]) => receive(client, tick.now, channel, unhex(text)));
    const changes = wordsOf([...received, ...client.update(tick.now)]);
    assertMatches(changes, tick.changes, `tick ${index}: changes`);
    assertMatches(viewOf(client), tick.view, `tick ${index}: view`);

    const input = tick.input && client.sendInput(unhex(tick.input[0]));
    if (tick.predictsSpawn) client.predictSpawn(input, { position: [0, 0, 0], velocity: [20, 2, 0], acceleration: [0, -10, 0] });
    if (tick.message) client.sendMessage(unhex(tick.message));
    if ("cameraHint" in tick) client.setCameraHint(tick.cameraHint);
    const { messages, datagram } = client.flush();
    const golden = (wanted) => tick.sent.filter(([channel]) => channel === wanted).map(([, text]) => text);
    assert.deepEqual(messages.map(hex), golden("message"), `tick ${index}: requests`);
    assert.deepEqual(datagram ? [hex(datagram)] : [], golden("datagram"), `tick ${index}: report`);
  }
});

test("the session has every kind of record and item", () => {
  const contents = contentsOf(session);
  const records = new Set(contents.records.map(({ type }) => type));
  const items = new Set(contents.datagrams.flatMap((it) => it.items).map(({ type }) => type));
  assert.equal(records.size, 17, [...records].join());
  assert.equal(items.size, 5, [...items].join());
});

function clientBefore(index) {
  const client = new Client();
  for (const [channel, bytes] of payloads.slice(0, index)) receive(client, 0, channel, bytes);
  return client;
}

test("a payload of the wrong length is an error: a datagram changes nothing, and a message drops everything", () => {
  for (const [index, [channel, bytes]] of payloads.entries()) {
    const cuts = [0, 1, bytes.length >> 1, bytes.length - 1].map((size) => bytes.subarray(0, size));
    for (const bad of [...cuts, Uint8Array.of(...bytes, 0)]) {
      const client = clientBefore(index);
      const expected = viewOf(channel === "datagram" ? client : new Client());
      assert.throws(() => receive(client, 0, channel, bad), DecodeError);
      assert.deepEqual(viewOf(client), expected);
    }
  }
});

/** Overwrites, inserts or removes a few bytes. */
function mangle(bytes, random) {
  const mangled = [...bytes];
  for (let edits = 1 + random(3); edits > 0; edits--) {
    const at = random(mangled.length);
    const replacements = [[], [random(256)], [mangled[at] ^ (1 << random(8))], Array(1 + random(9)).fill(255)];
    mangled.splice(at, 1, ...replacements[random(replacements.length)]);
  }
  return Uint8Array.from(mangled);
}

/** Returns how many payloads were refused. */
function playMangled(payloads, rounds) {
  let [state, refused] = [1, 0];
  const arrays = new FigureArrays();
  const random = (count) => (state = (state * 48_271) % (2 ** 31 - 1)) % Math.max(count, 1);
  for (let round = 0; round < rounds; round++) {
    const client = new Client();
    for (const [index, [channel, bytes]] of payloads.entries()) {
      // A bad message ends the session, so most are left whole.
      const isMangled = random(channel === "message" ? 25 : 4) === 0;
      try {
        receive(client, 40 * index, channel, isMangled ? mangle(bytes, random) : bytes);
      } catch (error) {
        assert.ok(error instanceof DecodeError, error);
        refused++;
        if (channel === "message") break;
      }
      client.update(40 * index);
      client.simulate(() => {});
      for (const { pose } of [...client.replicas.values(), ...client.markers.values(), ...client.figures()]) {
        assert.ok([...pose.position, ...pose.rotation].every(Number.isFinite));
      }
      client.drawFigures([0, 0, 0], arrays);
      assert.ok(arrays.positions.subarray(0, 3 * arrays.count).every(Number.isFinite));
      client.sendInput(Uint8Array.of(1));
      client.flush();
    }
  }
  return refused;
}

const ROUNDS = Number(process.env.ROUNDS ?? 400);

test("mangled sessions throw nothing but decode errors, and leave a view that can be drawn and answered", () => {
  assert.ok(playMangled(payloads, ROUNDS) > ROUNDS);
});

test("so do mangled predictions", () => assert.ok(playMangled(payloadsOf(drive), ROUNDS / 4) > ROUNDS / 4));

test("so do mangled patches and references", () => assert.ok(playMangled(payloadsOf(state), ROUNDS) > ROUNDS / 4));

test("so do mangled covers", () => assert.ok(playMangled(payloadsOf(cover), ROUNDS / 2) > ROUNDS / 4));

test("so do mangled crowds", () => assert.ok(playMangled(payloadsOf(parade), ROUNDS / 8) > ROUNDS / 8));
