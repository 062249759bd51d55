// What this browser remembers: the tokens of its seats, and its last choices.

/** @typedef {{ id: string, token: string }} Ticket */

const MAX_TICKETS = 200;

/**
 * @template T
 * @param {string} key
 * @param {T} fallback
 * @returns {T}
 */
export function recall(key, fallback) {
  try {
    return JSON.parse(localStorage.getItem(key) ?? "null") ?? fallback;
  } catch {
    return fallback;
  }
}

/**
 * @param {string} key
 * @param {unknown} value
 */
export function remember(key, value) {
  try {
    localStorage.setItem(key, JSON.stringify(value));
  } catch {
    throw new Error("This browser does not let the page store anything, so it cannot keep your seat.");
  }
}

/**
 * The newest first.
 * @returns {Ticket[]}
 */
export function tickets() {
  return recall("tickets", /** @type {Ticket[]} */ ([]));
}

/** @param {import("./api.js").Seated} seated */
export function keepTicket({ token, game }) {
  if (token) remember("tickets", [{ id: game.id, token }, ...tickets()].slice(0, MAX_TICKETS));
}
