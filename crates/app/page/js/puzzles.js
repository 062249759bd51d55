// Puzzles: positions in which one move alone keeps a proven win or draw.

/** @import { Puzzle } from "./api.js" */
import "./actions.js";
import { call } from "./api.js";
import { Board } from "./board.js";
import { complain, find, say, set, typed } from "./dom.js";
import { nextMistake } from "./mistakes.js";
import { analysisLink, keepInLink, linkValues } from "./places.js";
import { RULES } from "./words.js";

const source = typed("#source", HTMLSelectElement);
const board = new Board(find(".board-box"), answer, tell);
/** @type {Puzzle | null} */
let puzzle = null;
let request = new AbortController();

/** @param {string} text */
function tell(text) {
  say(find(".feedback"), text);
}

/**
 * @param {Puzzle} shown
 * @param {boolean} isOpen Whether it is still to be solved.
 */
function show({ rules, value, solution, positions: [before, after] }, isOpen) {
  if (isOpen) board.show(before, { active: true });
  else board.show(after, { last: solution });
  say(find(".task"), `${before.turn.toUpperCase()} to move. Find the only move that ${value}s.`);
  say(find("#terms"), RULES[rules]);
  set(find("#analyse"), { href: analysisLink(rules, before, isOpen ? "*" : solution) });
  find("#reveal").hidden = !isOpen;
  find("#next").classList.toggle("primary", !isOpen);
}

/** @param {string} move */
function answer(move) {
  if (!puzzle) return;
  if (move !== puzzle.solution) {
    return tell(
      `${move} ${puzzle.value === "win" ? "lets the win slip" : "loses"} against best play. Try again.`,
    );
  }
  show(puzzle, false);
  tell(`Right. Only ${move} ${puzzle.value}s.`);
  find("#puzzle").classList.add("solved");
}

/**
 * @param {object} body
 * @param {AbortSignal} signal
 * @returns {Promise<Puzzle | null>}
 */
async function ask(body, signal) {
  return /** @type {{ puzzle: Puzzle | null }} */ (await call("puzzle", body, { signal })).puzzle;
}

/**
 * @param {(signal: AbortSignal) => Promise<Puzzle | null>} search
 * @param {string} excuse What to say if it finds none.
 */
async function load(search, excuse) {
  request.abort();
  const { signal } = (request = new AbortController());
  puzzle = null;
  find("#puzzle").classList.remove("solved");
  say(find(".task"), "Looking for a puzzle…");
  tell("");
  try {
    const found = await search(signal);
    signal.throwIfAborted();
    puzzle = found;
    say(find(".task"), excuse);
  } catch (fault) {
    if (signal.aborted) return;
    say(find(".task"), "");
    complain(fault);
  }
  for (const part of [".board-box", "#terms", "#reveal", "#analyse"]) find(part).hidden = !puzzle;
  if (!puzzle) return;
  show(puzzle, true);
  keepInLink({ rules: puzzle.rules, position: puzzle.positions[0].position });
}

function next() {
  const excuse = "Your finished games hold no more puzzles. Play another game, or try those from self-play.";
  load(
    (signal) => (source.value === "mine" ? nextMistake(signal) : ask({ rules: source.value }, signal)),
    excuse,
  );
}

function openLink() {
  const { rules = "standard", position } = Object.fromEntries(linkValues());
  if (!position) return next();
  source.value = rules in RULES ? rules : "standard";
  load(
    (signal) => ask({ rules, position }, signal),
    "That position is not proven to have just one good move.",
  );
}

source.addEventListener("change", next);
find("#next").addEventListener("click", next);
find("#reveal").addEventListener("click", () => {
  if (!puzzle) return;
  show(puzzle, false);
  tell(`Only ${puzzle.solution} ${puzzle.value}s.`);
});
addEventListener("hashchange", openLink);
openLink();
