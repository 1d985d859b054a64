import { drawShip, drawTitan } from "./giants.js";
import { Ground } from "./ground.js";
import { drawKeep } from "./keep.js";
import { LANDMARKS } from "./minimap.js";
import { at, fitToWindow, hueOf, label, oval, penOf, ring, shape } from "./pen.js";
import { drawPerson, drawPlate } from "./people.js";
import { drawBolt, drawBurst } from "./spells.js";

/** @import { Sighting, View } from "../game.js" */
/** @import { Place } from "../protocol.js" */

/** Every window shows about this many metres from corner to corner. */
const DIAGONAL = 72;
/** How far the largest thing reaches from its middle, in metres. */
const OVERHANG = 14;
/** How far a pointer and its caption reach from its middle, in metres. */
const POINTER = { x: 2.4, z: 1.9 };
const ARROW = new Path2D("M1.45 0L.95 .38V-.38Z");

/** Draws the arena around the player. */
export class Scene {
  #pen;
  #panels;
  #diagonal;
  #ground = new Ground();
  /** @type {Place} */
  #centre = { x: 0, z: 0 };
  /** @type {Place} From the centre to the screen's edges, in metres. */
  #reach = { x: 0, z: 0 };

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Element[]} panels What lies over it.
   * @param {number} diagonal How many metres it shows from corner to corner.
   */
  constructor(canvas, panels, diagonal = DIAGONAL) {
    this.#pen = penOf(canvas);
    this.#panels = panels;
    this.#diagonal = diagonal;
  }

  /**
   * @param {View | null} view `null` for the empty island.
   * @param {number} seconds
   */
  draw(view, seconds) {
    this.#centre = view?.own ?? this.#centre;
    this.#drawGround();
    if (!view) return;
    const pen = this.#pen;
    drawKeep(pen, view);
    const shown = view.actors.filter((it) => it.kind !== "gate" && this.#shows(it, OVERHANG)).sort((a, b) => a.z - b.z);
    const [walkers, fliers] = [shown.filter(({ height }) => height < 1), shown.filter(({ height }) => height >= 1)];
    for (const actor of walkers) (actor.kind === "titan" ? drawTitan : drawPerson)(pen, actor, seconds);
    for (const bolt of view.combat.bolts) {
      drawBolt(pen, bolt, bolt.caster === view.own.id ? 44 : hueOf(bolt.caster));
    }
    for (const actor of walkers) drawPlate(pen, actor);
    for (const burst of view.combat.bursts) drawBurst(pen, burst);
    this.#drawFliers(fliers, view.own, seconds);
    for (const sighting of [...view.actors, ...view.markers]) {
      if (sighting.kind in LANDMARKS && !this.#shows(sighting, 1)) this.#drawPointer(sighting);
    }
  }

  /** Also fits the canvas to the window, and leaves the pen in metres. */
  #drawGround() {
    const [pen, { canvas }] = [this.#pen, this.#pen];
    fitToWindow(canvas);
    const { width, height } = canvas;
    const scale = Ground.scaleNear(Math.hypot(width, height) / this.#diagonal);
    const origin = { x: Math.round(width / 2 - this.#centre.x * scale), z: Math.round(height / 2 - this.#centre.z * scale) };
    this.#reach = { x: width / 2 / scale, z: height / 2 / scale };
    pen.resetTransform();
    this.#ground.draw(pen, origin, scale);
    pen.setTransform(scale, 0, 0, scale, origin.x, origin.z);
  }

  /**
   * @param {View["actors"]} fliers
   * @param {Place} own
   * @param {number} seconds
   */
  #drawFliers(fliers, own, seconds) {
    const [pen, ship] = [this.#pen, fliers.find(({ kind }) => kind === "ship")];
    if (!ship) return;
    // It fades overhead, so as not to hide the player.
    pen.globalAlpha = Math.max(0.3, Math.min(1, (Math.hypot(ship.x - own.x, ship.z - own.z) - 5) / 5));
    drawShip(pen, ship, seconds);
    for (const sailor of fliers) if (sailor !== ship) drawPerson(pen, sailor, seconds);
    drawPlate(pen, ship);
    pen.globalAlpha = 1;
  }

  /**
   * Points at something off the screen, from an oval around the player, or from short of a panel that is in the way.
   * @param {Sighting} sighting
   */
  #drawPointer({ kind, x, z }) {
    const [pen, centre, paint] = [this.#pen, this.#centre, LANDMARKS[kind]];
    const [across, down] = [x - centre.x, z - centre.z];
    const onOval = 0.78 / Math.hypot(across / this.#reach.x, down / this.#reach.z);
    const share = Math.min(onOval, ...this.#panels.map((panel) => this.#shareClearOf(panel, across, down)));
    at(pen, centre.x + across * share, centre.z + down * share, () => {
      oval(pen, "#0a161ee6", 0, 0, 0.75);
      ring(pen, paint, 0.09, 0, 0, 0.75);
      label(pen, paint, 0.75, kind[0].toUpperCase(), 0, 0.27);
      label(pen, paint, 0.56, `${kind} · ${Math.round(Math.hypot(across, down))} m`, 0, down > 0 ? -1.2 : 1.6);
      pen.rotate(Math.atan2(down, across));
      shape(pen, paint, ARROW);
    });
  }

  /**
   * What share of the way from the centre a pointer can go before it touches a panel.
   * @param {Element} panel
   * @param {number} across
   * @param {number} down
   */
  #shareClearOf(panel, across, down) {
    const { left, right, top, bottom } = panel.getBoundingClientRect();
    const [reach, metres] = [this.#reach, (2 * this.#reach.x) / this.#pen.canvas.clientWidth];
    const xs = [left * metres - POINTER.x, right * metres + POINTER.x].map((x) => (x - reach.x) / across);
    const zs = [top * metres - POINTER.z, bottom * metres + POINTER.z].map((z) => (z - reach.z) / down);
    const [enters, leaves] = [Math.max(Math.min(...xs), Math.min(...zs)), Math.min(Math.max(...xs), Math.max(...zs))];
    return enters > 0 && enters < leaves ? enters : Infinity;
  }

  /**
   * @param {Place} place
   * @param {number} margin
   */
  #shows({ x, z }, margin) {
    return Math.abs(x - this.#centre.x) < this.#reach.x + margin && Math.abs(z - this.#centre.z) < this.#reach.z + margin;
  }
}
