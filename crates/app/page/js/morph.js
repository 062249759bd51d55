// Changing a part of the page in place, so that the focus, a selection and scrolling stay where they are.

/**
 * What a node has in common with its next version.
 * @param {Node} node
 * @returns {string}
 */
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const marks = ["class", "value", "aria-label", "data-key"].map((name) => node.getAttribute(name));
  return [node.nodeName, ...marks].join();
}

/**
 * Makes the content of `old` like that of `fresh`, whose nodes it may take. Text that is selected stays as it is.
 * @param {Node} old
 * @param {Node} fresh
 * @returns {boolean} Whether they are now alike.
 */
export function morph(old, fresh) {
  const left = [...old.childNodes];
  const identities = left.map(identity);
  let next = 0;
  let isAlike = true;
  for (const child of [...fresh.childNodes]) {
    const match = identities.indexOf(identity(child), next);
    if (match < 0) {
      old.insertBefore(child, left[next] ?? null);
      continue;
    }
    left.slice(next, match).forEach((stale) => stale.remove());
    next = match + 1;
    isAlike = update(left[match], child) && isAlike;
  }
  left.slice(next).forEach((stale) => stale.remove());
  return isAlike;
}

/**
 * @param {Node} old
 * @param {Node} fresh
 * @returns {boolean}
 */
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return true;
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (getSelection()?.type === "Range" && getSelection()?.containsNode(old, true)) return false;
    old.nodeValue = fresh.nodeValue;
    return true;
  }
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes)
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  return morph(old, fresh);
}
