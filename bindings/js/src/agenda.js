// The changes that have arrived, and wait for the moment at which they happened to be drawn.
//
// Entities are drawn at different times, so changes come due out of order. One that does takes along those before it
// that it depends on. Nothing is ever late for that, and each entity's story keeps its order.

/** @import { Change } from "./change.js" */
/** @import { HeldEntity } from "./held.js" */

/**
 * @typedef {object} Item
 * @property {Change} change
 * @property {HeldEntity} [subject] At whose own time it happens. Without one it is due at once.
 * @property {number} [tick] When it happened. Without one it doesn't wait.
 * @property {(bigint | null | undefined)[]} [names] Who else has to be in view for it.
 * @property {() => void} [show] Makes the replicas agree with it.
 * @property {() => Change[]} [sequel] What else has changed by its being shown.
 * @property {boolean} [isSilent] Whether it is shown without telling the game.
 * @property {number} [size] The bytes that it keeps.
 */

/** When more bytes than this wait, all come due. */
const MAX_SIZE = 16 << 20;
const ITEM_SIZE = 200;

export class Agenda {
  /** @type {Item[]} In order of arrival. */
  #items = [];
  #size = 0;

  /** @param {Item} item */
  plan(item) {
    this.#items.push(item);
    this.#size += sizeOf(item);
  }

  /**
   * Adds a change that doesn't wait.
   * @param {Change} change
   */
  announce(change) {
    this.plan({ change });
  }

  /**
   * Shows the items that are due, and those that they depend on.
   * @param {(subject: HeldEntity, tick: number) => boolean} hasCome
   * @param {(changes: Change[]) => void} conclude Is called if any has been shown, and may add changes.
   * @returns {Change[]}
   */
  show(hasCome, conclude) {
    const [items, isFull] = [this.#items, this.#size > MAX_SIZE];
    const due = items.map(({ subject, tick }) => isFull || !subject || tick === undefined || hasCome(subject, tick));
    /** @type {Set<string>} */
    const needs = new Set();
    // Most often the oldest are due and no others, and then nothing is left to take along.
    for (let at = items.length - 1, first = due.indexOf(false); first >= 0 && at >= first; at--) {
      due[at] ||= needs.size > 0 && needsMetBy(items[at]).some((need) => needs.has(need));
      if (due[at]) needsOf(items[at]).forEach((need) => needs.add(need));
    }
    this.#items = items.filter((_, at) => !due[at]);
    const shown = items.filter((_, at) => due[at]);
    const changes = shown.flatMap((item) => {
      this.#size -= sizeOf(item);
      item.show?.();
      return item.isSilent ? [] : [item.change, ...(item.sequel?.() ?? [])];
    });
    if (shown.length > 0) conclude(changes);
    return changes;
  }
}

/** @param {Item} item */
function sizeOf({ size = 0 }) {
  return ITEM_SIZE + size;
}

/**
 * The sequences that an item is part of: its entity's story, and that of all boardings or of one cast. In any other
 * order, boardings could make a ring of carriers.
 * @param {Item} item
 */
function sequencesOf({ change, subject }) {
  const about = change.type === "markerAdded" ? change.netId : subject?.netId;
  const sequences = about ? [`story ${about}`] : [];
  if (change.type === "boarded") sequences.push("boardings");
  if (change.type === "ability") sequences.push(`cast ${change.event.caster} ${change.event.container}`);
  return sequences;
}

/** @param {Item} item */
function needsMetBy(item) {
  const { change, names = [] } = item;
  const enter = change.type === "entered" || change.type === "uncovered" ? [`enter ${change.netId}`] : [];
  return [...sequencesOf(item), ...enter, ...names.filter(Boolean).map((netId) => `mention ${netId}`)];
}

/** @param {Item} item */
function needsOf(item) {
  const { change, names = [] } = item;
  const mentions = change.type === "left" || change.type === "covered" ? [`mention ${change.netId}`] : [];
  const ofNamed = change.type === "ability" ? "story" : "enter";
  return [...sequencesOf(item), ...mentions, ...names.filter(Boolean).map((netId) => `${ofNamed} ${netId}`)];
}
