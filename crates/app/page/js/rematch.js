// Another game between the same players, with their sides changed.

/** @import { Game, Side } from "./api.js" */
import { leaveFor } from "./actions.js";
import { call, isWithFriend } from "./api.js";
import { gameLink } from "./places.js";
import { joinGame, startGame, ticketOf } from "./tickets.js";

/**
 * A new game whose offer has not got through, for the next try.
 * @type {Game | undefined}
 */
let unsent;

/**
 * What the button says; nothing if there can be no rematch.
 * @param {Game} game
 * @returns {string}
 */
export function rematchLabel({ status, you, x, o, rematch }) {
  if (status !== "over" || you.length === 0 || x.kind === "invite" || o.kind === "invite") return "";
  if (!rematch) return "Rematch";
  return ticketOf(rematch.game)?.token ? "Go to the rematch" : "Accept the rematch";
}

/**
 * @param {Game} game
 * @returns {object}
 */
function request(game) {
  const seat = (/** @type {Side} */ side) => {
    const { kind, name, opponent } = game[side];
    if (kind === "bot") return { kind, opponent };
    return game.you.includes(side) ? { kind, name } : { kind: "invite" };
  };
  const clock = game.clock && { seconds: game.clock.seconds, increment: game.clock.increment };
  return { x: seat("o"), o: seat("x"), rules: game.rules, clock, position: game.positions[0].position };
}

/**
 * Offers the friend a new game, and returns the id of the one to play: theirs, if they were quicker.
 * @param {Game} game
 * @returns {Promise<string>}
 */
async function offer(game) {
  const own = (unsent ??= await startGame(request(game))).id;
  const body = { game: own, replaces: game.rematch?.game };
  const { rematch } = /** @type {Game} */ (await call(`games/${game.id}/rematch`, body, ticketOf(game.id)));
  unsent = undefined;
  if (rematch?.game !== own) await call(`games/${own}/abort`, {}, ticketOf(own));
  return rematch?.game ?? own;
}

/**
 * The id of the game on offer, unless it was aborted before the friend came.
 * @param {Game} game
 * @returns {Promise<string | undefined>}
 */
async function standingOffer({ rematch }) {
  if (!rematch) return undefined;
  const { status, x, o } = /** @type {Game} */ (await call(`games/${rematch.game}`));
  return status === "over" && (x.kind === "invite" || o.kind === "invite") ? undefined : rematch.game;
}

/** @param {Game} game */
export async function playAgain(game) {
  const id = isWithFriend(game)
    ? ((await standingOffer(game)) ?? (await offer(game)))
    : (await startGame(request(game))).id;
  if (!ticketOf(id)?.token) await joinGame(id, game[game.you[0]].name);
  await leaveFor(gameLink(id));
}
