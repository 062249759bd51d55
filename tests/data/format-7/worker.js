// The service worker. It always asks the server first, and answers with what it has kept when there is no answer.

/**
 * @typedef {Event & { waitUntil(work: Promise<unknown>): void }} LastingEvent
 * @typedef {Event & { request: Request, respondWith(response: Promise<Response>): void }} RequestEvent
 * @typedef {{ skipWaiting(): Promise<void>, clients: { claim(): Promise<void> } }} Scope
 */

const CACHE = "pages";
/** The files to keep before any is asked for. Building the static site lists them all here. */
const KEPT = /** @type {string[]} */ ([]);
const ROOT = new URL(".", location.href);
const scope = /** @type {Scope} */ (/** @type {unknown} */ (self));

/**
 * @param {Request} request
 * @param {string} key
 * @returns {Promise<Response>}
 */
async function answer(request, key) {
  const cache = await caches.open(CACHE);
  try {
    const response = await fetch(request);
    if (response.ok && !response.redirected) await cache.put(key, response.clone());
    // A proxy answers so for a server that is down.
    return response.status >= 502 ? ((await cache.match(key)) ?? response) : response;
  } catch {
    return (await cache.match(key)) ?? new Response("The server cannot be reached.", { status: 503 });
  }
}

async function keepAll() {
  const cache = await caches.open(CACHE);
  const keep = async (/** @type {string} */ path) => {
    const response = await fetch(path, { cache: "no-cache" });
    if (!response.ok) throw new Error(`cannot fetch ${path}`);
    // Some hosts redirect to a page's name without .html, and a browser shows no kept page that came by a redirect.
    await cache.put(path, new Response(response.body, response));
  };
  await Promise.all(KEPT.map(keep));
  await scope.skipWaiting();
}

self.addEventListener("install", (event) => /** @type {LastingEvent} */ (event).waitUntil(keepAll()));
self.addEventListener("activate", (event) =>
  /** @type {LastingEvent} */ (event).waitUntil(scope.clients.claim()),
);
self.addEventListener("fetch", (event) => {
  const fetching = /** @type {RequestEvent} */ (event);
  const { method, url } = fetching.request;
  const path = new URL(url).pathname.slice(ROOT.pathname.length) || "index.html";
  if (method !== "GET" || !url.startsWith(ROOT.href) || /^(api|dashboard)\//.test(path)) return;
  // Every game has the same page.
  fetching.respondWith(answer(fetching.request, ROOT.href + (path.startsWith("game/") ? "game/any" : path)));
});
