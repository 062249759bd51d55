// What a live game and a review share: the board, the advantage bar, and the moves to step through.

/** @import { Chances, Frame } from "./api.js" */
/** @import { Hint } from "./board.js" */
import { Board, boardOf } from "./board.js";
import { find, make, say, set } from "./dom.js";
import { BOARDS, closed, percent } from "./words.js";

/**
 * @typedef {object} Content
 * @property {string[]} moves
 * @property {Frame[]} positions One more than the moves.
 * @property {boolean} [active] Whether a move can be made in the latest position.
 * @property {number} [firstNumber] The number of the first move.
 * @property {number[]} [marked] The places in `moves` of those that turned the game.
 * @property {(index: number) => Hint[]} [hints] What to draw on a position.
 */

/** @type {Record<string, number>} */
const KEYS = { ArrowLeft: -1, ArrowRight: 1, Home: -99, End: 99 };

/** @param {Chances | null} chances */
function showAdvantage(chances) {
  const bar = find("#advantage");
  const [x, draw, o] = (chances ?? [0, 1, 0]).map(percent);
  bar.querySelectorAll("div").forEach((part, place) => (part.style.flexGrow = String([x, draw, o][place])));
  bar.querySelectorAll("span").forEach((label, place) => say(label, [`X\n${x}`, `O\n${o}`][place]));
  const words = `Chances: X wins ${x}%, draw ${draw}%, O wins ${o}%`;
  set(bar, { "aria-label": words, title: bar.classList.contains("off") ? null : words });
}

export class Viewer {
  #board;
  #onShow;
  /** @type {Content} */
  #content = { moves: [], positions: [] };
  /** The position on the board: the number of moves made before it. */
  index = 0;

  /**
   * @param {() => void} onShow Called whenever a position has been drawn.
   * @param {(move: string) => void} [onPick]
   */
  constructor(onShow, onPick) {
    this.#onShow = onShow;
    this.#board = new Board(find("#board"), onPick);
    for (const button of find("#steps").querySelectorAll("button")) {
      button.addEventListener("click", () => this.go(this.index + Number(button.dataset.step)));
    }
    document.addEventListener("keydown", (event) => {
      const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
      if (!(event.key in KEYS) || isTyping || event.altKey || event.metaKey || find("#viewer").hidden) return;
      event.preventDefault();
      this.go(this.index + KEYS[event.key]);
    });
  }

  /**
   * Takes a game, or more of it. A new move is shown at once, unless a spectator is looking back.
   * @param {Content} content
   */
  load(content) {
    const { moves, positions, firstNumber = 1, marked = [] } = content;
    const before = this.#content.moves;
    // After a power cut, the server may know fewer moves than the page.
    const differing = before.findIndex((move, place) => move !== moves[place]);
    const listed = differing < 0 ? before.length : differing;
    const isFollowing = this.index >= listed || content.active;
    [...find("#history").children].slice(listed).forEach((stale) => stale.remove());
    this.#content = content;
    for (let place = listed; place < moves.length; place++) {
      const number = firstNumber + place;
      const side = positions[place].turn;
      const isMarked = marked.includes(place);
      const button = make(
        "button",
        {
          type: "button",
          "aria-label": `${number} ${moves[place]}, by ${side.toUpperCase()}${isMarked ? ", a turning point" : ""}`,
        },
        make("span", { class: "muted" }, String(number)),
        " ",
        make("span", { class: "mark", "data-side": side }),
        make("span", {}, moves[place], make("b", {}, isMarked ? "?" : "")),
      );
      button.addEventListener("click", () => this.go(place + 1));
      find("#history").append(make("li", {}, button));
    }
    find("#viewer").hidden = false;
    this.go(moves.length > listed && isFollowing ? moves.length : this.index);
  }

  /** @param {number} index */
  go(index) {
    const { moves, positions, active = false, hints } = this.#content;
    this.index = Math.max(0, Math.min(moves.length, index));
    const frame = positions[this.index];
    const isLatest = this.index === moves.length;
    this.#board.show(frame, {
      last: moves[this.index - 1],
      active: active && isLatest,
      hints: hints?.(this.index),
    });
    showAdvantage(frame.chances);
    for (const button of find("#steps").querySelectorAll("button")) {
      set(button, { "aria-disabled": String(Number(button.dataset.step) < 0 ? this.index === 0 : isLatest) });
    }
    // The text that this sets decides how much room the list has.
    this.#onShow();
    const list = find("#history");
    list.querySelectorAll("button").forEach((button, place) => {
      const isShown = place === this.index - 1;
      // One stop for Tab, not eighty.
      set(button, {
        "aria-current": isShown ? "step" : null,
        tabindex: place === Math.max(0, this.index - 1) ? 0 : -1,
      });
      if (isShown) list.scrollTop = button.offsetTop - list.clientHeight / 2;
    });
  }

  /**
   * Tells a screen reader the move that led to the position on the board, and then `text`.
   * @param {string} text
   */
  announce(text) {
    const { moves, positions } = this.#content;
    const move = moves[this.index - 1];
    const state = move ? positions[this.index].boards[boardOf(move)] : ".";
    const played = move ? `${positions[this.index - 1].turn.toUpperCase()} played ${move}. ` : "";
    const board = state === "." ? "" : `The ${BOARDS[boardOf(move)]} board is ${closed(state)}. `;
    say(find("#announcer"), played + board + text);
  }
}
