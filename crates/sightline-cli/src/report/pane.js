// One of the map's two canvases: a grid, the walls, the viewer's range, and a dot for each entity.
/* global select, blankCanvas, colour, roundStep, formatMetres */
/* exported Pane, THRONG */

/** @typedef {[x: number, z: number]} Point */
/** @typedef {{ entity: number, layer: Layer, at: Point, earlier: Point }} Sighting */
/** @typedef {{ centre: Point, reach: Point }} Camera The reach is the metres to show each way. */

/** With more entities than this, round dots with trails would hide each other, and be slow to draw. */
const THRONG = 2000;
/** From the bottom up. */
const LAYERS = /** @type {const} */ (["truth", "covered", "figures", "markers", "thinned", "full_rate"]);

class Pane {
  /**
   * @param {string} selector
   * @param {MapData} data
   */
  constructor(selector, data) {
    this.canvas = select(selector, HTMLCanvasElement);
    this.data = data;
  }

  /**
   * @param {Camera} camera
   * @param {Point} viewerAt
   * @param {Sighting[]} sightings
   * @param {{ isThrong: boolean, pointer: Point | null, eye: number }} options The pointer is in pixels.
   */
  draw({ centre, reach }, viewerAt, sightings, { isThrong, pointer, eye }) {
    const { pen, width, height } = blankCanvas(this.canvas);
    const scale = Math.min(width / reach[0], height / reach[1]) / 2;
    if (!(scale > 0)) return;
    /** @type {(point: Point) => Point} */
    const pixel = ([x, z]) => [width / 2 + (x - centre[0]) * scale, height / 2 - (z - centre[1]) * scale];
    const circle = (/** @type {Point} */ at, /** @type {number} */ radius) => {
      pen.beginPath();
      pen.arc(...pixel(at), radius, 0, 2 * Math.PI);
    };
    const dot = (/** @type {Sighting} */ { at, earlier }, /** @type {number} */ radius) => {
      pen.beginPath();
      pen.moveTo(...pixel(earlier));
      pen.lineTo(...pixel(at));
      pen.stroke();
      circle(at, radius);
      pen.fill();
    };
    const speck = (/** @type {Sighting} */ { at }, /** @type {number} */ side) => {
      const [x, y] = pixel(at);
      pen.fillRect(x - side / 2, y - side / 2, side, side);
    };
    const dip = (/** @type {string} */ name) => {
      pen.fillStyle = colour(name);
      pen.strokeStyle = `${pen.fillStyle}40`;
    };

    const square = roundStep(50 / scale);
    const side = square * scale;
    const [left, top] = pixel([0, 0]);
    pen.fillStyle = colour("card");
    for (let x = left % side; x < width; x += side) pen.fillRect(x, 0, 1, height);
    for (let y = top % side; y < height; y += side) pen.fillRect(0, y, width, 1);

    this.drawWalls(pen, pixel, eye);

    if (sightings.length && this.data.range * scale < width + height) {
      circle(viewerAt, this.data.range * scale);
      pen.fillStyle = `${colour("full_rate")}0a`;
      pen.fill();
      pen.strokeStyle = colour("truth");
      pen.setLineDash([3, 5]);
      pen.stroke();
      pen.setLineDash([]);
    }

    pen.lineWidth = 2;
    for (const layer of LAYERS) {
      dip(layer);
      const size = layer === "truth" || layer === "figures" ? 2 : 2.75;
      for (const sighting of sightings) if (sighting.layer === layer) (isThrong ? speck : dot)(sighting, size);
    }
    dip("pawn");
    for (const sighting of sightings) if (sighting.entity === this.data.viewer) dot(sighting, 5);

    label(pen, `squares of ${formatMetres(square)}`, [10, height - 10], "quiet");
    if (pointer) this.labelPointed(pen, sightings, pixel, pointer);
  }

  /**
   * Those above or below the viewer's eye are faint.
   * @param {CanvasRenderingContext2D} pen
   * @param {(point: Point) => Point} pixel
   * @param {number} eye
   */
  drawWalls(pen, pixel, eye) {
    for (const isLevel of [false, true]) {
      pen.beginPath();
      for (const [x0, z0, x1, z1, low, high] of this.data.walls) {
        if ((low <= eye && eye <= high) !== isLevel) continue;
        pen.moveTo(...pixel([x0, z0]));
        pen.lineTo(...pixel([x1, z1]));
      }
      pen.strokeStyle = colour(isLevel ? "wall" : "line");
      pen.stroke();
    }
  }

  /**
   * Names the entity under the pointer.
   * @param {CanvasRenderingContext2D} pen
   * @param {Sighting[]} sightings
   * @param {(point: Point) => Point} pixel
   * @param {Point} pointer
   */
  labelPointed(pen, sightings, pixel, pointer) {
    const [nearest] = sightings
      .map(({ entity, at }) => ({ entity, at: pixel(at) }))
      .map(({ entity, at }) => ({ entity, at, distance: Math.hypot(at[0] - pointer[0], at[1] - pointer[1]) }))
      .filter(({ distance }) => distance <= 14)
      .sort((a, b) => a.distance - b.distance);
    if (!nearest) return;
    pen.textAlign = "center";
    label(pen, this.data.ids[nearest.entity], [nearest.at[0], nearest.at[1] - 10], "text");
  }
}

/**
 * Text with an outline, so that it reads over dots.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {Point} at In pixels.
 * @param {string} shade
 */
function label(pen, text, at, shade) {
  pen.lineWidth = 4;
  pen.strokeStyle = colour("ground");
  pen.fillStyle = colour(shade);
  pen.strokeText(text, ...at);
  pen.fillText(text, ...at);
}
