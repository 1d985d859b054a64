// The crowd's bytes, written by hand: what no server sends, and races that a recording seldom has.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import test from "node:test";

import { Client, DecodeError, Writer } from "../src/index.js";
import { header } from "./session.js";

/** At 10 Hz and tick 0, with one class. */
function welcome(crowdPrecision) {
  const head = new Writer().u8(0).u8(2).u8(10).u8(0).u8(1).text("").f64(1).u8(0);
  return (crowdPrecision === null ? head : head.f64(crowdPrecision)).finish();
}

function joined(crowdPrecision = 1) {
  const client = new Client();
  client.receiveMessage(0, welcome(crowdPrecision));
  return client;
}

/** Packs pairs of a value and a width. */
function bits(...fields) {
  const packed = fields.reduceRight((rest, [value, width]) => (rest << BigInt(width)) | BigInt(value), 0n);
  const length = Math.ceil(fields.reduce((sum, [, width]) => sum + width, 0) / 8);
  return Array.from({ length }, (_, at) => Number((packed >> BigInt(8 * at)) & 255n));
}

const [NONE, ALL, ZEROS] = [[1, 2], [3, 2], [1, 1]];
const lanes = (set) => [set << 1, 17];
/** The start of a column whose least number isn't negative. */
const base = (least) => [[63 << 1, 7], [2n * BigInt(least), 64]];
const NO_CHANGES = [NONE, NONE, NONE, NONE];

/** A page with one whole figure, which rides if it has a carrier. */
function page({ netId = 7, x = 0, look = 0, carrier }) {
  const columns = [netId, x, 0, 0, look, 0, 0, ...(carrier ? [carrier] : [])].flatMap(base);
  return bits(lanes(1), NONE, ALL, carrier ? ALL : NONE, ...columns, ...NO_CHANGES);
}

function run(pages, { subscription = 0, first = 0, classId = 0, count = pages.length } = {}) {
  return [...new Writer().varint(subscription).varint(first).u8(classId).u8(count).finish(), ...pages.flat()];
}

const datagram = (tick, ...runs) => header(128, tick, tick).bytes(runs.flat()).finish();
const message = (ticksLater, ...record) => Uint8Array.from([ticksLater, ...record, 0]);
const shown = (client) => [...client.figures()].map(({ netId, pose }) => [netId, pose.position[0]]);
const refusal = (fault) => (error) => error instanceof DecodeError && fault.test(error.message);

test("a bad page is refused by name, and nothing of its datagram is applied or acked", () => {
  for (const [bad, fault] of [
    [run([page({ netId: 0 })]), /net id is 0/],
    [run([page({ x: 2 ** 31 })]), /too large for its field/],
    [run([page({ look: 2 ** 16 })]), /too large for its field/],
    [run([bits(lanes(1), lanes(2), NONE, ...NO_CHANGES)]), /lane that it doesn't have/],
    [run([bits(ALL, NONE, ALL, NONE, ...base(1), [65, 7])]), /more than 64 bits/],
    [run([page({})], { classId: 1 }), /unknown class/],
    [run([page({})], { first: 2 ** 32 - 1 }), /index is out of range/],
    [run([page({})], { count: 255 }), /ends early/],
    [run([page({})]).slice(0, -1), /ends early/],
  ]) {
    const client = joined();
    assert.throws(() => client.receiveDatagram(100, datagram(1, run([page({ netId: 9 })]), bad)), refusal(fault));
    assert.deepEqual([shown(client), client.flush().datagram], [[], null]);
  }
});

test("a bad record of the crowd is refused by name, and empties the client", () => {
  const hugeLength = new Writer().varint(2 ** 40).finish();
  for (const [record, fault] of [
    [[0x6f], /unknown kind/],
    [[0x5f, 0], /net id is 0/],
    [[0x3f, 0], /net id is 0/],
    [[0x2f, 0, 1, 0], /unknown class/],
    [[0x2f, 0, 0, 1, 0], /ends early/],
    [[0x2f, 0, 0, ...hugeLength], /ends early/],
  ]) {
    const client = joined();
    client.receiveDatagram(100, datagram(1, run([page({ x: 3 })])));
    assert.deepEqual(shown(client), [[7n, 3]]);
    assert.throws(() => client.receiveMessage(100, message(1, ...record)), refusal(fault));
    assert.deepEqual(shown(client), []);
  }
});

test("figures need a welcome with a crowd, whose precision is in range", () => {
  assert.throws(() => joined(null).receiveDatagram(100, datagram(1, run([page({})]))), refusal(/no crowd/));
  assert.throws(() => joined(null).receiveMessage(100, message(1, 0x3f, 7)), refusal(/no crowd/));
  for (const precision of [0, 17, NaN]) assert.throws(() => joined(precision), refusal(/crowd's precision/));
});

test("a page's numbers don't size anything", () => {
  const client = joined();
  client.receiveDatagram(100, datagram(1, run([page({})], { subscription: 2 ** 53 - 1, first: 2 ** 32 - 2 })));
  assert.deepEqual(shown(client), [[7n, 0]]);
});

test("a message of half a million figures in tiny pages is read within a heap of 16 MB", () => {
  // Sixteen figures with one net id.
  const tiny = bits(ALL, NONE, ALL, NONE, [1 << 1, 7], [2, 2], [0, 7], ...Array(6).fill(ZEROS), ...NO_CHANGES);
  const pages = Buffer.alloc(32_000 * tiny.length, Buffer.from(tiny));
  const input = Buffer.concat([new Writer().u8(1).u8(0x2f).u8(0).u8(0).varint(pages.length).finish(), pages, Buffer.of(0)]);
  const script = `
    import { readFileSync } from "node:fs";
    import { Client } from "${new URL("../src/index.js", import.meta.url)}";
    const client = new Client();
    client.receiveMessage(0, Uint8Array.of(${welcome(1)}));
    client.receiveMessage(100, readFileSync(0));
    console.log([...client.figures()].map(({ netId }) => netId).join());`;
  const flags = ["--max-old-space-size=16", "--input-type=module", "--eval", script];
  assert.equal(execFileSync(process.execPath, flags, { input, encoding: "utf8" }).trim(), "1");
});

test("a late page brings back neither a figure that has departed nor a roster that has closed", () => {
  for (const record of [[0x3f, 7], [0x0f, 0]]) {
    // By the later of these ticks the client has forgotten the record, and refuses pages from before it.
    for (const ticksLater of [1, 100]) {
      const client = joined();
      client.receiveDatagram(100, datagram(1, run([page({})])));
      client.receiveMessage(300, message(3, ...record));
      client.receiveMessage(300 + 100 * ticksLater, message(ticksLater));
      client.receiveDatagram(300 + 100 * ticksLater, datagram(2, run([page({})])));
      assert.deepEqual(shown(client), []);
    }
  }
});

test("a passenger is drawn once its carrier is known, and figures that ride each other in a ring are not", () => {
  const client = joined();
  client.receiveDatagram(100, datagram(1, run([page({ netId: 7, x: 2, carrier: 8 })])));
  assert.deepEqual(shown(client), []);
  client.receiveDatagram(200, datagram(2, run([page({ netId: 8, x: 50 })], { first: 1 })));
  assert.deepEqual(shown(client), [[7n, 52], [8n, 50]]);
  client.receiveDatagram(300, datagram(3, run([page({ netId: 8, carrier: 7 })], { first: 1 })));
  assert.deepEqual(shown(client), []);
});
