// Following a game, by one request that is always open.

/** @import { Game } from "./api.js" */
import { Refusal, UNREACHABLE, call, isWithFriend } from "./api.js";
import { complain, pause } from "./dom.js";
import { ticketOf } from "./tickets.js";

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
  return game.status !== "over" || (isWithFriend(game) && !game.rematch);
}

/**
 * A browser has six connections for all its tabs, so one in the background keeps its own only for a friend.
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
    isConnected &&= !request.signal.aborted;
    request = new AbortController();
    const route = isConnected ? `games/${id}?after=${game?.version}` : `games/${id}`;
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

// A phone that sleeps drops the open request without a word, and stops the page's clocks.
document.addEventListener("visibilitychange", () => document.hidden || askAfresh());
addEventListener("pagehide", () => {
  isPutAway = true;
  askAfresh();
});
addEventListener("pageshow", () => (isPutAway = false));
