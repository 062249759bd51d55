// This browser's games: the token of each seat, and enough to list a game without asking for it.

/** @import { Game, Seated } from "./api.js" */
import { call } from "./api.js";
import { recallEach, remember } from "./saved.js";
import { standing } from "./words.js";

/**
 * @typedef {object} Ticket
 * @property {string} id
 * @property {string} [token] A game that was only watched has none.
 * @property {string} [claim] The token that was asked for with a free seat.
 * @property {number} [date] When this browser first saw the game.
 * @property {{ names: string[], standing: string, isOver: boolean, hasPerson?: boolean }} [summary]
 * @property {boolean} [isMined] Whether its mistakes have been collected as puzzles.
 */

/** Past this, the oldest game that is finished or only watched is forgotten. */
const MAX_TICKETS = 2000;
/** A stored ticket may say this of a game that goes on, and that was looked for in the wrong place. */
const MISLAID = "No longer kept";

/**
 * The newest first.
 * @returns {Ticket[]}
 */
export function tickets() {
  const all = /** @type {Ticket[]} */ (recallEach("tickets").flat());
  return [...Map.groupBy(all, ({ id }) => id).values()].map(([first]) => first);
}

/**
 * @param {string} id
 * @returns {Ticket | undefined}
 */
export function ticketOf(id) {
  return tickets().find((ticket) => ticket.id === id);
}

/**
 * Changes a game's ticket, which is made if there is none.
 * @param {string} id
 * @param {Partial<Ticket>} changes
 */
export function amendTicket(id, changes) {
  const all = tickets();
  const before = JSON.stringify(all);
  if (all.every((ticket) => ticket.id !== id)) all.unshift({ id, date: Date.now() });
  const amended = all.map((ticket) => (ticket.id === id ? { ...ticket, ...changes } : ticket));
  const spare =
    amended.length > MAX_TICKETS && amended.findLast((each) => each.summary?.isOver || !each.token);
  const kept = amended.filter((ticket) => ticket !== spare);
  if (JSON.stringify(kept) !== before) remember("tickets", kept);
}

/** @param {Game} game */
export function noteGame(game) {
  const names = [game.x, game.o].map((seat) => seat.name ?? "Free seat");
  const isOver = game.status === "over";
  const hasPerson = [game.x, game.o].some((seat) => seat.kind !== "bot");
  amendTicket(game.id, { summary: { names, standing: standing(game), isOver, hasPerson } });
}

/**
 * @param {Seated} seated
 * @returns {Game}
 */
function keep({ token, game }) {
  amendTicket(game.id, { token: token ?? undefined, claim: undefined });
  noteGame(game);
  return game;
}

/**
 * @param {object} request
 * @returns {Promise<Game>}
 */
export async function startGame(request) {
  return keep(await call("games", request));
}

/**
 * Takes a game's free seat. Its token is kept before it is sent, so that a lost reply does not lose the seat.
 * @param {string} id
 * @param {string | null} name
 * @returns {Promise<Game>}
 */
export async function joinGame(id, name) {
  const random = crypto.getRandomValues(new Uint8Array(16));
  const fresh = Array.from(random, (byte) => byte.toString(16).padStart(2, "0")).join("");
  const claim = ticketOf(id)?.token ?? ticketOf(id)?.claim ?? fresh;
  amendTicket(id, { claim });
  return keep(await call(`games/${id}/join`, { name, token: claim }));
}

/**
 * The tickets of the games that are kept here. Other copies of the site at this origin, and other files of the server, have the rest.
 * @returns {Promise<Ticket[]>}
 */
export async function ownTickets() {
  const asked = tickets().slice(0, MAX_TICKETS);
  const { games } = /** @type {{ games: string[] }} */ (
    await call("kept", { games: asked.map(({ id }) => id) })
  );
  const kept = new Set(games);
  return asked.filter(({ id }) => kept.has(id));
}

/**
 * Those tickets as they are now.
 * @param {Ticket[]} earlier
 * @returns {Ticket[]}
 */
export function reread(earlier) {
  const ids = new Set(earlier.map(({ id }) => id));
  return tickets().filter(({ id }) => ids.has(id));
}

/**
 * Takes a seat that this person holds at another address of the server.
 * @param {string} id
 * @param {string} token
 */
export async function takeSeat(id, token) {
  if (!ticketOf(id)?.token) keep({ token, game: await call(`games/${id}`, undefined, { token }) });
}

/**
 * @param {Ticket} ticket
 * @returns {Promise<Game[]>} Its game, if that can be had.
 */
async function refresh({ id, token }) {
  try {
    const game = /** @type {Game} */ (await call(`games/${id}`, undefined, { token }));
    noteGame(game);
    return [game];
  } catch {
    return [];
  }
}

/**
 * Asks for the games that this browser has not seen end, and returns them. Two bots play only while they are watched.
 * @param {Ticket[]} own
 * @returns {Promise<Game[]>}
 */
export async function refreshTickets(own) {
  const isOpen = (/** @type {Ticket} */ { token, summary }) =>
    summary?.standing === MISLAID || ((token || summary?.hasPerson) && !summary?.isOver);
  return (await Promise.all(own.filter(isOpen).map(refresh))).flat();
}
