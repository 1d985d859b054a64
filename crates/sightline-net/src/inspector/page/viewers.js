import { element } from "./panel.js";

/** @import { Snapshot } from "./snapshot.d.ts" */

/**
 * Brings the list of viewers up to date, in place: one that is rebuilt closes under the pointer.
 * @param {Snapshot} snapshot
 * @param {string | null} absentee The name of the chosen viewer, if it is away.
 */
export function showViewers({ viewers, has_more_viewers, view }, absentee) {
  const select = /** @type {HTMLSelectElement} */ (element("viewer"));
  const shown = view ?? { id: "", label: absentee === null ? "Nobody" : `${absentee} (away)` };
  const listed = viewers.some(({ id }) => id === shown.id) ? viewers : [shown, ...viewers];
  const labels = new Map(listed.map(({ id, label }) => [id, label]));
  for (const option of [...select.options]) if (!labels.has(option.value)) option.remove();
  const options = new Map([...select.options].map((option) => [option.value, option]));
  listed.forEach(({ id, label }, place) => {
    const option = options.get(id) ?? new Option("", id);
    if (option.textContent !== label) option.textContent = label;
    if (select.options[place] !== option) select.add(option, place);
  });
  if (select.value !== shown.id) select.value = shown.id;
  if (has_more_viewers) element("viewer-name").hidden = false;
}
