// Reading what is pasted into a box: any form that the server reads, or a link to one of these pages.

/** @import { Reading } from "./api.js" */
import { call, recordOf } from "./api.js";
import { linkValues } from "./places.js";
import { Tree, lineFrom } from "./tree.js";

/** @typedef {{ rules?: string | null, default_rules?: string, game?: number | null }} Choices */

const OWN_PAGE = /\/(analysis|puzzles|review|game)(?:\.html|\/(\w+))?$/;

/**
 * The record that a link stands for, with its variations. Any other text stands for itself.
 * A link to a game is looked up here, and nothing is fetched from its own host.
 * @param {string} text
 * @returns {Promise<{ record: string, tree?: string }>}
 */
async function unlinked(text) {
  const url = /^\s*https?:\S+\s*$/i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  const [, page, pathId] = url?.pathname.match(OWN_PAGE) ?? [];
  if (!url || !page) return { record: text };
  const values = linkValues(url);
  if (page === "review" || page === "game") {
    const id = pathId ?? values.get("id") ?? values.get("game");
    return { record: values.get("record") ?? (id ? await recordOf(id) : "") };
  }
  const tree = values.get("moves") ?? "";
  const moves = lineFrom(new Tree(tree).root).map((each) => each.move);
  const start = values.get("position") ?? "startpos";
  return {
    record: `rules: ${values.get("rules") ?? "standard"}\nstart: ${start}\nmoves:${moves.join(" ")}`,
    tree,
  };
}

/**
 * @param {string} text
 * @param {Choices} choices
 * @returns {Promise<Reading & { tree?: string }>}
 */
export async function readPasted(text, choices) {
  const { record, tree } = await unlinked(text);
  return { .../** @type {Reading} */ (await call("read", { text: record, ...choices })), tree };
}
