// The page's text. All of it goes in as text nodes, since players choose their own names.

import { KINDS, kindOf } from "./map.js";

/** @import { Snapshot } from "./snapshot.d.ts" */

/** @param {string} id */
export function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Leaves unchanged text alone, so that it can be selected and copied.
 * @param {string} id
 * @param {string} text
 */
export function write(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

/**
 * @param {Snapshot} snapshot
 * @param {string | null} asked The net id that the page asked about.
 */
export function showPanels(snapshot, asked) {
  const { map, view, entity_count, viewer_count, tick_rate } = snapshot;
  write("status", `entities ${count(entity_count)} · viewers ${count(viewer_count)} · ${tick_rate} Hz`);
  write("world-note", `${map.sampled ? "a sample of " : ""}scope ${map.scope}`);
  write("view-note", view ? `${count(view.held)} held · ${count(view.markers)} far` : "there is no viewer");
  showViewers(snapshot);
  showSelection(snapshot, asked);
  element("legend").replaceChildren(
    ...KINDS.map((kind) => {
      const swatch = make("i");
      swatch.style.background = kind.colour;
      return make("li", swatch, kind.name, make("span", count(map.dots.filter((dot) => kindOf(dot) === kind).length)));
    }),
  );
}

/** @param {Snapshot} snapshot */
function showViewers({ viewers, view }) {
  const select = /** @type {HTMLSelectElement} */ (element("viewer"));
  const listed = view && !viewers.some(({ id }) => id === view.id) ? [view, ...viewers] : viewers;
  // Rebuilding the list would close it under the pointer.
  if (document.activeElement === select) return;
  const isCurrent = listed.every(({ id, label }, i) => select[i]?.dataset.key === id + label);
  if (!isCurrent || select.length !== listed.length) {
    select.replaceChildren(
      ...listed.map(({ id, label }) => {
        const option = new Option(label, id);
        option.dataset.key = id + label;
        return option;
      }),
    );
  }
  select.value = view?.id ?? "";
}

/**
 * @param {Snapshot} snapshot
 * @param {string | null} asked
 */
function showSelection({ selected, view }, asked) {
  const hint = asked
    ? `No entity has the net id ${asked}.`
    : "Click an entity to learn why the viewer sees it, or doesn't. Drag to pan, and scroll to zoom.";
  write("name", selected?.name ?? "Why?");
  write("explanation", selected ? (selected.sentence ?? "There is no viewer to explain it for.") : hint);
  element("view-as").hidden = !selected?.played_by || selected.played_by === view?.id;
  const why = selected?.explanation;
  const facts = why && [
    ["Net id", selected.id],
    ["Class", why.class || "none"],
    ["Rule", why.reason.rule.replaceAll("_", " ")],
    ["Rate", selected.interval ? `1 tick in ${selected.interval}` : kindOf(selected).name.toLowerCase()],
    ["Engaged", why.pace?.engaged ? "yes" : "no"],
    ["Distance", why.distance === null ? "none" : `${why.distance.toFixed(1)} m`],
    ["Range", why.range === null ? "unlimited" : `${why.range.toFixed(0)} m`],
    ["Relevance", why.relevance.total.toFixed(1)],
  ];
  element("facts").replaceChildren(...(facts ?? []).flatMap(([name, value]) => [make("dt", name), make("dd", value)]));
}

/**
 * @param {string} tag
 * @param {(Node | string)[]} children
 */
function make(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** @param {number} number */
function count(number) {
  return number.toLocaleString("en");
}
