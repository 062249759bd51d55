// Where the pages and their files are. The site may lie under any path, with a server or with none.

/** Whether this is the static site, where the browser itself answers every request. */
export const IS_STATIC = "static" in document.documentElement.dataset;

/**
 * @param {string} path From the site's root.
 * @returns {string}
 */
export function address(path) {
  return new URL(`../${path}`, import.meta.url).href;
}

/**
 * The address of a page, as `pages.rs` makes it.
 * @param {string} page
 * @param {Record<string, string>} query
 * @returns {string}
 */
export function link(page, query = {}) {
  const search = String(new URLSearchParams(query));
  return address(`${page}${IS_STATIC ? ".html" : ""}${search && "?"}${search}`);
}

/**
 * @param {string} id
 * @returns {string}
 */
export function gameLink(id) {
  return IS_STATIC ? link("game", { id }) : address(`game/${id}`);
}

/**
 * The id of the game whose page this is.
 * @returns {string}
 */
export function gameId() {
  const id = IS_STATIC ? new URLSearchParams(location.search).get("id") : location.pathname.split("/").at(-1);
  return encodeURIComponent(id ?? "");
}

/**
 * What the page's own link says after its `#`.
 * @returns {URLSearchParams}
 */
export function linkValues() {
  return new URLSearchParams(location.hash.slice(1));
}

/**
 * Has it say this, with no new step for Back.
 * @param {Record<string, string>} values
 */
export function keepInLink(values) {
  history.replaceState(null, "", `#${new URLSearchParams(values)}`);
}

/**
 * @param {string} rules
 * @param {{ position: string, ply: number }} start
 * @param {string} moves The text of a tree.
 * @returns {string}
 */
export function analysisLink(rules, { position, ply }, moves) {
  return `${link("analysis")}#${new URLSearchParams({ rules, ...(ply > 0 && { position }), moves })}`;
}
