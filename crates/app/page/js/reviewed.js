// A game that has been reviewed, on the stage.

/** @import { Judged, Review } from "./api.js" */
/** @import { Hint } from "./board.js" */
import { find, make, say, set } from "./dom.js";
import { showGraph } from "./graph.js";
import { hints } from "./lines.js";
import { analysisLink, keepInLink, linkValues } from "./places.js";
import { showSeats } from "./seats.js";
import { Tree } from "./tree.js";
import { Viewer } from "./viewer.js";
import { RULES, score, worth } from "./words.js";

/** @type {Review} */
let review;
/** @type {number[]} The places of the moves that turned the game. */
let marked = [];
/** @type {Record<string, string>} What names the game in the page's link. */
let source = {};

const viewer = new Viewer(onShow, (move) => location.assign(studyLink(move)));

/**
 * What there is to say about a move.
 * @param {Judged | undefined} judged
 * @returns {string}
 */
function verdict(judged) {
  if (!judged) return "Step through the game, or pick a square to try a move of your own.";
  const { side, move, best_move: best, value_before: before, value_after: after } = judged;
  const played = `${side} played ${move}, ${worth(judged.score_after, after)}`;
  const choice = `${best}, ${worth(judged.score_before, before)}`;
  if (judged.turning_point) {
    return `The game ${before && after ? "" : "probably "}turned here: ${played}. Better was ${choice}.`;
  }
  if (before && before === after) return `${played}. No move was better.`;
  return move === best
    ? `${played}: the champion's choice.`
    : `${played}. The champion's choice was ${choice}.`;
}

/**
 * Before a mistake, that move and the better one; otherwise the best moves.
 * @returns {Hint[]}
 */
function ownHints() {
  if (!viewer.isBefore) return hints(review.analyses[viewer.index]);
  const { move } = review.moves[viewer.index - 1];
  const [better] = hints(review.analyses[viewer.index - 1]);
  return [
    { move, text: "?", kind: "mistake", label: "the mistake that was played" },
    ...(better ? [better] : []),
  ];
}

/**
 * The game on the analysis board, at the position that is shown, or after `move` is played there.
 * @param {string} [move]
 * @returns {string}
 */
function studyLink(move) {
  const { rules, moves, positions } = review;
  const tree = new Tree(moves.map((judged) => judged.move).join(""));
  tree.step(viewer.index - Number(viewer.isBefore) - moves.length);
  if (move) tree.play(move);
  return analysisLink(rules, positions[0], String(tree));
}

/** @returns {string} */
function onShow() {
  const judged = review.moves[viewer.index - 1];
  const better = viewer.isBefore ? judged.best_move : undefined;
  const text = verdict(judged);
  say(find("#verdict"), text);
  say(set(find("#analyse"), { href: studyLink(better) }), better ? `Try ${better}` : "Analyse");
  showGraph(
    review.positions.map((frame) => score(frame.chances ?? [0, 1, 0])),
    marked.map((place) => place + 1),
    viewer.index,
    (index) => viewer.go(index),
  );
  keepInLink({ move: String(viewer.index), ...source });
  return text;
}

/**
 * @param {number} place
 * @returns {HTMLElement}
 */
function turnButton(place) {
  const { number, move } = review.moves[place];
  const button = make("button", { type: "button" }, `${number}. ${move}`, make("b", {}, "?"));
  button.addEventListener("click", () => viewer.go(place + 1));
  return button;
}

/**
 * @param {Review} shown
 * @param {Record<string, string>} ownSource
 */
export function present(shown, ownSource) {
  const linked = Number.parseInt(linkValues().get("move") ?? "");
  const { moves, positions, tags, result, rules, warning, game, games } = shown;
  review = shown;
  source = ownSource;
  marked = moves.flatMap((judged, place) => (judged.turning_point ? [place] : []));
  const outcome = result === null ? "No result" : result === "draw" ? "Drawn" : `${result.toUpperCase()} won`;
  say(find("#title"), "Review");
  say(
    find("#status"),
    [outcome, RULES[rules], games > 1 && `game ${game} of ${games}`, warning].filter(Boolean).join(" · "),
  );
  showSeats("x", (side) => ({
    name: tags[side] ?? `Player ${side.toUpperCase()}`,
    note: result === side ? "winner" : "",
  }));
  const label = make(
    "span",
    { class: "muted" },
    marked.length ? "Turning points" : "No single move turned the game.",
  );
  find("#turns").replaceChildren(label, ...marked.map(turnButton));
  set(find("#download"), { href: URL.createObjectURL(new Blob([review.record], { type: "text/plain" })) });
  viewer.clear();
  viewer.load({
    moves: moves.map((judged) => judged.move),
    positions,
    marked,
    isStudy: true,
    isOver: result !== null,
    hints: ownHints,
  });
  viewer.go(Number.isNaN(linked) ? (marked[0] ?? moves.length) + 1 : linked);
}

addEventListener("resize", () => find("#viewer").hidden || viewer.go(viewer.index, viewer.isBefore));
