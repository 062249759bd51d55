// A game's page. The server referees; this page shows what it says, and always keeps one request open for news.

/** @import { Game, Seated, Side } from "./api.js" */
import { Refusal, UNREACHABLE, call, isWithFriend, recordOf } from "./api.js";
import { complain, download, find, pause, say, set, typed } from "./dom.js";
import { gameId, gameLink, link } from "./places.js";
import { keepTicket, recall, remember, tickets } from "./saved.js";
import { showSeats } from "./seats.js";
import { Viewer } from "./viewer.js";
import { RULES, status, time } from "./words.js";

const id = gameId();
const route = `games/${id}`;
const token = () => tickets().find((ticket) => ticket.id === id)?.token;

/** @type {Game} */
let game;
/** When `game` arrived, by `performance.now`. */
let arrived = 0;
let isResigning = false;

const viewer = new Viewer(showStatus, (move) => act("moves", { move, number: game.moves.length + 1 }));

function showStatus() {
  const isPast = viewer.index < game.moves.length;
  const text = isPast ? `Looking back at move ${viewer.index} of ${game.moves.length}.` : status(game);
  const isAway = [game.x, game.o].some((seat) => seat.seconds_to_return !== null);
  say(find("#status"), text);
  viewer.announce(isAway ? `${text} A player has left.` : text);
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
  find("#invite").hidden = !(game.status === "waiting" && isSeated);
  find("#join").hidden = !(game.status === "waiting" && !isSeated);
  find("#resign").hidden = isOver || !isSeated;
  find("#review").hidden = !isOver || game.moves.length === 0;
  find("#again").hidden = !isOver;
  find("#download").hidden = game.moves.length === 0;
  say(find("#resign"), game.moves.length < 2 ? "Abort" : isResigning ? "Really resign?" : "Resign");
}

/**
 * @param {Game} news
 * @param {boolean} isFresh Whether it stands even if it is no newer, as after a restart of the server.
 */
function show(news, isFresh = false) {
  // Answers can overtake each other.
  if (!isFresh && news.version < game.version) return;
  game = news;
  arrived = performance.now();
  const { clock, moves, positions } = game;
  const active = game.status === "playing" && game.you.includes(positions[moves.length].turn);
  const title = `${game.x.name ?? "Free seat"} against ${game.o.name ?? "Free seat"}`;
  document.title = active && game.you.length === 1 ? `Your move · ${title}` : title;
  say(find("#title"), title);
  say(find("#terms"), RULES[game.rules] + (clock ? `, ${time(clock.seconds)} + ${clock.increment} s` : ""));
  showActions();
  showPlayers();
  viewer.load({ moves, positions, active });
}

/**
 * @param {string} action
 * @param {object} body
 */
async function act(action, body) {
  try {
    show(await call(`${route}/${action}`, body, token()));
    complain();
  } catch (fault) {
    // A second click on a square, or a flag that fell first: the news will say so.
    if (!(fault instanceof Refusal && fault.status === 409)) complain(fault);
  }
}

async function follow() {
  let isConnected = false;
  while (game?.status !== "over") {
    // A browser has six connections for all its tabs, so one in the background keeps its own only for a friend.
    while (game && document.hidden && !isWithFriend(game)) await pause(200);
    try {
      show(
        await call(isConnected ? `${route}?after=${game.version}` : route, undefined, token()),
        !isConnected,
      );
      if (!isConnected) complain();
      isConnected = true;
    } catch (fault) {
      if (fault instanceof Refusal && [400, 403, 404].includes(fault.status)) return complain(fault);
      complain(`${fault instanceof Refusal ? `${fault.message}.` : UNREACHABLE} Trying again…`);
      isConnected = false;
      await pause(1000);
    }
  }
}

const invitation = typed("#link", HTMLInputElement);
const name = typed("#name", HTMLInputElement);
const advantage = typed("#show-advantage", HTMLInputElement);
invitation.value = gameLink(id);
find("#loopback").hidden = !["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);
name.value = recall("choices", { name: "" }).name ?? "";
set(find("#review"), { href: link("review", { game: id }) });
find("#download").addEventListener("click", () =>
  recordOf(id).then((text) => download(`uttt-${id}.txt`, text), complain),
);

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

find("#copy").addEventListener("click", async () => {
  invitation.select();
  // Only localhost and HTTPS have a clipboard.
  const isCopied = await navigator.clipboard?.writeText(invitation.value).then(
    () => true,
    () => false,
  );
  say(find("#copy"), isCopied ? "Copied" : "Selected: now copy it");
});

find("#join").addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    // This fails before the seat is taken if its token could not be kept.
    remember("choices", { ...recall("choices", {}), name: name.value });
    keepTicket(/** @type {Seated} */ (await call(`${route}/join`, { name: name.value })));
    // The open request for news is a spectator's, and would not count as being here.
    location.reload();
  } catch (fault) {
    complain(fault);
  }
});

find("#resign").addEventListener("click", async (event) => {
  // A double click confirms nothing.
  if (event.detail > 1) return;
  if (isResigning || game.moves.length < 2) return act("resign", {});
  isResigning = true;
  showActions();
  await pause(4000);
  isResigning = false;
  showActions();
});

setInterval(() => game && showPlayers(), 100);
follow();
