import { prepare, roundUp } from "./canvas.js";

/** @import { Dot, Place, Snapshot } from "./snapshot.d.ts" */
/** @typedef {{ centre: Place, reach: number }} Camera */

export const CROWD_COLOUR = "#4f9a45";
export const KINDS = [
  { colour: "#5eead4", name: "Sent every tick" },
  { colour: "#60a5fa", name: "Every 2nd tick" },
  { colour: "#c084fc", name: "Less often" },
  { colour: CROWD_COLOUR, name: "Crowd figure" },
  { colour: "#fbbf24", name: "Far marker" },
  { colour: "#566178", name: "Not seen" },
  { colour: "#f0718f", name: "Covered by walls" },
];
const MAX_LABELS = 24;
const EDGE = 12;

/** @param {Dot} dot */
export function kindOf({ tier, is_covered, interval = 1 }) {
  if (is_covered) return KINDS[6];
  return KINDS[tier === "near" ? Math.min(interval, 3) - 1 : tier === "crowd" ? 3 : tier === "far" ? 4 : 5];
}

/** One of the two maps. x runs to the right, and z down. */
export class MapView {
  /** Pixels per metre. */
  scale = 1;
  /** @type {{ dot: Dot, x: number, y: number }[]} */
  #drawn = [];
  #showsUnseen;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {boolean} showsUnseen
   */
  constructor(canvas, showsUnseen) {
    this.canvas = canvas;
    this.#showsUnseen = showsUnseen;
  }

  /**
   * The entity nearest to a point of the canvas, if one is close.
   * @param {number} x
   * @param {number} y
   */
  pick(x, y) {
    const near = this.#drawn.map((drawn) => ({ id: drawn.dot.id, pixels: Math.hypot(drawn.x - x, drawn.y - y) }));
    return near.filter(({ pixels }) => pixels < 14).sort((a, b) => a.pixels - b.pixels)[0]?.id ?? null;
  }

