// The guide's four lessons. The server works out each position, as it does in a game.

import "./actions.js";
import { positionAfter } from "./api.js";
import { Board } from "./board.js";
import { complain, find, say } from "./dom.js";
import { recall, remember } from "./saved.js";

/**
 * @typedef {object} Step
 * @property {string} task
 * @property {string} [answer] The right move; any legal one if there is none.
 * @property {string} praise
 * @property {string} [help] For a wrong move.
 * @property {Record<string, string>} [traps] For the wrong moves that are worth seeing on the board.
 */

/** @type {{ start: string, steps: Step[] }[]} */
const LESSONS = [
  {
    start: "",
    steps: [
      {
        task: "You are X. Play f4, the top right square of the centre board.",
        answer: "f4",
        help: "Not that one. Find column f and row 4.",
        praise: "That was a top right square, so O is confined to the top right board.",
      },
      {
        task: "Now answer for O, on any square with a dot.",
        praise: "Right. See how O's square, in its turn, has picked the board for X.",
      },
    ],
  },
  {
    start: "d4 b2 f6 h8 e5",
    steps: [
      {
        task: "X took the centre board with its centre square, which points you at that same board. You are O: play in any open board.",
        praise: "Right. The centre was closed, so all eight other boards were yours to choose from.",
      },
    ],
  },
  {
    start: "b1 d1 b2 d4",
    steps: [
      {
        task: "You are X. Find the square that wins the top left board.",
        answer: "b3",
        help: "That leaves the board open. Your two marks share a column.",
        praise: "Right. The column is complete, and the board is yours.",
      },
    ],
  },
  {
    start: "g3 c8 h4 d3 a7 a3 a8 a6 b8 d6",
    steps: [
      {
        task: "You are X. Two squares win the bottom left board. Pick the better one.",
        answer: "c9",
        help: "That does not win the board. Complete the column or the diagonal.",
        traps: {
          a9: "That wins the board, but it points at the board that it has just closed, so O may play anywhere. Try the other way.",
        },
        praise:
          "Right. You win the board, and O is confined to the empty bottom right one. With a9, O could have played anywhere.",
      },
    ],
  },
];

/** The ids of the lessons that this browser has passed. */
const passed = () => recall("lessons", /** @type {string[]} */ ([]));

/**
 * @param {HTMLElement} section
 * @param {{ start: string, steps: Step[] }} lesson
 */
function teach(section, { start, steps }) {
  const opening = start.split(" ").filter(Boolean);
  const again = find("button", section);
  const tell = (/** @type {string} */ text) => say(find(".feedback", section), text);
  /** @type {string[]} */
  let played = [];

  /**
   * @param {string[]} moves The learner's.
   * @param {string} feedback
   * @param {boolean} isTrapped
   */
  async function show(moves, feedback, isTrapped = false) {
    const all = [...opening, ...moves];
    const frame = await positionAfter(all);
    const step = isTrapped ? undefined : steps[moves.length];
    played = moves;
    board.show(frame, { last: all.at(-1), active: step !== undefined });
    if (step) say(find(".task", section), step.task);
    tell(feedback);
    again.hidden = moves.length === 0;
    const isPassed = !step && !isTrapped;
    find(".feedback", section).classList.toggle("right", isPassed);
    if (!isPassed) return;
    section.classList.add("solved");
    remember("lessons", [...new Set([...passed(), section.id])]);
  }

  /** @param {string} move */
  function answer(move) {
    const { answer: right = move, praise, help = "", traps = {} } = steps[played.length];
    if (move === right) return show([...played, move], praise).catch(complain);
    if (move in traps) return show([...played, move], traps[move], true).catch(complain);
    return tell(help);
  }

  const board = new Board(find(".board-box", section), answer, tell);
  again.addEventListener("click", () => {
    show([], "").then(() => find('[tabindex="0"]', section).focus({ preventScroll: true }), complain);
  });
  section.classList.toggle("solved", passed().includes(section.id));
  show([], "").catch(complain);
}

LESSONS.forEach((lesson, place) => teach(find(`#lesson-${place + 1}`), lesson));
