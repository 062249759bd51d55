// The two strips that say who plays, with their clocks.

/** @import { Side } from "./api.js" */
import { find, make, say, set } from "./dom.js";
import { other, time } from "./words.js";

/** @typedef {{ name: string, note?: string, toMove?: boolean, seconds?: number | null, running?: boolean }} Player */

const STRIPS = [find("#near"), find("#far")];

for (const strip of STRIPS) {
  const who = make(
    "span",
    { class: "who" },
    make("bdi", { class: "name" }),
    make("span", { class: "note muted" }),
  );
  strip.append(
    make("span", { class: "mark", role: "img" }),
    who,
    make("span", { class: "clock", role: "timer" }),
  );
}

/**
 * @param {Side} near The side to show below the other.
 * @param {(side: Side) => Player} describe
 */
export function showSeats(near, describe) {
  [near, other(near)].forEach((side, place) => {
    const { name, note = "", toMove = false, seconds = null, running = false } = describe(side);
    const strip = set(STRIPS[place], { "data-side": side });
    const clock = find(".clock", strip);
    strip.classList.toggle("to-move", toMove);
    set(find(".mark", strip), { "aria-label": side.toUpperCase() });
    say(find(".name", strip), name);
    say(find(".note", strip), note);
    say(clock, time(seconds ?? 0));
    clock.hidden = seconds === null;
    clock.classList.toggle("running", running);
    clock.classList.toggle("low", (seconds ?? 0) < 10);
  });
  find("#advantage").classList.toggle("for-o", near === "o");
}
