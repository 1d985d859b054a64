import assert from "node:assert/strict";
import test from "node:test";

import { assertDraws } from "./drawn.js";
import { contentsOf, replay, smoothing, tour } from "./session.js";

test("over a bad link, the client draws what the Rust client draws", () => replay(smoothing, assertDraws));

test("through handovers, boardings and hitches, the client draws what the Rust client draws", () => {
  replay(tour, assertDraws);
});

test("the tour has a handover each way, a holdback that comes and goes, a wait and a rest", () => {
  const { records, datagrams } = contentsOf(tour);
  const story = records.filter(({ netId }) => netId === 4n).map(({ type, takesOver }) => (takesOver ? "takeover" : type));
  assert.match(story.join(), /marker,enter,takeover,marker/);
  assert.ok(records.some(({ type, slots }) => type === "leaves" && slots.length > 8));
  assert.ok(records.some(({ type, interval }) => type === "interval" && interval > 2));
  const holdbacks = datagrams.map(({ header }) => header.holdback);
  assert.ok(Math.max(...holdbacks) > 2 && holdbacks.at(-1) === 0, `${holdbacks}`);
  assert.ok(datagrams.some(({ header }) => header.nextIn === 0));
  assert.ok(tour.some(({ renderTime }, index) => renderTime > 0 && renderTime === tour[index - 1].renderTime));
});
