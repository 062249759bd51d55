// The first page: starting a game, and getting back to one.

import { leaveFor, onSubmit } from "./actions.js";
import { positionAfter } from "./api.js";
import { Board } from "./board.js";
import { complain, find, typed } from "./dom.js";
import { showGames } from "./history.js";
import { listOpponents, rulesOf, showRatings } from "./opponents.js";
import { IS_STATIC, gameLink } from "./places.js";
import { recall, remember } from "./saved.js";
import { startGame } from "./tickets.js";
import { other } from "./words.js";

/** @typedef {Record<string, string>} Choices */

const SAMPLE = `e7 d1 b3 f8 i5 h4 d2 c6 g8 b5 f4 i1 g3 a9 b7 f3 g7 a2 a4
  b2 f5 g4 c2 i4 g2 b6 e9 d8 b4 e2 f6 h9 f9 g9 b9 d9 b8 g1`.split(/\s+/);

const form = typed("#new", HTMLFormElement);
const rules = typed("[name=rules]", HTMLSelectElement);
const models = IS_STATIC ? import("./models.js") : undefined;
/** The rules for a game with no model that has its own. */
let usualRules = "standard";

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
  showRatings();
}

function showFields() {
  const { mode, clock } = choices();
  for (const field of form.querySelectorAll("[data-modes]")) {
    field.toggleAttribute("hidden", !field.getAttribute("data-modes")?.includes(mode));
  }
  const custom = typed("#custom", HTMLFieldSetElement);
  custom.hidden = custom.disabled = clock !== "custom";
}

/** Has the rules follow the chosen bots. */
function fitRules() {
  const { mode, opponent, x, o } = choices();
  const bots = { bot: [opponent], watch: [x, o] }[mode] ?? [];
  const own = new Set(bots.flatMap((id) => rulesOf(id) ?? []));
  rules.value = own.size === 1 ? [...own][0] : usualRules;
}

async function listAgain() {
  const before = choices().opponent;
  const offers = await listOpponents();
  (await models)?.showModels(offers, listAgain);
  if (choices().opponent !== before) fitRules();
}

async function showOpponents() {
  await listAgain();
  choose({ x: "champion", o: "jardinero" });
  const { opponent, x, o } = recall("choices", /** @type {Choices} */ ({}));
  choose({ opponent, x, o });
  fitRules();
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
    local: { x: { kind: "human", name: "Player 1" }, o: { kind: "human", name: "Player 2" } },
    watch: { x: bot(x), o: bot(o) },
  }[mode];
  const [start, added] = (clock === "custom" ? [minutes, increment] : clock.split("+")).map(Number);
  return { ...seats, rules, clock: clock ? { seconds: 60 * start, increment: added } : null };
}

async function showSample() {
  new Board(find("#sample")).show(await positionAfter(SAMPLE), { last: SAMPLE.at(-1) });
}

// A form that was sent before this module arrived stays as its sender saw it.
if (!form.hasAttribute("aria-busy")) choose(recall("choices", {}));
usualRules = rules.value;
showFields();
let listed = showOpponents();

form.addEventListener("change", ({ target }) => {
  if (target === rules) usualRules = rules.value;
  if (target instanceof Element && target.matches("[name=mode], .opponent select")) fitRules();
  showFields();
});
onSubmit(form, async () => {
  await (listed = listed.catch(showOpponents));
  remember("choices", { ...choices(), rules: usualRules });
  const game = await startGame(request(choices())).catch(async (fault) => {
    // A run that is training may have deleted the checkpoint that was picked.
    await listAgain();
    throw fault;
  });
  await leaveFor(gameLink(game.id));
});
addEventListener("pageshow", (event) => event.persisted && showGames(false).catch(complain));

/** @param {string} id */
async function chooseModel(id) {
  await listAgain();
  choose({ mode: "bot", opponent: id });
  fitRules();
  showFields();
}

if (IS_STATIC) find('label:has([value="online"])').remove();
const taking = models?.then(({ takeModels }) => takeModels(chooseModel));
Promise.all([listed, taking, showGames(true), showSample()]).catch(complain);
