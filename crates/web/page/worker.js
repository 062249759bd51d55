// The service worker. It always asks the server first, and shows the pages that it has seen when there is no answer.

const CACHE = "pages";

/**
 * @param {Request} request
 * @param {string} key
 * @returns {Promise<Response>}
 */
async function answer(request, key) {
  const cache = await caches.open(CACHE);
  try {
    const response = await fetch(request);
    if (response.ok) await cache.put(key, response.clone());
    return response;
  } catch {
    return (await cache.match(key)) ?? new Response("The server cannot be reached.", { status: 503 });
  }
}

self.addEventListener("fetch", (event) => {
  const fetching = /** @type {Event & { request: Request, respondWith(r: Promise<Response>): void }} */ (
    event
  );
  const path = new URL(fetching.request.url).pathname;
  if (fetching.request.method !== "GET" || /^\/(api|dashboard)\//.test(path)) return;
  // Every game has the same page.
  fetching.respondWith(answer(fetching.request, path.startsWith("/game/") ? "/game/any" : path));
});
