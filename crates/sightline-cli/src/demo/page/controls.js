import { Fingers } from "./fingers.js";

/** @import { Intent, Place } from "./protocol.js" */

/** The keyboard, the mouse and the touch screen. Keys go by position, so that they lie the same on every layout. */
export class Controls {
  /** @type {Set<string>} Key codes, and "Mouse0" and so on. */
  #down = new Set();
  /** A click may be over before the next input is read. */
  #clicked = false;
  #yaw = 0;
  #surface;
  #fingers;

  /** @param {HTMLElement} surface It fills the window, and the pawn is at its centre. */
  constructor(surface) {
    this.#surface = surface;
    this.#fingers = new Fingers(surface);
    addEventListener("keydown", (event) => event.metaKey || this.#down.add(event.code));
    addEventListener("keyup", (event) => this.#down.delete(event.code));
    addEventListener("blur", () => this.#down.clear());
    addEventListener("mouseup", (event) => this.#down.delete(`Mouse${event.button}`));
    addEventListener("mousemove", ({ clientX, clientY }) => this.#aimAt({ x: clientX, z: clientY }));
    surface.addEventListener("contextmenu", (event) => event.preventDefault());
    surface.addEventListener("mousedown", (event) => {
      this.#down.add(`Mouse${event.button}`);
      this.#clicked ||= event.button === 0;
    });
  }

  /** @returns {Intent} */
  read() {
    /** @param {string[]} codes */
    const any = (...codes) => Number(codes.some((code) => this.#down.has(code)));
    const [{ walk, shield }, target] = [this.#fingers, this.#fingers.takeTarget()];
    if (target) this.#aimAt(target);
    else if (walk.x || walk.z) this.#yaw = Math.atan2(walk.x, walk.z);
    const intent = {
      walk: {
        x: walk.x || any("KeyD", "ArrowRight") - any("KeyA", "ArrowLeft"),
        z: walk.z || any("KeyS", "ArrowDown") - any("KeyW", "ArrowUp"),
      },
      yaw: this.#yaw,
      cast: !!target || this.#clicked || this.#down.has("Mouse0"),
      shield: shield || any("Space", "Mouse2") > 0,
    };
    this.#clicked = false;
    return intent;
  }

  /** @param {Place} point In the window. */
  #aimAt({ x, z }) {
    this.#yaw = Math.atan2(x - this.#surface.clientWidth / 2, z - this.#surface.clientHeight / 2);
  }
}
