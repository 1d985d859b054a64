import { HeldEntity } from "./held.js";
import { FarTier } from "./marker.js";
import { ClipParts } from "./wire/clip.js";
import { expect } from "./wire/reader.js";
import { MAX_ATTRIBUTES } from "./wire/state.js";

/** @import { Change } from "./change.js" */
/** @import { Crowd } from "./crowd.js" */
/** @import { Playback } from "./playback.js" */
/** @import { Replica } from "./replica.js" */
/** @import { BoardRecord, EnterRecord, TickRecord } from "./wire/message.js" */
/** @import { LongPose } from "./wire/pose.js" */
/** @import { Attributes } from "./wire/state.js" */
/** @import { ClassInfo } from "./wire/welcome.js" */

/** What the client holds, and what each record does to it. A record that breaks a rule throws. */
export class Store {
  /** @type {Map<bigint, Replica>} */
  replicas = new Map();
  /** @type {(HeldEntity | undefined)[]} */
  slots = [];
  /** @type {HeldEntity | null} */
  pawn = null;
  /** @type {bigint | null} */
  followed = null;
  #clips = new ClipParts();
  #playback;
  #crowd;

  /**
   * @param {ClassInfo[]} classes
   * @param {Playback} playback
   * @param {Crowd | null} crowd
   */
  constructor(classes, playback, crowd) {
    this.classes = classes;
    this.far = new FarTier(playback, crowd);
    this.#playback = playback;
    this.#crowd = crowd;
  }

  /**
   * @param {Exclude<TickRecord, { type: "longPose" | "prediction" | "crowd" }>} record
   * @param {number} tick Of its message.
   * @param {Change[]} changes
   */
  apply(record, tick, changes) {
    switch (record.type) {
      case "enter":
        return this.#enter(record, tick, changes);
      case "leave":
        return this.#leave(record.slot, record.despawned, changes);
      case "leaves":
        return record.slots.forEach((slot) => this.#leave(slot, record.despawned, changes));
      case "interval":
        return this.occupant(record.slot).setInterval(record.interval, tick);
      case "pawn": {
        const pawn = this.#optional(record.slot);
        if (pawn !== this.pawn) this.pawn?.setPawn(false, tick);
        pawn?.setPawn(true, tick);
        this.pawn = pawn;
        return void changes.push({ type: "pawn", netId: pawn?.replica.netId ?? null });
      }
      case "followed":
        return void (this.followed = record.netId);
      case "clipPart": {
        const clip = this.#clips.add(record);
        return void (clip && changes.push({ type: "clip", clip }));
      }
      case "board":
        return this.#board(record, tick, changes);
      case "attributes": {
        const { replica } = this.occupant(record.slot);
        if (record.fullSet) changes.push({ type: "fullSet", netId: replica.netId });
        return setAttributes(replica, record.attributes, changes);
      }
      case "attributeRemoved":
        return removeAttribute(this.occupant(record.slot).replica, record.attribute, changes);
      case "component":
        return setComponent(this.occupant(record.slot), record.key, record.bytes, tick, changes);
      case "event": {
        const subject = this.#optional(record.slot)?.replica.netId ?? null;
        return void changes.push({ type: "event", subject, kind: record.kind, bytes: record.bytes, tick });
      }
      case "ability":
        return void changes.push({ type: "ability", event: record.event, tick });
      case "marker":
        expect(!this.replicas.has(record.netId), "a marker names an entity that is held");
        return this.far.mark(record, this.#class(record.classId, record.pose), tick, changes);
      case "unmark":
        return this.far.unmark(record.netId, record.despawned, changes);
    }
  }

  /**
   * @param {EnterRecord} record
   * @param {number} tick
   * @param {Change[]} changes
   */
  #enter(record, tick, changes) {
    const { slot, netId } = record;
    expect(slot <= this.slots.length, "an enter skips unused slots");
    expect(!this.slots[slot], "an enter names a slot that is occupied");
    expect(!this.replicas.has(netId), "an enter names an entity that is held");
    const [info, marker] = [this.#class(record.classId, record.pose), this.far.replace(netId, changes)];
    const former = marker?.info === info && record.carrier === null ? marker.track : undefined;
    const sample = { ...record.pose, tick, teleportedAt: 0 };
    const ticks = record.interval;
    const track = this.#playback.continueTrack(former, sample, { kind: "replica", ticks }, info.precision);
    const held = new HeldEntity(netId, { info, track }, tick, this.#playback, this.#crowd?.scene);
    const { replica } = held;
    held.setCarrier(this.#optional(record.carrier));
    replica.attributes = new Map(record.attributes);
    replica.components = new Map(record.components);
    held.componentTicks = new Map(record.components.map(([key]) => [key, tick]));
    this.slots[slot] = held;
    this.replicas.set(netId, replica);
    this.#crowd?.cover(held, tick);
    changes.push({ type: "entered", netId });
  }

  /**
   * @param {number} slot
   * @param {boolean} despawned
   * @param {Change[]} changes
   */
  #leave(slot, despawned, changes) {
    const held = this.occupant(slot);
    const { replica, passengers, carrier, track } = held;
    expect(passengers === 0, "a carrier leaves before its passengers");
    expect(held !== this.pawn, "the pawn leaves");
    this.#crowd?.uncover(replica.netId, despawned);
    if (!carrier && !despawned) this.far.noteLeaver(replica.netId, { info: replica.class, track });
    held.setCarrier(null);
    this.slots[slot] = undefined;
    this.replicas.delete(replica.netId);
    changes.push({ type: "left", netId: replica.netId, despawned });
  }

  /**
   * @param {BoardRecord} record
   * @param {number} tick
   * @param {Change[]} changes
   */
  #board(record, tick, changes) {
    const [held, carrier] = [this.occupant(record.slot), this.#optional(record.carrier)];
    this.#class(held.replica.class.id, record.pose);
    for (let above = carrier; above; above = above.carrier) expect(above !== held, "a board makes a cycle");
    held.board(record, carrier, tick);
    changes.push({ type: "boarded", netId: held.replica.netId, carrier: carrier?.replica.netId ?? null });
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

/**
 * @param {Replica} replica
 * @param {Attributes} listed
 * @param {Change[]} changes
 */
function setAttributes({ netId, attributes }, listed, changes) {
  for (const [attribute, next] of listed) {
    attributes.set(attribute, next);
    changes.push({ type: "attribute", netId, attribute });
  }
  expect(attributes.size <= MAX_ATTRIBUTES, "an entity has more than 1,024 attributes");
}

/**
 * @param {Replica} replica
 * @param {number} attribute
 * @param {Change[]} changes
 */
function removeAttribute({ netId, attributes }, attribute, changes) {
  if (attributes.delete(attribute)) changes.push({ type: "attributeRemoved", netId, attribute });
}

/**
 * Sets a component, or with `null` removes it, unless a later datagram has overtaken the message.
 * @param {HeldEntity} held
 * @param {number} key
 * @param {Uint8Array | null} bytes
 * @param {number} tick
 * @param {Change[]} changes
 */
function setComponent({ replica: { netId, components }, componentTicks }, key, bytes, tick, changes) {
  if (tick < (componentTicks.get(key) ?? tick)) return;
  if (bytes) {
    components.set(key, bytes);
    componentTicks.set(key, tick);
  } else {
    components.delete(key);
    componentTicks.delete(key);
  }
  changes.push({ type: bytes ? "component" : "componentRemoved", netId, key });
}
