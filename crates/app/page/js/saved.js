// What this browser remembers from one visit to the next.

/**
 * Each value that is stored under `key`: the tab's own, if the browser's storage was full, and then that of all tabs.
 * @param {string} key
 * @returns {any[]}
 */
export function recallEach(key) {
  try {
    return [sessionStorage, localStorage]
      .map((storage) => JSON.parse(storage.getItem(key) ?? "null"))
      .filter((value) => value !== null);
  } catch {
    return [];
  }
}

/**
 * @template T
 * @param {string} key
 * @param {T} fallback
 * @returns {T}
 */
export function recall(key, fallback) {
  return recallEach(key)[0] ?? fallback;
}

/**
 * When the browser's storage is full, the tab has room of its own.
 * @param {string} key
 * @param {unknown} value
 */
export function remember(key, value) {
  try {
    localStorage.setItem(key, JSON.stringify(value));
    sessionStorage.removeItem(key);
  } catch {
    try {
      sessionStorage.setItem(key, JSON.stringify(value));
    } catch {
      throw new Error(
        "This browser does not let the page store anything, so it cannot keep your seat or your progress.",
      );
    }
  }
}
