// The analysis board's dialog for setting up a position, or pasting one or a game's moves.

/** @import { Frame } from "./api.js" */
import { onSubmit } from "./actions.js";
import { replay } from "./api.js";
import { Board, numberOf } from "./board.js";
import { complain, find, typed } from "./dom.js";
import { analysisLink } from "./places.js";
import { BOARDS } from "./words.js";

/** @type {Record<string, string>} */
const NEXT_MARK = { ".": "x", x: "o", o: "." };
const EMPTY = ".".repeat(81);

const dialog = typed("#setup", HTMLDialogElement);
const rules = typed("#setup-rules", HTMLSelectElement);
const forced = typed("#forced", HTMLSelectElement);
const position = typed("#position", HTMLInputElement);
const moves = typed("#moves", HTMLTextAreaElement);
let squares = EMPTY;

const board = new Board(find("#editor"), (move) => {
  const index = numberOf(move);
  edit(squares.slice(0, index) + NEXT_MARK[squares[index]] + squares.slice(index + 1));
});

/** @returns {"x" | "o"} */
function turn() {
  return squares.split("x").length > squares.split("o").length ? "o" : "x";
}

function draw() {
  const playable = forced.value === "-" ? [] : [Number(forced.value)];
  board.show({ squares, boards: ".".repeat(9), playable, line: [], turn: turn() }, { isEditing: true });
}

/**
 * Takes the marks and the forced board, and writes them as a position.
 * @param {string} marks
 */
function edit(marks) {
  squares = marks;
  const rows = (squares.match(/.{9}/g) ?? []).map((row) => row.replace(/\.+/g, (run) => String(run.length)));
  position.value = `${rows.join("/")} ${turn()} ${forced.value}`;
  complain("", find("#from-position .fault"));
  draw();
}

/** @param {Frame} frame */
function take(frame) {
  squares = frame.squares;
  forced.value = frame.playable.length === 1 ? String(frame.playable[0]) : "-";
  draw();
}

/**
 * The analysis before it stays in the browser's history.
 * @param {{ position?: string, moves?: string }} game
 */
async function begin(game) {
  const played = await replay({ rules: rules.value, ...game });
  dialog.close();
  location.assign(analysisLink(rules.value, played.positions[0], played.moves.join("")));
}

/**
 * @param {Frame} frame
 * @param {string} ownRules
 */
export function openSetup(frame, ownRules) {
  rules.value = ownRules;
  position.value = frame.position;
  take(frame);
  dialog.showModal();
}

forced.append(...BOARDS.map((name, number) => new Option(`The ${name} board`, String(number))));
forced.addEventListener("change", () => edit(squares));
find("#clear").addEventListener("click", () => {
  forced.value = "-";
  edit(EMPTY);
});
position.addEventListener("input", async () => {
  const text = position.value;
  // Text that is not yet a position is explained when it is used.
  const played = await replay({ rules: rules.value, position: text }).catch(() => null);
  if (played && position.value === text) take(played.positions[0]);
});
onSubmit(find("#from-position"), () => begin({ position: position.value }));
onSubmit(find("#from-moves"), () => begin({ moves: moves.value }));
