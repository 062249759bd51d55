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
 * The address of a page, as `pages.rs` makes it. Its values follow a `#`, since some hosts drop a query when they redirect.
 * @param {string} page
 * @param {Record<string, string>} values
 * @returns {string}
 */
export function link(page, values) {
  return address(`${page}${IS_STATIC ? ".html" : ""}#${new URLSearchParams(values)}`);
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
  const id = IS_STATIC ? linkValues().get("id") : location.pathname.split("/").at(-1);
  return encodeURIComponent(id ?? "");
}

/**
 * What a link says after its `#`, or else in its query.
 * @param {URL | Location} url
 * @returns {URLSearchParams}
 */
export function linkValues(url = location) {
  return new URLSearchParams(`${url.hash.slice(1)}&${url.search.slice(1)}`);
}

/** Safari throws if a page changes its address over 100 times in 30 s. After so many, a change waits so long. */
const LINK_CHANGES = { within: 30_000, atOnce: 40, wait: 600 };
/** @type {number[]} */
let changeTimes = [];
/** @type {{ from: string, hash: string } | undefined} */
let wanted;

function changeLink() {
  if (wanted?.from === location.href && wanted.hash !== (location.hash || "#")) {
    history.replaceState(history.state, "", wanted.hash);
    changeTimes.push(performance.now());
  }
  wanted = undefined;
}

/**
 * Has the page's own link say this, with no new step for Back.
 * @param {Record<string, string>} values
 */
export function keepInLink(values) {
  const isWaiting = wanted !== undefined;
  wanted = { from: location.href, hash: `#${new URLSearchParams(values)}` };
  changeTimes = changeTimes.filter((time) => performance.now() - time < LINK_CHANGES.within);
  if (changeTimes.length < LINK_CHANGES.atOnce) changeLink();
  else if (!isWaiting) setTimeout(changeLink, LINK_CHANGES.wait);
}

/**
 * @param {string} rules
 * @param {{ position: string, ply: number }} start
 * @param {string} moves The text of a tree.
 * @returns {string}
 */
export function analysisLink(rules, start, moves) {
  return link("analysis", analysisValues(rules, start, moves));
}

/**
 * @param {string} rules
 * @param {{ position: string, ply: number }} start
 * @param {string} moves
 * @returns {Record<string, string>}
 */
export function analysisValues(rules, { position, ply }, moves) {
  return { rules, ...(ply > 0 && { position }), moves };
}
