// The Review page: finding the game, which its link names or a person pastes, and asking for its review.

/** @import { Review } from "./api.js" */
import { onPress, onSubmit } from "./actions.js";
import { call, isFinal, recordOf } from "./api.js";
import { complain, find, set, typed } from "./dom.js";
import { readPasted } from "./pasted.js";
import { IS_STATIC, link, linkValues } from "./places.js";
import { present } from "./reviewed.js";

/**
 * A pasted text, and which of its games is shown. The browser's history keeps it through a reload.
 * @typedef {{ text: string, rules: string | null, game: number, games: number, warning: string | null }} Pasted
 */

const MAX_FILE_BYTES = 60_000;

const record = typed("#record", HTMLTextAreaElement);
const file = typed("#file", HTMLInputElement);
let request = new AbortController();

/** @param {string} part */
function showOnly(part) {
  for (const each of ["#paste", "#waiting", "#failed", "#viewer"]) find(each).hidden = each !== part;
}

/** Reviews the game that the page's link names. */
async function openLink() {
  request.abort();
  const { signal } = (request = new AbortController());
  const linked = linkValues().get("record");
  const id = linkValues().get("game");
  const pasted = /** @type {Pasted | null} */ (history.state);
  find("#file-games").hidden = !linked || !pasted || pasted.games === 1;
  set(find("#previous"), { "aria-disabled": String(pasted?.game === 1) });
  set(find("#next"), { "aria-disabled": String(pasted?.game === pasted?.games) });
  if (!linked && !id) return showOnly("#paste");
  showOnly("#waiting");
  try {
    const text = linked ?? (await recordOf(String(id)));
    const review = /** @type {Review} */ (await call("review", { record: text }, { signal }));
    signal.throwIfAborted();
    showOnly("#viewer");
    // Only a game on a server is known to other browsers by its id.
    present(
      { ...review, ...pasted, rules: review.rules },
      id && !linked && !IS_STATIC ? { game: id } : { record: review.record },
    );
  } catch (fault) {
    if (signal.aborted) return;
    const part = isFinal(fault) ? "#paste" : "#failed";
    showOnly(part);
    complain(fault, find(`${part} .fault`));
  }
}

/**
 * @param {string} text
 * @param {string | null} rules
 * @param {number | null} number
 */
async function openText(text, rules, number) {
  const { record: clean, game, games, warning } = await readPasted(text, { rules, game: number });
  history.pushState({ text, rules, game, games, warning }, "", link("review", { record: clean }));
  openLink();
}

/** @param {1 | -1} step */
async function turnPage(step) {
  const { text, rules, game, games } = /** @type {Pasted} */ (history.state);
  if (game + step >= 1 && game + step <= games) await openText(text, rules, game + step);
}

file.addEventListener("change", async () => {
  const [chosen] = file.files ?? [];
  if (chosen?.size > MAX_FILE_BYTES)
    return complain("That file is larger than 60 KB; paste one game from it.", find("#paste .fault"));
  const bytes = new Uint8Array((await chosen?.arrayBuffer()) ?? []);
  const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
  record.value = new TextDecoder(encoding).decode(bytes);
});

onSubmit(find("#paste"), () => {
  const number = typed("#number", HTMLInputElement).value;
  return openText(
    record.value,
    typed("#rules", HTMLSelectElement).value || null,
    number ? Number(number) : null,
  );
});
onPress(find("#previous"), () => turnPage(-1));
onPress(find("#next"), () => turnPage(1));
find("#retry").addEventListener("click", openLink);
addEventListener("popstate", openLink);
openLink();
