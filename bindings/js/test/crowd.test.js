import assert from "node:assert/strict";
import test from "node:test";
import { getHeapStatistics } from "node:v8";

import { Client, FigureArrays } from "../src/index.js";
import { assertDraws } from "./drawn.js";
import { contentsOf, parade, replay } from "./session.js";

test("in a crowd over a bad link, the client draws what the Rust client draws", () => replay(parade, assertDraws));

test("the parade takes entities through every change of tier", () => {
  const stories = new Map([2n, 4n, 6n, 8n, 10n, 11n].map((netId) => [netId, []]));
  replay(parade, (client) => {
    for (const [netId, story] of stories) {
      const tiers = { replica: client.replicas.get(netId), marker: client.markers.get(netId), figure: client.figure(netId) };
      const tier = Object.keys(tiers).filter((name) => tiers[name]).join("+") || "none";
      if (tier !== (story.at(-1) ?? "none")) story.push(tier);
    }
  });
  const story = (netId) => stories.get(netId).join();
  assert.equal(story(2n), "figure,replica,figure", "the visitor");
  assert.equal(story(4n), "figure,none", "the deserter");
  assert.equal(story(6n), "figure,replica,figure", "the sailor");
  assert.match(story(8n), /^figure,marker,figure/, "the beacon");
  assert.match(story(10n), /^figure,none,figure/, "the rogue");
  assert.equal(story(11n), "figure,none,figure", "the victim");
});

test("the parade has every record of the crowd, and pages that are lost, late and doubled", () => {
  const { records, datagrams } = contentsOf(parade);
  const kinds = records.flatMap(({ record }) => (record ? [record.isJump ? "jump" : record.type] : []));
  assert.deepEqual([...new Set(kinds)].sort(), ["arrivals", "close", "departure", "horizon", "jump"]);
  const sequences = datagrams.filter(({ pages }) => pages).map(({ header }) => header.sequence);
  assert.ok(sequences.some((sequence, at) => sequence < sequences[at - 1]));
  assert.ok(new Set(sequences).size < sequences.length);
  assert.ok(new Set(datagrams.map(({ header }) => header.sequence)).size < 0.95 * Math.max(...sequences));
});

test("drawing figures and their passengers allocates nothing", () => {
  const [client, arrays, origin] = [replay(parade.slice(0, 35)), new FigureArrays(), [0.5, 0, 0]];
  const DRAWS = 5000;
  const drawOften = () => {
    for (let draw = 0; draw < DRAWS; draw++) client.drawFigures(origin, arrays);
  };
  const allocates = () => {
    const before = getHeapStatistics().used_heap_size;
    drawOften();
    // Asking costs a few hundred bytes, and a collection makes the heap shrink.
    return Math.abs(getHeapStatistics().used_heap_size - before) >= DRAWS;
  };
  // Fractions are boxed until the code has been optimised.
  let rounds = 0;
  while (allocates() || allocates()) assert.ok(++rounds < 200, "it goes on allocating");
  assert.ok(arrays.count > 20);
});

test("a client without a crowd has no figures, and empties the arrays", () => {
  const [client, arrays] = [new Client(), new FigureArrays()];
  replay(parade.slice(0, 10)).drawFigures([0, 0, 0], arrays);
  assert.ok(arrays.count > 0);
  client.drawFigures([0, 0, 0], arrays);
  assert.deepEqual([arrays.count, [...client.figures()], client.figure(2n)], [0, [], null]);
  assert.throws(() => client.drawFigures(arrays), /needs an origin/);
});
