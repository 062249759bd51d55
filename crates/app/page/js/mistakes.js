// Puzzles from this browser's own games: positions where its player missed the only move.

/** @import { Game, Puzzle, Review } from "./api.js" */
/** @import { Ticket } from "./tickets.js" */
import { Refusal, call, recordOf } from "./api.js";
import { recall, remember } from "./saved.js";
import { amendTicket, refreshTickets, tickets } from "./tickets.js";

/** @typedef {{ rules: string, position: string }} Mistake */

/**
 * The positions of a game in which the player is proven to have lost the value.
 * @param {Ticket} ticket
 * @param {AbortSignal} signal
 * @returns {Promise<Mistake[]>}
 */
async function mistakesIn({ id, token }, signal) {
  const game = /** @type {Game} */ (await call(`games/${id}`, undefined, { token, signal }));
  const review = /** @type {Review} */ (await call("review", { record: await recordOf(id) }, { signal }));
  return review.moves.flatMap(({ turning_point: isMistake, value_before: value }, place) => {
    const { turn, position } = review.positions[place];
    return isMistake && value && game.you.includes(turn) ? [{ rules: game.rules, position }] : [];
  });
}

/**
 * The next of them that is a puzzle. Finished games are reviewed as they are needed, the newest first.
 * @param {AbortSignal} signal
 * @returns {Promise<Puzzle | null>}
 */
export async function nextMistake(signal) {
  await refreshTickets();
  for (;;) {
    const [first, ...rest] = recall("mistakes", /** @type {Mistake[]} */ ([]));
    if (first) {
      const { puzzle } = /** @type {{ puzzle: Puzzle | null }} */ (await call("puzzle", first, { signal }));
      remember("mistakes", rest);
      if (puzzle) return puzzle;
      continue;
    }
    const ticket = tickets().find((each) => each.token && each.summary?.isOver && !each.isSearched);
    if (!ticket) return null;
    try {
      remember("mistakes", await mistakesIn(ticket, signal));
    } catch (fault) {
      // The server may have lost the game.
      if (!(fault instanceof Refusal && fault.status < 500)) throw fault;
    }
    amendTicket(ticket.id, { isSearched: true });
  }
}
