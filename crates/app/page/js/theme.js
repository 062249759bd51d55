// Not a module, so that it runs before the page is first drawn.

{
  const script = /** @type {HTMLScriptElement} */ (document.currentScript).src;
  const root = document.documentElement;
  try {
    root.dataset.theme = localStorage.getItem("theme") ?? "";
  } catch {
    // A browser that stores nothing follows the system's theme.
  }
  addEventListener("DOMContentLoaded", () => {
    document.getElementById("theme")?.addEventListener("click", () => {
      const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
      root.dataset.theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
      localStorage.setItem("theme", root.dataset.theme);
    });
  });
  // Browsers allow this only on localhost or over HTTPS. The pages work without it.
  navigator.serviceWorker?.register(new URL("../worker.js", script)).catch(() => {});
}
