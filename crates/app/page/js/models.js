// The static site takes a visitor's own model, picked or dropped anywhere on the page.

import { complain, find, typed } from "./dom.js";
import { addModel } from "./local.js";

const MAX_MIB = 16;

/** @param {(id: string) => Promise<void>} onAdded */
export function takeModels(onAdded) {
  const input = typed("#model", HTMLInputElement);

  /** @param {File | undefined} file */
  async function take(file) {
    if (!file) return;
    try {
      if (file.size > MAX_MIB * 2 ** 20)
        throw new Error(`That file is larger than ${MAX_MIB} MiB, so it is no model.`);
      await onAdded(await addModel(file));
      complain();
    } catch (fault) {
      complain(fault);
    }
  }

  find("#own-model").hidden = false;
  input.addEventListener("change", () => take(input.files?.[0]));
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    take(event.dataTransfer?.files[0]);
  });
}
