import { drawChart } from "./canvas.js";
import { CROWD_COLOUR } from "./map.js";
import { element, write } from "./panel.js";

/** @import { Snapshot, TickFigures } from "./snapshot.d.ts" */

const CHARTED_TICKS = 600;
/** The tick rate is measured over about this long. */
const RATE_SECONDS = 3;

/** The latest unbroken run of ticks. Rates go by the wall clock, so they hold for a server that falls behind. */
export class Charts {
  /** @type {TickFigures[]} */
  #ticks = [];

  get lastTick() {
    return this.#ticks.at(-1)?.tick;
  }

  /** Ticks a second of late, or `null` before there is a second of them. */
  get measuredRate() {
    const last = this.#ticks.at(-1);
    const first = last && (this.#ticks.findLast(({ seconds }) => last.seconds - seconds >= RATE_SECONDS) ?? this.#ticks[0]);
    return first && last && last.seconds - first.seconds >= 1 ? rateBetween(first, last) : null;
  }

  clear() {
    this.#ticks = [];
  }

  /** @param {Snapshot} snapshot */
  add({ ticks, tick_rate }) {
    this.#ticks = [...(ticks[0]?.seconds === 0 ? [] : this.#ticks), ...ticks].slice(-CHARTED_TICKS);
    if (this.#ticks.length > 1) draw(this.#ticks, tick_rate);
  }
}

/**
 * @param {TickFigures[]} ticks
 * @param {number} tickRate
 */
function draw(ticks, tickRate) {
  const [first, last, half] = [ticks[0], ticks[ticks.length - 1], Math.ceil(tickRate / 2)];
  const around = ticks.map((_, at) => rateBetween(ticks[at - half] ?? first, ticks[at + half] ?? last));
  /** @param {(figures: TickFigures) => number} bytes */
  const rates = (bytes) => {
    const kilobytes = ticks.map((figures) => bytes(figures) / Math.max(1, figures.viewers) / 1000);
    const overall = (mean(kilobytes) * rateBetween(first, last)).toFixed(1);
    return { values: kilobytes.map((value, at) => value * around[at]), overall };
  };
  const total = rates((figures) => figures.reliable_bytes + figures.unreliable_bytes);
  const reliable = rates((figures) => figures.reliable_bytes);
  const crowd = rates((figures) => figures.crowd_bytes);
  const hasCrowd = ticks.some((figures) => figures.crowd_bytes > 0);
  const times = ticks.map((figures) => figures.milliseconds);
  const span = `${Math.ceil(last.seconds - first.seconds)} s`;
  const lines = [{ colour: "#60a5fa", ...total }, { colour: "#fbbf24", ...reliable }];
  drawChart(canvas("bytes"), hasCrowd ? [...lines, { colour: CROWD_COLOUR, ...crowd }] : lines, "kB/s");
  drawChart(canvas("time"), [{ colour: "#5eead4", values: times }], "ms");
  const parts = `${reliable.overall} reliable (amber)${hasCrowd ? ` · ${crowd.overall} crowd (green)` : ""}`;
  write("bytes-note", `${total.overall} kB/s over ${span} · ${parts}`);
  write("time-note", `${mean(times).toFixed(2)} ms over ${span} · worst ${Math.max(...times).toFixed(2)}`);
}

/**
 * @param {TickFigures} from
 * @param {TickFigures} to
 */
function rateBetween(from, to) {
  return (to.tick - from.tick) / (to.seconds - from.seconds);
}

/** @param {number[]} values */
function mean(values) {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

/** @param {string} id */
function canvas(id) {
  return /** @type {HTMLCanvasElement} */ (element(id));
}
