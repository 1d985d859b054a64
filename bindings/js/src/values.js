// What the records about attributes and components do. Each takes effect at once on the entity that is held, and on
// its replica when its turn on the agenda comes.

import { expect } from "./wire/reader.js";
import { MAX_ATTRIBUTES } from "./wire/state.js";

/** @import { Agenda } from "./agenda.js" */
/** @import { HeldEntity } from "./held.js" */
/** @import { Attributes } from "./wire/state.js" */

/** @typedef {{ subject: HeldEntity, tick: number }} Occasion To whom something happened, and when. */

/**
 * @param {Agenda} agenda
 * @param {Occasion} occasion
 * @param {Attributes} listed
 */
export function setAttributes(agenda, occasion, listed) {
  const { netId, attributeIds, replica } = occasion.subject;
  for (const [attribute, next] of listed) {
    attributeIds.add(attribute);
    const show = () => replica.attributes.set(attribute, next);
    agenda.plan({ ...occasion, change: { type: "attribute", netId, attribute }, show });
  }
  expect(attributeIds.size <= MAX_ATTRIBUTES, "an entity has more than 1,024 attributes");
}

/**
 * @param {Agenda} agenda
 * @param {Occasion} occasion
 * @param {number} attribute
 */
export function removeAttribute(agenda, occasion, attribute) {
  const { netId, attributeIds, replica } = occasion.subject;
  if (!attributeIds.delete(attribute)) return;
  const show = () => replica.attributes.delete(attribute);
  agenda.plan({ ...occasion, change: { type: "attributeRemoved", netId, attribute }, show });
}

/**
 * Sets a component, or with `null` removes it, unless a later datagram has overtaken the message.
 * @param {Agenda} agenda
 * @param {Occasion} occasion
 * @param {number} key
 * @param {Uint8Array | null} bytes
 */
export function setComponent(agenda, occasion, key, bytes) {
  const { subject, tick } = occasion;
  if (tick < (subject.components.get(key)?.tick ?? tick)) return;
  if (bytes) subject.components.set(key, { bytes, tick });
  else subject.components.delete(key);
  planComponent(agenda, occasion, key, bytes);
}

/**
 * Takes a component's value from a datagram, unless the component is absent or as new.
 * @param {Agenda} agenda
 * @param {Occasion} occasion
 * @param {number} key
 * @param {Uint8Array} bytes
 */
export function refreshComponent(agenda, occasion, key, bytes) {
  const [{ subject, tick }, last] = [occasion, occasion.subject.components.get(key)];
  if (!last || tick <= last.tick) return;
  subject.components.set(key, { bytes, tick });
  // The server repeats a value until it is acked.
  const isRepeat = last.bytes.length === bytes.length && last.bytes.every((byte, index) => byte === bytes[index]);
  if (!isRepeat) planComponent(agenda, occasion, key, bytes);
}

/**
 * @param {Agenda} agenda
 * @param {Occasion} occasion
 * @param {number} key
 * @param {Uint8Array | null} bytes
 */
function planComponent(agenda, occasion, key, bytes) {
  const { netId, components } = occasion.subject.replica;
  agenda.plan({
    ...occasion,
    change: { type: bytes ? "component" : "componentRemoved", netId, key },
    show: () => (bytes ? components.set(key, bytes) : components.delete(key)),
    size: bytes?.length,
  });
}
