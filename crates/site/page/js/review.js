// The review of a game: one from this server, or a pasted record.

/** @import { Chances, Frame } from "./api.js" */
/** @import { Hint } from "./board.js" */
import { call, recordOf } from "./api.js";
import { complain, find, make, say, set, typed } from "./dom.js";
import { showGraph } from "./graph.js";
import { showSeats } from "./seats.js";
import { Viewer } from "./viewer.js";
import { RULES, percent, score } from "./words.js";

/**
 * @typedef {{ number: number, side: string, move: string, best_move: string, score_before: number,
 *   score_after: number, turning_point: boolean }} Judged
 * @typedef {{ move: string, wdl: Chances | null, visits: number, proof: string | null }} Option
 * @typedef {{ game: number, games: number, rules: string, tags: Record<string, string>, result: string | null,
 *   record: string, moves: Judged[], positions: Frame[], analyses: { moves: Option[] }[] }} Review
 */

const HINTS = 3;
/** With fewer, a move's score is little more than a guess. */
const MIN_VISITS = 5;
const MAX_FILE_BYTES = 60_000;

/**
 * The champion's best moves in a position, each with the score that it expects for the mover.
 * @param {Review} review
 * @param {number} index
 * @returns {Hint[]}
 */
function hints(review, index) {
  return (review.analyses[index]?.moves ?? [])
    .slice(0, HINTS)
    .flatMap(({ move, wdl, visits, proof }, rank) => {
      if (!wdl || (rank > 0 && !proof && visits < MIN_VISITS)) return [];
      const text = String(percent(score(wdl)));
      return [{ move, text, best: rank === 0, label: `the champion's choice ${rank + 1}, scoring ${text}%` }];
    });
}

/**
 * What there is to say about the move that was played next in a position.
 * @param {Review} review
 * @param {number} index
 * @returns {string}
 */
function verdict(review, index) {
  const judged = review.moves[index];
  const best = hints(review, index)[0];
  const side = review.positions[index].turn.toUpperCase();
  if (!best) return "The game is over.";
  const advice = `${best.move} scores ${best.text}% for ${side}`;
  if (!judged) return `The champion's choice: ${advice}.`;
  if (judged.move === judged.best_move) return `Next, ${side} played the champion's choice: ${advice}.`;
  const played = `${side} played ${judged.move} (${percent(judged.score_after)}%)`;
  return `${judged.turning_point ? "The game turned here:" : "Next,"} ${played}. The champion's ${advice}.`;
}

/** @param {Review} review */
function present(review) {
  const { moves, positions, tags, result } = review;
  const marked = moves.flatMap((judged, place) => (judged.turning_point ? [place] : []));
  const scores = positions.map((frame) => score(frame.chances ?? [0, 1, 0]));
  const viewer = new Viewer(() => {
    const text = verdict(review, viewer.index);
    say(find("#verdict"), text);
    viewer.announce(text);
    showGraph(scores, marked, viewer.index, (index) => viewer.go(index));
  });
  const outcome = result === null ? "No result" : result === "draw" ? "Drawn" : `${result.toUpperCase()} won`;
  const which = review.games > 1 ? ` · game ${review.game} of ${review.games}` : "";
  say(find("#title"), "Review");
  say(find("#status"), `${outcome} · ${RULES[review.rules]}${which}`);
  showSeats("x", (side) => ({
    name: tags[side] ?? `Player ${side.toUpperCase()}`,
    note: result === side ? "winner" : "",
  }));
  const turn = (/** @type {number} */ place) => {
    const button = make(
      "button",
      { type: "button" },
      `${moves[place].number}. ${moves[place].move}`,
      make("b", {}, "?"),
    );
    button.addEventListener("click", () => viewer.go(place));
    return button;
  };
  const label = make(
    "span",
    { class: "muted" },
    marked.length ? "Turning points" : "No single move turned the game.",
  );
  find("#turns").replaceChildren(label, ...marked.map(turn));
  set(find("#download"), { href: URL.createObjectURL(new Blob([review.record], { type: "text/plain" })) });
  viewer.load({
    moves: moves.map((judged) => judged.move),
    positions,
    marked,
    firstNumber: moves[0]?.number,
    hints: (index) => hints(review, index),
  });
  viewer.go(marked[0] ?? moves.length);
  addEventListener("resize", () => viewer.go(viewer.index));
}

/** @param {() => Promise<object>} request */
async function start(request) {
  find("#paste").hidden = true;
  find("#waiting").hidden = false;
  try {
    const review = /** @type {Review} */ (await call("review", await request()));
    find("#waiting").hidden = true;
    present(review);
    complain();
  } catch (fault) {
    find("#paste").hidden = false;
    find("#waiting").hidden = true;
    complain(fault);
  }
}

const record = typed("#record", HTMLTextAreaElement);
const file = typed("#file", HTMLInputElement);

file.addEventListener("change", async () => {
  const [chosen] = file.files ?? [];
  if (chosen?.size > MAX_FILE_BYTES)
    return complain("That file is larger than 60 KB; paste one game from it.");
  const bytes = new Uint8Array((await chosen?.arrayBuffer()) ?? []);
  const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
  record.value = new TextDecoder(encoding).decode(bytes);
});

find("#paste").addEventListener("submit", (event) => {
  event.preventDefault();
  const rules = typed("#rules", HTMLSelectElement).value;
  const number = typed("#number", HTMLInputElement).value;
  start(async () => ({ record: record.value, rules, game: number ? Number(number) : null }));
});

const id = new URLSearchParams(location.search).get("game");
if (id) start(async () => ({ record: await recordOf(id) }));
else find("#paste").hidden = false;
