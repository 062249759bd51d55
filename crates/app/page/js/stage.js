// What a game, a review and an analysis share: the board, the advantage bar, and the buttons and keys that step.

/** @import { Chances, Frame } from "./api.js" */
/** @import { Showing } from "./board.js" */
import { Board, boardOf } from "./board.js";
import { complain, find, make, say, set } from "./dom.js";
import { BOARDS, closed, other, percent } from "./words.js";

/** @type {Record<string, number>} */
const KEYS = { ArrowLeft: -1, ArrowRight: 1, Home: -99, End: 99 };
/** A second tap on a square within this many milliseconds belongs to the first. */
const DOUBLE_TAP = 1000;

/** @param {Chances | null} chances */
function showAdvantage(chances) {
  const bar = find("#advantage");
  const [x, draw, o] = (chances ?? [0, 1, 0]).map(percent);
  bar.querySelectorAll("div").forEach((part, place) => (part.style.flexGrow = String([x, draw, o][place])));
  bar.querySelectorAll("span").forEach((label, place) => say(label, [`X\n${x}`, `O\n${o}`][place]));
  const words = `Chances: X wins ${x}%, draw ${draw}%, O wins ${o}%`;
  set(bar, { "aria-label": words, title: bar.classList.contains("off") ? null : words });
}

/**
 * Calls `act` when `key` is pressed, unless that is meant for a field, a dialog or the browser.
 * @param {string} key Such as `p`, or `Control+z`, for which Command serves too.
 * @param {() => void} act
 */
export function onKey(key, act) {
  document.addEventListener("keydown", (event) => {
    const isTyping =
      event.target instanceof Element &&
      event.target.closest("input:not([type=checkbox]), textarea, select, dialog");
    const pressed = `${event.ctrlKey || event.metaKey ? "Control+" : ""}${event.key}`;
    if (pressed.toLowerCase() !== key.toLowerCase() || isTyping || event.altKey || find("#viewer").hidden)
      return;
    event.preventDefault();
    act();
  });
}

/**
 * A move in a list of moves.
 * @param {number} number
 * @param {string} move
 * @param {boolean} isMarked
 * @returns {HTMLElement}
 */
export function moveButton(number, move, isMarked = false) {
  const side = number % 2 === 1 ? "x" : "o";
  const label = `${number} ${move}, by ${side.toUpperCase()}${isMarked ? ", a turning point" : ""}`;
  return make(
    "button",
    { type: "button", "aria-label": label },
    make("span", { class: "muted" }, String(number)),
    " ",
    make("span", { class: "mark", "data-side": side }),
    make("span", {}, move, make("b", {}, isMarked ? "?" : "")),
  );
}

/**
 * Marks one button of a list of moves as the one on the board, and scrolls the list to it.
 * @param {HTMLElement} list
 * @param {HTMLElement | undefined} shown
 */
export function pointAt(list, shown) {
  list.querySelectorAll("button").forEach((button, place) => {
    // One stop for Tab, not eighty.
    const isStop = shown ? button === shown : place === 0;
    set(button, { "aria-current": button === shown ? "step" : null, tabindex: isStop ? 0 : -1 });
  });
  if (shown) list.scrollTop = shown.offsetTop - list.clientHeight / 2;
}

export class Stage {
  #board;
  /** The last move in words, for a screen reader. */
  #played = "";

  /**
   * @param {(move: string) => unknown} onPick
   * @param {(step: number) => void} onStep Called with the number of moves to go forward, or back.
   */
  constructor(onPick, onStep) {
    let picked = { move: "", time: 0 };
    const pick = (/** @type {string} */ move) => {
      picked = { move, time: performance.now() };
      return onPick(move);
    };
    const refuse = (/** @type {string} */ reason, /** @type {string} */ move) => {
      if (move !== picked.move || performance.now() - picked.time > DOUBLE_TAP) complain(reason);
    };
    this.#board = new Board(find("#board"), pick, refuse);
    // On a phone, what picks a position lies far below the board.
    const reveal = (/** @type {Event} */ { target }) => {
      if (target instanceof Element && target.closest(".history button, #turns button, #graph"))
        requestAnimationFrame(() => find("#board").scrollIntoView({ block: "nearest" }));
    };
    find(".panel").addEventListener("click", reveal, { capture: true });
    for (const button of find("#steps").querySelectorAll("button")) {
      button.addEventListener("click", () => onStep(Number(button.dataset.step)));
    }
    Object.entries(KEYS).forEach(([key, step]) => onKey(key, () => onStep(step)));
  }

  /**
   * @param {Frame} frame
   * @param {Showing & { isFirst: boolean, isLatest: boolean }} how
   */
  show(frame, how) {
    const { last, isFirst, isLatest } = how;
    find("#viewer").hidden = false;
    this.#board.show(frame, how);
    showAdvantage(frame.chances);
    for (const button of find("#steps").querySelectorAll("button")) {
      set(button, { "aria-disabled": String(Number(button.dataset.step) < 0 ? isFirst : isLatest) });
    }
    const state = last ? frame.boards[boardOf(last)] : ".";
    this.#played = last ? `${other(frame.turn).toUpperCase()} played ${last}. ` : "";
    if (last && state !== ".") this.#played += `The ${BOARDS[boardOf(last)]} board is ${closed(state)}. `;
  }

  /**
   * Tells a screen reader the move that led to the position on the board, and then `text`.
   * @param {string} text
   */
  announce(text) {
    say(find("#announcer"), this.#played + text);
  }
}
