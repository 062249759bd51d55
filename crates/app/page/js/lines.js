// The champion's best lines in a position: searching for them, and showing them.

/** @import { Chances, Frame, Lines, Option } from "./api.js" */
/** @import { Hint } from "./board.js" */
/** @import { Branch } from "./tree.js" */
import { call } from "./api.js";
import { make } from "./dom.js";
import { percent, score, worth } from "./words.js";

/** The simulations of each search in turn. */
const SEARCHES = [400, 4000, 40_000, 400_000];
const SHOWN_LINES = 3;
const SHOWN_MOVES = 8;
/** With fewer, a move's score is little more than a guess. */
const MIN_VISITS = 5;

/**
 * Searches a position for longer and longer, until it is solved. It throws when `signal` is aborted.
 * @param {Branch} branch
 * @param {string} rules
 * @param {AbortSignal} signal
 * @param {() => void} onLines
 */
export async function deepen(branch, rules, signal, onLines) {
  for (const simulations of SEARCHES.slice(branch.searches)) {
    if (branch.lines?.proof) return;
    branch.lines = await call("lines", { rules, position: branch.frame?.position, simulations }, { signal });
    branch.searches = (branch.searches ?? 0) + 1;
    onLines();
  }
}

/**
 * The best few moves of which something is known.
 * @param {Lines | undefined} lines
 * @returns {(Option & { wdl: Chances })[]}
 */
export function bestOptions(lines) {
  return (lines?.moves ?? [])
    .flatMap(({ wdl, ...option }, rank) =>
      wdl && (rank === 0 || option.proof || option.visits >= MIN_VISITS) ? [{ ...option, wdl }] : [],
    )
    .slice(0, SHOWN_LINES);
}

/**
 * Those moves for the board, each with the mover's expected score or its exact result.
 * @param {Lines | undefined} lines
 * @returns {Hint[]}
 */
export function hints(lines) {
  return bestOptions(lines).map(({ move, wdl, proof }, rank) => ({
    move,
    text: proof ?? String(percent(score(wdl))),
    kind: rank === 0 ? "best" : undefined,
    label: `the champion's choice ${rank + 1}, ${worth(score(wdl), proof)}`,
  }));
}

/**
 * The chances that X wins, of a draw, and that O wins.
 * @param {Frame} frame
 * @param {Lines | undefined} lines
 * @returns {Chances | null}
 */
export function chancesForX({ turn }, lines) {
  if (!lines) return null;
  const [win, draw, loss] = lines.wdl;
  return turn === "x" ? [win, draw, loss] : [loss, draw, win];
}

/**
 * Fills `list` with a button for each line. They are kept, so that neither a finger nor the focus loses its place.
 * @param {HTMLElement} list
 * @param {Lines | undefined} lines
 */
export function showLines(list, lines) {
  const options = bestOptions(lines);
  while (list.children.length < SHOWN_LINES)
    list.append(make("button", { type: "button" }, make("b"), make("span")));
  list.querySelectorAll("button").forEach((button, rank) => {
    const option = options.at(rank);
    const [chip, moves] = button.children;
    const [win, draw, loss] = option?.wdl.map(percent) ?? [];
    button.value = option?.move ?? "";
    button.title = option ? `Win ${win}%, draw ${draw}%, loss ${loss}%` : "";
    chip.textContent = option ? (option.proof ?? `${percent(score(option.wdl))}%`) : "";
    moves.textContent = option?.main_line.slice(0, SHOWN_MOVES).join(" ") ?? "";
  });
}
