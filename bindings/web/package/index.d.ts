export type Rules = "standard" | "codingame";
export type Side = "x" | "o";
export type Outcome = Side | "draw";
export type Verdict = "win" | "draw" | "loss";
/** Of a win, a draw and a loss, for the side to move. */
export type Chances = [number, number, number];

/** The squares row by row, from "a1" to "i9". A column of a policy is a place in this. */
export const SQUARES: readonly string[];

export interface GameOptions {
  /** By default, "codingame" for moves in that arena's form, and else "standard". */
  rules?: Rules;
  /** As "e5 d4" or ["e5", "d4"]. */
  moves?: string | readonly string[];
  /** The position before those moves; the empty board by default. */
  position?: string;
}

export class Game {
  constructor(options?: GameOptions);
  /** None once the game is over. */
  legalMoves(): string[];
  /** Plays a square such as "e5". An illegal one throws, and changes nothing. */
  play(square: string): void;
  /** Takes back the last move, and returns it. */
  undo(): string;
  copy(): Game;
  /** The options that make this game again. */
  toJSON(): GameOptions;
  readonly rules: Rules;
  readonly moves: string[];
  readonly turn: Side;
  readonly outcome: Outcome | null;
  /** As text, which the commands and the option `position` take. */
  readonly position: string;
  /** Whose mark is on each of the 81 squares, row by row. */
  readonly squares: (Side | null)[];
  /** The outcome of each of the nine boards, row by row. */
  readonly boards: (Outcome | null)[];
}

/** A network without its search. */
export class Model {
  /** "champion", or the bytes of a `.uttt` file. */
  constructor(source?: "champion" | ArrayBuffer | Uint8Array);
  /** For each unfinished game, the policy over `SQUARES`, and the chances. */
  evaluate(games: readonly Game[]): { policy: Float32Array[]; wdl: Float32Array[] };
}

/** A move that a search weighed. What the player does not know is null. */
export interface Candidate {
  move: string;
  wdl: Chances | null;
  proof: Verdict | null;
  visits: number | null;
  prior: number | null;
  mainLine: string[];
}

export interface Analysis {
  position: string;
  rules: Rules;
  bestMove: string;
  wdl: Chances | null;
  proof: Verdict | null;
  nodes: number;
  depth: number;
  mainLine: string[];
  moves: Candidate[];
  /** Set if the model was trained for other rules than the game's. The console is told too. */
  warning: string | null;
}

export interface BotOptions {
  /** Makes its random choices repeatable. */
  seed?: number | bigint;
  /** It plays this, and only what follows the player's @ counts. */
  model?: Model;
}

/** A player that searches in a worker of its own. */
export class Bot {
  /** `player` is named as on the command line: "champion@level=3", "champion@100ms", "jardinero". */
  constructor(player?: string, options?: BotOptions);
  /** Its move in `game`. A finished game rejects. */
  choose(game: Game): Promise<string>;
  /** The same with its reasons. */
  analyze(game: Game): Promise<Analysis>;
  /** Ends its worker, and rejects the searches in progress. Its next search starts afresh. */
  close(): void;
}
