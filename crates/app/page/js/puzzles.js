// Puzzles: positions in which only some moves keep a proven win or draw. Every move that is tried is played out.

/** @import { Attempt, Puzzle } from "./api.js" */
import "./actions.js";
import { call, findPuzzle } from "./api.js";
import { Board } from "./board.js";
import { complain, find, pause, say, set, typed } from "./dom.js";
import { countSolved, markSolved, nextMistake, practiseAgain } from "./mistakes.js";
import { analysisLink, keepInLink, linkValues } from "./places.js";
import { RULES, toMove } from "./words.js";

/** The milliseconds between the moves that are played out. */
const PACE = 600;

const source = typed("#source", HTMLSelectElement);
const board = new Board(
  find(".board-box"),
  (move) => run((signal) => answer(move, signal)),
  (reason) => tell(reason),
);
/** @type {Puzzle | undefined} The puzzle as it began. */
let first;
/** @type {Puzzle} The position that it has reached, where the next move is asked for. */
let step;
let request = new AbortController();

/**
 * @param {string} text
 * @param {boolean} isRight
 */
function tell(text, isRight = false) {
  say(find(".feedback"), text);
  find(".feedback").classList.toggle("right", isRight);
}

/**
 * Ends whatever is going on, and does `work`.
 * @param {(signal: AbortSignal) => Promise<void>} work
 */
async function run(work) {
  request.abort();
  const { signal } = (request = new AbortController());
  await work(signal).catch((fault) => signal.aborted || complain(fault));
}

/** @param {Puzzle} puzzle */
const place = ({ rules, positions }) => ({ rules, position: positions[0].position });

/**
 * @param {Puzzle} puzzle
 * @param {string} [last]
 */
function pose(puzzle, last) {
  const { rules, value, solutions, positions } = (step = puzzle);
  board.show(positions[0], { active: true, last });
  const which = solutions.length === 1 ? "the only move" : "a move";
  say(find(".task"), `${positions[0].turn.toUpperCase()} to move. Find ${which} that ${value}s.`);
  say(find("#terms"), RULES[rules]);
  set(find("#analyse"), { href: analysisLink(rules, positions[0], "*") });
  find("#puzzle").classList.remove("solved");
  find("#reveal").hidden = false;
  find("#retry").hidden = true;
  find("#next").classList.remove("primary");
}

/**
 * @param {string} move
 * @param {AbortSignal} signal
 * @returns {Promise<Attempt>}
 */
function attempt(move, signal) {
  return call("attempt", { ...place(step), move }, { signal });
}

/**
 * Plays an attempt's moves one by one.
 * @param {Attempt} played
 * @param {AbortSignal} signal
 */
async function animate({ moves, positions }, signal) {
  set(find("#analyse"), { href: analysisLink(step.rules, positions[0], moves.join("")) });
  for (const [number, last] of moves.entries()) {
    if (number > 0) await pause(PACE);
    signal.throwIfAborted();
    board.show(positions[number + 1], { last, isFinished: positions[number + 1].outcome !== null });
  }
  const end = positions[moves.length];
  if (end.outcome) say(find(".task"), toMove(end));
}

/** From here on, the puzzle can only be begun again. */
function finish() {
  step = first ?? step;
  find("#reveal").hidden = true;
  find("#retry").hidden = false;
  find("#next").classList.add("primary");
}

/**
 * @param {string} move
 * @param {AbortSignal} signal
 */
async function answer(move, signal) {
  const played = await attempt(move, signal);
  const { value, solutions } = step;
  if (!solutions.includes(move)) {
    const isLost = played.value === "loss" || value === "draw";
    const harm = isLost ? "loses" : played.value ? "only draws" : "lets the win slip";
    tell(`${move} ${harm} against best play, as the board shows. Try again.`);
    find("#retry").hidden = false;
    return animate(played, signal);
  }
  tell(`Right: ${move} ${value}s. ${played.next ? "Now follow it up." : "The puzzle is solved."}`, true);
  const playing = animate(played, signal);
  if (played.next) return playing.then(() => pose(played.next ?? step, played.moves.at(-1)));
  finish();
  find("#puzzle").classList.add("solved");
  markSolved(place(step));
  return playing;
}

/** @param {AbortSignal} signal */
async function reveal(signal) {
  pose(step);
  tell(`${step.solutions.join(" or ")} ${step.value}s, as the board shows.`);
  for (;;) {
    await pause(PACE);
    const played = await attempt(step.solutions[0], signal);
    await animate(played, signal);
    if (!played.next) return finish();
    step = played.next;
  }
}

/**
 * @param {(signal: AbortSignal) => Promise<Puzzle | null>} search
 * @param {string} excuse What to say if it finds none.
 */
function load(search, excuse) {
  const showParts = (/** @type {boolean} */ isShown) =>
    [".board-box", "#terms", "#reveal", "#analyse"].forEach((part) => (find(part).hidden = !isShown));
  run(async (signal) => {
    find(".board-box").inert = true;
    find("#reveal").hidden = find("#retry").hidden = find("#practise").hidden = true;
    say(find(".task"), "Looking for a puzzle…");
    tell("");
    const found = await search(signal).catch((fault) => {
      if (!signal.aborted) say(find(".task"), "");
      throw fault;
    });
    signal.throwIfAborted();
    first = found ?? undefined;
    find(".board-box").inert = false;
    showParts(found !== null);
    keepInLink({ ...(found && place(found)), ...(source.value === "mine" && { from: "mine" }) });
    if (found) return pose(found);
    say(find(".task"), excuse);
    find("#practise").hidden = source.value !== "mine" || countSolved() === 0;
  });
}

function next() {
  load(
    (signal) =>
      source.value === "mine"
        ? nextMistake(first && place(first), signal)
        : findPuzzle({ rules: source.value }, signal),
    "Your finished games hold no more puzzles. Play another game, or try those from self-play.",
  );
}

function openLink() {
  const { rules = "standard", position, from } = Object.fromEntries(linkValues());
  source.value = from === "mine" ? from : rules in RULES ? rules : "standard";
  if (!position) return next();
  load(
    (signal) => findPuzzle({ rules, position }, signal),
    "That position is not proven to have both good and bad moves.",
  );
}

source.addEventListener("change", () => {
  first = undefined;
  next();
});
find("#next").addEventListener("click", next);
find("#reveal").addEventListener("click", () => run(reveal));
find("#retry").addEventListener("click", () =>
  run(async () => {
    tell("");
    pose(step);
  }),
);
find("#practise").addEventListener("click", () => {
  practiseAgain();
  next();
});
addEventListener("hashchange", openLink);
openLink();
