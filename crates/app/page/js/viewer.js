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
 * @property {() => Hint[]} [hints] What to draw on the position that is shown.
 */

export class Viewer {
  #stage;
  #onShow;
  /** @type {Content} */
  #content = { moves: [], positions: [] };
  /** The number of the move that is looked at, from 1; or 0. */
  index = 0;
  /** Whether the board shows the position before that move. A marked move is first looked at so. */
  isBefore = false;

  /**
   * @param {() => string} onShow Called whenever a position has been drawn. A screen reader says what it returns.
   * @param {(move: string) => unknown} onPick
   */
  constructor(onShow, onPick) {
    this.#onShow = onShow;
    this.#stage = new Stage(onPick, (step) => this.#step(step));
  }

  /** @param {number} count */
  #step(count) {
    const isMarked = this.#content.marked?.includes(this.index - 1);
    if (isMarked && count === (this.isBefore ? 1 : -1)) this.go(this.index, !this.isBefore);
    else this.go(this.index + count, count === 1 && this.index < this.#content.moves.length);
  }

  /** Forgets the game, before another is loaded. */
  clear() {
    this.#content = { moves: [], positions: [] };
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

  /**
   * @param {number} index
   * @param {boolean} isBefore For a marked move.
   */
  go(index, isBefore = true) {
    const {
      moves,
      positions,
      marked = [],
      active = false,
      isOver = false,
      isStudy = false,
      hints,
    } = this.#content;
    this.index = Math.max(0, Math.min(moves.length, index));
    this.isBefore = isBefore && marked.includes(this.index - 1);
    const shown = this.index - Number(this.isBefore);
    const isLatest = shown === moves.length;
    this.#stage.show(positions[shown], {
      last: moves[shown - 1],
      active: isStudy || (active && isLatest),
      isFinished: isOver && isLatest,
      hints: hints?.(),
      isFirst: this.index === 0,
      isLatest,
    });
    // The text that this sets decides how much room the list has.
    this.#stage.announce(this.#onShow());
    pointAt(find("#history"), find("#history").querySelectorAll("button")[this.index - 1]);
  }
}
