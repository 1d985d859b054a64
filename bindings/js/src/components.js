// Components, of replicas and of the world's state. A record takes effect at once on what has been heard, and on what
// the game reads when its turn on the agenda comes. A reference reads as its target's net id for just as long as the
// game has a replica of that.

import { unlike } from "./values.js";
import { applyPatch, readTargets, withTargets } from "./wire/component.js";
import { MAX_BODY_SIZE, expect } from "./wire/reader.js";

/** @import { Agenda } from "./agenda.js" */
/** @import { Change } from "./change.js" */
/** @import { HeldEntity } from "./held.js" */
/** @import { Replica } from "./replica.js" */
/** @import { ComponentRecord, Target } from "./wire/component.js" */

/**
 * A component as it has arrived.
 * @typedef {object} Heard
 * @property {Uint8Array} bytes With zeros in place of references.
 * @property {number} tick
 * @property {number} [retargetedAt]
 * @property {{ list: Uint8Array, targets: Target[] }} [references]
 * @property {boolean} [isFromDatagram] Then it has no references, though the message that says so may be yet to come.
 */

/** A few bytes of a record can stand for a large value that waits to be shown, so a message can't repeat one. */
const REPEATED = "a message changes one component twice";

export class Components {
  /** @type {Map<number, Uint8Array>} The world's state, as the game reads it. */
  state = new Map();
  /** @type {Map<number, Heard>} */
  #heardState = new Map();
  /** @type {Map<HeldEntity | undefined, Map<number, Heard>>} What is shown and has references, or has just had. */
  #referrers = new Map();
  #agenda;
  #find;

  /**
   * @param {Agenda} agenda
   * @param {(netId: bigint) => Replica | undefined} find What the game has, covered or not.
   */
  constructor(agenda, find) {
    this.#agenda = agenda;
    this.#find = find;
  }

  /**
   * @param {ComponentRecord} record
   * @param {HeldEntity | undefined} subject
   * @param {number} tick
   */
  apply({ key, bytes, isPatch, isTargets }, subject, tick) {
    const heard = subject?.components ?? this.#heardState;
    const last = heard.get(key);
    expect(last || !(isPatch || isTargets), "a record changes a component that is absent");
    if (last && bytes && isTargets) {
      expect(last.retargetedAt !== tick, REPEATED);
      // The server counts on the list, so that follows the messages whatever has overtaken them.
      const list = isPatch ? applyPatch(last.references?.list ?? new Uint8Array(), bytes) : bytes;
      const targets = readTargets(list, last.isFromDatagram ? MAX_BODY_SIZE : last.bytes.length);
      const next = { ...last, retargetedAt: tick, references: targets.length > 0 ? { list, targets } : undefined };
      heard.set(key, next);
      if (last.isFromDatagram) return;
      const show = () => this.#refer(subject, key, next);
      // Its enter may not wait, and is to have them.
      if (subject?.enteredAt === tick) show();
      else this.#agenda.plan({ change: changeOf(subject, key), subject, tick, show, size: list.length, isSilent: true });
    } else if (last && tick < last.tick) {
      if (!bytes) heard.set(key, { ...last, references: undefined });
    } else {
      expect(!last || !bytes || last.tick < tick || last.isFromDatagram, REPEATED);
      const value = last && bytes && isPatch ? applyPatch(last.bytes, bytes) : bytes;
      this.#set(subject, key, value && { ...last, bytes: value, tick, isFromDatagram: false }, tick);
    }
  }

  /**
   * Takes a value from a datagram, unless the component is absent or as new.
   * @param {HeldEntity} subject
   * @param {number} key
   * @param {Uint8Array} bytes
   * @param {number} tick
   */
  refresh(subject, key, bytes, tick) {
    const last = subject.components.get(key);
    if (!last || tick <= last.tick) return;
    const next = { ...last, bytes, tick, isFromDatagram: true };
    // The server repeats a value until it is acked.
    if (isEqual(last.bytes, bytes) && (last.isFromDatagram || !last.references)) subject.components.set(key, next);
    else this.#set(subject, key, next, tick);
  }

  /** @param {HeldEntity} subject One whose leave has been shown. */
  forget(subject) {
    this.#referrers.delete(subject);
  }

  /**
   * Fills in the references after these changes have been shown, and adds a change for each component that reads
   * differently and that they don't account for.
   * @param {Change[]} changes
   */
  resolve(changes) {
    for (const subject of this.#referrers.keys()) {
      if (subject && this.#find(subject.netId) !== subject.replica) continue;
      for (const key of this.#fill(subject)) {
        if (!changes.some((change) => tellsOf(change, subject, key))) changes.push(changeOf(subject, key));
      }
    }
  }

  /**
   * The changes to the components of one that has returned from cover.
   * @param {HeldEntity} subject
   * @param {ReadonlyMap<number, Uint8Array>} former
   */
  changesSince(subject, former) {
    this.#fill(subject);
    return unlike(subject.replica.components, former, isEqual).map(([key, isGone]) => changeOf(subject, key, isGone));
  }

  /**
   * Fills in one's references, and returns the keys of the components that then read differently.
   * @param {HeldEntity | undefined} subject
   */
  #fill(subject) {
    const [values, shown] = [this.#referrers.get(subject), subject?.replica.components ?? this.state];
    const keys = [];
    for (const [key, { bytes, references }] of values ?? []) {
      const filled = withTargets(bytes, references?.targets.filter((it) => this.#find(it.netId)) ?? []);
      if (!references) values?.delete(key);
      if (isEqual(filled, shown.get(key) ?? bytes)) continue;
      shown.set(key, filled);
      keys.push(key);
    }
    if (values?.size === 0) this.#referrers.delete(subject);
    return keys;
  }

  /**
   * @param {HeldEntity | undefined} subject
   * @param {number} key
   * @param {Heard | null} value
   * @param {number} tick
   */
  #set(subject, key, value, tick) {
    const [heard, shown] = [subject?.components ?? this.#heardState, subject?.replica.components ?? this.state];
    if (value) heard.set(key, value);
    else heard.delete(key);
    const show = () => {
      // A copy, since the next patch starts from the original.
      if (value) shown.set(key, value.bytes.slice());
      else shown.delete(key);
      if (value?.references && !value.isFromDatagram) this.#refer(subject, key, value);
      else this.#referrers.get(subject)?.delete(key);
    };
    this.#agenda.plan({ change: changeOf(subject, key, !value), subject, tick, show, size: value?.bytes.length });
  }

  /**
   * @param {HeldEntity | undefined} subject
   * @param {number} key
   * @param {Heard} value
   */
  #refer(subject, key, value) {
    this.#referrers.set(subject, (this.#referrers.get(subject) ?? new Map()).set(key, value));
  }
}

/**
 * @param {HeldEntity | undefined} subject
 * @param {number} key
 * @returns {Change}
 */
function changeOf(subject, key, isRemoved = false) {
  if (!subject) return { type: isRemoved ? "stateRemoved" : "state", key };
  return { type: isRemoved ? "componentRemoved" : "component", netId: subject.netId, key };
}

/**
 * @param {Change} change
 * @param {HeldEntity | undefined} subject
 * @param {number} key
 */
function tellsOf(change, subject, key) {
  if (change.type === "state") return !subject && change.key === key;
  const isAbout = change.type === "entered" || (change.type === "component" && change.key === key);
  return isAbout && change.netId === subject?.netId;
}

/**
 * @param {Uint8Array} one
 * @param {Uint8Array} other
 */
function isEqual(one, other) {
  return one.length === other.length && one.every((byte, index) => byte === other[index]);
}
