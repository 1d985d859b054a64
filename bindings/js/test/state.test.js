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
