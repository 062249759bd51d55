// The worker of one Bot.

import { serve } from "./calls.js";
import start, { CoreBot, CoreGame } from "./core.js";

/**
 * @typedef {{ setup: { player: string, seed: bigint, model?: Uint8Array },
 *   game: { rules: string, moves: string[], position?: string } }} Question
 */

const started = start();
/** @type {CoreBot | undefined} */
let bot;

serve(async (/** @type {Question} */ { setup, game }) => {
  await started;
  bot ??= new CoreBot(setup.player, setup.seed, setup.model);
  return bot.analyze(new CoreGame(game.rules, game.moves.join(" "), game.position));
});
