// A game that waits for a friend: the link for its host, and the free seat for whoever follows that.

/** @import { Game } from "./api.js" */
import { copy, onPress, onSubmit } from "./actions.js";
import { Refusal, call } from "./api.js";
import { complain, find, say, set, typed } from "./dom.js";
import { askAfresh } from "./news.js";
import { gameId, gameLink } from "./places.js";
import { recall, remember } from "./saved.js";
import { amendTicket, joinGame, ticketOf } from "./tickets.js";

const IS_LOOPBACK = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);

const id = gameId();
const invitation = typed("#link", HTMLInputElement);
const name = typed("#name", HTMLInputElement);

async function join() {
  try {
    await joinGame(id, name.value);
  } catch (fault) {
    if (fault instanceof Refusal && fault.status === 409) amendTicket(id, { claim: undefined });
    throw fault;
  }
  // The open request for news is a spectator's, and would not count as being here.
  askAfresh();
}

/** On the server's own machine, the page's address is of no use to a friend elsewhere. */
async function showNetworkLink() {
  const { origin } = /** @type {{ origin: string | null }} */ (await call("origin"));
  find("#loopback").hidden = origin !== null;
  find("#network").hidden = origin === null;
  if (!origin) return;
  invitation.value = origin + location.pathname;
  set(find("#network a"), { href: `${invitation.value}#seat=${ticketOf(id)?.token}` });
}

/**
 * @param {Game} game
 * @param {boolean} isFresh Whether the server may have been started again since the last time.
 */
export function showInvitation({ status, you }, isFresh) {
  const isHosting = status === "waiting" && you.length > 0;
  if (isHosting && isFresh && IS_LOOPBACK) showNetworkLink().catch(complain);
  find("#invite").hidden = !isHosting;
  find("#join").hidden = !(status === "waiting" && you.length === 0);
  if (you.length > 0) return;
  const ticket = ticketOf(id);
  // The seat may have been taken in another tab, or by a request whose reply was lost.
  if (ticket?.token) askAfresh();
  else if (ticket?.claim && status !== "waiting") join().catch(complain);
}

invitation.value = gameLink(id);
name.value = recall("choices", { name: "" }).name ?? "";

onPress(find("#copy"), async () => {
  invitation.select();
  say(find("#copy"), (await copy(invitation.value)) ? "Copied" : "Selected: now copy it");
});

onSubmit(find("#join"), async () => {
  remember("choices", { ...recall("choices", {}), name: name.value });
  await join();
});
