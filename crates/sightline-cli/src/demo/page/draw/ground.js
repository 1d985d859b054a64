import { rules } from "../setup.js";
import { GOLD, SHADOW, TAU, at, glow, line, oval, penOf, ring, scatter } from "./pen.js";

/** @import { Place } from "../protocol.js" */
/** @import { Pen } from "./pen.js" */

const TILE = 16;
const PLAZA_RADIUS = 13;
const ROAD_HALF_WIDTH = 1.7;
const BEACH = 6;

/** The island. It never changes, so each tile is painted once and kept while it is on screen. */
export class Ground {
  /** @type {Map<string, HTMLCanvasElement>} */
  #tiles = new Map();

  /**
   * Pixels per metre, near the wish, at which tiles meet without a seam.
   * @param {number} wish
   */
  static scaleNear(wish) {
    return Math.max(1, Math.round(wish * TILE)) / TILE;
  }

  /**
   * @param {Pen} pen Untransformed.
   * @param {Place} origin The pixel at which the world's origin is.
   * @param {number} scale
   */
  draw(pen, origin, scale) {
    const [size, kept] = [TILE * scale, this.#tiles];
    this.#tiles = new Map();
    for (let row = Math.floor(-origin.z / size); origin.z + row * size < pen.canvas.height; row++) {
      for (let column = Math.floor(-origin.x / size); origin.x + column * size < pen.canvas.width; column++) {
        const key = `${column} ${row} ${size}`;
        const tile = kept.get(key) ?? paintTile(column, row, scale);
        this.#tiles.set(key, tile);
        pen.drawImage(tile, origin.x + column * size, origin.z + row * size);
      }
    }
  }
}

/** @type {(column: number, row: number, scale: number) => HTMLCanvasElement} */
const paintTile = (column, row, scale) => {
  const tile = Object.assign(document.createElement("canvas"), { width: TILE * scale, height: TILE * scale });
  const pen = penOf(tile);
  pen.setTransform(scale, 0, 0, scale, -column * TILE * scale, -row * TILE * scale);
  /** Things are scattered over the neighbours too, since they overhang. @type {(count: number, paint: Sprinkle) => void} */
  const sprinkle = (count, paint) => {
    for (let near = 0; near < 9; near++) {
      const [i, j] = [column + (near % 3) - 1, row + Math.floor(near / 3) - 1];
      for (let n = 0; n < count; n++) {
        const random = scatter(i * 7.13 + j * 131.7 + n * 0.371 + count);
        paint(pen, (i + random()) * TILE, (j + random()) * TILE, random);
      }
    }
  };
  paintLand(pen);
  sprinkle(7, paintPatch);
  paintRoads(pen);
  sprinkle(36, paintDetail);
  if (Math.hypot(column + 0.5, row + 0.5) * TILE < PLAZA_RADIUS + TILE) paintPlaza(pen);
  paintLight(pen);
  sprinkle(2, paintShrub);
  return tile;
};

/** @typedef {(pen: Pen, x: number, z: number, random: () => number) => void} Sprinkle */

/** @param {Pen} pen */
function paintLand(pen) {
  /** @type {[string, number][]} From the deep sea inwards, by distance from the shore. */
  const bands = [
    ["#0c2a40", 500], ["#0f3a52", 20], ["#155068", 11], ["#22707f", 5.5], ["#a9d6d0", 1.9], ["#8d8468", 1.5],
    ["#b3a37c", 0], ["#41634a", 1 - BEACH], ["#27503f", -BEACH],
  ];
  for (const [paint, beyond] of bands) oval(pen, paint, 0, 0, rules.islandRadius + beyond);
}

/** @type {Sprinkle} */
const paintPatch = (pen, x, z, random) => {
  const radius = 2 + random() * 4;
  if (Math.hypot(x, z) + radius > rules.islandRadius - BEACH) return;
  oval(pen, random() < 0.5 ? "#6fae6a0f" : "#08243014", x, z, radius, radius * 0.7);
};

/** @param {Pen} pen */
function paintRoads(pen) {
  const end = rules.islandRadius - BEACH;
  for (const [paint, width] of /** @type {const} */ ([["#3b5744", 2.5], ["#5c6350", 2]])) {
    line(pen, paint, width * ROAD_HALF_WIDTH, -end, 0, end, 0);
    line(pen, paint, width * ROAD_HALF_WIDTH, 0, -end, 0, end);
  }
}

/** @type {Sprinkle} */
const paintDetail = (pen, x, z, random) => {
  const [offshore, luck] = [Math.hypot(x, z) - rules.islandRadius, random()];
  if (offshore > 3) {
    if (luck < 0.2) line(pen, "#bfe9f022", 0.12, x, z, x + 0.6 + random() * 1.2, z);
  } else if (offshore > -BEACH || Math.min(Math.abs(x), Math.abs(z)) < ROAD_HALF_WIDTH + 0.3) {
    if (offshore < 0) oval(pen, luck < 0.5 ? "#ffffff14" : "#0000001a", x, z, 0.2 + luck * 0.25, 0.18);
  } else if (luck < 0.18) {
    oval(pen, ["#f2e3a6a0", "#e9a7c0a0", "#b7d4f5a0"][Math.floor(random() * 3)], x, z, 0.1);
  } else {
    for (const lean of [-0.16, 0, 0.16]) line(pen, "#6aa56e38", 0.07, x + lean / 2, z, x + lean * 1.3, z - 0.34);
  }
};

/** @type {Sprinkle} */
const paintShrub = (pen, x, z, random) => {
  const [distance, size] = [Math.hypot(x, z), 0.6 + random() * 0.7];
  const isInTheWay =
    Math.min(Math.abs(x), Math.abs(z)) < ROAD_HALF_WIDTH + 3 ||
    Math.hypot(x - rules.lantern[0], z - rules.lantern[1]) < rules.lanternRadius + 4;
  if (isInTheWay || distance < PLAZA_RADIUS + 4 || distance > rules.islandRadius - BEACH - 2) return;
  const [dark, light] = random() < 0.25 ? ["#4b5d62", "#6b7e80"] : ["#1d4636", "#33694a"];
  at(pen, x, z, () => {
    pen.scale(size, size);
    oval(pen, SHADOW, 0.2, 0.55, 1.7, 0.6);
    for (const [across, up, radius] of [[0, -0.35, 0.95], [-0.85, 0.1, 0.7], [0.85, 0.15, 0.62]]) {
      oval(pen, dark, across, up, radius);
      oval(pen, light, across - 0.1, up - 0.18, radius * 0.74, radius * 0.66);
    }
  });
};

/** @param {Pen} pen */
function paintPlaza(pen) {
  const random = scatter(1);
  oval(pen, "#2b3a40", 0, 0, PLAZA_RADIUS + 0.2);
  pen.lineCap = "butt";
  for (let radius = PLAZA_RADIUS - 0.6; radius > 1.5; radius -= 1.3) {
    const [stones, start, mortar] = [Math.round(radius * 3.2), random(), 0.1 / radius];
    for (let stone = 0; stone < stones; stone++) {
      const [from, paint] = [start + (stone / stones) * TAU, `hsl(${190 + random() * 25} 11% ${27 + random() * 6}%)`];
      ring(pen, paint, 1.2, 0, 0, radius, from, from + TAU / stones - mortar);
    }
  }
  oval(pen, "#6d6246", 0, 0, 1.3);
}

/** @param {Pen} pen */
function paintLight(pen) {
  const [x, z] = rules.lantern;
  glow(pen, 40, 0.4, 0, 0, rules.bankRadius * 2.2);
  glow(pen, 275, 0.6, x, z, rules.lanternRadius * 1.6);
  pen.setLineDash([0.5, 0.5]);
  ring(pen, `${GOLD}90`, 0.1, 0, 0, rules.bankRadius);
  ring(pen, "#d9b3ff90", 0.1, x, z, rules.lanternRadius);
  pen.setLineDash([]);
  oval(pen, SHADOW, x, z + 0.1, 0.7, 0.3);
  line(pen, "#1a1d2b", 0.22, x, z, x, z - 2.2);
  glow(pen, 280, 1, x, z - 2.4, 2.2);
  oval(pen, "#f6eaff", x, z - 2.4, 0.3, 0.4);
}
