// Fills the page from its data, and keeps the map and the charts on one clock.
/* global select, formatNumber, formatMetres, formatMilliseconds, formatClock, roundStep, Chart, CrowdMap */

/** @type {ReportData} */
const report = JSON.parse(select("#data", HTMLScriptElement).text);

/** @type {[string, string]} */
const PERCENTILES = ["median", "99th percentile"];

const formatRate = (/** @type {number} */ bytes) =>
  bytes < 1000 ? `${formatNumber(bytes)} B/s` : `${formatNumber(bytes / 1000)} kB/s`;
const formatDegrees = (/** @type {number} */ degrees) => `${formatNumber(degrees)}°`;

/** @type {ChartSubject[]} */
const SUBJECTS = [
  { measure: "bytes", title: "Bytes per client", names: ["mean", "peak"], format: formatRate },
  { measure: "held", title: "Held entities", names: ["mean", "most"], format: formatNumber },
  { measure: "crowd_bytes", title: "The crowd's bytes", names: ["the crowd", "in all"], format: formatRate },
  { measure: "figures", title: "Figures", names: ["mean", "fewest"], format: formatNumber },
  { measure: "error", title: "Position error", names: PERCENTILES, format: formatMetres, least: 0.001 },
  { measure: "yaw_error", title: "Yaw error", names: PERCENTILES, format: formatDegrees, least: 0.1 },
  {
    measure: "crowd_error",
    title: "Figure angle",
    names: ["median", "95th percentile"],
    format: formatDegrees,
    least: 0.01,
  },
  { measure: "tick", title: "Server tick time", names: PERCENTILES, format: formatMilliseconds, least: 0.001 },
];

/**
 * Adds a copy of a template to a list, and returns it.
 * @param {string} template
 * @param {string} list
 */
function append(template, list) {
  const copy = document.importNode(select(template, HTMLTemplateElement).content, true);
  return select(list, HTMLElement).appendChild(copy.children[0]);
}

function showText() {
  document.title = `${report.trace} · Sightline replay`;
  for (const key of /** @type {const} */ (["trace", "conditions", "settings"])) {
    select(`#${key}`, HTMLElement).textContent = report[key];
  }
  for (const { label, value, detail } of report.headlines) {
    const card = append("#headline", "#headlines");
    select("dt", HTMLElement, card).textContent = label;
    select(".value", HTMLElement, card).textContent = value;
    select(".detail", HTMLElement, card).textContent = detail;
  }
}

class Player {
  constructor() {
    this.button = select("#play", HTMLButtonElement);
    this.scrub = select("#scrub", HTMLInputElement);
    this.speed = select("#speed", HTMLSelectElement);
    this.camera = select("#camera", HTMLSelectElement);
    const seek = (/** @type {number} */ time) => this.seek(time);
    const measured = SUBJECTS.filter(({ measure }) => measure in report.periods[0]);
    this.charts = measured.map((subject) => new Chart(append("#chart", "#charts"), subject, report.periods, seek));
    this.map = report.map && new CrowdMap(report.map);
    select("#map", HTMLElement).hidden = !this.map;

    // Playing loops over the times when the viewer exists, while seeking reaches the whole trace.
    this.start = this.time = report.map?.frames[0].time ?? 0;
    this.end = report.map?.frames.at(-1)?.time ?? 0;
    this.playing = this.end > this.start && !matchMedia("(prefers-reduced-motion)").matches;
    this.scrub.max = String(this.charts[0].duration);
    this.camera.value = this.map?.isVast ? "follow" : "whole";
    const brisk = Math.max(1, roundStep((report.map ? report.map.frames.length * report.map.step : 1) / 40));
    for (const factor of [...new Set([0.25, 1, 2, 5, brisk, brisk * 5])].sort((a, b) => a - b)) {
      this.speed.add(new Option(`${factor}×`, String(factor), false, factor === brisk));
    }

    this.button.onclick = () => (this.playing = !this.playing);
    this.scrub.oninput = () => this.seek(this.scrub.valueAsNumber);
    this.stale = true;
    for (const event of ["resize", "input", "click", "pointermove"]) {
      addEventListener(event, () => (this.stale = true));
    }
  }

  /** @param {number} time */
  seek(time) {
    this.time = Math.min(Math.max(time, 0), this.charts[0].duration);
    this.playing = false;
    this.stale = true;
  }

  /** @param {number} seconds Since the last call. */
  advance(seconds) {
    if (this.playing) {
      this.time += seconds * Number(this.speed.value);
      this.time = this.time > this.end ? this.start : (this.map?.nextPresence(this.time) ?? this.time);
    } else if (!this.stale) {
      return;
    }
    this.stale = false;
    this.button.textContent = this.playing ? "Pause" : "Play";
    this.scrub.valueAsNumber = this.time;
    select("#clock", HTMLOutputElement).value = formatClock(this.time, 1);
    this.map?.draw(this.time, this.camera.value === "follow");
    for (const chart of this.charts) chart.draw(this.time);
  }
}

showText();
const player = new Player();
let drawnAt = performance.now();
player.advance(0);
requestAnimationFrame(function animate(now) {
  // A hidden tab gets no frames, and should not leap ahead when it is shown again.
  player.advance(Math.min(Math.max(now - drawnAt, 0) / 1000, 0.1));
  drawnAt = now;
  requestAnimationFrame(animate);
});
