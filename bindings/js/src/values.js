// What the records about attributes do. Each takes effect at once on the entity that is held, and on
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
