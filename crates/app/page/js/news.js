// Following a game, by one request that is always open, or else by asking often.

/** @import { Game } from "./api.js" */
import { Refusal, UNREACHABLE, call, isWithFriend } from "./api.js";
import { mayKeepOpen, shareConnections } from "./connections.js";
import { complain, pause } from "./dom.js";
import { IS_STATIC } from "./places.js";
import { ticketOf } from "./tickets.js";

/** With no open request, a page asks this often. The server counts a player as gone after 2 s. */
const ASKS_EVERY = 500;

let request = new AbortController();
/** Whether the browser has put the page away, to bring it back if Back is pressed. */
let isPutAway = false;

/** Gives up the open request, and asks for the game as it stands. */
export function askAfresh() {
  request.abort();
}

/**
 * @param {Game} game
 * @returns {boolean}
 */
function canChange(game) {
  return game.status !== "over" || isWithFriend(game);
}

/**
 * A tab in the background goes on asking only for a friend.
 * @param {Game | undefined} game
 * @returns {boolean}
 */
function isResting(game) {
  if (isPutAway || !game) return isPutAway;
  return document.hidden && !(isWithFriend(game) && game.status !== "over");
}

/**
 * Passes on each new state of a game, for as long as it can change. It throws if there is no such game.
 * @param {string} id
 * @param {() => Game | undefined} known The newest state that the page has.
 * @param {(game: Game, isFresh: boolean) => void} onNews A fresh state stands even if it is no newer.
 */
export async function follow(id, known, onNews) {
  let isConnected = false;
  let isFailing = false;
  for (let game = known(); !game || canChange(game); game = known()) {
    while (isResting(game)) await pause(200);
    const isWaiting = IS_STATIC || mayKeepOpen();
    if (isConnected && !isWaiting) await pause(ASKS_EVERY);
    isConnected &&= !request.signal.aborted;
    request = new AbortController();
    const route = isConnected && isWaiting ? `games/${id}?after=${game?.version}` : `games/${id}`;
    try {
      onNews(
        await call(route, undefined, { token: ticketOf(id)?.token, signal: request.signal }),
        !isConnected,
      );
      if (isFailing) complain();
      isFailing = false;
      isConnected = true;
    } catch (fault) {
      if (request.signal.aborted) continue;
      if (fault instanceof Refusal && [400, 403, 404].includes(fault.status)) throw fault;
      complain(`${fault instanceof Refusal ? `${fault.message}.` : UNREACHABLE} Trying again…`);
      isFailing = true;
      isConnected = false;
      await pause(1000);
    }
  }
}

if (!IS_STATIC) shareConnections(askAfresh);
// A phone that sleeps drops the open request without a word, and stops the page's clocks.
document.addEventListener("visibilitychange", () => document.hidden || askAfresh());
addEventListener("pagehide", () => {
  isPutAway = true;
  askAfresh();
});
addEventListener("pageshow", () => (isPutAway = false));
