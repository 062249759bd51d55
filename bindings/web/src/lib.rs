//! The WebAssembly module behind `package/index.js` and the static site.
#![expect(missing_docs, reason = "`package/index.d.ts` documents what users see")]

pub mod bot;
pub mod game;
pub mod model;
pub mod site;

use std::fmt::Display;

use wasm_bindgen::JsError;

/// Our message, as JavaScript's `Error`.
fn refusal(reason: impl Display) -> JsError {
    JsError::new(&reason.to_string())
}
