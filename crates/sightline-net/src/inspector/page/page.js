import { drawChart } from "./chart.js";
import { MapView } from "./map.js";
import { element, showPanels, write } from "./panel.js";

/** @import { Place, Snapshot, TickFigures } from "./snapshot.d.ts" */

const POLL_MS = 100;
const RETRY_MS = 1000;
const CHARTED_TICKS = 600;
const WORLD_EXTENT = 1e7;

/** @type {{ viewer: string | null, entity: string | null, centre: Place | null, reach: number }} */
const choice = { viewer: null, entity: null, centre: null, reach: 190 };
const maps = [new MapView(canvas("world"), true), new MapView(canvas("view"), false)];
/** @type {Snapshot | null} */
let snapshot = null;
/** @type {TickFigures[]} */
let ticks = [];

/** @param {string} id */
function canvas(id) {
  return /** @type {HTMLCanvasElement} */ (element(id));
}

async function fetchSnapshot() {
  const { viewer, entity, centre, reach } = choice;
  const asked = { viewer, entity, x: centre?.[0], z: centre?.[1], reach, since: ticks.at(-1)?.tick };
  const given = Object.entries(asked).filter(([, value]) => value !== null && value !== undefined);
  // The fragment is never sent, so the token stays out of logs.
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  const response = await fetch(`snapshot?${new URLSearchParams(given.map(([name, value]) => [name, `${value}`]))}`, {
    headers: token ? { Authorization: `Bearer ${token}` } : {},
  });
  if (!response.ok) throw new Error(await response.text());
  const next = /** @type {Snapshot} */ (await response.json());
  const restarted = next.tick < (asked.since ?? 0);
  ticks = [...(restarted ? [] : ticks), ...next.ticks].slice(-CHARTED_TICKS);
  if (choice.viewer === viewer) choice.viewer = next.view?.id ?? null;
  snapshot = next;
  showPanels(next, entity);
  drawMaps();
  drawCharts(next.tick_rate);
}

async function poll() {
  let failed = false;
  try {
    if (!document.hidden) await fetchSnapshot();
  } catch (error) {
    failed = true;
    write("status", `No snapshot: ${error instanceof TypeError ? "the server doesn't answer" : Object(error).message}`);
  }
  element("status").classList.toggle("failed", failed);
  setTimeout(poll, failed ? RETRY_MS : POLL_MS);
}

function drawMaps() {
  element("follow").hidden = !choice.centre;
  if (!snapshot) return;
  for (const map of maps) map.draw(snapshot, { centre: choice.centre ?? snapshot.map.centre, reach: choice.reach });
}

/** @param {number} tickRate */
function drawCharts(tickRate) {
  if (ticks.length === 0) return;
  /** @param {(figures: TickFigures) => number} bytes */
  const rates = (bytes) => ticks.map((figures) => (bytes(figures) * tickRate) / Math.max(1, figures.viewers) / 1000);
  /** @param {number[]} values */
  const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
  const total = rates((figures) => figures.reliable_bytes + figures.unreliable_bytes);
  const reliable = rates((figures) => figures.reliable_bytes);
  const times = ticks.map((figures) => figures.milliseconds);
  const span = `${Math.ceil(ticks.length / tickRate)} s`;
  drawChart(canvas("bytes"), [{ colour: "#60a5fa", values: total }, { colour: "#fbbf24", values: reliable }], "kB/s");
  drawChart(canvas("time"), [{ colour: "#5eead4", values: times }], "ms");
  write("bytes-note", `${mean(total).toFixed(1)} kB/s over ${span} · ${mean(reliable).toFixed(1)} reliable (amber)`);
  write("time-note", `${mean(times).toFixed(2)} ms over ${span} · worst ${Math.max(...times).toFixed(2)}`);
}

/**
 * @param {number} value
 * @param {number} min
 */
function clamp(value, min) {
  return Math.max(min, Math.min(WORLD_EXTENT, value));
}

/** @param {MapView} map */
function listen(map) {
  /** @type {{ x: number, y: number, centre: Place, dragged: boolean } | null} */
  let press = null;
  map.canvas.onpointerdown = ({ offsetX: x, offsetY: y, pointerId }) => {
    map.canvas.setPointerCapture(pointerId);
    press = snapshot && { x, y, centre: choice.centre ?? snapshot.map.centre, dragged: false };
  };
  map.canvas.onpointermove = ({ offsetX, offsetY }) => {
    if (!press) return;
    const [dx, dy, [x, z]] = [offsetX - press.x, offsetY - press.y, press.centre];
    press.dragged ||= Math.hypot(dx, dy) > 4;
    if (!press.dragged) return;
    choice.centre = [clamp(x - dx / map.scale, -WORLD_EXTENT), clamp(z - dy / map.scale, -WORLD_EXTENT)];
    drawMaps();
  };
  map.canvas.onpointerup = () => {
    if (press && !press.dragged) choice.entity = map.pick(press.x, press.y);
    press = null;
  };
  map.canvas.onpointercancel = () => (press = null);
  map.canvas.onwheel = (event) => {
    event.preventDefault();
    choice.reach = clamp(choice.reach * 1.002 ** event.deltaY, 5);
    drawMaps();
  };
}

/** @param {string | null} viewer */
function follow(viewer) {
  Object.assign(choice, { viewer, centre: null });
}

maps.forEach(listen);
element("viewer").onchange = () => follow(/** @type {HTMLSelectElement} */ (element("viewer")).value);
element("view-as").onclick = () => follow(snapshot?.selected?.played_by ?? choice.viewer);
element("follow").onclick = () => follow(choice.viewer);
element("find").onsubmit = (event) => {
  event.preventDefault();
  choice.entity = /** @type {HTMLInputElement} */ (element("net-id")).value || null;
};
poll();
