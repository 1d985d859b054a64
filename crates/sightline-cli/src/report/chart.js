// One measure over time, as its usual value and its bad case.
/* global select, blankCanvas, colour, roundStep, lastAtOrBefore, formatClock, linearAxis, logarithmicAxis */
/* exported Chart */

/**
 * @typedef {object} ChartSubject
 * @property {Measure} measure
 * @property {string} title
 * @property {[usual: string, bad: string]} names
 * @property {(value: number) => string} format
 * @property {number} [least] The least value worth telling from 0. With it, the axis is logarithmic.
 */

const MARGIN = { left: 66, right: 16, top: 8, bottom: 22 };
const CLOCK_STEPS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];
const SERIES = /** @type {const} */ (["usual", "bad"]);

class Chart {
  /**
   * @param {ParentNode} card A copy of the page's chart template.
   * @param {ChartSubject} subject
   * @param {Period[]} periods
   * @param {(time: number) => void} seek Called with the time under the pointer as it clicks or drags.
   */
  constructor(card, subject, periods, seek) {
    this.subject = subject;
    this.periods = periods;
    this.duration = Math.max(0.1, periods[0].time + periods[periods.length - 1].time);
    const values = periods.flatMap((period) => period[subject.measure] ?? []);
    this.axis = subject.least ? logarithmicAxis(values, subject.least) : linearAxis(values);
    this.readouts = SERIES.map((series) => select(`.${series}`, HTMLElement, card));
    this.canvas = select("canvas", HTMLCanvasElement, card);
    this.canvas.ariaLabel = `Chart: ${subject.title}`;
    select("h2", HTMLElement, card).textContent = subject.title;

    this.canvas.onpointerdown = this.canvas.onpointermove = (event) => {
      const share = (event.offsetX - MARGIN.left) / (this.canvas.clientWidth - MARGIN.left - MARGIN.right);
      if (event.buttons) seek(share * this.duration);
    };
  }

  /** @param {number} time Where the cursor stands. */
  draw(time) {
    const { pen, width, height } = blankCanvas(this.canvas);
    const [right, floor] = [width - MARGIN.right, height - MARGIN.bottom];
    const x = (/** @type {number} */ at) => MARGIN.left + (at / this.duration) * (right - MARGIN.left);
    const y = (/** @type {number} */ value) => floor - this.axis.share(value) * (floor - MARGIN.top);

    pen.textBaseline = "middle";
    pen.textAlign = "right";
    for (const value of this.axis.lines) {
      pen.fillStyle = colour("line");
      pen.fillRect(MARGIN.left, Math.round(y(value)), right - MARGIN.left, 1);
      pen.fillStyle = colour("quiet");
      pen.fillText(this.subject.format(value), MARGIN.left - 8, y(value));
    }
    pen.textAlign = "center";
    const least = (this.duration * 70) / Math.max(70, right - MARGIN.left);
    const step = CLOCK_STEPS.find((seconds) => seconds >= least) ?? 3600 * roundStep(least / 3600);
    for (let at = 0; at <= this.duration; at += step) {
      pen.fillText(formatClock(at, step < 1 ? 1 : 0), x(at), floor + 14);
    }
    pen.fillRect(Math.round(x(time)), MARGIN.top, 1, floor - MARGIN.top);

    const now = this.periods[lastAtOrBefore(this.periods, time)][this.subject.measure];
    for (const index of [1, 0]) {
      pen.beginPath();
      let joined = false;
      for (const period of this.periods) {
        const pair = period[this.subject.measure];
        if (pair && !joined) pen.moveTo(x(period.time), y(pair[index]));
        if (pair) pen.lineTo(x(period.time), y(pair[index]));
        joined = Boolean(pair);
      }
      pen.strokeStyle = colour(SERIES[index]);
      pen.lineWidth = index ? 1.25 : 2;
      pen.stroke();
      const reading = now ? this.subject.format(now[index]) : "–";
      this.readouts[index].textContent = `${this.subject.names[index]} ${reading}`;
    }
  }
}
