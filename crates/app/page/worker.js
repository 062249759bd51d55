// The service worker. It keeps each version of the pages whole, in a cache of its own.
// The static site answers from that first. A server's pages answer from it only while the server is down.

/**
 * @typedef {Event & { waitUntil(work: Promise<unknown>): void }} LastingEvent
 * @typedef {Event & { request: Request, respondWith(response: Promise<Response>): void }} RequestEvent
 * @typedef {{ url: string, navigate(url: string): Promise<unknown> }} Tab
 * @typedef {{ skipWaiting(): Promise<void>, registration: ServiceWorkerRegistration,
 *   clients: { claim(): Promise<void>, matchAll(): Promise<Tab[]> } }} Scope
 * @typedef {{ path: string, integrity: string, mark: string }} Kept
 */

/** @type {{ version: string, isStatic: boolean, files: Kept[] }} `service_worker` in `pages.rs` fills this in. */
const SITE = JSON.parse("SITE");
const ROOT = new URL(".", location.href);
/** Copies under other paths of this origin have caches of their own. */
const PREFIX = `uttt ${ROOT.pathname} `;
const CACHE = PREFIX + SITE.version;
/**
 * This cache holds the name of the newest whole one, which is the version that is shown. So no worker must take over from
 * another while pages load, which can park an update in Chromium for minutes.
 */
const POINTER = `${PREFIX}current`;
/** All copies shared this cache before it had versions. */
const UNVERSIONED = "pages";
const scope = /** @type {Scope} */ (/** @type {unknown} */ (self));

/**
 * A file of this version. It throws for anything else, such as a host's page of maintenance.
 * @param {Kept} file
 * @returns {Promise<Response>}
 */
async function download({ path, integrity, mark }) {
  const response = await fetch(path, { cache: mark ? "reload" : "no-cache", integrity });
  const body = await response.blob();
  if (!response.ok || (mark && !(await body.text()).includes(mark))) throw new Error(`cannot fetch ${path}`);
  // Some hosts redirect to a page's name without .html, and a browser shows no kept page that came by a redirect.
  return new Response(body, response);
}

/** @returns {Promise<string | undefined>} */
async function current() {
  return (await caches.match(ROOT, { cacheName: POINTER }))?.text();
}

async function keepAll() {
  const responses = await Promise.all(SITE.files.map(download));
  const cache = await caches.open(CACHE);
  await Promise.all(SITE.files.map(({ path }, place) => cache.put(path, responses[place])));
  await (await caches.open(POINTER)).put(ROOT, new Response(CACHE));
}

/** A server's pages work with nothing kept, as when the browser's storage is full. */
async function install() {
  const isFirst = !(await current());
  await keepAll().catch((fault) => SITE.isStatic && Promise.reject(fault));
  if (isFirst) await scope.skipWaiting();
}

/** A tab that the unversioned cache has served may hold files of two versions, so it is loaded again. */
async function activate() {
  await scope.clients.claim();
  if (!(await caches.has(UNVERSIONED))) return;
  const cache = await caches.open(UNVERSIONED);
  const own = (await cache.keys()).filter(({ url }) => url.startsWith(ROOT.href));
  await Promise.all(own.map((request) => cache.delete(request)));
  if (!SITE.isStatic || own.length === 0) return;
  for (const tab of await scope.clients.matchAll()) {
    // To its very address, a tab would only scroll. Its request waits for this to end, so it is not awaited.
    const address = new URL(tab.url);
    address.searchParams.append("updated", "");
    tab.navigate(address.href).catch(() => {});
  }
}

/**
 * Deletes the other versions, once the only tab is one that runs the current one.
 * @param {string} script The address of a script of that tab.
 */
async function tidy(script) {
  const cacheName = await current();
  const isCurrent = cacheName && (await caches.match(script, { cacheName }));
  const isOther = (/** @type {string} */ name) =>
    name.startsWith(PREFIX) && ![POINTER, cacheName].includes(name);
  const others = (await caches.keys()).filter(isOther);
  const isAlone = (await scope.clients.matchAll()).length === 1;
  if (isCurrent && isAlone && !scope.registration.installing && cacheName === (await current()))
    await Promise.all(others.map((name) => caches.delete(name)));
}

/**
 * A tab that was opened before an update finds its own files in its own version's cache.
 * @param {Request} request
 * @param {string} path
 * @returns {Promise<Response>}
 */
async function keptFirst(request, path) {
  const isPage = request.mode === "navigate";
  const name = path.replace(/\.html$/, "");
  const key = isPage ? ROOT.href + (["", "index"].includes(name) ? "" : `${name}.html`) : request.url;
  const kept = await caches.match(key, { cacheName: (await current()) ?? CACHE });
  return kept ?? (isPage ? undefined : await caches.match(key)) ?? fetch(request);
}

/**
 * @param {Request} request
 * @param {string} path
 * @returns {Promise<Response>}
 */
async function serverFirst(request, path) {
  const response = await fetch(request).catch(
    () => new Response("The server cannot be reached.", { status: 503 }),
  );
  // A proxy answers so for a server that is down.
  if (response.status < 502) return response;
  // Every game has the same page.
  const key = ROOT.href + (path.startsWith("game/") ? "game/any" : path);
  return (await caches.match(key, { cacheName: (await current()) ?? CACHE })) ?? response;
}

const lasting = (/** @type {Event} */ event) => /** @type {LastingEvent} */ (event);
self.addEventListener("install", (event) => lasting(event).waitUntil(install()));
self.addEventListener("activate", (event) => lasting(event).waitUntil(activate()));
self.addEventListener("message", (event) => lasting(event).waitUntil(tidy(event.data)));
self.addEventListener("fetch", (event) => {
  const fetching = /** @type {RequestEvent} */ (event);
  const { method, url } = fetching.request;
  const path = new URL(url).pathname.slice(ROOT.pathname.length);
  if (method !== "GET" || !url.startsWith(ROOT.href) || /^(api|dashboard)\//.test(path)) return;
  fetching.respondWith((SITE.isStatic ? keptFirst : serverFirst)(fetching.request, path));
});
