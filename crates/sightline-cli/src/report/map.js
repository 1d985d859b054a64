// The true crowd beside what one viewer's client shows, at any time between the recorded frames.
/* global select, blankCanvas, colour, roundStep, lastAtOrBefore, formatMetres */
/* exported CrowdMap */

/** @typedef {[x: number, z: number]} Point */
/** @typedef {{ entity: number, layer: Layer, at: Point, earlier: Point }} Sighting */
/** @typedef {{ centre: Point, reach: Point }} Camera The reach is the metres to show each way. */

const SEEN_LAYERS = /** @type {const} */ (["markers", "thinned", "full_rate"]);
const TRAIL_FRAMES = 8;

/**
 * @param {Point} from
 * @param {Point} to
 * @param {number} share
 * @returns {Point}
 */
function between(from, to, share) {
  return [from[0] + (to[0] - from[0]) * share, from[1] + (to[1] - from[1]) * share];
}

class CrowdMap {
  /** @param {MapData} data */
  constructor(data) {
    this.data = data;
    this.whole = this.frameEverything();
    /** @type {Point | null} In the pixels of either pane. */
    this.pointer = null;
    this.panes = ["#truth", "#seen"].map((id) => select(id, HTMLCanvasElement));
    for (const pane of this.panes) {
      pane.onpointermove = (event) => (this.pointer = [event.offsetX, event.offsetY]);
      pane.onpointerleave = () => (this.pointer = null);
    }
    select("#viewer", HTMLElement).textContent = data.ids[data.viewer];
    select(".legend .markers", HTMLElement).hidden = !data.frames.some((frame) => frame.markers.length);
  }

  /** Whether the crowd spreads so far beyond the range that the viewer's share would be a speck. */
  get isVast() {
    return Math.max(...this.whole.reach) > 3 * this.data.range;
  }

  /**
   * `time` if the viewer exists then, or else the next time that it does.
   * @param {number} time
   */
  nextPresence(time) {
    const { frames, step } = this.data;
    return Math.max(time, frames.find((frame) => frame.time + step > time - step / 4)?.time ?? time);
  }

  /** @returns {Camera} */
  frameEverything() {
    const [low, high] = /** @type {Point[]} */ ([[Infinity, Infinity], [-Infinity, -Infinity]]);
    for (const frame of this.data.frames) {
      for (const { at } of this.sightings(frame, ["truth"]).values()) {
        for (const axis of [0, 1]) {
          low[axis] = Math.min(low[axis], at[axis]);
          high[axis] = Math.max(high[axis], at[axis]);
        }
      }
    }
    const reach = (/** @type {number} */ axis) => Math.max(0.5, 0.53 * (high[axis] - low[axis]));
    return { centre: between(low, high, 0.5), reach: [reach(0), reach(1)] };
  }

  /**
   * @param {Frame} frame
   * @param {readonly Layer[]} layers
   * @returns {Map<number, Sighting>}
   */
  sightings(frame, layers) {
    const found = new Map();
    for (const layer of layers) {
      for (const [entity, x, z] of frame[layer]) {
        const at = [frame.origin[0] + x * this.data.quantum, frame.origin[1] + z * this.data.quantum];
        found.set(entity, { entity, layer, at, earlier: at });
      }
    }
    return found;
  }

  /**
   * What `layers` hold `share` of the way from frame `index` to the next, each with the tail of its trail.
   * @param {number} index
   * @param {number} share
   * @param {readonly Layer[]} layers
   */
  moment(index, share, layers) {
    const { frames, step } = this.data;
    const [now, next, old, lessOld] = [0, 1, -TRAIL_FRAMES, 1 - TRAIL_FRAMES].map((offset) => {
      const frame = frames[index + offset];
      const unbroken = frame && Math.abs(frame.time - frames[index].time - offset * step) < step / 2;
      return unbroken ? this.sightings(frame, layers) : new Map();
    });
    for (const [entity, sighting] of now) {
      sighting.at = between(sighting.at, next.get(entity)?.at ?? sighting.at, share);
      const trailed = old.has(entity) && lessOld.has(entity);
      sighting.earlier = trailed ? between(old.get(entity).at, lessOld.get(entity).at, share) : sighting.at;
    }
    return /** @type {Map<number, Sighting>} */ (now);
  }

