import { Charts } from "./charts.js";
import { Choice } from "./choice.js";
import { listenToGestures } from "./gestures.js";
import { MapView } from "./map.js";
import { element, showPanels, write } from "./panel.js";
import { Pulse } from "./pulse.js";
import { showViewers } from "./viewers.js";

/** @import { Place, Snapshot } from "./snapshot.d.ts" */

const POLL_MS = 100;
const RETRY_MS = 1000;
/** Longer than the server waits for its game, so that its own account comes first. */
const PATIENCE_MS = 5000;
const WORLD_EXTENT = 1e7;
const MIN_REACH = 5;

const [choice, charts, pulse] = [new Choice(), new Charts(), new Pulse()];
const maps = ["world", "view"].map((id) => new MapView(/** @type {HTMLCanvasElement} */ (element(id)), id === "world"));
/** @type {{ centre: Place | null, reach: number }} Without a centre it follows the viewer. */
const camera = { centre: null, reach: 190 };
/** @type {Snapshot | null} */
let snapshot = null;

/** @param {string} id */
function valueOf(id) {
  return /** @type {HTMLInputElement | HTMLSelectElement} */ (element(id)).value;
}

/** @returns {Promise<Snapshot>} */
async function ask() {
  // The maps stay where a viewer was last seen.
  const [x, z] = camera.centre ?? (snapshot?.view ? [] : (snapshot?.map.centre ?? []));
  const place = { x, z, reach: camera.reach, scope: snapshot?.map.scope };
  const asked = { ...choice.question, ...place, name: valueOf("viewer-name") || null, since: charts.lastTick };
  const given = Object.entries(asked).filter(([, value]) => value !== null && value !== undefined);
  const response = await fetch(`snapshot?${new URLSearchParams(given.map(([name, value]) => [name, `${value}`]))}`, {
    headers: choice.token ? { Authorization: `Bearer ${choice.token}` } : {},
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  if (!response.ok) throw new RangeError(await response.text());
  return response.json();
}

async function refresh() {
  const [asked, earlier] = [JSON.stringify(choice.question), snapshot];
  const next = await ask();
  pulse.hear(next);
  if (choice.enter(next.run)) return charts.clear();
  charts.add(next);
  if (asked !== JSON.stringify(choice.question)) return;
  choice.settle(next.view);
  snapshot = next;
  // This one is not centred on a viewer who has just come or gone. The next is.
  if (earlier && !earlier.view !== !next.view) next.map.centre = next.view?.pawn?.at ?? earlier.map.centre;
  showViewers(next, choice.absentee);
  showPanels(next, choice.entity, choice.absentee);
  drawMaps();
}

async function poll() {
  let pause = POLL_MS;
  try {
    if (!document.hidden) await refresh();
  } catch (error) {
    pause = RETRY_MS;
    pulse.fail(error instanceof RangeError ? error.message : "the server doesn't answer");
  }
  setTimeout(poll, pause);
}

/** It has a timer of its own, since a request to a frozen server neither succeeds nor fails. */
function showHealth() {
  if (document.hidden) return;
  const { trouble } = pulse;
  document.body.classList.toggle("stale", !!trouble);
  if (trouble || !snapshot) return write("status", trouble ?? "Connecting…");
  const [{ entity_count, viewer_count, tick_rate }, { measuredRate }] = [snapshot, charts];
  const isSlow = measuredRate !== null && measuredRate < 0.9 * tick_rate;
  const rate = measuredRate === null ? "" : ` · ${measuredRate.toFixed(isSlow ? 1 : 0)} Hz`;
  const counts = `entities ${entity_count.toLocaleString("en")} · viewers ${viewer_count.toLocaleString("en")}`;
  write("status", `${counts}${rate}${isSlow ? `, behind its ${tick_rate} Hz` : ""}`);
  element("status").classList.toggle("slow", isSlow);
}

function drawMaps() {
  element("follow").hidden = !camera.centre;
  if (!snapshot) return;
  for (const map of maps) map.draw(snapshot, { centre: camera.centre ?? snapshot.map.centre, reach: camera.reach });
}

/**
 * @param {number} value
 * @param {number} min
 */
function clamp(value, min) {
  return Math.max(min, Math.min(WORLD_EXTENT, value));
}

/** @param {Snapshot["viewers"][number] | null | undefined} viewer */
function follow(viewer) {
  if (viewer) choice.follow(viewer);
  camera.centre = null;
}

for (const map of maps) {
  listenToGestures(map.canvas, {
    tap: (x, y) => (choice.entity = map.pick(x, y)),
    pan(dx, dy) {
      const [x, z] = camera.centre ?? snapshot?.map.centre ?? [0, 0];
      camera.centre = [clamp(x - dx / map.scale, -WORLD_EXTENT), clamp(z - dy / map.scale, -WORLD_EXTENT)];
      drawMaps();
    },
    zoom(factor) {
      camera.reach = clamp(camera.reach / factor, MIN_REACH);
      drawMaps();
    },
  });
}
element("viewer").onchange = () => follow(snapshot?.viewers.find(({ id }) => id === valueOf("viewer")));
element("view-as").onclick = () => follow(snapshot?.selected?.played_by);
element("follow").onclick = () => follow(null);
element("find").onsubmit = (event) => {
  event.preventDefault();
  choice.entity = valueOf("net-id") || null;
};
setInterval(showHealth, POLL_MS);
poll();
