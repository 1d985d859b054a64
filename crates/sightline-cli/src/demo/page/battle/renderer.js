import { TAU, scatter } from "../draw/pen.js";
import { rules } from "../setup.js";
import { Batch, batchProgram } from "./batch.js";
import { Cast } from "./cast.js";
import { PLAYER, TEAMS } from "./colours.js";
import { Land } from "./land.js";
import { MODELS } from "./models.js";

/** @import { View } from "../game.js" */
/** @import { Gl } from "./program.js" */

const STILL = { stride: 0, pace: 0, guard: 0, fall: 0 };

/** All that lives in one WebGL context. */
export class Renderer {
  #gl;
  #land;
  #program;
  #batches;
  #cast;

  /** @param {Gl} gl */
  constructor(gl) {
    const batches = Object.fromEntries(Object.entries(MODELS).map(([name, model]) => [name, new Batch(gl, model)]));
    const { tree, tent, lantern, ...moving } = batches;
    plant(tree, tent);
    lantern.add(rules.lantern[0], 0, rules.lantern[1], 0, PLAYER, STILL);
    this.#gl = gl;
    this.#land = new Land(gl);
    this.#program = batchProgram(gl);
    this.#batches = batches;
    this.#cast = new Cast(moving);
  }

  /** How many the last frame drew. */
  get counts() {
    return { ...this.#cast.counts, soldier: this.#batches.soldier.count };
  }

  /**
   * @param {View | null} view
   * @param {number} elapsed Seconds since the last frame.
   * @param {boolean} isTinted
   * @param {Record<string, number[]>} uniforms
   */
  draw(view, elapsed, isTinted, uniforms) {
    const [gl, batches] = [this.#gl, Object.values(this.#batches)];
    this.#cast.fill(view, elapsed, isTinted);
    gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    gl.clear(gl.DEPTH_BUFFER_BIT | gl.STENCIL_BUFFER_BIT);
    gl.disable(gl.DEPTH_TEST);
    this.#land.draw(uniforms);

    // The stencil lets shadows darken a pixel only once.
    for (const feature of [gl.BLEND, gl.STENCIL_TEST]) gl.enable(feature);
    gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
    gl.stencilFunc(gl.EQUAL, 0, 0xff);
    gl.stencilOp(gl.KEEP, gl.KEEP, gl.INCR);
    this.#program.use({ ...uniforms, isShadow: [1] });
    for (const batch of batches) batch.draw();

    for (const feature of [gl.BLEND, gl.STENCIL_TEST]) gl.disable(feature);
    gl.enable(gl.DEPTH_TEST);
    this.#program.use({ isShadow: [0] });
    for (const batch of batches) batch.draw();
  }
}

/**
 * Rings the island with woods, and pitches a camp behind each army.
 * @param {Batch} trees
 * @param {Batch} tents
 */
function plant(trees, tents) {
  const [random, radius] = [scatter(3), rules.islandRadius];
  for (let count = 0; count < radius * 5; count++) {
    const [angle, inland, shade] = [random() * TAU, random(), random()];
    const [x, z] = [Math.sin(angle), Math.cos(angle)].map((part) => part * (radius - 7 - inland * 30));
    const isWooded = inland < 0.45 + 0.4 * Math.sin(angle * 7) + 0.3 * Math.sin(angle * 17) && Math.abs(z) > radius * 0.25;
    if (isWooded) trees.add(x, -random() * 1.5, z, angle, [0.025 + shade * 0.07, 0.1 + shade * 0.07, 0.035, 0], STILL);
  }
  for (let count = 0; count < 28; count++) {
    const [team, row, place] = [count % 2, Math.floor(count / 14), (Math.floor(count / 2) % 7) - 3];
    const [x, z] = [radius * 0.97 - 12 - row * 9 - random() * 3, (place + row / 2 + random() * 0.3) * radius * 0.05];
    tents.add(team ? x : -x, 0, z, random() * TAU, TEAMS[team][count % 8], STILL);
  }
}
