// The review of a game: one from this server, or a pasted record.

/** @import { Judged, Review } from "./api.js" */
/** @import { Hint } from "./board.js" */
import { onSubmit } from "./actions.js";
import { call, recordOf } from "./api.js";
import { complain, find, make, say, set, typed } from "./dom.js";
import { showGraph } from "./graph.js";
import { hints } from "./lines.js";
import { IS_STATIC, analysisLink, keepInLink, linkValues } from "./places.js";
import { showSeats } from "./seats.js";
import { Tree } from "./tree.js";
import { Viewer } from "./viewer.js";
import { RULES, score, worth } from "./words.js";

const MAX_FILE_BYTES = 60_000;

const linkedRecord = linkValues().get("record");
/** The id of the game under review, unless that came as a record. */
let id = linkedRecord ? null : new URLSearchParams(location.search).get("game");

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
 * After a mistake, the move that was better; otherwise the best moves to come.
 * @param {Review} review
 * @param {number} index
 * @returns {Hint[]}
 */
function hintsAt({ moves, analyses }, index) {
  return moves[index - 1]?.turning_point ? hints(analyses[index - 1]).slice(0, 1) : hints(analyses[index]);
}

/**
 * The game on the analysis board, at the position `index`, or after `move` is played there.
 * @param {Review} review
 * @param {number} index
 * @param {string} [move]
 * @returns {string}
 */
function studyLink({ rules, moves, positions }, index, move) {
  const tree = new Tree(moves.map((judged) => judged.move).join(""));
  tree.step(index - moves.length);
  if (move) tree.play(move);
  return analysisLink(rules, positions[0], String(tree));
}

/** @param {Review} review */
function present(review) {
  const { moves, positions, tags, result } = review;
  const marked = moves.flatMap((judged, place) => (judged.turning_point ? [place] : []));
  const scores = positions.map((frame) => score(frame.chances ?? [0, 1, 0]));
  const better = () =>
    moves[viewer.index - 1]?.turning_point ? moves[viewer.index - 1].best_move : undefined;
  const linkAfter = (/** @type {string | undefined} */ move) =>
    studyLink(review, move && move === better() ? viewer.index - 1 : viewer.index, move);
  const onShow = () => {
    const text = verdict(moves[viewer.index - 1]);
    say(find("#verdict"), text);
    say(set(find("#analyse"), { href: linkAfter(better()) }), better() ? `Try ${better()}` : "Analyse");
    showGraph(
      scores,
      marked.map((place) => place + 1),
      viewer.index,
      (index) => viewer.go(index),
    );
    // Only a game on a server is known to other browsers by its id.
    keepInLink({ move: String(viewer.index), ...((IS_STATIC || !id) && { record: review.record }) });
    return text;
  };
  const viewer = new Viewer(onShow, (move) => location.assign(linkAfter(move)));
  const linked = Number.parseInt(linkValues().get("move") ?? "");
  const outcome = result === null ? "No result" : result === "draw" ? "Drawn" : `${result.toUpperCase()} won`;
  const which = review.games > 1 ? ` · game ${review.game} of ${review.games}` : "";
  say(find("#title"), "Review");
  say(
    find("#status"),
    `${outcome} · ${RULES[review.rules]}${which}${review.warning ? ` · ${review.warning}` : ""}`,
  );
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
    button.addEventListener("click", () => viewer.go(place + 1));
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
    isStudy: true,
    isOver: result !== null,
    hints: (index) => hintsAt(review, index),
  });
  viewer.go(Number.isNaN(linked) ? (marked[0] ?? moves.length) + 1 : linked);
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
  } catch (fault) {
    find("#paste").hidden = false;
    find("#waiting").hidden = true;
    complain(fault, find(".fault"));
  }
}

const record = typed("#record", HTMLTextAreaElement);
const file = typed("#file", HTMLInputElement);

file.addEventListener("change", async () => {
  const [chosen] = file.files ?? [];
  if (chosen?.size > MAX_FILE_BYTES)
    return complain("That file is larger than 60 KB; paste one game from it.", find(".fault"));
  const bytes = new Uint8Array((await chosen?.arrayBuffer()) ?? []);
  const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
  record.value = new TextDecoder(encoding).decode(bytes);
});

onSubmit(find("#paste"), () => {
  id = null;
  const rules = typed("#rules", HTMLSelectElement).value || null;
  const number = typed("#number", HTMLInputElement).value;
  return start(async () => ({ record: record.value, rules, game: number ? Number(number) : null }));
});

if (linkedRecord) start(async () => ({ record: linkedRecord }));
else if (id) start(async () => ({ record: await recordOf(String(id)) }));
else find("#paste").hidden = false;
addEventListener("hashchange", () => location.reload());
