// Calls to the server, and the shapes of its answers. docs/api.md describes them.

import { IS_STATIC, address } from "./places.js";

/**
 * @typedef {"x" | "o"} Side
 * @typedef {[number, number, number]} Chances
 * @typedef {{ squares: string, boards: string, playable: number[], line: number[], turn: Side }} Marks
 * @typedef {Marks & { position: string, ply: number, outcome: Side | "draw" | null, chances: Chances | null }} Frame
 * @typedef {{ kind: "human" | "bot" | "invite", name: string | null, opponent: string | null,
 *   seconds_left: number | null, seconds_to_return: number | null }} Seat
 * @typedef {{ winner: Side | null, reason: string }} Ending
 * @typedef {{ id: string, version: number, rules: string, status: "waiting" | "playing" | "over", x: Seat, o: Seat,
 *   you: Side[], moves: string[], positions: Frame[], ending: Ending | null, trouble: string | null,
 *   warning: string | null,
 *   clock: { seconds: number, increment: number, running: Side | null } | null,
 *   rematch: { game: string, by: Side } | null }} Game
 * @typedef {{ token: string | null, game: Game }} Seated
 * @typedef {"win" | "draw" | "loss"} Value
 * @typedef {{ move: string, wdl: Chances | null, visits: number, proof: Value | null, main_line: string[] }} Option
 * @typedef {{ wdl: Chances, proof: Value | null, nodes: number, moves: Option[] }} Lines
 * @typedef {{ number: number, side: string, move: string, best_move: string, score_before: number, score_after: number,
 *   value_before: Value | null, value_after: Value | null, points_lost: number, turning_point: boolean }} Judged
 * @typedef {{ game: number, games: number, rules: string, warning: string | null,
 *   tags: Record<string, string>, result: string | null,
 *   record: string, moves: Judged[], positions: Frame[], analyses: Lines[] }} Review
 * @typedef {Omit<Review, "moves" | "analyses"> & { moves: string[] }} Reading
 * @typedef {{ rules: string, value: Value, solutions: string[], positions: [Frame, Frame] }} Puzzle
 * @typedef {{ value: Value | null, moves: string[], positions: Frame[], next: Puzzle | null }} Attempt
 * @typedef {{ token?: string, signal?: AbortSignal }} Asking
 */

export const UNREACHABLE = "The server cannot be reached.";

/** The server's reason for not following a request. */
export class Refusal extends Error {
  /**
   * @param {string} reason
   * @param {number} status
   */
  constructor(reason, status) {
    super(reason);
    this.status = status;
  }
}

/**
 * Whether the same request would fail again.
 * @param {unknown} fault
 * @returns {fault is Refusal}
 */
export function isFinal(fault) {
  return fault instanceof Refusal && fault.status < 500 && ![408, 429].includes(fault.status);
}

/**
 * @param {string} path
 * @param {object} [body]
 * @param {Asking} [asking]
 * @returns {Promise<Response>}
 */
function askServer(path, body, { token, signal: unwanted } = {}) {
  const headers = {
    ...(body && { "content-type": "application/json" }),
    ...(token && { authorization: `Bearer ${token}` }),
  };
  // Longer than the server's longest wait, so only a dead connection takes this long.
  const dead = AbortSignal.timeout(body ? 65_000 : 30_000);
  const signal = unwanted ? AbortSignal.any([dead, unwanted]) : dead;
  const request = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal };
  // Without this, a browser makes a second tab's request wait for the first tab's.
  return fetch(address(path), { ...request, cache: "no-store" }).catch(() => {
    throw new Error(UNREACHABLE);
  });
}

/**
 * A GET, or a POST if there is a body. Any failure is thrown, with a message for the user.
 * @param {string} path From the site's root.
 * @param {object} [body]
 * @param {Asking} [asking]
 * @returns {Promise<Response>}
 */
export async function send(path, body, asking) {
  const response = IS_STATIC
    ? await (await import("./local.js")).answer(path.replace("api/", ""), body, asking?.signal)
    : await askServer(path, body, asking);
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({ error: UNREACHABLE }));
  throw new Refusal(answer.error, response.status);
}

/**
 * @template T
 * @param {string} route
 * @param {object} [body]
 * @param {Asking} [asking]
 * @returns {Promise<T>}
 */
export async function call(route, body, asking) {
  return (await send(`api/${route}`, body, asking)).json();
}

/**
 * @param {string} id
 * @returns {Promise<string>}
 */
export async function recordOf(id) {
  return (await send(`api/games/${encodeURIComponent(id)}/record`)).text();
}

/**
 * A game's moves in their clean form, and its start with the position after each.
 * @param {{ rules?: string, position?: string | null, moves?: string | string[] }} game
 * @param {AbortSignal} [signal]
 * @returns {Promise<{ moves: string[], positions: Frame[] }>}
 */
export function replay(game, signal) {
  return call("positions", game, { signal });
}

/**
 * The position after some moves.
 * @param {string[]} moves
 * @returns {Promise<Frame>}
 */
export async function positionAfter(moves) {
  return (await replay({ moves })).positions[moves.length];
}

/**
 * The puzzle at a position, if that is one; or else one from self-play.
 * @param {{ rules: string, position?: string }} wanted
 * @param {AbortSignal} signal
 * @returns {Promise<Puzzle | null>}
 */
export async function findPuzzle(wanted, signal) {
  return /** @type {{ puzzle: Puzzle | null }} */ (await call("puzzle", wanted, { signal })).puzzle;
}

/**
 * Whether this browser has a seat in the game, and the other one is for a person elsewhere.
 * @param {Game} game
 * @returns {boolean}
 */
export function isWithFriend({ you, x, o }) {
  return you.length === 1 && x.kind !== "bot" && o.kind !== "bot";
}
