// The package. index.d.ts documents it.

/** @import * as Types from "./index.js" */
import { Caller } from "./calls.js";
import start, { CoreBot, CoreGame, CoreModel } from "./core.js";

await start();

export const SQUARES = Object.freeze(
  [..."123456789"].flatMap((row) => [..."abcdefghi"].map((column) => column + row)),
);

/** @type {WeakMap<object, Uint8Array>} The bytes of each model's file; none for the champion. */
const files = new WeakMap();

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
  return new CoreGame(asked, played, position ? text(position, "position") : undefined);
}

/** @implements {Types.Game} */
export class Game {
  #core;

  /** @param {Types.GameOptions} options */
  constructor(options = {}) {
    if (typeof options !== "object") throw new TypeError("write new Game({ rules, moves })");
    this.#core = coreGame(options);
  }

  get #state() {
    return JSON.parse(this.#core.state());
  }

  legalMoves() {
    return this.#state.legal;
  }

  /** @param {string} square */
  play(square) {
    this.#core.play(text(square, "a move"));
  }

  undo() {
    return this.#core.undo();
  }

  copy() {
    return new Game(this.toJSON());
  }

  toJSON() {
    const { rules, moves, start } = this.#state;
    return { rules, moves, position: start ?? undefined };
  }

  get rules() {
    return this.#state.rules;
  }

  get moves() {
    return this.#state.moves;
  }

  get turn() {
    return this.#state.turn;
  }

  get outcome() {
    return this.#state.outcome;
  }

  get position() {
    return this.#state.position;
  }

  get squares() {
    return this.#state.squares;
  }

  get boards() {
    return this.#state.boards;
  }
}

/** @implements {Types.Model} */
export class Model {
  #core;

  /** @param {"champion" | ArrayBuffer | Uint8Array} source */
  constructor(source = "champion") {
    if (typeof source === "string" && source !== "champion")
      throw new Error('a model is "champion", or the bytes of a .uttt file');
    const bytes = source === "champion" ? undefined : new Uint8Array(source);
    this.#core = new CoreModel(bytes);
    files.set(this, bytes ?? new Uint8Array());
  }

  /** @param {readonly Types.Game[]} games */
  evaluate(games) {
    const numbers = this.#core.evaluate(games.map((game) => coreGame(game.toJSON())));
    const rows = (/** @type {number} */ first, /** @type {number} */ length) =>
      games.map((_, row) => numbers.subarray(first + row * length, first + (row + 1) * length));
    return { policy: rows(0, 81), wdl: rows(81 * games.length, 3) };
  }
}

/** @implements {Types.Bot} */
export class Bot {
  #setup;
  #warned = "";
  #worker = new Caller(() => new Worker(new URL("./bot.js", import.meta.url), { type: "module" }));

  /**
   * @param {string} player
   * @param {Types.BotOptions} options
   */
  constructor(player = "champion", { seed, model } = {}) {
    if (model && !files.has(model)) throw new TypeError("model must be a Model");
    const anySeed = crypto.getRandomValues(new BigUint64Array(1))[0];
    this.#setup = {
      player: text(player, "player"),
      seed: BigInt(seed ?? anySeed),
      model: model && files.get(model),
    };
    if (BigInt.asUintN(64, this.#setup.seed) !== this.#setup.seed)
      throw new RangeError("a seed is a whole number from 0 to 2**64 - 1");
    // So that a wrong name throws here, and not at the first move.
    new CoreBot(player, this.#setup.seed, this.#setup.model).free();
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
    const json = await this.#worker.call({ setup: this.#setup, game: game.toJSON() });
    const analysis = JSON.parse(
      json.replaceAll('"best_move"', '"bestMove"').replaceAll('"main_line"', '"mainLine"'),
    );
    if (analysis.warning && analysis.warning !== this.#warned)
      console.warn((this.#warned = analysis.warning));
    return analysis;
  }

  close() {
    this.#worker.close();
  }
}
