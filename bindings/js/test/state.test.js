import assert from "node:assert/strict";
import test from "node:test";

import { Client, DecodeError } from "../src/index.js";
import { applyPatch } from "../src/wire/component.js";
import { contentsOf, hex, receive, state, unhex, wordsOf } from "./session.js";

const [ORC, LIST] = [2n, 7];

test("patches, references and the world's state read as in the Rust client", () => {
  const client = new Client();
  for (const [index, tick] of state.entries()) {
    const changes = tick.received
      .flatMap(([channel, text]) => receive(client, tick.now, channel, unhex(text)))
      .concat(client.update(tick.now));
    const sorted = (list) => list.map(String).sort();
    assert.deepEqual(sorted(wordsOf(changes)), sorted(tick.changes), `tick ${index}`);
    const lists = [client.replicas.get(ORC)?.components.get(LIST), client.state.get(LIST)];
    assert.deepEqual(lists.map((bytes) => (bytes ? hex(bytes) : null)), tick.lists, `tick ${index}`);
  }
});

test("the recording has every form of the component record", () => {
  const records = contentsOf(state).records.filter(({ type }) => type === "component");
  const forms = records.map(({ slot, bytes, isPatch, isTargets }) => `${[slot === null, !bytes, isPatch, isTargets]}`);
  assert.equal(new Set(forms).size, 10);
});

test("a patch can't copy from outside its value, or more than that has", () => {
  const old = Uint8Array.of(1, 2, 3, 4);
  assert.deepEqual(applyPatch(old, Uint8Array.of(0, 4, 2, 1, 9, 7, 2, 1, 8)), Uint8Array.of(3, 4, 9, 1, 2, 8));
  for (const patch of [[0, 1, 1], [0, 2, 4], [0, 0, 4, 0, 7, 1], [0, 0], [3, 1]]) {
    assert.throws(() => applyPatch(old, Uint8Array.from(patch)), DecodeError);
  }
});

test("a message can't repeat a record about one component, which could stand for much", () => {
  const [, welcome] = state[0].received[0];
  // About the world's state under key 7: a patch that copies all of its value, and no targets.
  for (const record of [[0xa8, 7, 3, 0, 0, 1], [0xb8, 7, 0]]) {
    const client = new Client();
    client.receiveMessage(0, unhex(welcome));
    client.receiveMessage(0, Uint8Array.of(1, 0x98, 7, 1, 9, 0));
    client.receiveMessage(0, Uint8Array.of(1, ...record, 0));
    assert.throws(() => client.receiveMessage(0, Uint8Array.of(1, ...record, ...record, 0)), /twice/);
  }
});
