// What must run before the modules, and in any browser. So it is no module, and has no recent syntax.

(function () {
  var script = /** @type {HTMLScriptElement} */ (document.currentScript).src;
  // Of all that the pages use, browsers learned these two last.
  var isRecent = window.CSS && CSS.supports("color", "light-dark(red, red)") && "any" in AbortSignal;
  if (!isRecent) {
    addEventListener("DOMContentLoaded", function () {
      /** @type {HTMLElement} */ (document.getElementById("outdated")).hidden = false;
    });
  }

  // A form that is sent before its module has arrived waits for it. `actions.js` sees the mark.
  addEventListener("submit", function (event) {
    var form = /** @type {HTMLFormElement} */ (event.target);
    if (event.defaultPrevented || form.method === "dialog") return;
    event.preventDefault();
    form.setAttribute("aria-busy", "true");
  });

  // Browsers have service workers only on localhost and over HTTPS. The pages work without one.
  if (!isRecent || !navigator.serviceWorker) return;
  navigator.serviceWorker
    .register(new URL("../worker.js", script))
    .then(function (registration) {
      if (!registration.active) return;
      registration.active.postMessage(script);
      return registration.update();
    })
    .catch(function () {});
})();
