// The static site keeps a visitor's own models. One is picked, or dropped anywhere on the page.

/** @import { Offer } from "./opponents.js" */
import { onPress } from "./actions.js";
import { complain, find, make, typed } from "./dom.js";
import { changeModels } from "./local.js";

const MAX_MIB = 16;
const MAX_NAME = 60;

/**
 * Lists the visitor's models, each with a field that renames it and a button that removes it.
 * @param {Offer[]} offers
 * @param {() => Promise<unknown>} onChange
 */
export function showModels(offers, onChange) {
  const row = (/** @type {Offer} */ { id, name }) => {
    const field = make("input", { value: name, maxlength: MAX_NAME, "aria-label": `The name of ${id}` });
    const remove = make("button", { type: "button", "aria-label": `Remove ${id}` }, "Remove");
    field.addEventListener("change", () => {
      const label = /** @type {HTMLInputElement} */ (field).value.trim() || id;
      changeModels({ rename: id, label }).then(onChange).catch(complain);
    });
    onPress(remove, () => changeModels({ remove: id }).then(onChange));
    return make("li", {}, field, remove);
  };
  const own = offers.filter((offer) => offer.group === "Your models");
  const list = find("#models ul");
  // After a renaming, the rows stay under the pointer and the focus.
  const ids = JSON.stringify(own.map((offer) => offer.id));
  if (list.dataset.ids !== ids) list.replaceChildren(...own.map(row));
  list.dataset.ids = ids;
  find("#models").hidden = own.length === 0;
}

/** @param {(id: string) => Promise<void>} onAdded */
export function takeModels(onAdded) {
  const input = typed("#model", HTMLInputElement);

  /** @param {FileList | null | undefined} files */
  async function take(files) {
    complain();
    for (const file of [...(files ?? [])]) {
      try {
        if (file.size > MAX_MIB * 2 ** 20)
          throw new Error(`That file is larger than ${MAX_MIB} MiB, so it is no model.`);
        await onAdded(
          await changeModels({ add: file.name, model: new Uint8Array(await file.arrayBuffer()) }),
        );
      } catch (fault) {
        complain(fault);
      }
    }
    // The same path may hold a newer model next time.
    input.value = "";
  }

  find("#own-model").hidden = false;
  input.addEventListener("change", () => take(input.files));
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    event.preventDefault();
    take(event.dataTransfer?.files);
  });
}
