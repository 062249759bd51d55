//! Refusals as axum's responses, and axum's rejections as refusals.

use axum::Json;
use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};

use crate::Refusal;

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let allow = self.allowed.map(|method| [(header::ALLOW, method.to_string())]);
        (self.status, allow, Json(serde_json::json!({ "error": self.reason }))).into_response()
    }
}

impl From<JsonRejection> for Refusal {
    fn from(rejection: JsonRejection) -> Refusal {
        match rejection.status() {
            StatusCode::PAYLOAD_TOO_LARGE => Refusal::too_large(),
            status => Refusal::new(status, rejection.body_text()),
        }
    }
}

impl From<QueryRejection> for Refusal {
    fn from(rejection: QueryRejection) -> Refusal {
        Refusal::bad(rejection.body_text())
    }
}
