import { element } from "./elements.js";

/** @import { Place } from "./protocol.js" */

/** A finger that moves by more pixels than this steers the stick, and is no tap. */
const SLOP = 10;
/** How many pixels from the stick's middle give full speed. */
const THROW = 40;
/** And how many make the pawn dash. */
const DASH = 110;

/**
 * The touch screen. A drag anywhere walks, and a tap casts. While one finger walks, another casts for as long as it
 * stays. Two that come down together pinch.
 */
export class Fingers {
  /** @type {Place} As a share of full speed. */
  walk = { x: 0, z: 0 };
  /** @type {Map<number, { role: "tap" | "stick" | "aim" | "shield" | "pinch", from: Place, at: Place }>} By pointer. */
  #down = new Map();
  /** @type {Place | null} A tap may be over before the next input is read. */
  #tapped = null;
  #stick = element("stick", HTMLElement);
  #zoom;

  /**
   * @param {HTMLElement} surface
   * @param {(factor: number) => void} [zoom] Without it there is no pinching.
   */
  constructor(surface, zoom) {
    this.#zoom = zoom;
    const shield = element("shield", HTMLElement);
    document.body.classList.toggle("touch", matchMedia("(pointer: coarse)").matches);
    addEventListener("pointerdown", ({ pointerType }) => pointerType === "mouse" || document.body.classList.add("touch"));
    surface.addEventListener("pointerdown", (event) => {
      if (event.pointerType === "mouse") return;
      const partner = zoom && (this.#withRole("tap") ?? this.#withRole("pinch"));
      if (partner) partner.role = "pinch";
      this.#press(event, partner ? "pinch" : this.#withRole("stick") ? "aim" : "tap");
    });
    shield.addEventListener("pointerdown", (event) => this.#press(event, "shield"));
    shield.addEventListener("contextmenu", (event) => event.preventDefault());
    addEventListener("pointermove", (event) => this.#move(event));
    addEventListener("pointerup", (event) => this.#lift(event));
    addEventListener("pointercancel", (event) => this.#lift(event));
  }

  get shield() {
    return !!this.#withRole("shield");
  }

  get dash() {
    const stick = this.#withRole("stick");
    return !!stick && Math.hypot(stick.at.x - stick.from.x, stick.at.z - stick.from.z) > DASH;
  }

  /** Where in the window to cast at, if anywhere. */
  takeTarget() {
    const target = this.#withRole("aim")?.at ?? this.#tapped;
    this.#tapped = null;
    return target;
  }

  /** @param {string} role */
  #withRole(role) {
    return [...this.#down.values()].find((finger) => finger.role === role);
  }

  /**
   * @param {PointerEvent} event
   * @param {"tap" | "aim" | "shield" | "pinch"} role
   */
  #press(event, role) {
    // Or the browser follows it with a mouse's events.
    event.preventDefault();
    const at = { x: event.clientX, z: event.clientY };
    this.#down.set(event.pointerId, { role, from: at, at });
    if (role === "aim") this.#tapped = at;
  }

  /** @param {PointerEvent} event */
  #move({ pointerId, clientX, clientY }) {
    const finger = this.#down.get(pointerId);
    if (!finger) return;
    const span = this.#span();
    finger.at = { x: clientX, z: clientY };
    if (finger.role === "pinch") return this.#zoom?.(span / this.#span());
    const [x, z] = [clientX - finger.from.x, clientY - finger.from.z];
    if (finger.role === "tap" && Math.hypot(x, z) > SLOP) finger.role = this.#withRole("stick") ? "aim" : "stick";
    const length = Math.max(THROW, Math.hypot(x, z));
    if (finger.role === "stick") this.#steer(finger.from, { x: x / length, z: z / length });
  }

  /** How many pixels lie between the fingers that pinch. */
  #span() {
    const [one, other] = [...this.#down.values()].filter(({ role }) => role === "pinch");
    return Math.max(SLOP, other ? Math.hypot(one.at.x - other.at.x, one.at.z - other.at.z) : 0);
  }

  /** @param {PointerEvent} event */
  #lift({ pointerId, type }) {
    const finger = this.#down.get(pointerId);
    this.#down.delete(pointerId);
    if (finger?.role === "tap" && type === "pointerup") this.#tapped = finger.at;
    if (finger?.role === "stick") this.#steer(null, { x: 0, z: 0 });
  }

  /**
   * @param {Place | null} middle Where the stick is held, or `null` for its resting place.
   * @param {Place} walk
   */
  #steer(middle, walk) {
    this.walk = walk;
    const { style, offsetLeft, offsetTop, offsetWidth: size } = this.#stick;
    style.translate = middle ? `${middle.x - offsetLeft - size / 2}px ${middle.z - offsetTop - size / 2}px` : "";
    style.setProperty("--knob", `${walk.x * THROW}px ${walk.z * THROW}px`);
  }
}
