//! The static site's stand-in for the server.

use serde_json::json;
use uttt_app::{Local, Refusal, Reply};
use wasm_bindgen::prelude::*;

/// The routes of `docs/api.md`, for `site.js`. Each answer is JSON: a `status`, a `body`, and any game that has `changed`.
#[wasm_bindgen]
pub struct Site(Local);

fn response(reply: Result<Reply, Refusal>) -> String {
    let response = match reply {
        Ok(Reply { body, changed }) => json!({ "status": 200, "body": body, "changed": changed }),
        Err(Refusal { status, reason, .. }) => {
            json!({ "status": status.as_u16(), "body": json!({ "error": reason }).to_string() })
        }
    };
    response.to_string()
}

#[wasm_bindgen]
impl Site {
    #[wasm_bindgen(constructor)]
    pub fn new(seed: u64) -> Site {
        Site(Local::new(seed))
    }

    #[wasm_bindgen(js_name = addModel)]
    pub fn add_model(&mut self, key: &str, name: &str, bytes: &[u8], is_withdrawn: bool) -> String {
        let added = self.0.add_model(key, name, bytes, is_withdrawn);
        response(added.map(|id| Reply { body: json!({ "id": id }).to_string(), changed: None }))
    }

    #[wasm_bindgen(js_name = forgetModels)]
    pub fn forget_models(&mut self) {
        self.0.forget_models();
    }

    pub fn answer(&mut self, route: &str, body: &str, stored: Option<String>) -> String {
        response(self.0.answer(route, body, stored.as_deref()))
    }
}
