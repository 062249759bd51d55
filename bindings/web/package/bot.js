// The worker of one Bot. It is embedded as text, behind the modules that it imports, so that it needs no address.

import { serve } from "./calls.js";
import { CoreBot, CoreGame, initSync } from "./core.js";

/**
 * @typedef {{ module: WebAssembly.Module, setup: { player: string, seed: bigint, model?: Uint8Array },
 *   game: { rules: string, moves: string[], position?: string } }} Question
 */

/** @type {CoreBot | undefined} */
let bot;

serve(async (/** @type {Question} */ { module, setup, game }) => {
  initSync({ module });
  bot ??= new CoreBot(setup.player, setup.seed, setup.model);
  const core = new CoreGame(game.rules, game.moves.join(" "), game.position);
  try {
    return bot.analyze(core);
  } finally {
    core.free();
  }
});
