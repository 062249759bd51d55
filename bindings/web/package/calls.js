// Calling a function that runs in a worker, in a browser or in Node.

/** @typedef {Pick<Worker, "postMessage" | "terminate" | "onerror">} AnyWorker */

/** Node has no `Worker` of the web's kind. A bundler would follow an import of its own, and fail. */
function nodeThreads() {
  return /** @type {any} */ (globalThis).process.getBuiltinModule("node:worker_threads");
}

/** @type {Map<string, string>} The address of each worker's source. */
const addresses = new Map();

/**
 * A worker that runs the text of a module. Its address has the page's origin, wherever this module came from.
 * @param {string} source
 * @returns {AnyWorker}
 */
export function workerOf(source) {
  if (typeof Worker === "undefined") {
    const address = new URL(`data:text/javascript,${encodeURIComponent(source)}`);
    const thread = new (nodeThreads().Worker)(address, { execArgv: [] });
    thread.on("error", (/** @type {Error} */ fault) => thread.onerror(fault));
    // Only a call in progress keeps the program running.
    thread.unref();
    return thread;
  }
  const address =
    addresses.get(source) ?? URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  addresses.set(source, address);
  return new Worker(address, { type: "module" });
}

/** The page's side. The worker starts at the first call. */
export class Caller {
  #start;
  /** @type {AnyWorker | undefined} */
  #worker;
  /** @type {Set<(fault: Error) => void>} */
  #waiting = new Set();

  /** @param {() => AnyWorker} start */
  constructor(start) {
    this.#start = start;
  }

  /**
   * @param {unknown} request
   * @returns {Promise<string>}
   */
  call(request) {
    const worker = (this.#worker ??= this.#start());
    worker.onerror = ({ message }) => this.close(`the worker failed${message ? `: ${message}` : ""}`);
    const { port1, port2 } = new MessageChannel();
    return new Promise((resolve, reject) => {
      this.#waiting.add(reject);
      port1.onmessage = ({ data }) => {
        this.#waiting.delete(reject);
        port1.close();
        if ("fault" in data) reject(new Error(data.fault));
        else resolve(data.answer);
      };
      worker.postMessage({ request, port: port2 }, [port2]);
    });
  }

  /**
   * Ends the worker, and rejects the calls in progress.
   * @param {string} reason
   */
  close(reason = "the search was ended") {
    this.#worker?.terminate();
    this.#worker = undefined;
    this.#waiting.forEach((reject) => reject(new Error(reason)));
    this.#waiting.clear();
  }
}

/**
 * The worker's side. Call it before any top-level wait, or the first request is lost.
 * @template T
 * @param {(request: T) => Promise<string>} answer
 */
export function serve(answer) {
  /** @type {Pick<Window, "addEventListener">} */
  const parent = "addEventListener" in globalThis ? globalThis : nodeThreads().parentPort;
  parent.addEventListener("message", async ({ data: { request, port } }) => {
    try {
      port.postMessage({ answer: await answer(request) });
    } catch (fault) {
      port.postMessage({ fault: fault instanceof Error ? fault.message : String(fault) });
    }
  });
}
