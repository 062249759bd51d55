// Finding and making elements. Text is only ever set as text, so no name can become markup.

/**
 * The element that `selector` finds, which must be of this type.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} within
 * @returns {T}
 */
export function typed(selector, type, within = document) {
  const found = within.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page lacks ${selector}`);
  return found;
}

/**
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {HTMLElement}
 */
export function find(selector, within = document) {
  return typed(selector, HTMLElement, within);
}

/**
 * Sets attributes, and removes those whose value is null.
 * @template {Element} T
 * @param {T} element
 * @param {Record<string, string | number | null>} attributes
 * @returns {T}
 */
export function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null) element.removeAttribute(name);
    else element.setAttribute(name, String(value));
  }
  return element;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number | null>} attributes
 * @param {(Node | string)[]} children
 * @returns {HTMLElement}
 */
export function make(tag, attributes = {}, ...children) {
  const element = set(document.createElement(tag), attributes);
  element.append(...children);
  return element;
}

/**
 * Changes text only if it differs, so that a screen reader does not repeat it.
 * @param {Element} element
 * @param {string} text
 */
export function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Shows what went wrong, or clears it.
 * @param {unknown} fault
 * @param {HTMLElement} place
 */
export function complain(fault = "", place = find("#problem")) {
  const text = fault instanceof Error ? fault.message : String(fault);
  say(place, /^[a-i][1-9]\b/.test(text) ? text : text.charAt(0).toUpperCase() + text.slice(1));
  if (text) place.scrollIntoView({ block: "nearest" });
}

/**
 * @param {number} milliseconds
 * @returns {Promise<void>}
 */
export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/**
 * Has the browser save `text` as a file.
 * @param {string} name
 * @param {string} text
 */
export function download(name, text) {
  make("a", { download: name, href: `data:text/plain;charset=utf-8,${encodeURIComponent(text)}` }).click();
}
