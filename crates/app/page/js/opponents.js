// The fields that pick a bot.

import { call } from "./api.js";
import { make, say, typed } from "./dom.js";

/** @typedef {{ id: string, name: string, about: string, group: string, elo: number | null, rules: string | null }} Offer */

export const USUAL_OPPONENT = "champion@level=3";

/** @type {Offer[]} */
let offers = [];

/**
 * The rules that a bot's model was trained for, if it has only one set.
 * @param {string} id
 * @returns {string | null}
 */
export function rulesOf(id) {
  return offers.find((offer) => offer.id === id)?.rules ?? null;
}

/**
 * Lists the bots on offer in each `.opponent` field. A choice that is still on offer stays.
 * @returns {Promise<Offer[]>}
 */
export async function listOpponents() {
  const answer = /** @type {{ opponents: Offer[] }} */ (await call("opponents"));
  offers = answer.opponents;
  for (const field of document.querySelectorAll(".opponent")) {
    const select = typed("select", HTMLSelectElement, field);
    const chosen = offers.some((offer) => offer.id === select.value) ? select.value : USUAL_OPPONENT;
    const option = (/** @type {Offer} */ { id, name, about }) =>
      new Option(about ? `${name}: ${about}` : name, id, false, id === chosen);
    const groups = [...Map.groupBy(offers, (offer) => offer.group)];
    select.replaceChildren(
      ...groups.map(([label, members]) => make("optgroup", { label }, ...members.map(option))),
    );
  }
  showRatings();
  return offers;
}

/** Puts each chosen bot's rating below its field. */
export function showRatings() {
  for (const field of document.querySelectorAll(".opponent")) {
    const { value } = typed("select", HTMLSelectElement, field);
    const elo = offers.find((offer) => offer.id === value)?.elo ?? null;
    const rating = elo === null ? "Not rated." : `Rated about ${elo}, where random play is 0.`;
    say(typed("small", HTMLElement, field), rating);
  }
}

addEventListener("change", showRatings);
