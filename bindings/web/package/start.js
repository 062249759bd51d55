// Starting WebAssembly. Its bytes are embedded, so that nothing is fetched or awaited, and a bundler has only modules to follow.

import { initSync } from "./core.js";
import { WASM } from "./embedded.js";

/** @type {WebAssembly.Module | undefined} */
let module;

/** Makes the classes of `core.js` ready at the first call, and returns their compiled module. */
export function start() {
  if (!module) {
    const text = atob(WASM);
    const bytes = new Uint8Array(text.length);
    for (let place = 0; place < text.length; place++) bytes[place] = text.charCodeAt(place);
    module = new WebAssembly.Module(bytes);
    initSync({ module });
  }
  return module;
}
