// Keeps the dashboard's charts, which the server draws, up to date.

import { send } from "./api.js";
import { complain, find, pause } from "./dom.js";

let stamp = "";
/** The number of the newest request. An older one's answer is stale. */
let newest = 0;

/**
 * Shows new charts, and leaves the tables as the reader had them.
 * @param {string} charts
 */
function replace(charts) {
  const scrolled = [...document.querySelectorAll(".scrolls")].map((table) => table.scrollLeft);
  const isOpen = document.querySelector("details")?.open ?? false;
  // The server has escaped every name in it.
  find("#charts").innerHTML = charts;
  find("details").toggleAttribute("open", isOpen);
  document.querySelectorAll(".scrolls").forEach((table, place) => (table.scrollLeft = scrolled[place] ?? 0));
}

async function refresh() {
  const hide = [...find("#runs").querySelectorAll("input")]
    .filter((box) => !box.checked)
    .map((box) => box.value);
  const axis = [...find("#axis").querySelectorAll("input")].find((button) => button.checked)?.value ?? "";
  const query = new URLSearchParams({ hide: hide.join(), axis, stamp });
  const number = ++newest;
  try {
    const response = await send(`dashboard/charts?${query}`);
    const charts = await response.text();
    complain();
    if (!charts || number !== newest) return;
    replace(charts);
    stamp = response.headers.get("x-stamp") ?? "";
  } catch (fault) {
    complain(fault);
  }
}

const runs = document.querySelector("#runs");
if (runs) find(".heading").addEventListener("change", refresh);
while (runs) {
  if (!document.hidden) await refresh();
  await pause(1500);
}
