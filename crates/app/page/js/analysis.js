// The analysis board. Its link holds the whole tree, so that a reload or another browser shows the same.

/** @import { Branch } from "./tree.js" */
import { copy, onPress } from "./actions.js";
import { replay } from "./api.js";
import { complain, find, make, pause, say, set, typed } from "./dom.js";
import { bestOptions, chancesForX, deepen, hints, showLines } from "./lines.js";
import { analysisLink, analysisValues, keepInLink, linkValues } from "./places.js";
import { openPlayOn } from "./playon.js";
import { playOut } from "./playout.js";
import { openSetup } from "./setup.js";
import { Stage, moveButton, onKey, pointAt } from "./stage.js";
import { Tree, pathTo } from "./tree.js";
import { RULES, solved, toMove } from "./words.js";

const isLive = typed("#live", HTMLInputElement);
const stage = new Stage(play, (count) => change(() => tree.step(count)));
let rules = "standard";
/** Each of its positions has a frame. */
let tree = new Tree();
/** Ends the requests for the position that was current before. */
let requests = new AbortController();
/** Whether an empty board stands in for a link that failed. That link stays in the address until a move is made. */
let isStandIn = false;
/** The links that are on their way to the board. Meanwhile the tree before them leaves the address alone. */
let opening = 0;

function showTree() {
  const list = find("#tree");
  const hadFocus = list.contains(document.activeElement);
  /** @type {HTMLElement | undefined} */
  let current;
  const ofMove = (/** @type {Branch} */ branch) => {
    const button = moveButton((tree.root.frame?.ply ?? 0) + pathTo(branch).length, branch.move);
    button.addEventListener("click", () => change(() => (tree.current = branch)));
    if (branch === tree.current) current = button;
    return button;
  };
  const ofVariation = (/** @type {HTMLElement[]} */ line) =>
    make("div", { class: "variation", role: "group", "aria-label": "Variation" }, ...line);
  list.replaceChildren(...tree.layOut(ofMove, ofVariation));
  pointAt(list, current);
  if (hadFocus) current?.focus({ preventScroll: true });
  set(find("#promote"), { "aria-disabled": String(!tree.variation()) });
  set(find("#delete"), { "aria-disabled": String(!tree.current.parent) });
  find("#undo").hidden = tree.deleted.length === 0;
}

function showPosition() {
  const { frame, move, children } = tree.current;
  if (!frame) return;
  const lines = isLive.checked ? tree.current.lines : undefined;
  const chances = chancesForX(frame, lines);
  const isOver = frame.outcome !== null;
  find("#advantage").classList.toggle("off", !chances);
  stage.show(
    { ...frame, chances },
    {
      last: move || undefined,
      active: true,
      isFinished: isOver,
      hints: hints(lines),
      isFirst: !move,
      isLatest: !children[0],
    },
  );
  showLines(find("#lines"), lines);
  const estimate = lines
    ? `Scores for ${frame.turn.toUpperCase()}, after ${lines.nodes.toLocaleString("en")} simulations.`
    : "";
  const proof = lines?.proof && !isOver ? solved(frame.turn, lines.proof) : "";
  say(find("#status"), toMove(frame));
  say(find("#verdict"), isOver ? "" : proof || estimate);
  find("#verdict").classList.toggle("solved", proof !== "");
  set(find("#play"), { "aria-disabled": String(isOver) });
  stage.announce(`${toMove(frame)} ${proof}`);
}

/**
 * Changes the tree, shows its current position, and searches that.
 * @param {(signal: AbortSignal) => unknown} edit
 */
async function change(edit) {
  requests.abort();
  const { signal } = (requests = new AbortController());
  try {
    await edit(signal);
    signal.throwIfAborted();
    showTree();
    showPosition();
    isStandIn &&= !tree.root.children[0];
    if (tree.root.frame && !isStandIn && opening === 0)
      keepInLink(analysisValues(rules, tree.root.frame, String(tree)));
    if (isLive.checked) await deepen(tree.current, rules, signal, showPosition);
  } catch (fault) {
    if (!signal.aborted) complain(fault);
  }
}

/**
 * A new move joins the tree only when its position has arrived.
 * @param {string} move
 */
function play(move) {
  return change(async (signal) => {
    const known = tree.current.children.find((each) => each.move === move)?.frame;
    const game = { rules, position: tree.current.frame?.position, moves: [move] };
    const frame = known ?? (await replay(game, signal)).positions[1];
    signal.throwIfAborted();
    tree.play(move);
    tree.current.frame = frame;
  });
}

/** @param {URLSearchParams} values */
async function open(values) {
  const link = location.hash;
  const ownRules = values.get("rules") ?? "standard";
  const opened = new Tree(values.get("moves") ?? "");
  [opened.root.frame] = (await replay({ rules: ownRules, position: values.get("position") })).positions;
  const fault = await playOut(opened, ownRules);
  if (location.hash !== link) return;
  if (fault) complain(fault);
  tree = opened;
  rules = ownRules;
  say(find("#terms"), RULES[rules] ?? rules);
}

async function openLink() {
  isStandIn = false;
  opening++;
  try {
    await open(linkValues());
  } catch (fault) {
    complain(fault);
    isStandIn = !tree.root.frame;
    if (isStandIn) await open(new URLSearchParams()).catch(complain);
  }
  opening--;
  if (tree.root.frame) change(() => {});
}

const promote = () => change(() => tree.promote());
const remove = () => change(() => tree.remove());
const undo = () => change(() => tree.restore());
find("#undo").addEventListener("click", undo);
find("#promote").addEventListener("click", promote);
find("#delete").addEventListener("click", remove);
onKey("p", promote);
onKey("Delete", remove);
onKey("Backspace", remove);
onKey("Control+z", undo);
onKey("ArrowUp", () => change(() => tree.switchVariation(-1)));
onKey("ArrowDown", () => change(() => tree.switchVariation(1)));
onKey("b", () =>
  bestOptions(tree.current.lines)
    .slice(0, 1)
    .forEach((best) => play(best.move)),
);
find("#lines").addEventListener("click", (event) => {
  const move = /** @type {Element} */ (event.target).closest("button")?.value;
  if (move) play(move);
});
isLive.addEventListener("change", () => change(() => {}));
find("#set-up").addEventListener("click", () => tree.current.frame && openSetup(tree.current.frame, rules));
onPress(
  find("#play"),
  async () => tree.current.frame?.outcome === null && openPlayOn(tree.current.frame, rules),
);
onPress(find("#copy"), async () => {
  const link = tree.root.frame ? analysisLink(rules, tree.root.frame, String(tree)) : location.href;
  if (!(await copy(link))) throw new Error("Copy the page's address: it holds the whole analysis.");
  say(find("#copy"), "Copied");
  await pause(1500);
  say(find("#copy"), "Copy link");
});

say(find("#title"), "Analysis");
addEventListener("hashchange", openLink);
openLink();
