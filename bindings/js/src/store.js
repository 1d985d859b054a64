import { Agenda } from "./agenda.js";
import { Components } from "./components.js";
import { HeldEntity } from "./held.js";
import { FarTier } from "./marker.js";
import { Spawns } from "./spawns.js";
import { attributesSince, removeAttribute, setAttributes } from "./values.js";
import { ClipParts } from "./wire/clip.js";
import { expect } from "./wire/reader.js";
import { MAX_ATTRIBUTES } from "./wire/state.js";

/** @import { Change } from "./change.js" */
/** @import { Crowd } from "./crowd.js" */
/** @import { Playback } from "./playback.js" */
/** @import { Replica } from "./replica.js" */
/** @import { AbilityEvent } from "./wire/ability.js" */
/** @import { BoardRecord, EnterRecord, TickRecord } from "./wire/message.js" */
/** @import { LongPose } from "./wire/pose.js" */
/** @import { EventRecord } from "./wire/state.js" */
/** @import { ClassInfo } from "./wire/welcome.js" */

const MAX_COVERED = 256;

/** What the client holds, and what each record does to it. A record that breaks a rule throws. */
export class Store {
  agenda = new Agenda();
  /** @type {Map<bigint, Replica>} What the game sees. */
  replicas = new Map();
  /** @type {Map<bigint, Replica>} */
  coveredReplicas = new Map();
  components = new Components(this.agenda, (netId) => this.replicas.get(netId) ?? this.coveredReplicas.get(netId));
  /** @type {Set<HeldEntity>} Those that are held, and those whose leave waits. */
  entities = new Set();
  /** @type {(HeldEntity | undefined)[]} */
  slots = [];
  /** @type {HeldEntity | null} */
  pawn = null;
  /** @type {bigint | null} */
  followed = null;
  #clips = new ClipParts();
  /** @type {Map<bigint, HeldEntity>} Each net id's last to arrive. */
  #newest = new Map();
  /** @type {Map<number, HeldEntity>} By slot, the last whose leave waits. */
  #vacated = new Map();
  /** @type {(HeldEntity | undefined)[]} By place, those whose cover has arrived, and neither their return nor their end. */
  #places = [];
  /** Enters are paced, so the first view is those of the first ticks up to one that has none, and for a second at most. */
  #firstView;
  #playback;
  #crowd;

  /**
   * @param {ClassInfo[]} classes
   * @param {Playback} playback
   * @param {Crowd | null} crowd
   * @param {number} tick The welcome's.
   * @param {number} now
   */
  constructor(classes, playback, crowd, tick, now) {
    this.classes = classes;
    this.far = new FarTier(playback, crowd, this.agenda);
    this.spawns = new Spawns(playback, this.agenda, now);
    this.#firstView = { until: tick, deadline: tick + playback.tickRate };
    this.#playback = playback;
    this.#crowd = crowd;
  }

  /** The camera needs a target at once, so it doesn't wait for the enter to show. */
  get followedReplica() {
    return this.replicas.get(this.followed ?? 0n) ?? this.#newest.get(this.followed ?? 0n)?.replica;
  }

