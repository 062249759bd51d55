// Keeps the dashboard's charts, which the server draws, up to date. The page's link holds what the reader has chosen.

import { send } from "./api.js";
import { complain, find, make, pause } from "./dom.js";
import { morph } from "./morph.js";
import { keepInLink, linkValues } from "./places.js";

const REFRESH_EVERY = 1500;

/**
 * The `axis`, the runs to `hide`, whether all `settings` are open, and the `chart` and `place` of a touched value.
 * @type {Record<string, string>}
 */
const view = Object.fromEntries(linkValues());
let stamp = "";
/** The number of the newest request. An older one's answer is stale. */
let newest = 0;
/** Whether the focus is moving because the charts change, and not because the reader moves it. */
let isUpdating = false;

/** @param {Record<string, string | undefined>} changes */
function choose(changes) {
  Object.assign(view, changes);
  keepInLink(Object.fromEntries(Object.entries(view).filter(([, value]) => value)));
}

/** @param {Element | null} element */
const keyOf = (element) => element?.getAttribute("data-key") ?? undefined;

/** Shows the touched value again, or the nearest that its chart still has. */
function touchAgain() {
  const chart = [...document.querySelectorAll("figure")].find(
    (each) => view.chart && keyOf(each) === view.chart,
  );
  const distance = (/** @type {Element} */ readout) => Math.abs(Number(keyOf(readout)) - Number(view.place));
  const [nearest] = [...(chart?.querySelectorAll(".readout") ?? [])].sort(
    (a, b) => distance(a) - distance(b),
  );
  if (nearest instanceof SVGElement) nearest.focus({ preventScroll: true });
}

/**
 * @param {string} charts The server has escaped every name in it.
 * @returns {boolean} Whether all of it is shown.
 */
function show(charts) {
  const fresh = Object.assign(make("div"), { innerHTML: charts });
  fresh.querySelector("details")?.toggleAttribute("open", Boolean(view.settings));
  isUpdating = true;
  const isWhole = morph(find("#charts"), fresh);
  touchAgain();
  isUpdating = false;
  return isWhole;
}

async function refresh() {
  const query = new URLSearchParams({ hide: view.hide ?? "", axis: view.axis, stamp });
  const number = ++newest;
  try {
    const response = await send(`dashboard/charts?${query}`);
    const charts = await response.text();
    complain();
    if (charts && number === newest) stamp = show(charts) ? (response.headers.get("x-stamp") ?? "") : "";
  } catch (fault) {
    complain(fault);
  }
}

/** @param {Event} event */
function onChoice({ target }) {
  if (!(target instanceof HTMLInputElement)) return;
  const unchecked = [...find("#charts").querySelectorAll("input")].filter((box) => !box.checked);
  if (target.type === "radio") choose({ axis: target.value, chart: undefined, place: undefined });
  else choose({ hide: unchecked.map((box) => box.value).join("\n") });
  refresh();
}

/** @param {FocusEvent} event */
function onFocus({ type, target }) {
  // The focus also leaves with the whole window.
  if (isUpdating || (type === "focusout" && target === document.activeElement)) return;
  const readout = type === "focusin" && target instanceof Element ? target.closest(".readout") : null;
  choose({ chart: keyOf(readout?.closest("figure") ?? null), place: keyOf(readout) });
}

async function follow() {
  const axes = [...find("#axis").querySelectorAll("input")];
  const axis = axes.find((button) => button.value === view.axis) ?? axes[0];
  axis.checked = true;
  view.axis = axis.value;
  addEventListener("change", onChoice);
  addEventListener("focusin", onFocus);
  addEventListener("focusout", onFocus);
  const onToggle = () => choose({ settings: document.querySelector("details")?.open ? "open" : undefined });
  addEventListener("toggle", onToggle, { capture: true });
  for (;;) {
    if (!document.hidden) await refresh();
    await pause(REFRESH_EVERY);
  }
}

if (document.querySelector("#charts")) follow();
