// Games and positions in words, for the page and for screen readers.

/** @import { Chances, Frame, Game, Side } from "./api.js" */

export const BOARDS = [
  "top left",
  "top",
  "top right",
  "left",
  "centre",
  "right",
  "bottom left",
  "bottom",
  "bottom right",
];

/** @type {Record<string, string>} */
export const RULES = { standard: "Standard rules", codingame: "CodinGame's rules" };

/** @type {Record<string, string>} */
const WAYS_TO_WIN = {
  line: "with three in a row",
  boards: "with more boards",
  resignation: "by resignation",
  time: "on time",
  abandoned: "by abandonment",
};

/**
 * @param {Side} side
 * @returns {Side}
 */
export function other(side) {
  return side === "x" ? "o" : "x";
}

/**
 * @param {number} share
 * @returns {number}
 */
export function percent(share) {
  return Math.round(100 * share);
}

/**
 * The expected score of whoever the chances are for, from 0 to 1.
 * @param {Chances} chances
 * @returns {number}
 */
export function score([win, draw]) {
  return win + draw / 2;
}

/**
 * Where the next move must be.
 * @param {Frame} frame
 * @returns {string}
 */
export function where({ playable }) {
  return playable.length === 1 ? `in the ${BOARDS[playable[0]]} board` : "in any open board";
}

/**
 * A board's state, if it is closed.
 * @param {string} state
 * @returns {string}
 */
export function closed(state) {
  return state === "-" ? "drawn" : `won by ${state.toUpperCase()}`;
}

/**
 * @param {number} seconds
 * @returns {string}
 */
export function time(seconds) {
  const left = Math.max(0, seconds);
  if (left < 10) return `0:0${(Math.floor(10 * left) / 10).toFixed(1)}`;
  const whole = Math.floor(left);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

/**
 * Where a game stands, for whoever is looking at it.
 * @param {Game} game
 * @returns {string}
 */
export function status({ ending, status, you, trouble, positions }) {
  const isYou = (/** @type {Side} */ side) => you.length === 1 && you[0] === side;
  if (ending?.winner) {
    return `${isYou(ending.winner) ? "You win" : `${ending.winner.toUpperCase()} wins`} ${WAYS_TO_WIN[ending.reason]}.`;
  }
  if (ending) return ending.reason === "draw" ? "The game is drawn." : `The game was ${ending.reason}.`;
  if (status === "waiting") return you.length ? "Waiting for your friend." : "You are invited to play.";
  if (trouble) return `The bot cannot move: ${trouble}.`;
  const frame = positions[positions.length - 1];
  return `${isYou(frame.turn) ? "Your move" : `${frame.turn.toUpperCase()} to move`}, ${where(frame)}.`;
}
