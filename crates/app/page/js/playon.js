// The analysis board's dialog for playing on against a bot.

/** @import { Frame } from "./api.js" */
import { leaveFor, onSubmit } from "./actions.js";
import { find, typed } from "./dom.js";
import { listOpponents } from "./opponents.js";
import { gameLink } from "./places.js";
import { recall } from "./saved.js";
import { startGame } from "./tickets.js";
import { other } from "./words.js";

const dialog = typed("#play-on", HTMLDialogElement);
const side = typed("#side", HTMLSelectElement);
let start = { rules: "", position: "" };

/**
 * @param {Frame} frame
 * @param {string} rules
 */
export async function openPlayOn({ position, turn }, rules) {
  start = { rules, position };
  side.value = turn;
  await listOpponents();
  dialog.showModal();
}

onSubmit(find("#start"), async () => {
  const own = side.value === "x" ? "x" : "o";
  const { name } = recall("choices", { name: "" });
  const opponent = typed("#opponent", HTMLSelectElement).value;
  const game = await startGame({
    ...start,
    [own]: { kind: "human", name },
    [other(own)]: { kind: "bot", opponent },
  });
  await leaveFor(gameLink(game.id));
  dialog.close();
});
