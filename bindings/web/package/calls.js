// Calling a function that runs in a worker.

/** The page's side. The worker starts at the first call. */
export class Caller {
  #start;
  /** @type {Worker | undefined} */
  #worker;
  /** @type {Set<(fault: Error) => void>} */
  #waiting = new Set();

  /** @param {() => Worker} start */
  constructor(start) {
    this.#start = start;
  }

  /**
   * @param {unknown} request
   * @returns {Promise<string>}
   */
  call(request) {
    const worker = (this.#worker ??= this.#start());
    worker.onerror = () => this.close("the worker failed");
    const { port1, port2 } = new MessageChannel();
    return new Promise((resolve, reject) => {
      this.#waiting.add(reject);
      port1.onmessage = ({ data }) => {
        this.#waiting.delete(reject);
        port1.close();
        if ("fault" in data) reject(new Error(data.fault));
        else resolve(data.answer);
      };
      worker.postMessage(request, [port2]);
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
  addEventListener("message", async ({ data, ports: [port] }) => {
    try {
      port.postMessage({ answer: await answer(data) });
    } catch (fault) {
      port.postMessage({ fault: fault instanceof Error ? fault.message : String(fault) });
    }
  });
}
