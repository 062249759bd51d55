// The board: it draws a position, and reports the square that is picked by pointer or keyboard.

/** @import { Marks } from "./api.js" */
import { make, set } from "./dom.js";
import { BOARDS, closed, where } from "./words.js";

/** @typedef {{ move: string, text: string, label: string, kind?: "best" | "mistake" }} Hint */

/**
 * @typedef {object} Showing
 * @property {string} [last] The last move.
 * @property {boolean} [active] Whether legal squares can be picked.
 * @property {boolean} [isEditing] Whether every square can be.
 * @property {boolean} [isFinished] Whether the game has ended here, so that no move is legal.
 * @property {Hint[]} [hints]
 */

const COLUMNS = "abcdefghi";

/** @type {Record<string, [number, number]>} */
const STEPS = {
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  Home: [0, -8],
  End: [0, 8],
};

/**
 * The name of a square, by its number row by row.
 * @param {number} index
 * @returns {string}
 */
function nameOf(index) {
  return COLUMNS[index % 9] + (Math.floor(index / 9) + 1);
}

/**
 * @param {string} move
 * @returns {number}
 */
export function numberOf(move) {
  return 9 * (Number(move[1]) - 1) + COLUMNS.indexOf(move[0]);
}

/**
 * Why a square cannot be played.
 * @param {Marks} frame
 * @param {number} index
 * @returns {string}
 */
function whyIllegal(frame, index) {
  const move = nameOf(index);
  const state = frame.boards[boardOf(move)];
  if (state !== ".") return `The ${BOARDS[boardOf(move)]} board is ${closed(state)}, so it is closed.`;
  if (frame.squares[index] !== ".") return `The square ${move} is taken.`;
  return `The last move says that this one must be ${where(frame)}.`;
}

/**
 * The number of the board that holds a square.
 * @param {string} move
 * @returns {number}
 */
export function boardOf(move) {
  return 3 * Math.floor((Number(move[1]) - 1) / 3) + Math.floor(COLUMNS.indexOf(move[0]) / 3);
}

/**
 * Puts an element on the grid, which has a track for the coordinates and one between boards.
 * @param {HTMLElement} element
 * @param {number} row From -1, for the coordinates.
 * @param {number} column
 * @param {number} span
 * @returns {HTMLElement}
 */
function place(element, row, column, span = 1) {
  const track = (/** @type {number} */ line) => (line < 0 ? 1 : 2 + line + Math.floor(line / 3));
  element.style.gridArea = `${track(row)} / ${track(column)} / span ${span} / span ${span}`;
  return element;
}

export class Board {
  #grid;
  #squares;
  #covers;
  /** The square that Tab reaches. */
  #cursor = 40;
  /** @type {Marks | null} The position on the board, while a move is awaited in it. */
  #awaited = null;
  /** @type {[Marks, Showing] | undefined} */
  #shown;
  /** @type {string | undefined} A move that has been picked, and is drawn until it is answered. */
  #pending;

