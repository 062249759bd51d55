// A tree of variations, and its text for links. As in PGN, a variation follows the move that it replaces, in brackets.
// A star follows the move that is on the board.

/** @import { Frame, Lines } from "./api.js" */

/**
 * @typedef {object} Branch
 * @property {string} move Empty at the root.
 * @property {Branch | null} parent
 * @property {Branch[]} children The main line's first.
 * @property {Frame} [frame]
 * @property {Lines} [lines] The deepest that have been found here.
 * @property {number} [searches] How many searches, each longer than the last, those took.
 */

const MAX_MOVES = 2000;
const LONGEST_GAME = 81;

/**
 * The branches from the first move down to `branch`.
 * @param {Branch} branch
 * @returns {Branch[]}
 */
export function pathTo(branch) {
  return branch.parent ? [...pathTo(branch.parent), branch] : [];
}

/**
 * @param {Branch} branch
 * @returns {number}
 */
function movesBelow(branch) {
  return branch.children.reduce((count, child) => count + 1 + movesBelow(child), 0);
}

/**
 * Adds `branch` and all below it to `parent`, as far as that lacks them.
 * @param {Branch} branch
 * @param {Branch} parent
 */
function graft(branch, parent) {
  const twin = parent.children.find((each) => each.move === branch.move);
  if (twin) branch.children.forEach((child) => graft(child, twin));
  else parent.children.push(Object.assign(branch, { parent }));
}

/**
 * `branch` and the main line that follows it.
 * @param {Branch | undefined} branch
 * @returns {Branch[]}
 */
export function lineFrom(branch) {
  return branch ? [branch, ...lineFrom(branch.children[0])] : [];
}

export class Tree {
  /** @type {Branch} */
  root = { move: "", parent: null, children: [] };
  /** The position on the board. */
  current = this.root;
  /** @type {{ branch: Branch, parent: Branch, place: number }[]} What has been deleted, the latest last. */
  deleted = [];

  /** @param {string} text With no star, the main line's end is on the board. */
  constructor(text = "") {
    /** @type {Branch[]} */
    const resumed = [];
    let starred;
    for (const [word] of text.toLowerCase().matchAll(/[a-i][1-9]|[^\s,]/g)) {
      if (word === "*") starred = this.current;
      else if (word === "(") {
        resumed.push(this.current);
        this.step(-1);
      } else if (word === ")") this.current = resumed.pop() ?? this.current;
      else if (word.length === 2) this.play(word);
      else throw new Error(`The link's moves hold “${word}”, which is no part of a move.`);
    }
    this.current = starred ?? this.root;
    if (!starred) this.step(LONGEST_GAME);
  }

  /**
   * Goes to the position after `move`, which becomes a variation if it is new and another move is there.
   * @param {string} move
   */
  play(move) {
    const parent = this.current;
    let child = parent.children.find((each) => each.move === move);
    if (!child) {
      if (movesBelow(this.root) >= MAX_MOVES || pathTo(parent).length >= LONGEST_GAME) {
        throw new Error(`An analysis holds ${MAX_MOVES} moves at most, and a line ${LONGEST_GAME}.`);
      }
      child = { move, parent, children: [] };
      parent.children.push(child);
    }
    this.current = child;
  }

  /** @param {number} count Moves forward along the current line, or back. */
  step(count) {
    for (let left = Math.abs(count); left > 0; left--) {
      this.current = (count > 0 ? this.current.children[0] : this.current.parent) ?? this.current;
    }
  }

  /**
   * Goes to the next or the previous of the variations that part at the last fork.
   * @param {1 | -1} direction
   */
  switchVariation(direction) {
    const first = pathTo(this.current).findLast((each) => each.parent?.children[1]);
    const rivals = first?.parent?.children;
    if (rivals) this.current = rivals.at((rivals.indexOf(first) + direction) % rivals.length) ?? first;
  }

  /**
   * The first move of the variation that the current position is in; none in the main line.
   * @returns {Branch | undefined}
   */
  variation() {
    return pathTo(this.current).findLast((each) => each.parent?.children[0] !== each);
  }

  /** Makes that variation the line from which it parts. */
  promote() {
    const first = this.variation();
    if (first?.parent)
      first.parent.children = [first, ...first.parent.children.filter((each) => each !== first)];
  }

  /** Deletes the current move, and all that follows it. */
  remove() {
    const { parent } = this.current;
    if (!parent) return;
    this.deleted.push({ branch: this.current, parent, place: parent.children.indexOf(this.current) });
    parent.children = parent.children.filter((each) => each !== this.current);
    this.current = parent;
  }

  /** Brings back what was deleted last. Moves that have been made there since stay too. */
  restore() {
    const last = this.deleted.pop();
    if (!last) return;
    const { branch, parent, place } = last;
    const twin = parent.children.find((each) => each.move === branch.move);
    parent.children = parent.children.filter((each) => each !== twin).toSpliced(place, 0, branch);
    twin?.children.forEach((child) => graft(child, branch));
    this.current = branch;
  }

  /**
   * What stands for `first` and all that follows it, in the order of reading.
   * @template T
   * @param {(branch: Branch) => T} ofMove
   * @param {(line: T[]) => T} ofVariation
   * @param {Branch | undefined} first
   * @returns {T[]}
   */
  layOut(ofMove, ofVariation, first = this.root.children[0]) {
    const parts = [];
    for (let branch = first; branch; branch = branch.children[0]) {
      const [main, ...rivals] = branch.parent?.children ?? [];
      parts.push(ofMove(branch));
      if (branch === main)
        parts.push(...rivals.map((rival) => ofVariation(this.layOut(ofMove, ofVariation, rival))));
    }
    return parts;
  }

  /** @returns {string} */
  toString() {
    const word = (/** @type {Branch} */ branch) => branch.move + (branch === this.current ? "*" : "");
    return word(this.root) + this.layOut(word, (line) => `(${line.join("")})`).join("");
  }
}
