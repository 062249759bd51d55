// Games and positions in words, for the page and for screen readers.

/** @import { Chances, Frame, Game, Marks, Side, Value } from "./api.js" */

export const BOARDS = [
  "top left",
  "top-middle",
  "top right",
  "middle-left",
  "centre",
  "middle-right",
  "bottom left",
  "bottom-middle",
  "bottom right",
];

/** @type {Record<string, string>} */
export const RULES = { standard: "Standard rules", codingame: "CodinGame's rules" };

/** @type {Record<string, string>} */
const WAYS_TO_WIN = {
  line: " with three in a row",
  resignation: " by resignation",
  time: " on time",
  abandoned: " by abandonment",
};

/** @type {Record<string, string>} */
const WAYS_TO_LOSE = {
  line: " to three in a row",
  resignation: " by resignation",
  time: " on time",
  abandoned: " by staying away",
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
 * @param {Marks} frame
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
 * The boards of `side` and of its opponent, which decide a game that has no row of three.
 * @param {Marks} frame
 * @param {Side} side
 * @returns {string}
 */
function tally({ boards }, side) {
  const [own, others] = [side, other(side)].map((each) => boards.split(each).length - 1);
  return `, ${own} ${own === 1 ? "board" : "boards"} to ${others}`;
}

/**
 * Where a game stands, for whoever is looking at it.
 * @param {Game} game
 * @returns {string}
 */
export function status({ ending, status, you, trouble, positions }) {
  const isYou = (/** @type {Side} */ side) => you.length === 1 && you[0] === side;
  const frame = positions[positions.length - 1];
  if (ending?.winner) {
    const { winner, reason } = ending;
    if (isYou(other(winner))) return `You lost${WAYS_TO_LOSE[reason] ?? tally(frame, other(winner))}.`;
    return `${isYou(winner) ? "You win" : `${winner.toUpperCase()} wins`}${WAYS_TO_WIN[reason] ?? tally(frame, winner)}.`;
  }
  if (ending?.reason === "declined")
    return you.length ? "Your friend has declined." : "The game was declined.";
  if (ending) return ending.reason === "draw" ? "The game is drawn." : `The game was ${ending.reason}.`;
  if (status === "waiting") return you.length ? "Waiting for your friend." : "You are invited to play.";
  if (trouble) return `The bot cannot move: ${trouble}.`;
  return `${isYou(frame.turn) ? "Your move" : `${frame.turn.toUpperCase()} to move`}, ${where(frame)}.`;
}

/**
 * The same in a word or two, for a list of games.
 * @param {Game} game
 * @returns {string}
 */
export function standing({ ending, you }) {
  if (!ending) return you.length ? "Continue" : "Watch";
  if (!ending.winner) return ending.reason === "draw" ? "Drawn" : "No result";
  if (you.length !== 1) return `${ending.winner.toUpperCase()} won`;
  return you[0] === ending.winner ? "Won" : "Lost";
}

/**
 * Whose turn it is in a position, or its result.
 * @param {Frame} frame
 * @returns {string}
 */
export function toMove(frame) {
  if (!frame.outcome) return `${frame.turn.toUpperCase()} to move, ${where(frame)}.`;
  if (frame.outcome === "draw") return "The game is drawn.";
  return `${frame.outcome.toUpperCase()} has won${frame.line.length ? "" : tally(frame, frame.outcome)}.`;
}

/**
 * A position's exact value.
 * @param {Side} turn
 * @param {Value} value For the side to move.
 * @returns {string}
 */
export function solved(turn, value) {
  const winner = (value === "win" ? turn : other(turn)).toUpperCase();
  return `Solved: ${value === "draw" ? "a draw" : `${winner} wins`} with best play.`;
}

/**
 * A move's worth to its side: exactly, if that is proven.
 * @param {number} expected Its score.
 * @param {Value | null} value
 * @returns {string}
 */
export function worth(expected, value) {
  return value ? `a proven ${value}` : `scoring ${percent(expected)}%`;
}