  /**
   * @param {Exclude<TickRecord, { type: "longPose" | "lastPose" | "prediction" | "crowd" }>} record
   * @param {number} tick Of its message.
   */
  apply(record, tick) {
    const { agenda } = this;
    switch (record.type) {
      case "enter":
        return this.#enter(record, tick);
      case "leave":
        return this.#leave(record.slot, record.despawned, tick);
      case "cover":
        return this.#cover(record.slot, tick);
      case "forget":
        return this.#forget(this.#takeCovered(record.place));
      case "leaves":
        return record.slots.forEach((slot) => this.#leave(slot, record.despawned, tick));
      case "interval":
        return this.occupant(record.slot).setInterval(record.interval, tick);
      case "pawn": {
        const pawn = this.#optional(record.slot);
        if (pawn !== this.pawn) this.pawn?.setPawn(false, tick);
        pawn?.setPawn(true, tick);
        this.pawn = pawn;
        return agenda.plan({ change: { type: "pawn", netId: pawn?.netId ?? null }, subject: pawn ?? undefined });
      }
      case "followed":
        return void (this.followed = record.netId);
      case "clipPart": {
        const clip = this.#clips.add(record);
        return void (clip && agenda.announce({ type: "clip", clip }));
      }
      case "spawnConfirmed":
        return this.spawns.confirm(record);
      case "spawnsSettled":
        return this.spawns.settle(record.input);
      case "board":
        return this.#board(record, tick);
      case "attributes": {
        const subject = this.occupant(record.slot);
        if (record.fullSet) agenda.plan({ change: { type: "fullSet", netId: subject.netId }, subject, tick });
        return setAttributes(agenda, { subject, tick }, record.attributes);
      }
      case "attributeRemoved":
        return removeAttribute(agenda, { subject: this.occupant(record.slot), tick }, record.attribute);
      case "component":
        return this.components.apply(record, this.#optional(record.slot) ?? undefined, tick);
      case "event":
        return this.planEvent(record, this.#optional(record.slot) ?? undefined, tick);
      case "ability":
        return this.#planAbility(record.event, tick);
      case "marker":
        expect(!this.#held(record.netId) && this.#placeOf(record.netId) < 0, "a marker names a replica");
        return this.far.mark(record, this.#class(record.classId, record.pose), tick);
      case "unmark":
        return this.far.unmark(record.netId, record.despawned);
    }
  }

  /**
   * Shows the changes that are due.
   * @param {(subject: HeldEntity, tick: number) => boolean} hasCome
   */
  show(hasCome) {
    return this.agenda.show(hasCome, (changes) => this.components.resolve(changes));
  }

  /**
   * @param {EventRecord} record
   * @param {HeldEntity | undefined} subject
   * @param {number} tick
   */
  planEvent({ kind, bytes }, subject, tick) {
    /** @type {Change} */
    const change = { type: "event", subject: subject?.netId ?? null, kind, bytes, tick };
    this.agenda.plan({ change, subject, tick, size: bytes.length });
  }

  /**
   * The entity that takes a slot's pose of `tick`. One that has left still takes those from before.
   * @param {number} slot
   * @param {number} tick
   */
  posed(slot, tick) {
    const held = this.slots[slot] ?? this.#vacated.get(slot);
    return held && tick < held.leftAt ? held : undefined;
  }

  /**
   * It happens where its victim is, or else its caster. Between the pawn and another, it waits for the other.
   * @param {AbilityEvent} event
   * @param {number} tick
   */
  #planAbility(event, tick) {
    const names = [event.kind === "impact" ? event.victim : null, event.caster];
    const subject = names.map((netId) => this.#held(netId ?? 0n)).find((held) => held && held !== this.pawn);
    this.agenda.plan({ change: { type: "ability", event, tick }, subject, tick, names });
  }

  /**
   * @param {EnterRecord} record
   * @param {number} tick
   */
  #enter(record, tick) {
    const place = record.netId ? this.#placeOf(record.netId) : record.classId;
    const covered = place < 0 ? undefined : this.#takeCovered(place);
    // One that returns by its place has only the values that have changed.
    const basis = record.netId ? undefined : covered;
    const [{ slot }, { netId }, classId] = [record, basis ?? record, basis?.replica.class.id ?? record.classId];
    expect(slot <= this.slots.length, "an enter skips unused slots");
    expect(!this.slots[slot], "an enter names a slot that is occupied");
    expect(!this.#held(netId), "an enter names an entity that is held");
    const [info, marker] = [this.#class(classId, record.pose), this.far.replace(netId)];
    const firstView = this.#firstView;
    if (tick === firstView.until + 1 && tick <= firstView.deadline) firstView.until = tick;
    // What is on the screen in another tier goes on from there, and so doesn't wait.
    const waits = !marker && !this.#crowd?.figures.get(netId)?.isOnScreen && tick > firstView.until;

    const former = marker?.info === info && record.carrier === null ? marker.track : undefined;
    const sample = { ...record.pose, tick, teleportedAt: 0 };
    const ticks = record.interval;
    const track = this.#playback.continueTrack(former, sample, { kind: "replica", ticks }, info.precision);
    const held = new HeldEntity(netId, { info, track }, tick, this.#playback, this.#crowd?.scene);
    const { replica } = held;
    held.setCarrier(this.#optional(record.carrier));
    replica.carrier = held.carrier?.replica ?? null;
    held.attributes = new Map([...(basis?.attributes ?? []), ...record.attributes]);
    expect(held.attributes.size <= MAX_ATTRIBUTES, "an entity has more than 1,024 attributes");
    for (const [key, { bytes }] of basis?.components ?? []) held.components.set(key, { bytes, tick });
    for (const [key, bytes] of record.components) held.components.set(key, { bytes, tick });
    replica.attributes = new Map(held.attributes);
    replica.components = new Map([...held.components].map(([key, { bytes }]) => [key, bytes.slice()]));
    this.slots[slot] = held;
    this.entities.add(held);
    this.#newest.set(netId, held);
    this.#crowd?.eclipse(held, tick);
    const isPredicted = this.spawns.enter(held);
    this.agenda.plan({
      change: { type: covered ? "uncovered" : "entered", netId },
      subject: held,
      tick: waits && !isPredicted ? tick : undefined,
      names: [held.carrier?.netId],
      show: () => {
        if (covered) this.#drop(covered);
        this.replicas.set(netId, replica);
      },
      sequel: covered && (() => [
        ...attributesSince(held, covered.replica.attributes),
        ...this.components.changesSince(held, covered.replica.components),
      ]),
    });
  }

  /**
   * @param {number} slot
   * @param {boolean} despawned
   * @param {number} tick
   */
  #leave(slot, despawned, tick) {
    const held = this.occupant(slot);
    const { netId, replica, carrier, track } = held;
    const goesOn = !despawned && this.#crowd?.figures.get(netId)?.isGone === false;
    const isAtOnce = goesOn || held.playedUntil === tick;
    if (isAtOnce) this.#crowd?.expose(netId, despawned);
    if (!carrier && !despawned) this.far.noteLeaver(netId, { info: replica.class, track });
    const show = () => {
      const isLast = this.#newest.get(netId) === held;
      if (isLast && !isAtOnce && !this.far.markers.has(netId)) this.#crowd?.expose(netId, despawned);
      this.#unslot(slot, held);
      this.#drop(held);
    };
    const item = this.#release(slot, tick);
    this.agenda.plan({ ...item, change: { type: "left", netId, despawned }, tick: isAtOnce ? undefined : tick, show });
  }

  /**
   * @param {number} slot
   * @param {number} tick
   */
  #cover(slot, tick) {
    const [held, free] = [this.occupant(slot), this.#places.indexOf(undefined)];
    expect(free >= 0 || this.#places.length < MAX_COVERED, "too many replicas are covered");
    this.#places[free < 0 ? this.#places.length : free] = held;
    const show = () => {
      this.#unslot(slot, held);
      held.setDown();
      this.coveredReplicas.set(held.netId, held.replica);
    };
    this.agenda.plan({ ...this.#release(slot, tick), change: { type: "covered", netId: held.netId }, tick, show });
  }

  /** @param {HeldEntity} held */
  #forget(held) {
    const { netId } = held;
    const show = () => {
      // Any figure is far from where it was last seen, so nothing is handed over.
      if (this.#newest.get(netId) === held && !this.far.markers.has(netId)) this.#crowd?.expose(netId, true);
      this.#drop(held);
    };
    this.agenda.plan({ change: { type: "left", netId, despawned: false }, subject: held, show });
  }

  /**
   * Empties a slot, and returns what the agenda needs to know of that.
   * @param {number} slot
   * @param {number} tick
   */
  #release(slot, tick) {
    const held = this.occupant(slot);
    expect(held.passengers === 0, "a carrier leaves before its passengers");
    expect(held !== this.pawn, "the pawn leaves");
    held.release(tick);
    this.spawns.leave(held);
    this.slots[slot] = undefined;
    this.#vacated.set(slot, held);
    const size = [...held.components.values()].reduce((size, { bytes }) => size + bytes.length, 0);
    return { subject: held, names: [held.carrier?.netId], size };
  }

  /**
   * Has it no longer drawn, nor take poses.
   * @param {number} slot
   * @param {HeldEntity} held
   */
  #unslot(slot, held) {
    if (this.#vacated.get(slot) === held) this.#vacated.delete(slot);
    this.entities.delete(held);
    this.replicas.delete(held.netId);
  }

  /** @param {HeldEntity} held */
  #drop(held) {
    if (this.#newest.get(held.netId) === held) this.#newest.delete(held.netId);
    this.components.forget(held);
    this.coveredReplicas.delete(held.netId);
    held.replica.carrier = null;
  }

  /** @param {bigint} netId */
  #placeOf(netId) {
    const held = this.#newest.get(netId);
    return held ? this.#places.indexOf(held) : -1;
  }

  /** @param {number} place */
  #takeCovered(place) {
    const held = this.#places[place];
    expect(held, "a record names an empty place");
    this.#places[place] = undefined;
    return held;
  }

  /**
   * @param {BoardRecord} record
   * @param {number} tick
   */
  #board(record, tick) {
    const [held, carrier] = [this.occupant(record.slot), this.#optional(record.carrier)];
    this.#class(held.replica.class.id, record.pose);
    for (let above = carrier; above; above = above.carrier) expect(above !== held, "a board makes a cycle");
    this.agenda.plan({
      change: { type: "boarded", netId: held.netId, carrier: carrier?.netId ?? null },
      subject: held,
      tick,
      names: [held.carrier?.netId, carrier?.netId],
      show: () => (held.replica.carrier = carrier?.replica ?? null),
    });
    held.board(record, carrier, tick);
  }

  /** @param {bigint} netId */
  #held(netId) {
    const held = this.#newest.get(netId);
    return held?.leftAt === Infinity ? held : undefined;
  }

  /**
   * @param {number} id
   * @param {LongPose} pose
   */
  #class(id, pose) {
    const info = this.classes[id];
    expect(info, "a record names an unknown class");
    expect(info.form === pose.form, "a pose's rotation form is not its class's");
    return info;
  }

  /**
   * The entity in a slot that a record names. An empty slot is an error.
   * @param {number} slot
   */
  occupant(slot) {
    const held = this.slots[slot];
    expect(held, "a record names an empty slot");
    return held;
  }

  /** @param {number | null} slot */
  #optional(slot) {
    return slot === null ? null : this.occupant(slot);
  }
}
