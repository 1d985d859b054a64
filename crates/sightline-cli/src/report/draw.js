// What the charts and the map both need: elements, canvases, colours and readable numbers.
/* exported select, blankCanvas, colour, roundStep, lastAtOrBefore, formatNumber, formatClock */
/* exported formatMetres, formatMilliseconds */

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} kind
 * @param {ParentNode} [within]
 * @returns {T}
 */
function select(selector, kind, within = document) {
  const element = within.querySelector(selector);
  if (!(element instanceof kind)) throw new Error(`the page has no ${selector}`);
  return element;
}

/**
 * Clears a canvas, sized so that one unit is one CSS pixel and lines stay sharp.
 * @param {HTMLCanvasElement} canvas
 */
function blankCanvas(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  pen.lineCap = pen.lineJoin = "round";
  return { pen, width, height };
}

const palette = getComputedStyle(document.documentElement);

/** @param {string} name A custom property of the style sheet. */
function colour(name) {
  return palette.getPropertyValue(`--${name}`);
}

/**
 * The smallest of 1, 2, 5, 10, 20 and so on, up or down, that is at least `least`.
 * @param {number} least
 */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/**
 * The index of the last item at or before `time`, or 0.
 * @param {{ time: number }[]} items In order of time.
 * @param {number} time
 */
function lastAtOrBefore(items, time) {
  return Math.max(0, items.findLastIndex((item) => item.time <= time));
}

const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** @param {number} value */
function formatNumber(value) {
  return threeDigits.format(value);
}

/** @param {number} metres */
function formatMetres(metres) {
  if (metres >= 1000) return `${formatNumber(metres / 1000)} km`;
  return metres >= 1 || metres === 0 ? `${formatNumber(metres)} m` : `${formatNumber(metres * 100)} cm`;
}

/** @param {number} ms */
function formatMilliseconds(ms) {
  return ms >= 1 || ms === 0 ? `${formatNumber(ms)} ms` : `${formatNumber(ms * 1000)} µs`;
}

/**
 * Seconds as 0:07.5, 12:00 or 1:02:03.
 * @param {number} seconds
 * @param {0 | 1} decimals
 */
function formatClock(seconds, decimals) {
  const rounded = Number(seconds.toFixed(decimals));
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? 4 : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}
