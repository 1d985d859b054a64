import { toFigure } from "./figure.js";
import { toPose } from "./pose.js";
import { Reel } from "./reel.js";
import { Session } from "./session.js";
import { MAX_MESSAGE_SIZE } from "./wire/message.js";
import { Reader, expect } from "./wire/reader.js";
import { writeAwaitSpawns, writeCameraHint, writeGameMessage } from "./wire/uplink.js";
import { readWelcome } from "./wire/welcome.js";

/** @import { Change } from "./change.js" */
/** @import { Figure, FigureArrays } from "./figure.js" */
/** @import { Flight } from "./flight.js" */
/** @import { Marker } from "./marker.js" */
/** @import { Pose, Vector } from "./pose.js" */
/** @import { Prediction } from "./prediction/baseline.js" */
/** @import { Replica } from "./replica.js" */
/** @import { PredictedSpawn } from "./spawns.js" */
/** @import { ClassInfo } from "./wire/welcome.js" */

/**
 * One player's view of the world. It does no I/O and reads no clock: payloads and the time go in, and changes
 * and payloads come out. `now` is always in milliseconds, as from `performance.now()`.
 */
export class Client {
  /** @type {Session | null} */
  #session = null;
  /** @type {Uint8Array[]} */
  #messages = [];
  /** @type {Uint8Array | null} */
  #cameraHint = null;
  /** @type {Reel | null} */
  #reel = null;
  #onUpdate;

  /** @param {(changes: Change[]) => void} [onUpdate] Also gets what `update` and `catchUp` return. */
  constructor(onUpdate = () => {}) {
    this.#onUpdate = onUpdate;
  }

  /**
   * A client that plays a clip, beside the live one. `update` and read it like any other. The first update shows the clip's
   * start, and the times after that set its speed. A bad clip throws a `DecodeError`, here or in an update.
   * @param {Uint8Array} clip From a `clip` change.
   */
  static playing(clip) {
    const client = new Client();
    client.#reel = new Reel(clip);
    client.#session = client.#reel.session;
    return client;
  }

  /** How many milliseconds of its clip are yet to be played, or `null` for a live client. At 0 it keeps the last picture. */
  get clipTimeLeft() {
    return this.#reel?.timeLeft ?? null;
  }

  /**
   * The entities that it holds, by net id.
   * @returns {ReadonlyMap<bigint, Replica>}
   */
  get replicas() {
    return this.#session?.store.replicas ?? new Map();
  }

  /**
   * The replicas that walls cover, by net id. Each is as it was last seen.
   * @returns {ReadonlyMap<bigint, Replica>}
   */
  get coveredReplicas() {
    return this.#session?.store.coveredReplicas ?? new Map();
  }

  /**
   * The entities that it sees from afar, by net id.
   * @returns {ReadonlyMap<bigint, Marker>}
   */
  get markers() {
    return this.#session?.store.far.markers ?? new Map();
  }

  /**
   * What is set on its scope or on the world, such as the score, by key.
   * @returns {ReadonlyMap<number, Uint8Array>}
   */
  get state() {
    return this.#session?.store.components.state ?? new Map();
  }

  /** The entity that the player plays. */
  get pawn() {
    return this.#session?.store.pawn?.replica ?? null;
  }

  /** While it follows another viewer, or plays a clip of one: the entity that that one plays. It has no pawn then. */
  get followed() {
    return this.#session?.store.followedReplica ?? null;
  }

  /**
   * The server's classes, by id.
   * @returns {readonly ClassInfo[]}
   */
  get classes() {
    return this.#session?.store.classes ?? [];
  }

  /** Ticks per second, or `null` before the welcome. */
  get tickRate() {
    return this.#session?.playback.tickRate ?? null;
  }

  /**
   * The moment being drawn, in ticks. It trails the newest payload by two, and by more on a link with jitter or loss.
   * While entities move, it waits for an overdue datagram.
   */
  get renderTime() {
    return this.#session?.playback.now ?? 0;
  }

  /** The number of the newest input that the pawn's pose includes, or 0. */
  get appliedInput() {
    return this.#session?.inputs.applied ?? 0;
  }

  /**
   * How many inputs to send in this frame, so that there is one for each tick. It follows the wishes of a server that
   * paces inputs. Those that the frame leaves unsent are not owed.
   */
  get inputsDue() {
    return this.#session?.inputs.clock.due ?? 0;
  }

