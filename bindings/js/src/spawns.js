// The spawns that a client has predicted, from its input until their replicas have caught up with them.

import { Merge, checkFlight, flownPose } from "./flight.js";
import { toPose } from "./pose.js";

/** @import { Agenda } from "./agenda.js" */
/** @import { Flight } from "./flight.js" */
/** @import { HeldEntity } from "./held.js" */
/** @import { Playback } from "./playback.js" */
/** @import { PathPose, Pose } from "./pose.js" */
/** @import { Confirmation } from "./wire/message.js" */

/**
 * An entity that the client has predicted. Its `pose` says where to draw it, until it is confirmed or withdrawn.
 * @typedef {{ readonly classId: number, readonly pose: Pose }} PredictedSpawn
 */
/** @typedef {{ input: number, flight: Required<Flight>, bornAt: number, confirmation?: Confirmation }} Open */
/** @typedef {{ merge: Merge, spawnedAt: number }} Merging */

const MAX_OPEN = 256;
/** A spawn that the server has said nothing of for this many milliseconds is withdrawn. */
const LONGEST_WAIT = 3000;

export class Spawns {
  /** @type {Map<PredictedSpawn, Open>} */
  open = new Map();
  /** The time of the last frame. */
  #now;
  #playback;
  #agenda;

  /**
   * @param {Playback} playback
   * @param {Agenda} agenda
   * @param {number} now
   */
  constructor(playback, agenda, now) {
    this.#playback = playback;
    this.#agenda = agenda;
    this.#now = now;
  }

  /**
   * @param {number} input
   * @param {Flight} flight
   */
  predict(input, flight) {
    if (this.open.size === MAX_OPEN) throw new RangeError(`${MAX_OPEN} predicted spawns wait for the server already`);
    const open = { input, flight: checkFlight(flight), bornAt: this.#now };
    const pose = () => toPose(flownPose(open.flight, this.#age(open)));
    /** @type {PredictedSpawn} */
    const spawn = {
      classId: open.flight.classId,
      get pose() {
        return pose();
      },
    };
    this.open.set(spawn, open);
    return spawn;
  }

  /** @param {number} now */
  update(now) {
    this.#now = Math.max(this.#now, now);
    this.#withdraw(({ bornAt }) => now - bornAt >= LONGEST_WAIT);
  }

  /** @param {number} input Those up to this one will have no more spawns. */
  settle(input) {
    this.#withdraw((open) => open.input <= input);
  }

  /** @param {Confirmation} confirmation */
  confirm(confirmation) {
    const open = [...this.open.values()].find((it) => it.input === confirmation.input && !it.confirmation);
    if (open) open.confirmation = confirmation;
  }

  /**
   * Follows an enter, and says whether that takes over from a spawn.
   * @param {HeldEntity} held
   */
  enter(held) {
    for (const [spawn, open] of this.open) {
      if (open.confirmation?.netId !== held.netId) continue;
      const { tickRate } = this.#playback;
      const spawnedAt = Math.max(held.enteredAt - open.confirmation.age, 0);
      const [age, first] = [realAge(held, spawnedAt, this.#playback), (held.enteredAt - spawnedAt) / tickRate];
      held.merging = { merge: new Merge(open.flight, this.#age(open), age, first), spawnedAt };
      this.#agenda.plan({ change: { type: "spawnConfirmed", netId: held.netId, spawn }, subject: held });
      return this.open.delete(spawn);
    }
    return false;
  }

  /** @param {HeldEntity} held One whose leave has arrived. */
  leave(held) {
    if (!held.merging) return;
    const [{ merge, spawnedAt }, { tickRate }] = [held.merging, this.#playback];
    merge.end(realAge(held, spawnedAt, this.#playback), (held.leftAt - 1 - spawnedAt) / tickRate, 1 / tickRate);
  }

  /** @param {(open: Open) => boolean} hasFailed */
  #withdraw(hasFailed) {
    for (const [spawn, open] of this.open) {
      if (!hasFailed(open)) continue;
      this.open.delete(spawn);
      this.#agenda.announce({ type: "spawnWithdrawn", spawn });
    }
  }

  /** @param {Open} open */
  #age({ bornAt }) {
    return (this.#now - bornAt) / 1000;
  }
}

/**
 * Where to draw a replica whose track gives `pose`.
 * @param {HeldEntity} held
 * @param {PathPose} pose
 * @param {Playback} playback
 */
export function merged(held, pose, playback) {
  return held.merging?.merge.pose(realAge(held, held.merging.spawnedAt, playback), pose) ?? pose;
}

/**
 * How many seconds after its spawn a replica's own path is drawn.
 * @param {HeldEntity} held
 * @param {number} spawnedAt
 * @param {Playback} playback
 */
function realAge({ track }, spawnedAt, playback) {
  return (track.ownTime(playback.now) - spawnedAt) / playback.tickRate;
}
