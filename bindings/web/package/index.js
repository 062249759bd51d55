// The package. index.d.ts documents it.

/** @import * as Types from "./index.js" */
import { Caller, workerOf } from "./calls.js";
import { CoreBot, CoreGame, CoreModel } from "./core.js";
import { BOT_WORKER } from "./embedded.js";
import { start } from "./start.js";

export const SQUARES = Object.freeze(
  [..."123456789"].flatMap((row) => [..."abcdefghi"].map((column) => column + row)),
);

/**
 * The key of what an instance holds. Frameworks put instances behind a `Proxy`, through which private members throw.
 * They wrap each object that they find there too, so the value is text, or a function that gives the real thing.
 */
const OWN = Symbol("uttt");

/**
 * WebAssembly would read any other value as a piece of its memory.
 * @param {unknown} value
 * @param {string} name
 * @returns {string}
 */
function text(value, name) {
  if (typeof value !== "string") throw new TypeError(`${name} must be a string`);
  return value;
}

/**
 * @param {Types.GameOptions} options
 * @returns {CoreGame}
 */
function coreGame({ rules, moves = "", position }) {
  const played = Array.isArray(moves) ? moves.join(" ") : text(moves, "moves");
  const asked = rules === undefined ? undefined : text(rules, "rules");
  start();
  return new CoreGame(asked, played, position ? text(position, "position") : undefined);
}

/**
 * Gives `game` the state of `core` after `change`, and returns what that does.
 * @template T
 * @param {Game} game
 * @param {CoreGame} core
 * @param {(core: CoreGame) => T} change
 */
function update(game, core, change) {
  try {
    const result = change(core);
    game[OWN] = core.state();
    return result;
  } finally {
    core.free();
  }
}

/** @param {Game} game */
function stateOf(game) {
  return JSON.parse(game[OWN]);
}

/** @implements {Types.Game} */
export class Game {
  /** Its state as JSON. Each move assigns a new one, which a framework can see. */
  [OWN] = "";

  /** @param {Types.GameOptions} options */
  constructor(options = {}) {
    if (typeof options !== "object") throw new TypeError("write new Game({ rules, moves })");
    update(this, coreGame(options), () => {});
  }

  legalMoves() {
    return stateOf(this).legal;
  }

  /** @param {string} square */
  play(square) {
    update(this, coreGame(this.toJSON()), (core) => core.play(text(square, "a move")));
  }

  undo() {
    return update(this, coreGame(this.toJSON()), (core) => core.undo());
  }

  copy() {
    return new Game(this.toJSON());
  }

  toJSON() {
    const { rules, moves, start } = stateOf(this);
    return { rules, moves, position: start ?? undefined };
  }

  get rules() {
    return stateOf(this).rules;
  }

  get moves() {
    return stateOf(this).moves;
  }

  get turn() {
    return stateOf(this).turn;
  }

  get outcome() {
    return stateOf(this).outcome;
  }

  get position() {
    return stateOf(this).position;
  }

  get squares() {
    return stateOf(this).squares;
  }

  get boards() {
    return stateOf(this).boards;
  }
}

/** @implements {Types.Model} */
export class Model {
  /** @type {() => { core: CoreModel, file: Uint8Array }} The champion's file is empty. */
  [OWN];

  /** @param {"champion" | ArrayBuffer | Uint8Array} source */
  constructor(source = "champion") {
    if (typeof source === "string" && source !== "champion")
      throw new Error('a model is "champion", or the bytes of a .uttt file');
    const bytes = source === "champion" ? undefined : new Uint8Array(source);
    start();
    const own = { core: new CoreModel(bytes), file: bytes ?? new Uint8Array() };
    this[OWN] = () => own;
  }

  /** @param {readonly Types.Game[]} games */
  evaluate(games) {
    const numbers = this[OWN]().core.evaluate(games.map((game) => coreGame(game.toJSON())));
    const rows = (/** @type {number} */ first, /** @type {number} */ length) =>
      games.map((_, row) => numbers.subarray(first + row * length, first + (row + 1) * length));
    return { policy: rows(0, 81), wdl: rows(81 * games.length, 3) };
  }
}

/** @implements {Types.Bot} */
export class Bot {
  /** @type {() => { setup: object, worker: Caller, warned: string }} */
  [OWN];

  /**
   * @param {string} player
   * @param {Types.BotOptions} options
   */
  constructor(player = "champion", { seed, model } = {}) {
    if (model && !(model instanceof Model)) throw new TypeError("model must be a Model");
    const anySeed = crypto.getRandomValues(new BigUint64Array(1))[0];
    const setup = {
      player: text(player, "player"),
      seed: BigInt(seed ?? anySeed),
      model: model?.[OWN]().file,
    };
    if (BigInt.asUintN(64, setup.seed) !== setup.seed)
      throw new RangeError("a seed is a whole number from 0 to 2**64 - 1");
    start();
    // So that a wrong name throws here, and not at the first move.
    new CoreBot(player, setup.seed, setup.model).free();
    const own = { setup, worker: new Caller(() => workerOf(BOT_WORKER)), warned: "" };
    this[OWN] = () => own;
  }

  /** @param {Types.Game} game */
  async choose(game) {
    return (await this.analyze(game)).bestMove;
  }

  /**
   * @param {Types.Game} game
   * @returns {Promise<Types.Analysis>}
   */
  async analyze(game) {
    const own = this[OWN]();
    const json = await own.worker.call({ module: start(), setup: own.setup, game: game.toJSON() });
    const analysis = JSON.parse(
      json.replaceAll('"best_move"', '"bestMove"').replaceAll('"main_line"', '"mainLine"'),
    );
    if (analysis.warning && analysis.warning !== own.warned) console.warn((own.warned = analysis.warning));
    return analysis;
  }

  close() {
    this[OWN]().worker.close();
  }
}
