import { Fingers } from "./fingers.js";
import { rules } from "./setup.js";

/** @import { Intent, Place } from "./protocol.js" */

/**
 * A view that can zoom, in which the pawn needn't be at the centre.
 * @typedef {{ zoom(factor: number): void, yawTo(point: Place): number }} Lens
 */

/** The logarithms of the zoom for each second that a key is held, and for each pixel that a wheel turns. */
const [KEY_ZOOM, WHEEL_ZOOM] = [1.6, 0.002];

/** The keyboard, the mouse and the touch screen. Keys go by position, so that they lie the same on every layout. */
export class Controls {
  /** @type {Set<string>} Key codes, and "Mouse0" and so on. */
  #down = new Set();
  /** A click may be over before the next input is read. */
  #clicked = false;
  #yaw = 0;
  #surface;
  #fingers;
  #lens;

  /**
   * @param {HTMLElement} surface It fills the window.
   * @param {Lens} [lens] Without one, the pawn is at the surface's centre.
   */
  constructor(surface, lens) {
    this.#surface = surface;
    this.#lens = lens;
    this.#fingers = new Fingers(surface, lens && ((factor) => lens.zoom(factor)));
    if (lens) surface.addEventListener("wheel", (event) => lens.zoom(wheelFactor(event)), { passive: false });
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

  /**
   * Call it once for each input.
   * @returns {Intent}
   */
  read() {
    this.#lens?.zoom(Math.exp(((this.#any("KeyQ", "Minus") - this.#any("KeyE", "Equal")) * KEY_ZOOM) / rules.tickRate));
    const [{ walk, shield, dash }, target] = [this.#fingers, this.#fingers.takeTarget()];
    if (target) this.#aimAt(target);
    else if (walk.x || walk.z) this.#yaw = Math.atan2(walk.x, walk.z);
    const intent = {
      walk: {
        x: walk.x || this.#any("KeyD", "ArrowRight") - this.#any("KeyA", "ArrowLeft"),
        z: walk.z || this.#any("KeyS", "ArrowDown") - this.#any("KeyW", "ArrowUp"),
      },
      yaw: this.#yaw,
      cast: !!target || this.#clicked || this.#down.has("Mouse0"),
      shield: shield || this.#any("Space", "Mouse2") > 0,
      dash: dash || this.#any("ShiftLeft", "ShiftRight") > 0,
    };
    this.#clicked = false;
    return intent;
  }

  /** @param {string[]} codes */
  #any(...codes) {
    return Number(codes.some((code) => this.#down.has(code)));
  }

  /** @param {Place} point In the window. */
  #aimAt(point) {
    const { clientWidth, clientHeight } = this.#surface;
    this.#yaw = this.#lens?.yawTo(point) ?? Math.atan2(point.x - clientWidth / 2, point.z - clientHeight / 2);
  }
}

/**
 * Takes a turn of the wheel from the browser. A pinch on a trackpad comes as small turns with the control key.
 * @param {WheelEvent} event
 */
function wheelFactor(event) {
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
  return Math.exp(pixels * WHEEL_ZOOM * (event.ctrlKey ? 5 : 1));
}
