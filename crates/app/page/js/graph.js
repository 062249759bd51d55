// The advantage over a game, as a graph that can be clicked.

import { set, typed } from "./dom.js";

const graph = typed("#graph", SVGSVGElement);
/** Keeps a dot at 0% or 100% whole. */
const MARGIN = 5;

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {string} text
 * @returns {SVGElement}
 */
function shape(tag, attributes, text = "") {
  const element = set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  element.textContent = text;
  return element;
}

/**
 * @param {number[]} scores X's expected score in each position.
 * @param {number[]} marked The positions to put a dot on.
 * @param {number} current
 * @param {(index: number) => void} onPick
 */
export function showGraph(scores, marked, current, onPick) {
  const { width, height, left } = graph.getBoundingClientRect();
  const step = width / Math.max(1, scores.length - 1);
  const y = (/** @type {number} */ score) => MARGIN + (height - 2 * MARGIN) * (1 - score);
  const points = scores.map((score, index) => `${index * step},${y(score)}`).join(" ");
  // A side's area lies between the line and the middle, wherever that side leads.
  const lead = (/** @type {string} */ side, /** @type {(a: number, b: number) => number} */ pick) => {
    const edge = scores.flatMap((score, index) => {
      const before = scores[index - 1] ?? score;
      const crossing =
        (before - 0.5) * (score - 0.5) < 0
          ? [`${(index - (score - 0.5) / (score - before)) * step},${y(0.5)}`]
          : [];
      return [...crossing, `${index * step},${y(pick(score, 0.5))}`];
    });
    return shape("polygon", {
      "data-side": side,
      points: `0,${y(0.5)} ${edge.join(" ")} ${width},${y(0.5)}`,
    });
  };
  graph.replaceChildren(
    lead("x", Math.max),
    lead("o", Math.min),
    shape("line", { class: "even", x1: 0, x2: width, y1: y(0.5), y2: y(0.5) }),
    shape("polyline", { points }),
    shape("line", { class: "cursor", x1: current * step, x2: current * step, y1: 0, y2: height }),
    ...marked.map((index) => shape("circle", { cx: index * step, cy: y(scores[index]), r: 4.5 })),
    shape("text", { x: 6, y: 14 }, "X ahead"),
    shape("text", { x: 6, y: height - 6 }, "O ahead"),
  );
  graph.onclick = (event) => onPick(Math.round((event.clientX - left) / step));
}