  /**
   * @param {number} time
   * @param {boolean} follow Whether to centre on the viewer, or else show everything.
   */
  draw(time, follow) {
    const { frames, step, range, viewer } = this.data;
    const index = lastAtOrBefore(frames, time);
    const share = (time - frames[index].time) / step;
    const exists = share > -1 && share < 1.5;
    const [truth, seen] = [/** @type {const} */ (["truth"]), SEEN_LAYERS].map((layers) =>
      exists ? this.moment(index, Math.min(1, Math.max(0, share)), layers) : new Map(),
    );
    for (const [entity, sighting] of truth) sighting.layer = seen.get(entity)?.layer ?? "truth";

    const centre = truth.get(viewer)?.at ?? frames[index].origin;
    const reach = Math.min(1.5 * range, Math.max(...this.whole.reach));
    /** @type {Camera} */
    const camera = follow ? { centre, reach: [reach, reach] } : this.whole;
    this.drawPane(this.panes[0], camera, centre, [...truth.values()]);
    this.drawPane(this.panes[1], camera, centre, [...seen.values()]);

    const [existing, replicas, markers] = frames[index].counts;
    const held = markers ? `${replicas} held, ${markers} far` : `${replicas} held`;
    select("#truth-count", HTMLElement).textContent = exists ? `${existing} in the world` : "";
    select("#seen-count", HTMLElement).textContent = exists ? held : "not in the world now";
  }

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Camera} camera
   * @param {Point} viewerAt
   * @param {Sighting[]} sightings
   */
  drawPane(canvas, { centre, reach }, viewerAt, sightings) {
    const { pen, width, height } = blankCanvas(canvas);
    const scale = Math.min(width / reach[0], height / reach[1]) / 2;
    if (!(scale > 0)) return;
    /** @type {(point: Point) => Point} */
    const pixel = ([x, z]) => [width / 2 + (x - centre[0]) * scale, height / 2 - (z - centre[1]) * scale];
    const circle = (/** @type {Point} */ at, /** @type {number} */ radius) => {
      pen.beginPath();
      pen.arc(...pixel(at), radius, 0, 2 * Math.PI);
    };

    const square = roundStep(50 / scale);
    const side = square * scale;
    const [left, top] = pixel([0, 0]);
    pen.fillStyle = colour("card");
    for (let x = left % side; x < width; x += side) pen.fillRect(x, 0, 1, height);
    for (let y = top % side; y < height; y += side) pen.fillRect(0, y, width, 1);

    if (sightings.length && this.data.range * scale < width + height) {
      circle(viewerAt, this.data.range * scale);
      pen.fillStyle = `${colour("full_rate")}0a`;
      pen.fill();
      pen.strokeStyle = colour("truth");
      pen.setLineDash([3, 5]);
      pen.stroke();
      pen.setLineDash([]);
    }

    const pawn = sightings.filter(({ entity }) => entity === this.data.viewer);
    for (const { entity, layer, at, earlier } of [...sightings, ...pawn]) {
      const isPawn = entity === this.data.viewer;
      pen.fillStyle = colour(isPawn ? "pawn" : layer);
      pen.strokeStyle = `${pen.fillStyle}40`;
      pen.lineWidth = 2;
      pen.beginPath();
      pen.moveTo(...pixel(earlier));
      pen.lineTo(...pixel(at));
      pen.stroke();
      circle(at, isPawn ? 5 : layer === "truth" ? 2 : 2.75);
      pen.fill();
    }

    pen.fillStyle = colour("quiet");
    pen.fillText(`squares of ${formatMetres(square)}`, 10, height - 10);
    this.labelPointed(pen, sightings, pixel);
  }

  /**
   * Names the entity under the pointer.
   * @param {CanvasRenderingContext2D} pen
   * @param {Sighting[]} sightings
   * @param {(point: Point) => Point} pixel
   */
  labelPointed(pen, sightings, pixel) {
    const pointer = this.pointer;
    if (!pointer) return;
    const [nearest] = sightings
      .map(({ entity, at }) => ({ entity, at: pixel(at) }))
      .map(({ entity, at }) => ({ entity, at, distance: Math.hypot(at[0] - pointer[0], at[1] - pointer[1]) }))
      .sort((a, b) => a.distance - b.distance);
    if (!nearest || nearest.distance > 14) return;
    pen.textAlign = "center";
    pen.lineWidth = 4;
    pen.strokeStyle = colour("ground");
    pen.fillStyle = colour("text");
    pen.strokeText(this.data.ids[nearest.entity], nearest.at[0], nearest.at[1] - 10);
    pen.fillText(this.data.ids[nearest.entity], nearest.at[0], nearest.at[1] - 10);
  }
}