  /**
   * Every figure: the entities of the crowd that are neither replicas nor markers. They come and go without a change.
   * To draw them all, `drawFigures` is much faster.
   * @returns {Generator<Figure, void>}
   */
  *figures() {
    const [crowd, { classes }] = [this.#session?.crowd, this];
    if (!crowd) return;
    for (const entry of crowd.figures.entries) {
      const figure = toFigure(entry, crowd.scene, classes);
      if (figure) yield figure;
    }
  }

  /**
   * The figure with this net id. An entity that is a replica or a marker has none.
   * @param {bigint} netId
   * @returns {Figure | null}
   */
  figure(netId) {
    const crowd = this.#session?.crowd;
    const entry = crowd?.figures.get(netId);
    return crowd && entry ? toFigure(entry, crowd.scene, this.classes) : null;
  }

  /**
   * Refills `arrays` with every figure.
   * @param {Readonly<Vector>} origin What positions are measured from. In a large world keep it near the camera, since
   *   a 32-bit float is good to a millimetre only within 10 km.
   * @param {FigureArrays} arrays
   */
  drawFigures(origin, arrays) {
    if (origin?.length !== 3) throw new TypeError("drawFigures needs an origin of three numbers, and then the arrays");
    arrays.count = 0;
    this.#session?.crowd?.scene.draw(origin, arrays);
  }

  /**
   * Takes a reliable payload. A bad one throws a `DecodeError` and empties the client: close the connection.
   * @param {number} now
   * @param {Uint8Array} bytes
   * @returns {Change[]} Those that are due, in order. The others wait for `update`.
   */
  receiveMessage(now, bytes) {
    try {
      expect(bytes.length <= MAX_MESSAGE_SIZE, "a message is over the limit of 64 MiB");
      if (this.#session && bytes[0] !== 0) return this.#session.receiveMessage(now, new Reader(bytes));
      const welcome = readWelcome(new Reader(bytes));
      this.#session?.store.spawns.settle(Infinity);
      const last = this.#session?.catchUp() ?? [];
      this.#session = new Session(welcome, now);
      return [...last, { type: "reset" }];
    } catch (error) {
      this.#session = null;
      throw error;
    }
  }

  /**
   * Takes an unreliable payload. A bad one throws a `DecodeError` and changes nothing.
   * @param {number} now
   * @param {Uint8Array} bytes
   * @returns {Change[]}
   */
  receiveDatagram(now, bytes) {
    return this.#session?.receiveDatagram(now, bytes) ?? [];
  }

  /**
   * Advances the render time. Call it on every frame, before reading poses.
   * @param {number} now
   * @returns {Change[]} Those whose entities are now drawn at the tick on which they happened.
   */
  update(now) {
    if (!Number.isFinite(now)) throw new RangeError(`${now} is not a time`);
    return this.#tell(this.#reel?.advance(now) ?? this.#session?.update(now) ?? []);
  }

  /** Shows every change that has arrived, without waiting for the render time. It is for a test or a bot. */
  catchUp() {
    return this.#tell(this.#session?.catchUp() ?? []);
  }

  /** @param {Change[]} changes */
  #tell(changes) {
    this.#onUpdate(changes);
    return changes;
  }

  /**
   * Drops the markers if the server has fallen silent, and shows the changes that no frame has come for. Call it now
   * and then.
   * @param {number} now
   */
  expireMarkers(now) {
    return this.#session?.expireMarkers(now) ?? [];
  }

  /**
   * The tick that is arriving now, with its fraction.
   * @param {number} now
   */
  serverTime(now) {
    return this.#session?.playback.clock.serverTime(now) ?? 0;
  }

  /**
   * Queues an input of up to 255 bytes, which is repeated until the server has it. It carries the render time,
   * for the server to rewind to.
   * @param {Uint8Array} bytes
   * @returns {number | null} Its number, or `null` if it was dropped because there has been no welcome.
   */
  sendInput(bytes) {
    return this.#session?.inputs.push(bytes, this.#session.viewTime) ?? null;
  }

  /**
   * Replays the unapplied inputs through the game's `step`, from the server's newest state. Call it on each frame,
   * after sending inputs. The `pose` of the pawn and of its vehicle then moves through the newest input, and eases
   * corrections away. If the calls stop, they ease back to what the server says.
   * @param {(state: Prediction, input: Uint8Array) => void} step What the server does with one input. It writes in place.
   * @returns {Prediction | null} The outcome, or `null` without a pawn.
   */
  simulate(step) {
    return this.#session?.predictor.simulate(step) ?? null;
  }

  /**
   * Where the pawn will be once the server has applied every input: its latest pose, unrounded and relative to its
   * carrier, after `step` has replayed the unapplied ones. It changes nothing that is drawn: for that, `simulate`.
   * @param {(pose: Pose, input: Uint8Array) => Pose} step What the server does with one input.
   * @returns {Pose | null} `null` without a pawn.
   */
  predict(step) {
    const baseline = this.#session?.predictor.baseline;
    if (!this.#session || !baseline) return null;
    const start = toPose(baseline.parts[0].pose);
    return this.#session.inputs.pending.reduce((pose, { bytes }) => step(pose, bytes), start);
  }

  /**
   * Shows an entity at once that the server is expected to spawn with this input's key. It is among the
   * `predictedSpawns` until a `spawnConfirmed` change makes it a replica, or a `spawnWithdrawn` ends it.
   * @param {number} input What `sendInput` has just returned.
   * @param {Flight} flight
   */
  predictSpawn(input, flight) {
    if (!input || input !== this.#session?.inputs.newest) throw new RangeError(`input ${input} is not the last one sent`);
    const spawn = this.#session.store.spawns.predict(input, flight);
    this.#messages.push(writeAwaitSpawns(input));
    return spawn;
  }

  /**
   * The predicted spawns that the server has yet to confirm or withdraw. Draw them beside the replicas.
   * @returns {PredictedSpawn[]}
   */
  get predictedSpawns() {
    return [...(this.#session?.store.spawns.open.keys() ?? [])];
  }

  /**
   * Queues a reliable, ordered message for the game, of up to 16,384 bytes.
   * @param {Uint8Array} bytes
   */
  sendMessage(bytes) {
    this.#messages.push(writeGameMessage(bytes));
  }

  /**
   * Asks to see from the camera's position, or with `null` from the pawn's again.
   * @param {Vector | null} position
   */
  setCameraHint(position) {
    this.#cameraHint = writeCameraHint(position);
  }

  /**
   * Takes what is to be sent. Call it about once a tick.
   * @returns {{ messages: Uint8Array[], datagram: Uint8Array | null }}
   */
  flush() {
    if (!this.#session || this.#reel) return { messages: [], datagram: null };
    const messages = this.#messages.splice(0);
    if (this.#cameraHint) messages.push(this.#cameraHint);
    this.#cameraHint = null;
    return { messages, datagram: this.#session.report() };
  }
}
