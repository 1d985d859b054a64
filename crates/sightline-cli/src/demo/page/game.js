import { FigureArrays, connect, yawOf } from "/client/index.js";
import { Combat } from "./combat.js";
import { Pawn } from "./pawn.js";
import { HEALTH, LOOK, SHIELD, nameOf, valueOf } from "./protocol.js";
import { rules, setup } from "./setup.js";

/** @import { ClassInfo, Connection, Marker, Replica } from "/client/index.js" */
/** @import { Controls } from "./controls.js" */
/** @import { Hud } from "./hud.js" */
/** @import { Place } from "./protocol.js" */

/** @typedef {Place & { id: bigint, kind: string, yaw: number, height: number, isMoving: boolean }} Sighting */
/** @typedef {Sighting & { name: string, health: number, shield: boolean, look: number, isOwn: boolean }} Actor */

/**
 * What a frame shows.
 * @typedef {object} View
 * @property {Actor} own
 * @property {Place} eye What walls cast their shade from.
 * @property {number} stamina The pawn's, from 0 to 1.
 * @property {Actor[]} actors The replicas, but for missiles.
 * @property {Sighting[]} covered Where those behind walls were last seen.
 * @property {FigureArrays} figures
 * @property {Sighting[]} markers
 * @property {readonly ClassInfo[]} classes
 * @property {Combat} combat
 */

/** One stay in the arena. */
export class Game {
  #connection;
  #combat;
  #hud;
  #pawn = new Pawn();
  #figures = new FigureArrays();

  /**
   * @param {string} name
   * @param {Hud} hud
   * @param {(clip: Uint8Array) => void} onClip
   */
  static async join(name, hud, onClip) {
    const combat = new Combat((news, isBad) => hud.tell(news, isBad));
    const connection = await connect(setup.url, {
      name,
      certificateHash: setup.certificateHash,
      webSocketUrl: setup.webSocketUrl,
      // The server is on this machine, so it answers soon or never.
      retryTime: 5000,
      onStatus: (status, cause) => hud.showReconnecting(status === "connecting" && !!cause),
      onChanges: (changes, client) => changes.forEach((it) => (it.type === "clip" ? onClip(it.clip) : combat.apply(it, client))),
    });
    return new Game(connection, combat, hud);
  }

  /**
   * @param {Connection} connection
   * @param {Combat} combat
   * @param {Hud} hud
   */
  constructor(connection, combat, hud) {
    this.#connection = connection;
    this.#combat = combat;
    this.#hud = hud;
  }

  /** The inspector's address, for this player's view. */
  get inspector() {
    return `${setup.inspector}#player=${this.#connection.player}`;
  }

  /**
   * Rejects with the cause once the connection has ended for good.
   * @returns {Promise<never>}
   */
  async stay() {
    throw await this.#connection.closed;
  }

  /**
   * Plays one frame.
   * @param {number} now In milliseconds.
   * @param {number} seconds Since the last frame.
   * @param {Controls} controls
   * @returns {View | null} `null` until the pawn has arrived.
   */
  frame(now, seconds, controls) {
    const { client } = this.#connection;
    client.update(now);
    if (!client.pawn) return null;
    this.#pawn.predict(client);
    while (this.#connection.status === "joined" && client.inputsDue > 0) this.#act(controls, now);

    const { walk, yaw, shield } = this.#pawn.intent;
    const own = { ...actor(client.pawn), yaw, shield, isMoving: !!(walk.x || walk.z), isOwn: true };
    const others = [...client.replicas.values()].filter((replica) => replica !== client.pawn && isActor(replica));
    this.#combat.advance(seconds, client);
    client.drawFigures([0, 0, 0], this.#figures);
    const view = {
      own,
      eye: own,
      stamina: this.#pawn.stamina / rules.fullStamina,
      actors: [own, ...others.map(actor)],
      markers: [...client.markers.values()].map(sighting),
      covered: [...client.coveredReplicas.values()].filter(isActor).map(sighting),
      figures: this.#figures,
      classes: client.classes,
      combat: this.#combat,
    };
    this.#hud.update(now, this.#connection, view);
    return view;
  }

  /**
   * @param {Controls} controls
   * @param {number} now
   */
  #act(controls, now) {
    const number = this.#pawn.act(this.#connection.client, controls.read());
    if (number === null) return;
    this.#hud.meter.noteInput(number, now);
    const { cast, yaw } = this.#pawn.intent;
    if (cast) this.#combat.launch(this.#connection.client, number, this.#pawn.predicted, yaw);
    this.#connection.flush();
  }
}

/**
 * @param {Replica | Marker} entity
 * @returns {Sighting}
 */
function sighting(entity) {
  const { position, rotation } = entity.pose;
  const [x, height, z] = position;
  // A marker is drawn behind its newest pose for as long as it moves.
  const [xThen, , zThen] = ("poseAt" in entity ? entity.poseAt(entity.renderTime - 1) : entity.latestPose).position;
  const isMoving = Math.hypot(x - xThen, z - zThen) > 0.02;
  return { id: entity.netId, kind: entity.class.name, x, z, height, yaw: yawOf(rotation), isMoving };
}

/** @param {Replica} replica */
export function isActor(replica) {
  return replica.class.name !== "missile";
}

/**
 * @param {Replica} replica
 * @returns {Actor}
 */
export function actor(replica) {
  const [health, shield] = [valueOf(replica, HEALTH) / rules.fullHealth, valueOf(replica, SHIELD) !== 0];
  return { ...sighting(replica), name: nameOf(replica), health, shield, look: valueOf(replica, LOOK), isOwn: false };
}
