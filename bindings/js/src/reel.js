import { Session } from "./session.js";
import { readClip } from "./wire/clip.js";
import { Reader, expect } from "./wire/reader.js";
import { readWelcome } from "./wire/welcome.js";

/** @import { Change } from "./change.js" */
/** @import { Replica } from "./replica.js" */

/** A tick is drawn this many ticks after it arrives. */
const DELAY = 2;

/** Feeds a clip's payloads to a session, each at its time, as a perfect link would. Times are in milliseconds. */
export class Reel {
  #payloads;
  #next = 1;
  #tickRate;
  #start;
  #end;
  #playhead;
  /** @type {number | null} The game's time at the first picture. */
  #startedAt = null;

  /** @param {Uint8Array} clip */
  constructor(clip) {
    const { first, last, payloads } = readClip(clip);
    expect(payloads.length > 0 && !payloads[0].isDatagram, "a clip has no welcome");
    const welcome = readWelcome(new Reader(payloads[0].bytes));
    this.#payloads = payloads;
    this.#tickRate = welcome.tickRate;
    this.#start = this.#playhead = this.#timeOf(first + DELAY);
    this.#end = this.#timeOf(last + DELAY);
    this.session = new Session(welcome, this.#timeOf(payloads[0].tick));
    this.#play();
  }

  get timeLeft() {
    return this.#end - this.#playhead;
  }

  /**
   * Follows the game's clock. The first call is the first picture.
   * @param {number} now
   * @returns {Change[]}
   */
  advance(now) {
    if (this.#startedAt === null) {
      this.#startedAt = now;
      return this.#introduce();
    }
    this.#playhead = Math.min(Math.max(this.#start + (now - this.#startedAt), this.#playhead), this.#end);
    return this.#play();
  }

  /** Takes in what is due by the playhead. */
  #play() {
    const [{ session }, payloads] = [this, this.#payloads];
    /** @type {Change[][]} */
    const changes = [];
    while (this.#next < payloads.length && this.#timeOf(payloads[this.#next].tick) <= this.#playhead) {
      const { tick, isDatagram, bytes } = payloads[this.#next++];
      const time = this.#timeOf(tick);
      changes.push(isDatagram ? session.receiveDatagram(time, bytes) : session.receiveMessage(time, new Reader(bytes)));
      if (payloads[this.#next]?.tick !== tick) changes.push(session.update(time));
    }
    if (this.#next === payloads.length) session.playback.clock.expect(null);
    changes.push(session.update(this.#playhead));
    // An entity that is sent seldom is drawn late, and would never get to its last events.
    if (this.timeLeft === 0) changes.push(session.catchUp());
    return changes.flat();
  }

  /**
   * Everything that is in view, as new, carriers first.
   * @returns {Change[]}
   */
  #introduce() {
    const { replicas, coveredReplicas, far, components } = this.session.store;
    const all = [...replicas.values(), ...coveredReplicas.values()];
    const entered = all.map((replica) => ({ netId: replica.netId, depth: depthOf(replica) }));
    entered.sort((one, other) => one.depth - other.depth || Number(one.netId - other.netId));
    return [
      ...entered.map(({ netId }) => /** @type {Change} */ ({ type: "entered", netId })),
      ...[...coveredReplicas.keys()].map((netId) => /** @type {Change} */ ({ type: "covered", netId })),
      ...[...far.markers.keys()].map((netId) => /** @type {Change} */ ({ type: "markerAdded", netId })),
      ...[...components.state.keys()].map((key) => /** @type {Change} */ ({ type: "state", key })),
    ];
  }

  /** @param {number} tick */
  #timeOf(tick) {
    return (1000 * tick) / this.#tickRate;
  }
}

/** @param {Replica} replica */
function depthOf(replica) {
  let depth = 0;
  for (let carrier = replica.carrier; carrier; carrier = carrier.carrier) depth++;
  return depth;
}
