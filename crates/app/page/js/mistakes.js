// Puzzles from this browser's own games: positions where its player gave away a proven win or draw.

/** @import { Game, Puzzle, Review } from "./api.js" */
/** @import { Ticket } from "./tickets.js" */
import { call, findPuzzle, isFinal, recordOf } from "./api.js";
import { recall, remember } from "./saved.js";
import { amendTicket, ownTickets, refreshTickets, reread } from "./tickets.js";

/** @typedef {{ rules: string, position: string, isSolved?: boolean }} Mistake */

/** Past this, the oldest that is solved is forgotten. */
const MAX_MISTAKES = 1000;

const mistakes = () => recall("mistakes", /** @type {Mistake[]} */ ([]));

/**
 * @param {Mistake} one
 * @param {Mistake | undefined} other
 * @returns {boolean}
 */
function isSame(one, other) {
  return one.rules === other?.rules && one.position === other.position;
}

/**
 * Adds the positions of a game in which the player is proven to have lost the value.
 * @param {Ticket} ticket
 * @param {AbortSignal} signal
 */
async function collect({ id, token }, signal) {
  const game = /** @type {Game} */ (await call(`games/${id}`, undefined, { token, signal }));
  const review = /** @type {Review} */ (await call("review", { record: await recordOf(id) }, { signal }));
  const found = review.moves.flatMap(({ turning_point: isMistake, value_before: value }, place) => {
    const { turn, position } = review.positions[place];
    return isMistake && value && game.you.includes(turn) ? [{ rules: game.rules, position }] : [];
  });
  // A mistake that is made again is no longer solved.
  /** @type {Mistake[]} */
  const all = [...mistakes().filter((known) => !found.some((each) => isSame(each, known))), ...found];
  const spare = all.filter((each) => each.isSolved).slice(0, Math.max(0, all.length - MAX_MISTAKES));
  remember(
    "mistakes",
    all.filter((each) => !spare.includes(each)),
  );
  amendTicket(id, { isMined: true });
}

/**
 * The next unsolved one after `last`, going round. Finished games are reviewed as they are needed, the newest first.
 * @param {Mistake | undefined} last
 * @param {AbortSignal} signal
 * @returns {Promise<Puzzle | null>}
 */
export async function nextMistake(last, signal) {
  const own = await ownTickets();
  await refreshTickets(own);
  const unmined = reread(own).filter(({ token, isMined, summary }) => token && !isMined && summary?.isOver);
  for (;;) {
    const all = mistakes();
    const later = all.slice(all.findIndex((each) => isSame(each, last)) + 1).find((each) => !each.isSolved);
    const ticket = later ? undefined : unmined.shift();
    if (ticket) {
      // A game that cannot be reviewed must not hold up the older ones.
      await collect(ticket, signal).catch((fault) => isFinal(fault) || Promise.reject(fault));
      continue;
    }
    const next = later ?? all.find((each) => !each.isSolved);
    if (!next) return null;
    const puzzle = await findPuzzle({ rules: next.rules, position: next.position }, signal);
    if (puzzle) return puzzle;
    remember(
      "mistakes",
      mistakes().filter((each) => !isSame(each, next)),
    );
  }
}

/** @param {Mistake} solved */
export function markSolved(solved) {
  if (mistakes().some((each) => isSame(each, solved)))
    remember(
      "mistakes",
      mistakes().map((each) => (isSame(each, solved) ? { ...each, isSolved: true } : each)),
    );
}

/** @returns {number} */
export function countSolved() {
  return mistakes().filter((each) => each.isSolved).length;
}

/** Makes them all unsolved. */
export function practiseAgain() {
  remember(
    "mistakes",
    mistakes().map(({ rules, position }) => ({ rules, position })),
  );
}
