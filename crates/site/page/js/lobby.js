// The first page: starting a game, and getting back to one.

/** @import { Game, Seated } from "./api.js" */
import { call, isWithFriend, positionAfter } from "./api.js";
import { Board } from "./board.js";
import { complain, find, make, typed } from "./dom.js";
import { IS_STATIC, address, gameLink } from "./places.js";
import { keepTicket, recall, remember, tickets } from "./saved.js";
import { other } from "./words.js";

/** @typedef {{ id: string, name: string, about: string, group: string, retired: boolean }} Offer */
/** @typedef {Record<string, string>} Choices */

const LISTED_GAMES = 6;
const SAMPLE = `e7 d1 b3 f8 i5 h4 d2 c6 g8 b5 f4 i1 g3 a9 b7 f3 g7 a2 a4
  b2 f5 g4 c2 i4 g2 b6 e9 d8 b4 e2 f6 h9 f9 g9 b9 d9 b8 g1`.split(/\s+/);

const form = typed("#new", HTMLFormElement);

/** @returns {Choices} */
function choices() {
  return Object.fromEntries([...new FormData(form)].map(([key, value]) => [key, String(value)]));
}

/** @param {Choices} values Those that the form cannot take are passed over. */
function choose(values) {
  for (const [key, value] of Object.entries(values)) {
    const field = form.elements.namedItem(key);
    if (field instanceof HTMLSelectElement && [...field.options].every((option) => option.value !== value))
      continue;
    if (field && "value" in field) field.value = value;
  }
}

function showFields() {
  const { mode, clock } = choices();
  for (const field of form.querySelectorAll("[data-modes]")) {
    field.toggleAttribute("hidden", !field.getAttribute("data-modes")?.includes(mode));
  }
  const custom = typed("#custom", HTMLFieldSetElement);
  custom.hidden = custom.disabled = clock !== "custom";
}

async function listOpponents() {
  const answer = /** @type {{ opponents: Offer[] }} */ (await call("opponents"));
  const opponents = answer.opponents.filter((offer) => !offer.retired);
  for (const name of ["opponent", "x", "o"]) {
    const groups = [...new Set(opponents.map((offer) => offer.group))].map((group) => {
      const members = opponents.filter((offer) => offer.group === group);
      const option = (/** @type {Offer} */ { id, name, about }) =>
        new Option(about ? `${name}: ${about}` : name, id);
      return make("optgroup", { label: group }, ...members.map(option));
    });
    find(`select[name="${name}"]`).replaceChildren(...groups);
  }
  choose({ opponent: "champion@level=3", x: "champion", o: "jardinero" });
  const { opponent, x, o } = recall("choices", /** @type {Choices} */ ({}));
  choose({ opponent, x, o });
}

/**
 * The body of a request for the game that the form describes.
 * @param {Choices} chosen
 * @returns {object}
 */
function request({ mode, side, name, opponent, x, o, rules, clock, minutes, increment }) {
  const bot = (/** @type {string} */ id) => ({ kind: "bot", opponent: id });
  const own = side === "o" || (side === "random" && Math.random() < 0.5) ? "o" : "x";
  const against = (/** @type {object} */ seat) => ({ [own]: { kind: "human", name }, [other(own)]: seat });
  const seats = {
    bot: against(bot(opponent)),
    online: against({ kind: "invite" }),
    local: { x: { kind: "human", name: "Player X" }, o: { kind: "human", name: "Player O" } },
    watch: { x: bot(x), o: bot(o) },
  }[mode];
  const [start, added] = (clock === "custom" ? [minutes, increment] : clock.split("+")).map(Number);
  return { ...seats, rules, clock: clock ? { seconds: 60 * start, increment: added } : null };
}

/**
 * @param {Game} game
 * @returns {string}
 */
function standing({ ending, you }) {
  if (!ending) return "Continue";
  if (!ending.winner) return ending.reason === "draw" ? "Drawn" : "No result";
  return you.length > 1 ? `${ending.winner.toUpperCase()} won` : you[0] === ending.winner ? "Won" : "Lost";
}

async function listGames() {
  const recent = tickets().slice(0, LISTED_GAMES);
  const answers = await Promise.allSettled(
    recent.map(({ id, token }) => call(`games/${id}`, undefined, token)),
  );
  const games = answers.flatMap((answer) =>
    answer.status === "fulfilled" ? [/** @type {Game} */ (answer.value)] : [],
  );
  // Whoever comes from outside the site, as after closing the tab, goes back to their last game, or to a friend who waits.
  const isArriving = !document.referrer.startsWith(address(""));
  const playing = games.filter((game) => game.status === "playing");
  const unfinished = playing.find((game) => game === games[0] || isWithFriend(game));
  if (isArriving && unfinished) return location.replace(gameLink(unfinished.id));
  const row = (/** @type {Game} */ game) => {
    const names = make(
      "span",
      {},
      make("bdi", {}, game.x.name ?? "Free seat"),
      " against ",
      make("bdi", {}, game.o.name ?? "Free seat"),
    );
    const state = make("span", { class: game.ending ? "muted" : "open" }, standing(game));
    return make("li", {}, make("a", { href: gameLink(game.id) }, names, state));
  };
  find("#games").replaceChildren(...games.map(row));
  find("#mine").hidden = games.length === 0;
}

async function showSample() {
  new Board(find("#sample")).show(await positionAfter(SAMPLE), { last: SAMPLE.at(-1) });
}

form.addEventListener("change", showFields);
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    remember("choices", choices());
    const seated = /** @type {Seated} */ (await call("games", request(choices())));
    keepTicket(seated);
    location.assign(gameLink(seated.game.id));
  } catch (fault) {
    complain(fault);
    // A run that is training may have deleted the checkpoint that was picked.
    listOpponents().catch(complain);
  }
});

if (IS_STATIC) {
  find('label:has([value="online"])').remove();
  const { takeModels } = await import("./models.js");
  takeModels(async (id) => {
    await listOpponents();
    choose({ mode: "bot", opponent: id });
    showFields();
  });
}
choose(recall("choices", {}));
showFields();
Promise.all([listOpponents(), listGames(), showSample()]).catch(complain);
