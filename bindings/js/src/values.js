// What the records about attributes do. Each takes effect at once on the entity that is held, and on
// its replica when its turn on the agenda comes.

import { expect } from "./wire/reader.js";
import { MAX_ATTRIBUTES } from "./wire/state.js";

/** @import { Agenda } from "./agenda.js" */
/** @import { Change } from "./change.js" */
/** @import { HeldEntity } from "./held.js" */
/** @import { Attribute, Attributes } from "./wire/state.js" */

/** @typedef {{ subject: HeldEntity, tick: number }} Occasion To whom something happened, and when. */

/**
 * @param {Agenda} agenda
 * @param {Occasion} occasion
 * @param {Attributes} listed
 */
export function setAttributes(agenda, occasion, listed) {
  const { netId, attributes, replica } = occasion.subject;
  for (const [attribute, next] of listed) {
    attributes.set(attribute, next);
    const show = () => replica.attributes.set(attribute, next);
    agenda.plan({ ...occasion, change: { type: "attribute", netId, attribute }, show });
  }
  expect(attributes.size <= MAX_ATTRIBUTES, "an entity has more than 1,024 attributes");
}

/**
 * @param {Agenda} agenda
 * @param {Occasion} occasion
 * @param {number} attribute
 */
export function removeAttribute(agenda, occasion, attribute) {
  const { netId, attributes, replica } = occasion.subject;
  if (!attributes.delete(attribute)) return;
  const show = () => replica.attributes.delete(attribute);
  agenda.plan({ ...occasion, change: { type: "attributeRemoved", netId, attribute }, show });
}

/**
 * The changes to the attributes of one that has returned from cover.
 * @param {HeldEntity} subject
 * @param {ReadonlyMap<number, Attribute>} former
 * @returns {Change[]}
 */
export function attributesSince({ netId, replica }, former) {
  const changed = unlike(replica.attributes, former, (a, b) => a.value === b.value && a.modifier === b.modifier);
  return changed.map(([attribute, isGone]) => ({ type: isGone ? "attributeRemoved" : "attribute", netId, attribute }));
}

/**
 * The keys whose values are not as in `former`, each with whether it is gone.
 * @template V
 * @param {ReadonlyMap<number, V>} values
 * @param {ReadonlyMap<number, V>} former
 * @param {(one: V, other: V) => boolean} isEqual
 * @returns {[number, boolean][]}
 */
export function unlike(values, former, isEqual) {
  return [...new Set([...former.keys(), ...values.keys()])].flatMap((key) => {
    const [now, before] = [values.get(key), former.get(key)];
    return now && before && isEqual(now, before) ? [] : [/** @type {[number, boolean]} */ ([key, !now])];
  });
}
