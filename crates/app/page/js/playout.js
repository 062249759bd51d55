// Playing out the moves of a tree that came from a link.

/** @import { Branch, Tree } from "./tree.js" */
import { isFinal, replay } from "./api.js";
import { lineFrom } from "./tree.js";

/**
 * Gives `first` and its main line their frames, and cuts the line at an illegal move.
 * @param {Branch} first
 * @param {string} rules
 * @returns {Promise<Error[]>} What was wrong with it.
 */
async function playLine(first, rules) {
  const faults = [];
  for (const line = lineFrom(first); line.length > 0;) {
    const game = { rules, position: first.parent?.frame?.position, moves: line.map((each) => each.move) };
    try {
      const { positions } = await replay(game);
      line.forEach((each, place) => (each.frame = positions[place + 1]));
      break;
    } catch (fault) {
      if (!isFinal(fault)) throw fault;
      faults.push(fault);
      const last = line.pop();
      if (last?.parent) last.parent.children = last.parent.children.filter((each) => each !== last);
    }
  }
  return faults;
}

/**
 * @param {Branch} branch
 * @param {string} rules
 * @returns {Promise<Error[]>}
 */
async function playFrom(branch, rules) {
  const faults = branch.frame ? [] : await playLine(branch, rules);
  const below = branch.frame ? await Promise.all(branch.children.map((child) => playFrom(child, rules))) : [];
  return [...faults, ...below.flat()];
}

/**
 * Gives every position its frame, and takes out each move that cannot be played.
 * @param {Tree} tree Its root has a frame.
 * @param {string} rules
 * @returns {Promise<Error | undefined>} Why the first of those cannot.
 */
export async function playOut(tree, rules) {
  const [fault] = await playFrom(tree.root, rules);
  if (!tree.current.frame) tree.current = tree.root;
  return fault;
}
