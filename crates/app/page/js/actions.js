// What buttons and forms set going: it runs once at a time, and its error shows until the next thing is done.

import { complain, find, set } from "./dom.js";

/**
 * `work` as a listener that lets presses pass while it runs.
 * @param {HTMLElement} control
 * @param {() => Promise<unknown>} work
 * @param {HTMLElement} [place] Where its error shows.
 * @returns {(event: Event) => Promise<void>}
 */
function alone(control, work, place) {
  return async (event) => {
    event.preventDefault();
    if (control.hasAttribute("aria-busy")) return;
    set(control, { "aria-busy": "true" });
    complain("", place);
    try {
      await work();
    } catch (fault) {
      complain(fault, place);
    }
    set(control, { "aria-busy": null });
  };
}

/**
 * @param {HTMLElement} button
 * @param {() => Promise<unknown>} work
 */
export function onPress(button, work) {
  button.addEventListener("click", alone(button, work));
}

/**
 * An error shows in the form's `.fault`, until a field changes.
 * @param {HTMLElement} form
 * @param {() => Promise<unknown>} work
 */
export function onSubmit(form, work) {
  const place = find(".fault", form);
  form.addEventListener("submit", alone(form, work, place));
  form.addEventListener("input", () => complain("", place));
  // It was sent before this module had arrived.
  if (form.hasAttribute("aria-busy")) {
    set(form, { "aria-busy": null });
    setTimeout(() => /** @type {HTMLFormElement} */ (form).requestSubmit());
  }
}

/**
 * Goes to another page. It settles only if the browser brings this one back as it was.
 * @param {string} url
 * @returns {Promise<unknown>}
 */
export function leaveFor(url) {
  location.assign(url);
  return new Promise((resolve) => addEventListener("pageshow", resolve, { once: true }));
}

/**
 * Copies text, and says whether it could. Only localhost and HTTPS have a clipboard.
 * @param {string} text
 * @returns {Promise<boolean>}
 */
export async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return false;
  }
}

for (const kind of ["click", "input", "keydown"]) {
  addEventListener(kind, (event) => event.target === find("#problem") || complain(), { capture: true });
}
