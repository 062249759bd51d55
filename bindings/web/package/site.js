// The static site's worker. It answers the server's routes, and keeps games and models in the browser's database.

import { serve } from "./calls.js";
import { Site } from "./core.js";
import { start } from "./start.js";
import { Store } from "./store.js";

/**
 * @typedef {object} Kept A visitor's model.
 * @property {string} name Its key, which never changes, so that its games can find it.
 * @property {Uint8Array} model
 * @property {string} [label] What it has been renamed to.
 * @property {boolean} [isRemoved] Whether it stays only for its unfinished games. A later change of the models deletes it.
 */

/**
 * @typedef {{ route: string, body: string }
 *   | { add: string, model: Uint8Array } | { rename: string, label: string } | { remove: string }} Question
 */

const MAX_REVIEWS = 50;

/** Sites under other paths of this origin have databases of their own. */
const root = new URL("..", import.meta.url).pathname;
const store = new Store(`uttt ${root}`, ["games", "models"]);
const reviews = new Store(`uttt reviews ${root}`, ["reviews"]);

start();
const site = new Site(crypto.getRandomValues(new BigUint64Array(1))[0]);
/** @type {Map<string, Kept> | undefined} The models on offer, by their ids as opponents. */
let models;

/**
 * @param {Kept} kept
 * @returns {{ id: string, error?: string }}
 */
function offer({ name, label = name, model, isRemoved = false }) {
  return JSON.parse(JSON.parse(site.addModel(name, label, model, isRemoved)).body);
}

/** Offers the models as they are stored now, since another tab may have changed them. */
async function loadModels() {
  const all = /** @type {Kept[]} */ (await store.read("models", (table) => table.getAll()));
  site.forgetModels();
  return (models = new Map(all.map((kept) => [offer(kept).id, kept])));
}

/** @param {Kept} kept */
function keep(kept) {
  return store.write("models", (table) => table.put(kept, kept.name));
}

/**
 * Keeps a model under a name that no other has, and returns its id.
 * @param {string} file
 * @param {Uint8Array} model
 * @returns {Promise<string>}
 */
async function add(file, model) {
  const known = [...(await loadModels())];
  const isTwin = (/** @type {Kept} */ kept) => !kept.isRemoved && indexedDB.cmp(kept.model, model) === 0;
  const twin = known.find(([, kept]) => kept.name.startsWith(file) && isTwin(kept));
  if (twin) return twin[0];
  const taken = known.flatMap(([, kept]) => [kept.name, kept.label]);
  let name = file;
  for (let count = 2; taken.includes(name); count++) name = `${file} (${count})`;
  const { id, error } = offer({ name, model });
  if (error) throw new Error(error);
  await keep({ name, model });
  return id;
}

/**
 * Changes a model, and deletes each removed one that no unfinished game needs.
 * @param {string} id
 * @param {Partial<Kept>} changes
 * @returns {Promise<string>}
 */
async function amend(id, changes) {
  const known = await loadModels();
  const changed = known.get(id);
  if (changed) await keep(Object.assign(changed, changes));
  const games = (await store.read("games", (table) => table.getAll())).map((text) => JSON.parse(text));
  const needed = games.flatMap((game) => (game.ending ? [] : game.seats)).map((seat) => seat.opponent);
  for (const [own, { name, isRemoved }] of known) {
    if (isRemoved && !needed.includes(own)) await store.write("models", (table) => table.delete(name));
  }
  return id;
}

/**
 * A review is kept for this version of the site, as far as the browser has room.
 * @param {string} body
 * @returns {Promise<string>}
 */
async function review(body) {
  const key = import.meta.url + body;
  const known = await reviews.read("reviews", (table) => table.get(key)).catch(() => {});
  if (known) return known;
  const response = site.answer("review", body, undefined);
  const isFull = (await reviews.read("reviews", (table) => table.count()).catch(() => 0)) >= MAX_REVIEWS;
  const saving = (/** @type {IDBObjectStore} */ table) => {
    if (isFull) table.clear();
    if (JSON.parse(response).status === 200) table.put(response, key);
  };
  await reviews.write("reviews", saving).catch(() => {});
  return response;
}

/**
 * @param {string} route
 * @param {string} body
 * @returns {Promise<string>}
 */
async function answer(route, body) {
  const [kind, id] = route.split(/[/?]/);
  if (kind === "review") return review(body);
  if (kind === "opponents" || (kind === "games" && !(models && id))) await loadModels();
  let stored;
  if (kind === "kept") stored = (await store.read("games", (table) => table.getAllKeys())).join("\n");
  if (kind === "games" && id) stored = await store.read("games", (table) => table.get(id));
  const response = site.answer(route, body, stored);
  const { changed } = JSON.parse(response);
  if (changed) await store.write("games", (table) => table.put(changed[1], changed[0]));
  return response;
}

serve(async (/** @type {Question} */ question) => {
  if ("add" in question) return add(question.add, question.model);
  if ("rename" in question) return amend(question.rename, { label: question.label });
  if ("remove" in question) return amend(question.remove, { isRemoved: true });
  return answer(question.route, question.body);
});
