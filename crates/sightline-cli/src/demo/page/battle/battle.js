import { fitToWindow, penOf } from "../draw/pen.js";
import { element } from "../elements.js";
import { Camera } from "./camera.js";
import { drawOverlay } from "./overlay.js";
import { Renderer } from "./renderer.js";

/** @import { View } from "../game.js" */

/** Draws the island in three dimensions, for a game with a crowd. */
export class Battle {
  /** @readonly */
  camera;
  #pen;
  #field = element("field", HTMLCanvasElement);
  #tint = element("tint", HTMLInputElement);
  #renderer;
  #drawnAt = 0;

  /**
   * Throws if the browser has no WebGL 2.
   * @param {HTMLCanvasElement} canvas It fills the window, over the field.
   */
  constructor(canvas) {
    const gl = this.#field.getContext("webgl2", { alpha: false, stencil: true, powerPreference: "high-performance" });
    if (!gl) throw new Error("This browser has no WebGL 2, which draws the crowd. Turn on its graphics acceleration.");
    this.camera = new Camera(canvas);
    this.#pen = penOf(canvas);
    this.#renderer = new Renderer(gl);
    // A lost context is restored only if its event is cancelled.
    this.#field.addEventListener("webglcontextlost", (event) => event.preventDefault());
    this.#field.addEventListener("webglcontextrestored", () => (this.#renderer = new Renderer(gl)));
    // With the focus, it would take the space bar from the shield.
    this.#tint.addEventListener("click", () => this.#tint.blur());
    addEventListener("keydown", ({ code, repeat, ctrlKey, metaKey }) => {
      if (code === "KeyT" && !repeat && !ctrlKey && !metaKey && this.#tint.checkVisibility()) this.#tint.click();
    });
  }

  /**
   * @param {View | null} view `null` for the empty island.
   * @param {number} seconds
   */
  draw(view, seconds) {
    const [pen, camera, elapsed] = [this.#pen, this.camera, seconds - this.#drawnAt];
    this.#drawnAt = seconds;
    camera.follow(view?.own, elapsed);
    fitToWindow(this.#field);
    this.#renderer.draw(view, elapsed, this.#tint.checked, { ...camera.uniforms, seconds: [seconds] });

    const density = fitToWindow(pen.canvas);
    pen.reset();
    pen.scale(density, density);
    if (view) drawOverlay(pen, camera, view);

    const counts = { ...this.#renderer.counts, metres: Math.round(camera.distance) };
    for (const [name, count] of Object.entries(counts)) {
      const [cell, text] = [element(`drawn-${name}`, HTMLElement), count.toLocaleString("en")];
      if (cell.textContent !== text) cell.textContent = text;
    }
  }
}
