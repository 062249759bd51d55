// Keeps the dashboard's charts, which the server draws, up to date.

import { send } from "./api.js";
import { complain, find, pause } from "./dom.js";

let stamp = "";
/** The number of the newest request. An older one's answer is stale. */
let newest = 0;

async function refresh() {
  const hide = [...find("#runs").querySelectorAll("input")]
    .filter((box) => !box.checked)
    .map((box) => box.value);
  const number = ++newest;
  try {
    const response = await send(`/dashboard/charts?${new URLSearchParams({ hide: hide.join(), stamp })}`);
    const charts = await response.text();
    complain();
    if (!charts || number !== newest) return;
    const scrolled = document.querySelector(".scrolls")?.scrollLeft ?? 0;
    // The server has escaped every name in it.
    find("#charts").innerHTML = charts;
    find(".scrolls").scrollLeft = scrolled;
    stamp = response.headers.get("x-stamp") ?? "";
  } catch (fault) {
    complain(fault);
  }
}

const runs = document.querySelector("#runs");
runs?.addEventListener("change", refresh);
while (runs) {
  if (!document.hidden) await refresh();
  await pause(1500);
}
