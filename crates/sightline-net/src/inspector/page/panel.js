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
 * @param {string | null} absentee The name of the chosen viewer, if it is away.
 */
export function showPanels(snapshot, asked, absentee) {
  const { map, view } = snapshot;
  write("world-note", `${map.sampled ? "a sample of " : ""}scope ${map.scope}`);
  write("view-name", view?.label ?? absentee ?? "the viewer");
  write("view-note", view ? summaryOf(view) : "");
  write("view-trouble", troubleOf(view, absentee));
  showSelection(snapshot, asked);
  element("legend").replaceChildren(
    ...KINDS.map((kind) => {
      const swatch = make("i");
      swatch.style.background = kind.colour;
      return make("li", swatch, kind.name, make("span", count(map.dots.filter((dot) => kindOf(dot) === kind).length)));
    }),
  );
}

/** @param {NonNullable<Snapshot["view"]>} view */
function summaryOf({ held, figures, crowd_period_seconds: period, markers }) {
  const crowd = `${count(figures)} in the crowd${period === null ? "" : `, every ${period.toFixed(1)} s`}`;
  return [`${count(held)} held`, ...(figures ? [crowd] : []), `${count(markers)} far`].join(" · ");
}

/**
 * @param {Snapshot["view"]} view
 * @param {string | null} absentee
 */
function troubleOf(view, absentee) {
  if (!view) return absentee === null ? "There is no viewer." : `${absentee} is not connected.`;
  const seconds = Math.floor(view.stalled_seconds);
  return seconds ? `Its client is ${seconds} s behind in acknowledging this.` : "";
}

/**
 * @param {Snapshot} snapshot
 * @param {string | null} asked
 */
function showSelection({ selected, view }, asked) {
  const hint = asked
    ? `No entity has the net id ${asked}.`
    : "Click an entity to learn why the viewer sees it, or doesn't. Drag to pan, and scroll or pinch to zoom.";
  write("name", selected?.name ?? "Why?");
  write("explanation", selected ? (selected.sentence ?? "There is no viewer to explain it for.") : hint);
  element("view-as").hidden = !selected?.played_by || selected.played_by.id === view?.id;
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
    ...(selected.crowd_radius > 0 ? crowdFacts(why.figure.status, selected.look) : []),
  ];
  element("facts").replaceChildren(...(facts ?? []).flatMap(([name, value]) => [make("dt", name), make("dd", value)]));
}

/**
 * @param {string} status
 * @param {number} look
 */
function crowdFacts(status, look) {
  return [
    ["Figure", status.replaceAll("_", " ")],
    ["Look", `${look} (0x${look.toString(16).padStart(4, "0")})`],
  ];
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
