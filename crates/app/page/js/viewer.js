// One game on the stage, with its moves to step through.

/** @import { Frame } from "./api.js" */
/** @import { Hint } from "./board.js" */
import { find, make } from "./dom.js";
import { Stage, moveButton, pointAt } from "./stage.js";

/**
 * @typedef {object} Content
 * @property {string[]} moves
 * @property {Frame[]} positions One more than the moves.
 * @property {boolean} [active] Whether a move can be made in the latest position.
 * @property {boolean} [isOver] Whether the game has ended, on the board or off it.
 * @property {boolean} [isStudy] Whether a move can be picked in any position.
 * @property {number[]} [marked] The places in `moves` of those that turned the game.
 * @property {(index: number) => Hint[]} [hints] What to draw on a position.
 */

export class Viewer {
  #stage;
  #onShow;
  /** @type {Content} */
  #content = { moves: [], positions: [] };
  /** The position on the board: the number of moves made before it. */
  index = 0;

  /**
   * @param {() => string} onShow Called whenever a position has been drawn. A screen reader says what it returns.
   * @param {(move: string) => void} onPick
   */
  constructor(onShow, onPick) {
    this.#onShow = onShow;
    this.#stage = new Stage(onPick, (step) => this.go(this.index + step));
  }

  /**
   * Takes a game, or more of it. A new move is shown at once, unless a spectator is looking back.
   * @param {Content} content
   */
  load(content) {
    const { moves, positions, marked = [] } = content;
    const before = this.#content.moves;
    // After a power cut, the server may know fewer moves than the page.
    const differing = before.findIndex((move, place) => move !== moves[place]);
    const listed = differing < 0 ? before.length : differing;
    const isFollowing = this.index >= listed || content.active;
    [...find("#history").children].slice(listed).forEach((stale) => stale.remove());
    this.#content = content;
    for (let place = listed; place < moves.length; place++) {
      const button = moveButton(positions[place].ply + 1, moves[place], marked.includes(place));
      button.addEventListener("click", () => this.go(place + 1));
      find("#history").append(make("li", {}, button));
    }
    this.go(moves.length > listed && isFollowing ? moves.length : this.index);
  }

  /** @param {number} index */
  go(index) {
    const { moves, positions, active = false, isOver = false, isStudy = false, hints } = this.#content;
    this.index = Math.max(0, Math.min(moves.length, index));
    const isLatest = this.index === moves.length;
    this.#stage.show(positions[this.index], {
      last: moves[this.index - 1],
      active: isStudy || (active && isLatest),
      isFinished: isOver && isLatest,
      hints: hints?.(this.index),
      isLatest,
    });
    // The text that this sets decides how much room the list has.
    this.#stage.announce(this.#onShow());
    pointAt(find("#history"), find("#history").querySelectorAll("button")[this.index - 1]);
  }
}
