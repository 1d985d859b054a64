// The true world beside what one viewer's client shows, at any time between the recorded frames.
/* global select, lastAtOrBefore, Pane, THRONG */
/* exported CrowdMap */

const SEEN_LAYERS = /** @type {const} */ (["covered", "markers", "figures", "thinned", "full_rate"]);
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
    this.isThrong = data.frames.some((frame) => frame.truth.length > THRONG);
    this.whole = this.frameEverything();
    /** @type {Point | null} In the pixels of either pane. */
    this.pointer = null;
    this.eye = 0;
    this.panes = ["#truth", "#seen"].map((id) => new Pane(id, data));
    for (const { canvas } of this.panes) {
      canvas.onpointermove = (event) => (this.pointer = [event.offsetX, event.offsetY]);
      canvas.onpointerleave = () => (this.pointer = null);
    }
    select(".legend .wall", HTMLElement).hidden = !data.walls.length;
    select("#viewer", HTMLElement).textContent = data.ids[data.viewer];
    for (const layer of /** @type {const} */ (["markers", "figures", "covered"])) {
      select(`.legend .${layer}`, HTMLElement).hidden = !data.frames.some((frame) => frame[layer].length);
    }
  }

  /** Whether the world spreads so far that what the viewer sees would be a speck. */
  get isVast() {
    return Math.max(...this.whole.reach) > 3 * Math.max(this.data.range, this.data.crowd_radius);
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
      return unbroken && (offset >= 0 || !this.isThrong) ? this.sightings(frame, layers) : new Map();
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
    this.eye = frames[index].eye;
    this.panes[0].draw(camera, centre, [...truth.values()], this);
    this.panes[1].draw(camera, centre, [...seen.values()], this);

    const [existing, replicas, markers, figures] = frames[index].counts;
    const count = (/** @type {number} */ number, /** @type {string} */ what) => `${number.toLocaleString("en")} ${what}`;
    const tiers = [count(replicas, "held"), figures && count(figures, "in the crowd"), markers && count(markers, "far")];
    select("#truth-count", HTMLElement).textContent = exists ? count(existing, "in the world") : "";
    select("#seen-count", HTMLElement).textContent = exists ? tiers.filter(Boolean).join(", ") : "not in the world now";
  }
}
