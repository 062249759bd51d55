// The analysis board. Its link holds the whole tree, so that a reload or another browser shows the same.

/** @import { Branch } from "./tree.js" */
import { copy, onPress } from "./actions.js";
import { Refusal, replay } from "./api.js";
import { complain, find, make, pause, say, set, typed } from "./dom.js";
import { bestOptions, chancesForX, deepen, hints, showLines } from "./lines.js";
import { analysisLink, linkValues } from "./places.js";
import { openPlayOn } from "./playon.js";
import { openSetup } from "./setup.js";
import { Stage, moveButton, onKey, pointAt } from "./stage.js";
import { Tree, pathTo } from "./tree.js";
import { RULES, solved, toMove } from "./words.js";

const isLive = typed("#live", HTMLInputElement);
const stage = new Stage(play, (count) => change(() => tree.step(count)));
let rules = "standard";
let tree = new Tree();
/** The position that is drawn. The tree's current one may still be on its way. */
let shown = tree.root;
/** Ends the requests for the position that was current before. */
let requests = new AbortController();
/** Whether an empty board stands in for a link that failed. That link stays in the address until a move is made. */
let isStandIn = false;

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
}

function showPosition() {
  const { frame, move, children } = shown;
  if (!frame) return;
  const lines = isLive.checked ? shown.lines : undefined;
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
 * Gives each position down to `branch` its frame.
 * @param {Branch} branch
 * @param {AbortSignal} signal
 */
async function fetchFrames(branch, signal) {
  const path = pathTo(branch);
  const game = { rules, position: tree.root.frame?.position, moves: path.map((each) => each.move) };
  const { positions } = await replay(game, signal);
  path.forEach((each, place) => (each.frame = positions[place + 1]));
}

/**
 * Changes the tree, shows its current position, and searches that.
 * @param {() => unknown} edit
 */
async function change(edit) {
  requests.abort();
  const { signal } = (requests = new AbortController());
  try {
    edit();
    const branch = tree.current;
    if (!branch.frame) await fetchFrames(branch, signal);
    signal.throwIfAborted();
    shown = branch;
    showTree();
    showPosition();
    isStandIn &&= !tree.root.children[0];
    if (tree.root.frame && !isStandIn)
      history.replaceState(null, "", analysisLink(rules, tree.root.frame, String(tree)));
    if (isLive.checked) await deepen(branch, rules, signal, showPosition);
  } catch (fault) {
    if (signal.aborted) return;
    complain(fault);
    // A link may hold a move that is illegal.
    const isUnplayable = tree.current !== shown && fault instanceof Refusal && fault.status === 400;
    if (isUnplayable && tree.current.parent?.frame) tree.remove();
    tree.current = shown;
    if (isUnplayable) change(() => {});
  }
}

/** @param {string} move */
function play(move) {
  change(() => {
    tree.current = shown;
    tree.play(move);
  });
}

/** @param {URLSearchParams} values */
async function open(values) {
  const ownRules = values.get("rules") ?? "standard";
  const link = location.hash;
  const { positions } = await replay({ rules: ownRules, position: values.get("position") });
  if (location.hash !== link) return;
  tree = new Tree(values.get("moves") ?? "");
  tree.root.frame = positions[0];
  shown = tree.root;
  rules = ownRules;
  say(find("#terms"), RULES[rules] ?? rules);
  change(() => {});
}

async function openLink() {
  isStandIn = false;
  try {
    await open(linkValues());
  } catch (fault) {
    complain(fault);
    isStandIn = !shown.frame;
    if (isStandIn) await open(new URLSearchParams()).catch(complain);
  }
}

const promote = () => change(() => tree.promote());
const remove = () => change(() => tree.remove());
find("#promote").addEventListener("click", promote);
find("#delete").addEventListener("click", remove);
onKey("p", promote);
onKey("Delete", remove);
onKey("Backspace", remove);
onKey("ArrowUp", () => change(() => tree.switchVariation(-1)));
onKey("ArrowDown", () => change(() => tree.switchVariation(1)));
onKey("b", () =>
  bestOptions(shown.lines)
    .slice(0, 1)
    .forEach((best) => play(best.move)),
);
find("#lines").addEventListener("click", (event) => {
  const move = /** @type {Element} */ (event.target).closest("button")?.value;
  if (move) play(move);
});
isLive.addEventListener("change", () => change(() => {}));
find("#set-up").addEventListener("click", () => shown.frame && openSetup(shown.frame, rules));
onPress(find("#play"), async () => shown.frame?.outcome === null && openPlayOn(shown.frame, rules));
onPress(find("#copy"), async () => {
  if (!(await copy(location.href))) throw new Error("Copy the page's address: it holds the whole analysis.");
  say(find("#copy"), "Copied");
  await pause(1500);
  say(find("#copy"), "Copy link");
});

say(find("#title"), "Analysis");
addEventListener("hashchange", openLink);
openLink();
