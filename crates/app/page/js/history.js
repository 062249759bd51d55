// The first page's list of this browser's games.

/** @import { Game } from "./api.js" */
/** @import { Ticket } from "./tickets.js" */
import { isWithFriend } from "./api.js";
import { find, make } from "./dom.js";
import { address, gameLink } from "./places.js";
import { ownTickets, refreshTickets, reread, tickets } from "./tickets.js";

const DATES = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/**
 * @param {Ticket} ticket
 * @returns {HTMLElement[]}
 */
function row({ id, date, summary }) {
  if (!summary) return [];
  const [x, o] = summary.names.map((name) => make("bdi", {}, name));
  const when = date
    ? [make("time", { class: "muted", datetime: new Date(date).toISOString() }, DATES.format(date))]
    : [];
  const names = make("span", { class: "names" }, x, " against ", o);
  const state = make("span", { class: summary.isOver ? "muted" : "open" }, summary.standing);
  return [make("li", {}, make("a", { href: gameLink(id) }, names, state, ...when))];
}

/** @param {Ticket[]} own They are shown as they are now. */
function list(own) {
  const isOver = (/** @type {Ticket} */ ticket) => Number(ticket.summary?.isOver ?? true);
  const rows = reread(own)
    .sort((a, b) => isOver(a) - isOver(b))
    .flatMap(row);
  find("#games").replaceChildren(...rows);
  find("#mine").hidden = rows.length === 0;
}

/**
 * Whether the visitor has just come from outside the site, as after closing the tab, and not by Back or a reload.
 * @returns {boolean}
 */
function isArriving() {
  const [visit] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  return visit?.type === "navigate" && !document.referrer.startsWith(address(""));
}

/**
 * Lists the games. Whoever is arriving goes back to their last game, or to a friend who waits.
 * @param {boolean} isFirstSight Whether the page has not been shown before.
 */
export async function showGames(isFirstSight) {
  const own = await ownTickets().catch(tickets);
  list(own);
  const playing = (await refreshTickets(own)).filter((game) => game.status === "playing" && game.you[0]);
  const last = own.find((ticket) => ticket.token);
  const unfinished = playing.find((/** @type {Game} */ game) => game.id === last?.id || isWithFriend(game));
  if (unfinished && isFirstSight && isArriving()) location.replace(gameLink(unfinished.id));
  else list(own);
}
