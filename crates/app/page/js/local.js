// The static site's requests. They go to a worker, so that the page stays quick while a bot thinks.

import { pause } from "./dom.js";

/** @typedef {{ status: number, body: string }} Answer */

/** How often a game is asked for news, which is also when a flag can fall. */
const TICK = 200;
/** The least time between the moves of two bots, so that people can follow. */
const PACE = 600;
const SEARCHES = ["attempt", "lines", "puzzle", "review"];

/** @type {Promise<typeof import("../../../../bindings/web/package/calls.js")>} The site's builder puts it here. */
const calls = import(new URL("calls.js", import.meta.url).href);
const start = () => new Worker(new URL("site.js", import.meta.url), { type: "module" });
const worker = calls.then(({ Caller }) => new Caller(start));
/** Only the end of its worker ends a search, so those that may be given up have another. */
const searcher = calls.then(({ Caller }) => new Caller(start));

/**
 * @param {object} question
 * @returns {Promise<Answer>}
 */
async function ask(question) {
  return JSON.parse(await (await worker).call(question));
}

/**
 * @param {object} question
 * @param {AbortSignal} [signal]
 * @returns {Promise<Answer>}
 */
async function search(question, signal) {
  const caller = await searcher;
  signal?.throwIfAborted();
  const end = () => caller.close();
  signal?.addEventListener("abort", end);
  try {
    return JSON.parse(await caller.call(question));
  } finally {
    signal?.removeEventListener("abort", end);
  }
}

/**
 * Answers as the server would.
 * @param {string} route
 * @param {object} [body]
 * @param {AbortSignal} [signal]
 * @returns {Promise<Response>}
 */
export async function answer(route, body, signal) {
  signal?.throwIfAborted();
  const question = { route, body: body ? JSON.stringify(body) : "" };
  const seen = route.match(/\?after=(\d+)$/)?.[1];
  const paced = pause(PACE);
  let answer = await (SEARCHES.includes(route) ? search(question, signal) : ask(question));
  while (seen && answer.status === 200) {
    const game = JSON.parse(answer.body);
    if (game.you.length === 0) await paced;
    if (game.version !== Number(seen)) break;
    await pause(TICK);
    signal?.throwIfAborted();
    answer = await ask(question);
  }
  return new Response(answer.body, { status: answer.status });
}

/**
 * Changes the models that this browser keeps, and returns the changed one's id as an opponent.
 * @param {{ add: string, model: Uint8Array } | { rename: string, label: string } | { remove: string }} change
 * @returns {Promise<string>}
 */
export async function changeModels(change) {
  return (await worker).call(change);
}
