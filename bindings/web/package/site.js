// The static site's worker. It answers the server's routes, and keeps games and models in the browser's database.

import { serve } from "./calls.js";
import { Site } from "./core.js";
import { start } from "./start.js";

/** @typedef {{ route: string, body: string } | { name: string, model: Uint8Array }} Question */

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function outcome(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** Sites under other paths of this origin have databases of their own. */
const opening = indexedDB.open(`uttt ${new URL("..", import.meta.url).pathname}`, 1);
opening.onupgradeneeded = () => ["games", "models"].forEach((name) => opening.result.createObjectStore(name));
const database = outcome(opening);

/** @param {string} name */
async function read(name) {
  return (await database).transaction(name).objectStore(name);
}

/**
 * @param {string} name
 * @param {string} key
 * @param {unknown} value
 */
async function write(name, key, value) {
  const transaction = (await database).transaction(name, "readwrite");
  transaction.objectStore(name).put(value, key);
  await new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
}

async function open() {
  start();
  const site = new Site(crypto.getRandomValues(new BigUint64Array(1))[0]);
  for (const { name, model } of await outcome((await read("models")).getAll())) site.addModel(name, model);
  return site;
}

const opened = open();

serve(async (/** @type {Question} */ question) => {
  const site = await opened;
  if ("model" in question) {
    const response = site.addModel(question.name, question.model);
    if (JSON.parse(response).status === 200) await write("models", question.name, question);
    return response;
  }
  const [kind, id] = question.route.split(/[/?]/);
  const stored = kind === "games" && id ? await outcome((await read("games")).get(id)) : undefined;
  const response = site.answer(question.route, question.body, stored);
  const { changed } = JSON.parse(response);
  if (changed) await write("games", changed[0], changed[1]);
  return response;
});
