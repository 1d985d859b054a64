import { Client } from "/client/index.js";
import { BURST_SECONDS, Combat } from "./combat.js";
import { Scene } from "./draw/scene.js";
import { element } from "./elements.js";
import { actor, isActor } from "./game.js";

/** @import { View } from "./game.js" */
/** @import { Place } from "./protocol.js" */

/** The panel shows this many metres from corner to corner, which takes in both ends of a bolt's flight. */
const DIAGONAL = 46;
/** In metres. A victim that is further from the caster is yet to come, or has respawned. */
const REACH = 32;

/** Plays the last seconds before a knockout as the caster saw them, in a panel over the live game. */
export class KillCam {
  #panel = element("kill-cam", HTMLElement);
  #scene = new Scene(element("replay", HTMLCanvasElement), [], DIAGONAL);
  /** @type {{ client: Client, combat: Combat, centre: Place | null, secondsOver: number } | null} */
  #showing = null;

  /** @param {Uint8Array} clip */
  play(clip) {
    this.#showing = { client: Client.playing(clip), combat: new Combat(() => {}), centre: null, secondsOver: 0 };
  }

  /**
   * @param {number} now In milliseconds.
   * @param {number} seconds Since the last frame.
   * @param {View | null} live
   */
  draw(now, seconds, live) {
    // The last picture stays until the knockout's burst is over.
    if (!live || (this.#showing?.secondsOver ?? 0) > BURST_SECONDS) this.#showing = null;
    const showing = this.#showing;
    this.#panel.hidden = !showing;
    if (!showing || !live) return;
    const { client, combat } = showing;
    for (const change of client.update(now)) combat.apply(change, client);
    combat.advance(seconds, client);
    if (client.clipTimeLeft === 0) showing.secondsOver += seconds;
    if (!client.followed) return;

    const caster = actor(client.followed);
    const isNear = (/** @type {Place} */ { x, z }) => Math.hypot(x - caster.x, z - caster.z) < REACH;
    const replicas = [...client.replicas.values()].filter(isActor);
    const actors = replicas.map((replica) => ({ ...actor(replica), isOwn: replica.netId === live.own.id }));
    const victim = actors.find((it) => it.isOwn && isNear(it));
    if (victim && client.clipTimeLeft) showing.centre = { x: (caster.x + victim.x) / 2, z: (caster.z + victim.z) / 2 };
    const own = { ...live.own, ...(showing.centre ?? { x: caster.x, z: caster.z }) };
    element("killer", HTMLElement).textContent = caster.name;
    this.#scene.draw({ ...live, own, eye: caster, actors: actors.filter(isNear), markers: [], covered: [], combat }, now / 1000);
  }
}
