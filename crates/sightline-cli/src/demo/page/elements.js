/**
 * The page's element with this id.
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${type.name} "${id}"`);
  return found;
}

/**
 * A new element. Its text is never read as markup, so a player's name is safe in it.
 * @param {string} tag
 * @param {string} textContent
 */
export function withText(tag, textContent) {
  return Object.assign(document.createElement(tag), { textContent });
}
