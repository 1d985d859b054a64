// A link's handshake and its alternates, on a transport in memory.

import assert from "node:assert/strict";
import { test } from "node:test";

import { frame } from "../src/framing.js";
import { Link } from "../src/link.js";
import { DecodeError } from "../src/wire/reader.js";

const text = (string) => [...new TextEncoder().encode(string)];
const entry = (address, pin = []) => [address.length, ...text(address), pin.length, ...pin];

/** Joins a server whose acceptance has this list. `send` adds messages to its stream. */
async function joined(list) {
  let controller;
  const stream = new ReadableStream({ start: (started) => void (controller = started) });
  const send = (...messages) => messages.forEach((bytes) => controller.enqueue(frame(Uint8Array.from(bytes))));
  const open = async () => ({ stream, datagrams: new ReadableStream() });
  const link = new Link({ kind: "webtransport", closed: new Promise(() => {}), open, write: async () => {}, close() {} });
  send([7, 0, 0, 0, 0, 0, 0, 0, ...list, ...text("7.secret")], text("welcome"));
  return { link, send, ...(await link.join({ name: "Ada" })) };
}

test("a later list replaces the acceptance's, without its unusable addresses, and is no payload", async (t) => {
  t.mock.timers.enable({ apis: ["setInterval"] });
  const { link, send, ticket, messages } = await joined([1, ...entry("[::1]:1", Array(32).fill(10))]);
  assert.deepEqual([ticket, link.alternates], ["7.secret", [{ address: "[::1]:1", pin: "0a".repeat(32) }]]);
  send([], [2, ...entry("a/b#:1"), ...entry("b.example:2")], [9]);
  assert.deepEqual([...(await messages.next()).value], [9]);
  assert.deepEqual(link.alternates, [{ address: "b.example:2", pin: undefined }]);
});

test("a list that is too long, truncated or has a short pin is refused", async () => {
  for (const list of [[4], [1, 200], [1, ...entry("a:1", [1])]]) await assert.rejects(joined(list), DecodeError);
});

test("a gateway that is silent for 12 s is lost, and a lone server is not", async (t) => {
  t.mock.timers.enable({ apis: ["setInterval"] });
  const [gateway, lone] = [await joined([1, ...entry("a:1")]), await joined([0])];
  const reasons = () => Promise.all([gateway, lone].map(async ({ link }) => (await Promise.race([link.closed, null]))?.reason));
  t.mock.timers.tick(11_000);
  gateway.send([9]);
  await gateway.messages.next();
  t.mock.timers.tick(11_000);
  assert.deepEqual(await reasons(), [undefined, undefined]);
  t.mock.timers.tick(1000);
  assert.deepEqual(await reasons(), ["lost", undefined]);
});
