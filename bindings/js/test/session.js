// The sessions that the engine's tests record.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { Client, Reader, Writer } from "../src/index.js";
import { readDatagram } from "../src/wire/datagram.js";
import { readRecord } from "../src/wire/message.js";
import { PoseChain } from "../src/wire/pose.js";

const FOLDER = new URL("../../../crates/sightline/tests/golden/", import.meta.url);
export const readLines = (file) => readFileSync(file, "utf8").trim().split("\n").map((line) => JSON.parse(line));

const read = (name) => readLines(new URL(`${name}.jsonl`, FOLDER));
export const [session, smoothing, tour, parade] = ["session", "smoothing", "tour", "parade"].map(read);
export const killCam = read("kill_cam");
export const drive = read("drive");
export const state = read("state");
export const cover = read("cover");
export const guesses = read("guesses");
export const hex = (bytes) => Buffer.from(bytes).toString("hex");
export const unhex = (text) => Buffer.from(text, "hex");

/** A datagram's header, for a tick below 65,536. */
export const header = (flags, sequence, tick) => new Writer().u8(flags).u16(sequence).u16(tick).u8(0);

export function receive(client, now, channel, bytes) {
  return channel === "message" ? client.receiveMessage(now, bytes) : client.receiveDatagram(now, bytes);
}

/** Takes a new client through recorded frames, and lets `look` see it on each. */
export function replay(frames, look = () => {}) {
  const client = new Client();
  for (const frame of frames) {
    for (const [channel, text] of frame.received) receive(client, frame.now, channel, unhex(text));
    client.update(frame.now);
    client.expireMarkers(frame.now);
    look(client, frame);
  }
  return client;
}

/** Where the files have other words. */
const WORDS = { markerAdded: "marked", markerRemoved: "unmarked" };

/** Changes as the files have them. */
export function wordsOf(changes) {
  return changes
    .filter(({ type }) => type !== "reset" && type !== "pawn")
    .map((change) => (change.type === "ability" ? ["ability", change.event] : Object.values(change)))
    .map(([type, ...fields]) => [WORDS[type] ?? type, ...(type.startsWith("spawn") ? fields.slice(0, -1) : fields)]);
}

export const payloadsOf = (lines) => lines.flatMap((line) => line.received).map(([channel, text]) => [channel, unhex(text)]);

/** What a session's payloads hold, after the welcome. */
export function contentsOf(lines) {
  const [records, datagrams, chain] = [[], [], new PoseChain()];
  for (const [channel, bytes] of payloadsOf(lines)) {
    if (channel === "datagram") {
      datagrams.push(readDatagram(bytes, 2 ** 23));
    } else if (bytes[0] !== 0) {
      const reader = new Reader(bytes);
      reader.varint();
      for (let record; (record = readRecord(reader, chain, 0)); ) records.push(record);
    }
  }
  return { records, datagrams };
}

/** Each input is a stride along z, in thirds of a metre. */
export function predictionOf(client) {
  const pose = client.predict(({ position: [x, y, z], rotation }, [stride]) => ({ position: [x, y, z + stride / 3], rotation }));
  return pose && [pose.position, pose.rotation];
}

/** The file's fractions are rounded, and its ids are strings. */
export function assertMatches(actual, golden, path) {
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
