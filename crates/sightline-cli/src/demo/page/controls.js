/** @import { Intent } from "./protocol.js" */

/** The keyboard and the mouse. Keys go by position, so that they lie the same on every layout. */
export class Controls {
  /** @type {Set<string>} Key codes, and "Mouse0" and so on. */
  #down = new Set();
  /** A click may be over before the next input is read. */
  #clicked = false;
  #yaw = 0;

  /** @param {HTMLElement} surface The pawn is at its centre. */
  constructor(surface) {
    addEventListener("keydown", (event) => event.metaKey || this.#down.add(event.code));
    addEventListener("keyup", (event) => this.#down.delete(event.code));
    addEventListener("blur", () => this.#down.clear());
    addEventListener("mouseup", (event) => this.#down.delete(`Mouse${event.button}`));
    addEventListener("mousemove", ({ clientX, clientY }) => {
      this.#yaw = Math.atan2(clientX - surface.clientWidth / 2, clientY - surface.clientHeight / 2);
    });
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
    const intent = {
      walk: {
        x: any("KeyD", "ArrowRight") - any("KeyA", "ArrowLeft"),
        z: any("KeyS", "ArrowDown") - any("KeyW", "ArrowUp"),
      },
      yaw: this.#yaw,
      cast: this.#clicked || this.#down.has("Mouse0"),
      shield: any("Space", "Mouse2") > 0,
    };
    this.#clicked = false;
    return intent;
  }
}