  /**
   * @param {Snapshot} snapshot
   * @param {Camera} camera
   */
  draw(snapshot, { centre, reach }) {
    const { pen, width, height } = prepare(this.canvas);
    const scale = (this.scale = Math.max(width, height, 1) / (2 * reach));
    /** @type {Sheet["project"]} */
    const project = ([x, z]) => [width / 2 + (x - centre[0]) * scale, height / 2 + (z - centre[1]) * scale];
    const sheet = { pen, width, height, scale, project };
    drawGrid(sheet, centre, reach);
    if (this.#showsUnseen) drawZones(sheet, snapshot);
    drawWalls(sheet, snapshot);

    const { map, view, selected } = snapshot;
    const dots = [...map.dots, ...[view?.pawn, selected?.scope === map.scope && selected].filter((dot) => !!dot)];
    this.#drawn = dots
      .filter((dot) => this.#showsUnseen || dot.tier !== "unseen")
      .map((dot) => {
        const [x, y] = project(dot.at);
        // A marker beyond the map sits on its edge, in the direction in which it lies.
        const [dx, dy] = [x - width / 2, y - height / 2];
        const beyond = Math.max(1, Math.abs(dx) / (width / 2 - EDGE), Math.abs(dy) / (height / 2 - EDGE));
        return dot.tier === "far" ? { dot, x: width / 2 + dx / beyond, y: height / 2 + dy / beyond } : { dot, x, y };
      });
    for (const { dot, x, y } of this.#drawn) drawDot(pen, dot, x, y, dot === view?.pawn, dot === selected);
    drawRings(sheet, snapshot);
    this.#drawLabels(sheet);
  }

  /**
   * Draws those that don't cover one another, from the selection and the pawn down.
   * @param {Sheet} sheet
   */
  #drawLabels({ pen, width, height }) {
    /** @type {{ left: number, right: number, y: number }[]} */
    const taken = [];
    [pen.fillStyle, pen.strokeStyle, pen.lineWidth, pen.lineJoin] = ["#c9d3e4", "#0f1520", 3, "round"];
    for (const { dot, x, y } of this.#drawn.toReversed()) {
      if (taken.length === MAX_LABELS) break;
      if (!dot.label || x < 0 || x > width || y < 0 || y > height) continue;
      if (taken.some((box) => Math.abs(box.y - y) < 30 && x > box.left - 90 && x < box.right + 20)) continue;
      const size = pen.measureText(dot.label).width;
      const left = x + 11 + size > width ? x - 11 - size : x + 11;
      taken.push({ left, right: left + size, y });
      pen.strokeText(dot.label, left, y + 4);
      pen.fillText(dot.label, left, y + 4);
    }
  }
}

/**
 * @typedef {{ pen: CanvasRenderingContext2D, width: number, height: number, scale: number,
 *   project: (place: Place) => Place }} Sheet
 */

/**
 * @param {Sheet} sheet
 * @param {Place} centre
 * @param {number} reach
 */
function drawGrid({ pen, width, height, scale, project }, [x, z], reach) {
  const step = roundUp(reach / 5);
  pen.fillStyle = "#161e2c";
  for (let line = -6; line <= 6; line++) {
    const [across, down] = project([(Math.round(x / step) + line) * step, (Math.round(z / step) + line) * step]);
    pen.fillRect(across, 0, 1, height);
    pen.fillRect(0, down, width, 1);
  }
  pen.fillStyle = "#8d9ab1";
  pen.fillRect(14, height - 14, step * scale, 2);
  pen.fillText(step < 1000 ? `${step} m` : `${step / 1000} km`, 14, height - 20);
}

/**
 * @param {Sheet} sheet
 * @param {Snapshot} snapshot
 */
function drawWalls({ pen, project }, { map, view, selected }) {
  /** @type {(colour: string, lines: Place[][]) => void} */
  const stroke = (colour, lines) => {
    pen.beginPath();
    for (const [from, to] of lines) {
      pen.moveTo(...project(from));
      pen.lineTo(...project(to));
    }
    [pen.strokeStyle, pen.lineWidth] = [colour, 1];
    pen.stroke();
  };
  stroke("#b9a88c", map.walls);
  // The line of sight to the selection, as far as the wall that ends it.
  const point = selected?.explanation?.wall?.point;
  if (point && view?.pawn) stroke(KINDS[6].colour, [[view.pawn.at, [point[0], point[2]]]]);
}

/**
 * @param {Sheet} sheet
 * @param {Snapshot} snapshot
 */
function drawZones({ pen, project }, { map }) {
  for (const { min, max, owner } of map.zones) {
    const hue = [...owner].reduce((hash, letter) => ((hash + letter.charCodeAt(0)) * 137) % 360, 0);
    const [[left, top], [right, bottom]] = [project(min), project(max)];
    [pen.fillStyle, pen.strokeStyle] = [`hsl(${hue} 70% 60% / 7%)`, `hsl(${hue} 70% 60% / 35%)`];
    pen.fillRect(left, top, right - left, bottom - top);
    pen.strokeRect(left, top, right - left, bottom - top);
    pen.fillStyle = `hsl(${hue} 60% 70%)`;
    const [x, y] = [Math.max(left, 0) + 8, Math.max(top, 0) + 16];
    if (x + pen.measureText(owner).width < right && y < bottom) pen.fillText(owner, x, y);
  }
}

/**
 * @param {Sheet} sheet
 * @param {Snapshot} snapshot
 */
function drawRings({ pen, scale, project }, { view, selected, range: defaultRange, exit_margin, crowd_radius }) {
  /** @type {(from: Place, to: Place, metres: number, colour: string, name: string) => void} */
  const ring = (from, to, metres, colour, name) => {
    const [[x0, y0], [x1, y1], radius] = [project(from), project(to), metres * scale];
    const [left, top] = [Math.min(x0, x1) - radius, Math.min(y0, y1) - radius];
    pen.beginPath();
    pen.roundRect(left, top, Math.abs(x1 - x0) + 2 * radius, Math.abs(y1 - y0) + 2 * radius, radius);
    pen.setLineDash(name ? [] : [3, 5]);
    [pen.strokeStyle, pen.fillStyle] = [`${colour}77`, `${colour}08`];
    pen.stroke();
    pen.fill();
    [pen.fillStyle, pen.textAlign] = [colour, "center"];
    if (!name || radius < 40) return;
    const caption = `${name} ${Math.round(metres)} m`;
    pen.save();
    [pen.strokeStyle, pen.lineWidth, pen.lineJoin] = ["#0f1520", 5, "round"];
    pen.strokeText(caption, (x0 + x1) / 2, top - 5);
    pen.fillText(caption, (x0 + x1) / 2, top - 5);
    pen.restore();
  };
  if (!view) return;
  pen.save();
  const [range, name] = selected ? [selected.range, `${selected.name}'s range`] : [defaultRange, "default range"];
  const crowdRadius = selected?.crowd_radius ?? crowd_radius;
  for (const { min, max, scale: rangeScale } of view.vantages) {
    if (crowdRadius > 0) ring(min, max, crowdRadius, CROWD_COLOUR, "crowd radius");
    if (range === null) continue;
    ring(min, max, range * rangeScale + exit_margin, "#8d9ab1", "");
    ring(min, max, range * rangeScale, "#8fb8f0", name);
  }
  if (view.pawn) ring(view.pawn.at, view.pawn.at, view.engagement_radius, "#fb7185", "engaged");
  pen.restore();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Dot} dot
 * @param {number} x
 * @param {number} y
 * @param {boolean} isPawn
 * @param {boolean} isSelected
 */
function drawDot(pen, dot, x, y, isPawn, isSelected) {
  pen.fillStyle = isPawn ? "#ffffff" : kindOf(dot).colour;
  // Figures come in their thousands, and a square costs a fraction of a path.
  if (dot.tier === "crowd" && !isSelected) return pen.fillRect(x - 1, y - 1, 2, 2);
  pen.beginPath();
  if (dot.tier === "far") for (const [dx, dy] of [[6, 0], [0, 6], [-6, 0], [0, -6]]) pen.lineTo(x + dx, y + dy);
  else pen.arc(x, y, isPawn ? 5 : dot.tier === "near" || dot.is_covered ? 2.8 : 1.8, 0, 2 * Math.PI);
  pen.fill();
  if (!isSelected) return;
  [pen.strokeStyle, pen.lineWidth] = ["#ffffff", 1.5];
  pen.beginPath();
  pen.arc(x, y, 8, 0, 2 * Math.PI);
  pen.stroke();
}