  /**
   * @param {HTMLElement} box
   * @param {(move: string) => unknown} onPick Called for a legal square, while the board is active. It may return a promise.
   * @param {(reason: string, move: string) => void} onRefuse Called for any other square then.
   */
  constructor(box, onPick = () => {}, onRefuse = () => {}) {
    const decoration = (/** @type {string} */ name, text = "") =>
      make("div", { class: name, "aria-hidden": "true" }, text);
    const layer = (/** @type {string} */ name) =>
      BOARDS.map((_, board) => place(decoration(name), 3 * Math.floor(board / 3), 3 * (board % 3), 3));
    this.#squares = Array.from({ length: 81 }, (_, index) => {
      const square = make("div", {
        class: "square",
        role: "gridcell",
        tabindex: -1,
        "data-move": nameOf(index),
      });
      return place(square, Math.floor(index / 9), index % 9);
    });
    this.#covers = layer("cover");
    const rows = [...COLUMNS].map((_, row) =>
      make("div", { role: "row" }, ...this.#squares.slice(9 * row, 9 * row + 9)),
    );
    const coordinates = [...COLUMNS].flatMap((letter, line) => [
      place(decoration("coordinate", letter), -1, line),
      place(decoration("coordinate", String(line + 1)), line, -1),
    ]);
    const label = "Board. Arrow keys move, N finds the next legal square, and Enter plays it";
    this.#grid = make("div", { class: "board", role: "grid", "aria-label": label });
    this.#grid.append(...coordinates, ...layer("local"), ...rows, ...this.#covers);
    box.replaceChildren(this.#grid);

    this.#squares.forEach((square, index) => {
      square.addEventListener("click", () => {
        if (!square.hasAttribute("aria-disabled")) this.#pick(nameOf(index), onPick);
        else if (this.#awaited) onRefuse(whyIllegal(this.#awaited, index), nameOf(index));
      });
      square.addEventListener("focus", () => this.#moveCursor(index));
      square.addEventListener("keydown", (event) => this.#press(event, index));
      square.addEventListener("pointerenter", () => this.#reveal(index));
      square.addEventListener(
        "keyup",
        (event) => event.key !== "Enter" && event.key !== " " && this.#reveal(index),
      );
    });
    // After a click the arrow keys step through the game, as they do whenever the focus is off the board.
    this.#grid.addEventListener("mousedown", (event) => {
      event.preventDefault();
      /** @type {HTMLElement | null} */ (document.activeElement)?.blur();
    });
    // A finger leaves as soon as it lifts, and the board that it tapped should stay open.
    this.#grid.addEventListener(
      "pointerleave",
      (event) => event.pointerType === "touch" || this.#reveal(null),
    );
    this.#grid.addEventListener("focusout", (event) => {
      if (!this.#grid.contains(/** @type {Node | null} */ (event.relatedTarget))) this.#reveal(null);
    });
  }

  /**
   * @param {string} move
   * @param {(move: string) => unknown} onPick
   */
  async #pick(move, onPick) {
    const answer = onPick(move);
    if (!(answer instanceof Promise)) return;
    this.#pending = move;
    this.#draw();
    await answer.finally(() => {
      if (this.#pending !== move) return;
      this.#pending = undefined;
      this.#draw();
    });
  }

  /**
   * Shows the squares under the mark of a closed board.
   * @param {number | null} index
   */
  #reveal(index) {
    const board = index === null ? -1 : boardOf(nameOf(index));
    this.#covers.forEach((cover, each) =>
      cover.classList.toggle("revealed", each === board && "side" in cover.dataset),
    );
  }

  /** @param {number} index */
  #moveCursor(index) {
    this.#squares[this.#cursor].tabIndex = -1;
    this.#squares[index].tabIndex = 0;
    this.#cursor = index;
  }

  /**
   * The first legal square from `index` on, going round; `index` if there is none.
   * @param {number} index
   * @returns {number}
   */
  #legalFrom(index) {
    const order = this.#squares.map((_, step) => (index + step) % 81);
    return order.find((each) => this.#squares[each].classList.contains("legal")) ?? index % 81;
  }

  /**
   * @param {KeyboardEvent} event
   * @param {number} index
   */
  #press(event, index) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const step = STEPS[event.key];
    const within = (/** @type {number} */ line) => Math.max(0, Math.min(8, line));
    if (step)
      this.#squares[9 * within(Math.floor(index / 9) + step[0]) + within((index % 9) + step[1])].focus();
    else if (event.key.toLowerCase() === "n") this.#squares[this.#legalFrom(index + 1)].focus();
    else if (event.key === "Enter" || event.key === " ") this.#squares[index].click();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  /**
   * @param {Marks} marks
   * @param {Showing} how
   */
  show(marks, how = {}) {
    if (marks.squares !== this.#shown?.[0].squares) this.#pending = undefined;
    this.#shown = [marks, how];
    this.#draw();
  }

  #draw() {
    if (!this.#shown) return;
    const [marks, how] = this.#shown;
    const { isEditing = false, isFinished = false } = how;
    const {
      last,
      active = false,
      hints = [],
    } = this.#pending ? /** @type {Showing} */ ({ last: this.#pending }) : how;
    const frame = isFinished ? { ...marks, playable: [] } : marks;
    this.#awaited = active && !isFinished ? frame : null;
    set(this.#grid, { "data-turn": frame.turn });
    this.#grid.classList.toggle("active", active);
    this.#grid.classList.toggle("finished", isFinished);
    this.#squares.forEach((square, index) => {
      const move = nameOf(index);
      const mark = move === this.#pending ? frame.turn : frame.squares[index];
      const board = boardOf(move);
      const isLegal = !this.#pending && mark === "." && frame.playable.includes(board);
      const hint = hints.find((each) => each.move === move);
      const words = [
        move,
        mark === "." ? "empty" : mark.toUpperCase(),
        isLegal && "legal",
        move === last && "last move",
        hint?.label,
        `${BOARDS[board]} board ${frame.boards[board] === "." ? "" : closed(frame.boards[board])}`.trim(),
      ];
      set(square, {
        "data-side": mark === "." ? null : mark,
        "aria-label": words.filter(Boolean).join(", "),
        "aria-disabled": isEditing || (active && isLegal) ? null : "true",
      });
      square.classList.toggle("legal", isLegal);
      square.classList.toggle("last", move === last);
      square.replaceChildren(
        ...(hint
          ? [make("span", { class: `hint ${hint.kind ?? ""}`, "data-text": hint.text }, hint.text)]
          : []),
      );
    });
    this.#covers.forEach((cover, board) => {
      const state = frame.boards[board];
      const isPlayable = frame.playable.includes(board);
      set(cover, { "data-side": state === "." ? null : state });
      cover.classList.toggle("playable", isPlayable);
      cover.classList.toggle("dimmed", state === "." && !isPlayable && frame.playable.length > 0);
      cover.classList.toggle("winning", frame.line.includes(board));
      cover.classList.toggle("last", state !== "." && last !== undefined && boardOf(last) === board);
    });
    if (!this.#grid.contains(document.activeElement)) this.#moveCursor(this.#legalFrom(this.#cursor));
  }
}
