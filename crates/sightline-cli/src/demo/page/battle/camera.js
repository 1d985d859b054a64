import { rules } from "../setup.js";

/** @import { Pen } from "../draw/pen.js" */
/** @import { Place } from "../protocol.js" */

/** From the eye to what it looks at, in metres. */
const [NEAREST, FIRST] = [14, 45];
/** From this far out, the eye leaves the player for the middle of the island. */
const LETTING_GO = 100;
/** The distance to a screen whose mean side is 2. */
const FOCAL_LENGTH = 1.9;
/** How steeply it looks down, in radians: low among the soldiers, and higher over the whole island. */
const [LOW, HIGH] = [0.31, 0.7];
/** How fast a zoom or a jump is made up, per second. */
const EAGERNESS = 9;

/** Looks north and down at the player, or from far enough at the whole battle. */
export class Camera {
  #canvas;
  #wanted = FIRST;
  #distance = FIRST;
  /** @type {Place} */
  #player = { x: 0, z: 0 };
  #eye = [0, 0, 0];
  #tilt = [1, 0];

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#canvas = canvas;
  }

  /** In metres. */
  get distance() {
    return this.#distance;
  }

  /** What the shaders need of it. */
  get uniforms() {
    const { clientWidth, clientHeight } = this.#canvas;
    const lens = [clientWidth, clientHeight].map((side) => (2 * this.#focalPixels) / side);
    return { eye: this.#eye, tilt: this.#tilt, lens, range: [this.#distance] };
  }

  get #focalPixels() {
    return (FOCAL_LENGTH * Math.sqrt(this.#canvas.clientWidth * this.#canvas.clientHeight)) / 2;
  }

  /** The distance from which the island fits the window. */
  get #farthest() {
    const { clientWidth, clientHeight } = this.#canvas;
    return (1.85 * rules.islandRadius * this.#focalPixels) / Math.min(clientWidth, 1.35 * clientHeight);
  }

  /** @param {number} factor Above 1 to go farther out. */
  zoom(factor) {
    this.#wanted = clamp(this.#wanted * factor, NEAREST, this.#farthest);
  }

  /**
   * @param {Place | undefined} player
   * @param {number} elapsed Seconds since the last frame.
   */
  follow(player, elapsed) {
    this.#player = player ?? this.#player;
    this.#distance *= (this.#wanted / this.#distance) ** (1 - Math.exp(-EAGERNESS * elapsed));
    const out = clamp((this.#distance - LETTING_GO) / Math.max(1, this.#farthest - LETTING_GO), 0, 1);
    const pitch = LOW + (HIGH - LOW) * out + 0.3 * (NEAREST / this.#distance);
    const [cos, sin] = (this.#tilt = [Math.cos(pitch), Math.sin(pitch)]);
    // The near shore looks larger than the far one, so the island is centred from south of its middle.
    const [x, z] = [this.#player.x * (1 - out), this.#player.z * (1 - out) + 0.16 * rules.islandRadius * out];
    this.#eye = [x, 1 + sin * this.#distance, z + cos * this.#distance];
  }

  /**
   * Where in the window a point is, and how many pixels a metre is there. That is not above 0 behind the eye.
   * @param {Place} place
   * @param {number} height
   */
  project({ x, z }, height) {
    const [[cos, sin], eye] = [this.#tilt, this.#eye];
    const [up, north] = [height - eye[1], eye[2] - z];
    const scale = this.#focalPixels / (north * cos - up * sin);
    const [right, down] = [(x - eye[0]) * scale, -(up * cos + north * sin) * scale];
    return { x: this.#canvas.clientWidth / 2 + right, z: this.#canvas.clientHeight / 2 + down, scale };
  }

  /**
   * Draws in metres about a point, on the level plane through it or facing the eye.
   * @param {Pen} pen In the window's pixels.
   * @param {Place} place
   * @param {number} height
   * @param {"level" | "upright"} plane
   * @param {() => void} draw
   */
  drawAt(pen, place, height, plane, draw) {
    const at = this.project(place, height);
    if (!(at.scale > 0 && at.scale < this.#focalPixels / 4)) return;
    const south = plane === "level" ? this.project({ x: place.x, z: place.z + 1 }, height) : { x: at.x, z: at.z + at.scale };
    pen.save();
    pen.transform(at.scale, 0, south.x - at.x, south.z - at.z, at.x, at.z);
    draw();
    pen.restore();
  }

  /**
   * The yaw from the player to what lies under a point of the window, at the height of a chest.
   * @param {Place} point
   */
  yawTo(point) {
    const [[cos, sin], eye, { clientWidth, clientHeight }] = [this.#tilt, this.#eye, this.#canvas];
    const [right, up] = [point.x - clientWidth / 2, clientHeight / 2 - point.z].map((pixels) => pixels / this.#focalPixels);
    // A point in the sky counts as one on the horizon.
    const reach = (eye[1] - 1) / Math.max(1e-3, sin - up * cos);
    return Math.atan2(eye[0] + right * reach - this.#player.x, eye[2] - (cos + up * sin) * reach - this.#player.z);
  }
}

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
