// The static site's requests. They go to a worker, so that the page stays quick while a bot thinks.

import { pause } from "./dom.js";
import { address } from "./places.js";

/** @typedef {{ status: number, body: string }} Answer */

/** How often a game is asked for news, which is also when a flag can fall. */
const TICK = 200;
/** The least time between the moves of two bots, so that people can follow. */
const PACE = 600;

/** @type {typeof import("../../../../bindings/web/package/calls.js")} */
const { Caller } = await import(address("uttt/calls.js"));
const worker = new Caller(() => new Worker(address("uttt/site.js"), { type: "module" }));

/**
 * @param {object} question
 * @returns {Promise<Answer>}
 */
async function ask(question) {
  return JSON.parse(await worker.call(question));
}

/**
 * Answers as the server would.
 * @param {string} route
 * @param {object} [body]
 * @returns {Promise<Response>}
 */
export async function answer(route, body) {
  const question = { route, body: JSON.stringify(body ?? {}) };
  const seen = route.match(/\?after=(\d+)$/)?.[1];
  const paced = pause(PACE);
  let answer = await ask(question);
  while (seen && answer.status === 200) {
    const game = JSON.parse(answer.body);
    if (game.you.length === 0) await paced;
    if (game.version !== Number(seen)) break;
    await pause(TICK);
    answer = await ask(question);
  }
  return new Response(answer.body, { status: answer.status });
}

/**
 * Keeps a model in this browser, and returns its id as an opponent.
 * @param {File} file
 * @returns {Promise<string>}
 */
export async function addModel(file) {
  const { body } = await ask({ name: file.name, model: new Uint8Array(await file.arrayBuffer()) });
  const { id, error } = JSON.parse(body);
  if (error) throw new Error(error);
  return id;
}
