// A browser has six connections for all its tabs. So only the tabs that were used last keep a request open.

const MAX_OPEN = 3;

const own = Math.random();
/** @type {Set<number>} The tabs that have been used since this one. */
const newer = new Set();
/** @type {BroadcastChannel | undefined} */
let channel;

/** @returns {boolean} */
export function mayKeepOpen() {
  return newer.size < MAX_OPEN;
}

/**
 * Has this tab take part.
 * @param {() => void} onCrowded Called when it must give up its open request.
 */
export function shareConnections(onCrowded) {
  const claim = () => {
    newer.clear();
    channel ??= new BroadcastChannel("uttt connections");
    channel.onmessage = ({ data: { tab, isOpen } }) => {
      const could = mayKeepOpen();
      if (isOpen) newer.add(tab);
      else newer.delete(tab);
      if (could && !mayKeepOpen()) onCrowded();
    };
    channel.postMessage({ tab: own, isOpen: true });
  };
  claim();
  for (const kind of ["pageshow", "focus", "click"]) addEventListener(kind, claim);
  // A page with an open channel may not be kept for Back.
  addEventListener("pagehide", () => {
    channel?.postMessage({ tab: own, isOpen: false });
    channel?.close();
    channel = undefined;
  });
}
