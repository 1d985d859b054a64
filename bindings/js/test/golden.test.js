import assert from "node:assert/strict";
import test from "node:test";

import { Client, DecodeError, Reader } from "../src/index.js";
import { readDatagram } from "../src/wire/datagram.js";
import { readRecord } from "../src/wire/message.js";
import { PoseChain } from "../src/wire/pose.js";
import { hex, receive, session, unhex } from "./session.js";

const payloads = session.flatMap((tick) => tick.received).map(([channel, text]) => [channel, unhex(text)]);

/** The file's fractions are rounded, and its ids are strings. */
function assertMatches(actual, golden, path) {
  if (typeof golden === "number") {
    assert.ok(Math.abs(actual - golden) < 2e-4, `${path} is ${actual}, not ${golden}`);
  } else if (golden && typeof golden === "object") {
    assert.deepEqual(Object.keys(actual).sort(), Object.keys(golden).sort(), path);
    for (const key of Object.keys(golden)) assertMatches(actual[key], golden[key], `${path}.${key}`);
  } else {
    const text = actual instanceof Uint8Array ? hex(actual) : typeof actual === "bigint" ? `${actual}` : actual;
    assert.equal(text, golden, path);
  }
}

function viewOf(client) {
  const pose = ({ position, rotation }) => [position, rotation];
  const sorted = (map) => [...map].sort(([a], [b]) => a - b);
  const byId = (map, describe) => Object.fromEntries([...map].map(([id, seen]) => [id, describe(seen)]));
  return {
    pawn: client.pawn?.id ?? null,
    appliedInput: client.appliedInput,
    markers: byId(client.markers, (marker) => [marker.class.id, pose(marker.pose)]),
    replicas: byId(client.replicas, (replica) => [
      replica.class.id,
      replica.interval,
      replica.carrier?.id ?? null,
      pose(replica.pose),
      sorted(replica.attributes).map(([id, { value, modifier }]) => [id, value, modifier]),
      sorted(replica.components),
    ]),
  };
}

test("the client holds, announces and sends what the Rust client does", () => {
  const client = new Client();
  for (const [index, tick] of session.entries()) {
    const changes = tick.received
      .flatMap(([channel, text]) => receive(client, tick.now, channel, unhex(text)))
      .filter(({ type }) => type !== "reset" && type !== "pawn")
      .map((change) => (change.type === "ability" ? ["ability", change.event] : Object.values(change)));
    assertMatches(changes, tick.changes, `tick ${index}: changes`);
    assertMatches(viewOf(client), tick.view, `tick ${index}: view`);

    if (tick.input) client.sendInput(unhex(tick.input[0]), tick.input[1]);
    if (tick.message) client.sendMessage(unhex(tick.message));
    if ("cameraHint" in tick) client.setCameraHint(tick.cameraHint);
    const { messages, datagram } = client.flush();
    const golden = (wanted) => tick.sent.filter(([channel]) => channel === wanted).map(([, text]) => text);
    assert.deepEqual(messages.map(hex), golden("message"), `tick ${index}: requests`);
    assert.deepEqual(datagram ? [hex(datagram)] : [], golden("datagram"), `tick ${index}: report`);
  }
});

test("the session has every kind of record, item and short pose", () => {
  const [records, items, chain] = [new Set(), new Set(), new PoseChain()];
  for (const [channel, bytes] of payloads.slice(1)) {
    if (channel === "datagram") {
      for (const { type, pose } of readDatagram(bytes, 2 ** 32).items) items.add(type + (pose?.size ?? ""));
    } else {
      const reader = new Reader(bytes);
      reader.varint();
      for (let record; (record = readRecord(reader, chain, 0)); ) records.add(record.type);
    }
  }
  assert.equal(records.size, 12, [...records].join());
  assert.equal(items.size, 7, [...items].join());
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

test("a flipped bit gives a decode error or a view with finite poses", () => {
  for (const [index, [channel, bytes]] of payloads.entries()) {
    for (let bit = index % 23; bit < 8 * bytes.length; bit += 23) {
      const [client, bad] = [clientBefore(index), Uint8Array.from(bytes)];
      bad[bit >> 3] ^= 1 << (bit & 7);
      try {
        receive(client, 0, channel, bad);
      } catch (error) {
        assert.ok(error instanceof DecodeError, error);
      }
      for (const replica of client.replicas.values()) {
        assert.ok(Object.values(replica.poseAt(client.renderTime(0))).flat().every(Number.isFinite));
      }
    }
  }
});
