// A game's page. The server referees, and this page shows what it says.

/** @import { Game, Side } from "./api.js" */
import { onPress } from "./actions.js";
import { Refusal, call, recordOf } from "./api.js";
import { complain, download, find, say, set, typed } from "./dom.js";
import { showInvitation } from "./invitation.js";
import { follow } from "./news.js";
import { IS_STATIC, gameId, keepInLink, link, linkValues } from "./places.js";
import { showRematch } from "./rematch.js";
import { recall, remember } from "./saved.js";
import { showSeats } from "./seats.js";
import { noteGame, takeSeat, ticketOf } from "./tickets.js";
import { Viewer } from "./viewer.js";
import { RULES, status, time } from "./words.js";

/** How long the question whether to resign stands, in milliseconds. */
const QUESTION_LASTS = 4000;

const id = gameId();

/** @type {Game} */
let game;
/** When `game` arrived, by `performance.now`. */
let arrived = 0;
let isResigning = false;

const viewer = new Viewer(showStatus, (move) => act("moves", { move, number: game.moves.length + 1 }));

/** @returns {string} */
function showStatus() {
  const { ply } = game.positions[viewer.index];
  const isLookingBack = viewer.index < game.moves.length && game.status !== "over";
  const text = isLookingBack ? `Looking back at move ${ply} of ${game.positions.at(-1)?.ply}.` : status(game);
  const isAway = [game.x, game.o].some((seat) => seat.seconds_to_return !== null);
  say(find("#status"), text);
  return isAway ? `${text} A player has left.` : text;
}

function showPlayers() {
  const passed = (performance.now() - arrived) / 1000;
  showSeats(game.you[0] ?? "x", (/** @type {Side} */ side) => {
    const { kind, name, seconds_left: left, seconds_to_return: away } = game[side];
    const running = game.clock?.running === side;
    const toMove = game.status === "playing" && game.positions[game.moves.length].turn === side;
    const role = game.you.length === 1 && game.you[0] === side ? "You" : kind === "bot" ? "Bot" : "";
    const note = [role, toMove && "to move", game.ending?.winner === side && "winner"]
      .filter(Boolean)
      .join(" · ");
    return {
      name: name ?? "Free seat",
      note: away === null ? note : `Has left, with ${time(away - passed)} to return`,
      toMove,
      running,
      seconds: left === null ? null : left - (running ? passed : 0),
    };
  });
}

function showActions() {
  const isSeated = game.you.length > 0;
  const isOver = game.status === "over";
  find("#resign").hidden = isOver || !isSeated;
  find("#review").hidden = !isOver || game.moves.length === 0;
  find("#again").hidden = !isOver;
  find("#download").hidden = game.moves.length === 0;
  say(find("#resign"), isResigning ? "Really resign?" : game.moves.length < 2 ? "Abort" : "Resign");
}

/**
 * @param {Game} news
 * @param {boolean} isFresh Whether it stands even if it is no newer, as after a restart of the server.
 */
function show(news, isFresh = false) {
  // Answers can overtake each other.
  if (!isFresh && news.version < game.version) return;
  const hasJustEnded = news.status === "over" && game && game.status !== "over";
  game = news;
  arrived = performance.now();
  const { clock, moves, positions } = game;
  const active = game.status === "playing" && game.you.includes(positions[moves.length].turn);
  const title = `${game.x.name ?? "Free seat"} against ${game.o.name ?? "Free seat"}`;
  document.title = active && game.you.length === 1 ? `Your move · ${title}` : title;
  say(find("#title"), title);
  const terms = RULES[game.rules] + (clock ? `, ${time(clock.seconds)} + ${clock.increment} s` : "");
  say(find("#terms"), game.warning ? `${terms}; ${game.warning}` : terms);
  showActions();
  showRematch(game);
  showPlayers();
  showInvitation(game, isFresh);
  viewer.load({ moves, positions, active, isOver: game.status === "over" });
  if (hasJustEnded) find("#status").scrollIntoView({ block: "nearest" });
  // Following an invitation does not yet make the game one's own.
  if (game.you.length > 0 || (game.status !== "waiting" && !ticketOf(id)?.token)) keepNote();
}

/** A browser that stores nothing can still watch. */
function keepNote() {
  try {
    noteGame(game);
  } catch (fault) {
    if (game.you.length > 0) complain(fault);
  }
}

/**
 * Asks the referee for something, and says whether the game was in a state for it.
 * @param {string} action
 * @param {object} body
 * @returns {Promise<boolean>}
 */
async function act(action, body = {}) {
  try {
    show(await call(`games/${id}/${action}`, body, ticketOf(id)));
  } catch (fault) {
    // A second click on a square, or a flag that fell first: the news will say so.
    if (fault instanceof Refusal && fault.status === 409) return false;
    complain(fault);
  }
  return true;
}

/** @param {boolean} isAsked */
function askToResign(isAsked) {
  isResigning = isAsked;
  showActions();
  if (isAsked) setTimeout(askToResign, QUESTION_LASTS, false);
}

/** @param {unknown} fault */
function showMissing(fault) {
  find("#viewer").hidden = true;
  find("#missing").hidden = false;
  complain();
  complain(fault, find("#reason"));
}

const advantage = typed("#show-advantage", HTMLInputElement);
set(find("#review"), { href: link("review", { game: id }) });
onPress(find("#download"), async () => download(`uttt-${id}.txt`, await recordOf(id)));

function showAdvantage() {
  set(find("#advantage"), { "aria-hidden": String(!advantage.checked), title: null }).classList.toggle(
    "off",
    !advantage.checked,
  );
}
advantage.checked = recall("advantage", true);
advantage.addEventListener("change", () => {
  showAdvantage();
  remember("advantage", advantage.checked);
});
showAdvantage();

find("#resign").addEventListener("click", async (event) => {
  // A double click confirms nothing.
  if (event.detail > 1) return;
  if (isResigning) return act("resign");
  // An abort is refused if the opponent has just moved, and then it becomes the question.
  if (game.moves.length >= 2 || !(await act("abort"))) askToResign(true);
});

setInterval(() => game && showPlayers(), 100);

async function start() {
  const seat = linkValues().get("seat");
  if (seat) {
    // The address may be sent on as an invitation.
    keepInLink({});
    await takeSeat(id, seat).catch(complain);
  }
  await follow(id, () => game, show);
}

// In the static site, another game's address differs only there.
addEventListener("hashchange", () => (IS_STATIC || linkValues().has("seat")) && location.reload());
start().catch(showMissing);
