// Another game between the same players, with their sides changed, and how a friend's offer of one stands.

/** @import { Game, Side } from "./api.js" */
import { leaveFor, onPress } from "./actions.js";
import { call, isWithFriend } from "./api.js";
import { find, pause, say } from "./dom.js";
import { gameLink } from "./places.js";
import { joinGame, startGame, ticketOf } from "./tickets.js";
import { other } from "./words.js";

/** @typedef {"waiting" | "begun" | "declined" | "withdrawn"} Standing */

const LOOKS_EVERY = 700;

const button = find("#rematch");
/** @type {Game} The game on this page. */
let game;
/** @type {Game | undefined} The game on offer, as it was last seen. */
let offered;
/** @type {Game | undefined} A new game whose offer has not got through, for the next try. */
let unsent;

/** @returns {Standing | undefined} */
function standing() {
  if (!offered || offered.id !== game.rematch?.game) return undefined;
  if (offered.status === "waiting") return "waiting";
  if (offered.x.kind !== "invite" && offered.o.kind !== "invite") return "begun";
  return offered.ending?.reason === "declined" ? "declined" : "withdrawn";
}

const stands = () => standing() === "waiting" || standing() === "begun";
const isOwnOffer = () => game.rematch?.by === game.you[0];

/**
 * @param {Standing} state
 * @returns {string}
 */
function news(state) {
  const friend = game[other(game.you[0])].name;
  const [own, theirs] = {
    waiting: [
      `You have offered a rematch, and ${friend} has not answered yet.`,
      `${friend} offers a rematch.`,
    ],
    begun: [`${friend} has accepted the rematch.`, "You have accepted the rematch."],
    declined: [`${friend} has declined the rematch.`, "You have declined the rematch."],
    withdrawn: [
      "You have withdrawn your offer of a rematch.",
      `${friend} has withdrawn the offer of a rematch.`,
    ],
  }[state];
  return isOwnOffer() ? own : theirs;
}

/** @param {Game} shown */
export function showRematch(shown) {
  game = shown;
  const { status, you, x, o } = game;
  const state = standing();
  const text = state ? news(state) : "";
  const isNew = text !== find("#offer p").textContent;
  say(find("#offer p"), text);
  find("#offer").hidden = !state;
  const place = find(stands() ? "#offer .actions" : "#after");
  if (button.parentElement !== place) place.prepend(button);
  const isAsked = state === "waiting" && !isOwnOffer();
  say(button, isAsked ? "Accept the rematch" : stands() ? "Go to the rematch" : "Rematch");
  button.hidden = status !== "over" || you.length === 0 || x.kind === "invite" || o.kind === "invite";
  button.classList.toggle("primary", stands());
  say(find("#refuse"), isOwnOffer() ? "Withdraw" : "Decline");
  find("#refuse").hidden = state !== "waiting";
  if (isNew && state) find("#offer").scrollIntoView({ block: "nearest" });
}

/** Asks how the offer stands. Whoever made it, and waits here, is taken to the game when it begins. */
async function look() {
  if (!game.rematch) return;
  const seen = /** @type {Game} */ (await call(`games/${game.rematch.game}`));
  const wasWaiting = standing() === "waiting";
  if (seen.id !== offered?.id || seen.version > offered.version) offered = seen;
  showRematch(game);
  if (wasWaiting && standing() === "begun" && isOwnOffer()) location.assign(gameLink(seen.id));
}

async function watch() {
  for (;;) {
    await pause(LOOKS_EVERY);
    // The game's own news tells of a bad line.
    if (game?.rematch && (standing() ?? "waiting") === "waiting") await look().catch(() => {});
  }
}

/** @returns {object} */
function request() {
  const seat = (/** @type {Side} */ side) => {
    const { kind, name, opponent } = game[side];
    if (kind === "bot") return { kind, opponent };
    return game.you.includes(side) ? { kind, name } : { kind: "invite" };
  };
  const clock = game.clock && { seconds: game.clock.seconds, increment: game.clock.increment };
  const { position } = game.positions[0];
  return { x: seat("o"), o: seat("x"), rules: game.rules, clock, position, rematch_of: game.id };
}

/**
 * Offers the friend a new game, and returns the id of the one to play: theirs, if they were quicker.
 * @returns {Promise<string>}
 */
async function offer() {
  const replaces = standing() && offered?.id;
  const own = (unsent ??= await startGame(request())).id;
  const body = { game: own, replaces };
  const { rematch } = /** @type {Game} */ (await call(`games/${game.id}/rematch`, body, ticketOf(game.id)));
  unsent = undefined;
  if (rematch?.game !== own) await call(`games/${own}/abort`, {}, ticketOf(own));
  return rematch?.game ?? own;
}

onPress(button, async () => {
  const stood = stands();
  await look();
  // The offer has ended in this very moment, and the page now says so.
  if (stood && !stands()) return;
  const id =
    stands() && offered ? offered.id : isWithFriend(game) ? await offer() : (await startGame(request())).id;
  if (!ticketOf(id)?.token) await joinGame(id, game[game.you[0]].name);
  await leaveFor(gameLink(id));
});

onPress(find("#refuse"), async () => {
  const id = offered?.id ?? "";
  await call(`games/${id}/${isOwnOffer() ? "abort" : "decline"}`, {}, ticketOf(id));
  await look();
});

// What happened while the page was put away takes nobody anywhere.
addEventListener("pagehide", () => (offered = undefined));
watch();
