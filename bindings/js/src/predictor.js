import { ORIGIN, compose, relativeTo } from "./pose.js";
import { bareBaseline, partOf, replay } from "./prediction/baseline.js";
import { Glide } from "./prediction/glide.js";

/** @import { HeldEntity } from "./held.js" */
/** @import { Inputs } from "./inputs.js" */
/** @import { PathPose } from "./pose.js" */
/** @import { Baseline, Prediction } from "./prediction/baseline.js" */
/** @import { Store } from "./store.js" */
/** @import { PredictedState } from "./wire/prediction.js" */

/**
 * @typedef {object} Shown
 * @property {HeldEntity | null} carrier What its glide is relative to.
 * @property {PathPose} frame Where that was last drawn, since it may have left.
 * @property {Glide} glide
 * @property {boolean} isPredicted False while it eases back.
 */

/** A game that has not simulated for this many seconds of frames, and three ticks, has stopped. */
const PATIENCE = 0.5;
/** Past this many, others who board or leave a predicted entity are not eased. */
const MAX_SHOWN = 16;

/** The replicas that show a prediction in place of the server's past, or are easing back from one. */
export class Predictor {
  /** @type {Baseline | null} The newest predicted state, if the server sends any for this pawn. */
  #state = null;
  /** @type {Map<HeldEntity, Shown>} */
  #shown = new Map();
  /** The last replay's baseline and newest input, and the seconds since it. */
  #tick = 0;
  #input = 0;
  #idle = 0;
  #store;
  #inputs;
  #tickRate;

  /**
   * @param {Store} store
   * @param {Inputs} inputs
   * @param {number} tickRate
   */
  constructor(store, inputs, tickRate) {
    this.#store = store;
    this.#inputs = inputs;
    this.#tickRate = tickRate;
  }

  get baseline() {
    return this.#state ?? (this.#store.pawn && bareBaseline(this.#store.pawn));
  }

  /** How far the entities are through the input on show. */
  get #share() {
    return this.#inputs.newest === this.#input ? this.#inputs.clock.share : 1;
  }

  notePawnChanged() {
    this.#state = null;
  }

  /**
   * Takes a state as the baseline, if it is the newest and in the known frames.
   * @param {PredictedState} state
   * @param {number} tick
   */
  take({ pawn, vehicle }, tick) {
    const [own, driven] = [pawn, vehicle].map((body) => body && partOf(body, this.#store.slots[body.item.slot], tick));
    if (!own || own.held !== this.#store.pawn || tick <= (this.#state?.tick ?? -1)) return;
    if (vehicle && driven?.held !== own.carrier) return;
    // The vehicle's own poses may be sent less often.
    if (vehicle) driven?.held.noteTeleport(vehicle.item.teleportedAt);
    this.#inputs.noteApplied(pawn.item.appliedInput ?? 0);
    this.#state = { tick, parts: driven ? [own, driven] : [own] };
  }

  /** @param {(state: Prediction, input: Uint8Array) => void} step */
  simulate(step) {
    const [{ baseline }, { newest, clock }] = [this, this.#inputs];
    if (!baseline) return null;
    const [outcome, { marked, previous, last }] = replay(baseline, this.#inputs, this.#input, step);
    const parts = baseline.parts.slice(0, last.length);
    this.#release((held) => !parts.some((part) => part.held === held));
    for (const [at, { held, carrier }] of [...parts.entries()].reverse()) {
      if (!this.#isHeld(held)) continue;
      const shown = this.#adopt(held, held.shownPose);
      this.#reframe(shown, carrier);
      if (this.#tick < held.teleportedAt && held.teleportedAt <= baseline.tick) {
        shown.glide.snap(previous[at], last[at]);
      } else if (!shown.isPredicted || newest === this.#input) {
        shown.glide.correct(previous[at], last[at], clock.share);
      } else {
        if (marked[at]) shown.glide.correct(undefined, marked[at], 1);
        shown.glide.advance(previous[at], last[at], this.#tickRate);
      }
      shown.isPredicted = true;
    }
    [this.#tick, this.#input, this.#idle] = [baseline.tick, newest, 0];
    this.#place();
    return outcome;
  }

  /**
   * Begins a frame.
   * @param {number} seconds Since the last.
   */
  update(seconds) {
    if (this.#shown.size === 0) return;
    for (const { glide } of this.#shown.values()) glide.ease(seconds);
    // One long frame is not the game's fault.
    this.#idle += Math.min(seconds, PATIENCE / 4);
    if (this.#idle > Math.max(PATIENCE, 3 / this.#tickRate)) this.#release(() => true);
    this.#place();
  }

  /**
   * Lets `board` change a replica's carrier, and eases any jump onto or off something that is predicted.
   * @param {HeldEntity} held
   * @param {() => void} board
   */
  easeThrough(held, board) {
    const isEased = this.#shown.size > 0 && this.#shown.size < MAX_SHOWN && !this.#shown.has(held);
    const drawn = isEased && held.shownPose;
    board();
    if (drawn) this.#adopt(held, drawn).glide.correct(held.drawnLocalPose, held.drawnLocalPose, 1);
  }

  /** @param {HeldEntity} held */
  #isHeld(held) {
    return this.#store.entities.has(held);
  }

  /**
   * One that is new here starts where it is drawn.
   * @param {HeldEntity} held
   * @param {PathPose} drawn
   */
  #adopt(held, drawn) {
    let shown = this.#shown.get(held);
    if (!shown) {
      const frame = this.#frameOf(held.carrier) ?? ORIGIN;
      shown = { carrier: held.carrier, frame, glide: new Glide(relativeTo(frame, drawn)), isPredicted: false };
      this.#shown.set(held, shown);
      held.predictedPose = drawn;
    }
    return shown;
  }

  /** @param {(held: HeldEntity) => boolean} goes */
  #release(goes) {
    for (const [held, shown] of this.#shown) {
      if (!shown.isPredicted || !goes(held)) continue;
      shown.isPredicted = false;
      this.#reframe(shown, held.carrier);
      shown.glide.correct(held.drawnLocalPose, held.drawnLocalPose, this.#share);
    }
  }

  /**
   * Where a carrier is drawn, unless it has left.
   * @param {HeldEntity | null} carrier
   */
  #frameOf(carrier) {
    if (!carrier) return ORIGIN;
    return this.#isHeld(carrier) ? carrier.shownPose : null;
  }

  /**
   * @param {Shown} shown
   * @param {HeldEntity | null} carrier
   */
  #reframe(shown, carrier) {
    const former = this.#frameOf(shown.carrier) ?? shown.frame;
    shown.frame = this.#frameOf(carrier) ?? former;
    if (carrier !== shown.carrier) shown.glide.reframe(former, shown.frame);
    shown.carrier = carrier;
  }

  /** Works out where each is drawn, carriers first. */
  #place() {
    for (const [held, { isPredicted, glide }] of this.#shown) {
      if (this.#isHeld(held) && (isPredicted || !glide.isSettled)) continue;
      held.predictedPose = null;
      this.#shown.delete(held);
    }
    for (const [held, shown] of [...this.#shown].sort(([a], [b]) => a.chain.tracks.length - b.chain.tracks.length)) {
      this.#reframe(shown, shown.isPredicted ? shown.carrier : held.carrier);
      if (!shown.isPredicted) shown.glide.follow(held.drawnLocalPose);
      held.predictedPose = compose(shown.frame, shown.glide.at(this.#share));
    }
  }
}
