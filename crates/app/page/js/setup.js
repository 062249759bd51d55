// The analysis board's dialog for setting up a position, or pasting one or a game.

/** @import { Frame } from "./api.js" */
import { onSubmit } from "./actions.js";
import { Board, numberOf } from "./board.js";
import { complain, find, typed } from "./dom.js";
import { readPasted } from "./pasted.js";
import { analysisLink } from "./places.js";
import { BOARDS } from "./words.js";

/** @type {Record<string, string>} */
const NEXT_MARK = { ".": "x", x: "o", o: "." };
const EMPTY = ".".repeat(81);

const dialog = typed("#setup", HTMLDialogElement);
const rules = typed("#setup-rules", HTMLSelectElement);
const forced = typed("#forced", HTMLSelectElement);
const position = typed("#position", HTMLTextAreaElement);
const moves = typed("#moves", HTMLTextAreaElement);
let squares = EMPTY;
/** Whether the dialog holds work that has not been used. That stays when the dialog is closed. */
let isDraft = false;
/** Whether the rules were chosen here. They then replace a pasted game's own. */
let areRulesChosen = false;
/** @type {{ frame: Frame, rules: string }} What the analysis board shows. */
let behind;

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
  isDraft = true;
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

/** @param {string} text */
function read(text) {
  return readPasted(text, { rules: areRulesChosen ? rules.value : null, default_rules: rules.value });
}

/**
 * The analysis before it stays in the browser's history.
 * @param {string} text
 */
async function begin(text) {
  const game = await read(text);
  if (game.games > 1)
    throw new Error(`That text holds ${game.games} games. Paste one, or pick it on the Review page.`);
  isDraft = false;
  dialog.close();
  location.assign(analysisLink(game.rules, game.positions[0], game.tree ?? game.moves.join("")));
}

function startAgain() {
  isDraft = areRulesChosen = false;
  rules.value = behind.rules;
  position.value = behind.frame.position;
  take(behind.frame);
}

/**
 * @param {Frame} frame
 * @param {string} ownRules
 */
export function openSetup(frame, ownRules) {
  behind = { frame, rules: ownRules };
  if (!isDraft) startAgain();
  dialog.showModal();
}

forced.append(...BOARDS.map((name, number) => new Option(`The ${name} board`, String(number))));
forced.addEventListener("change", () => edit(squares));
find("#clear").addEventListener("click", () => {
  forced.value = "-";
  edit(EMPTY);
});
find("#reset").addEventListener("click", startAgain);
rules.addEventListener("change", () => (isDraft = areRulesChosen = true));
position.addEventListener("input", async () => {
  const text = position.value;
  isDraft = true;
  // Text that is not yet a position is explained when it is used.
  const game = await read(text).catch(() => null);
  if (!game || position.value !== text) return;
  rules.value = game.rules;
  take(game.positions[game.moves.length]);
});
position.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey) return;
  event.preventDefault();
  position.form?.requestSubmit();
});
onSubmit(find("#from-position"), () => begin(position.value));
onSubmit(find("#from-moves"), () => begin(moves.value));
