//! The answer to a request that cannot be followed.

use std::fmt::Display;

use axum::Json;
use axum::extract::rejection::{JsonRejection, PathRejection, QueryRejection};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

/// The largest body of a request, in bytes.
pub(crate) const MAX_BODY: usize = 64 << 10;

/// A status and its reason, sent as `{"error": reason}`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Refusal {
    pub(crate) status: StatusCode,
    pub(crate) reason: String,
}

impl Refusal {
    pub(crate) fn new(status: StatusCode, reason: impl Display) -> Refusal {
        // A reason may quote the request at length, and ends with the cause.
        let mut reason: Vec<char> = reason.to_string().chars().collect();
        if reason.len() > 400 {
            reason.splice(150..reason.len() - 250, ['…']);
        }
        Refusal { status, reason: String::from_iter(reason) }
    }

    /// The request makes no sense.
    pub(crate) fn bad(reason: impl Display) -> Refusal {
        Refusal::new(StatusCode::BAD_REQUEST, reason)
    }

    /// The request does not fit the state of the game.
    pub(crate) fn conflict(reason: impl Display) -> Refusal {
        Refusal::new(StatusCode::CONFLICT, reason)
    }

    pub(crate) fn forbidden(reason: impl Display) -> Refusal {
        Refusal::new(StatusCode::FORBIDDEN, reason)
    }

    /// A limit is reached, and the same request may succeed later.
    pub(crate) fn busy(reason: impl Display) -> Refusal {
        Refusal::new(StatusCode::SERVICE_UNAVAILABLE, reason)
    }

    /// The fault is the server's.
    pub(crate) fn internal(reason: impl Display) -> Refusal {
        Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, reason)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, Json(serde_json::json!({ "error": self.reason }))).into_response()
    }
}

impl From<JsonRejection> for Refusal {
    fn from(rejection: JsonRejection) -> Refusal {
        match rejection.status() {
            status @ StatusCode::PAYLOAD_TOO_LARGE => {
                Refusal::new(status, format!("the body is larger than {} KiB", MAX_BODY >> 10))
            }
            StatusCode::UNPROCESSABLE_ENTITY => Refusal::bad(rejection.body_text()),
            status => Refusal::new(status, rejection.body_text()),
        }
    }
}

impl From<PathRejection> for Refusal {
    fn from(rejection: PathRejection) -> Refusal {
        Refusal::bad(rejection.body_text())
    }
}

impl From<QueryRejection> for Refusal {
    fn from(rejection: QueryRejection) -> Refusal {
        Refusal::bad(rejection.body_text())
    }
}

/// Runs short work that may wait for the disk. It finishes even if the request is dropped.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    tokio::task::spawn_blocking(work).await.map_err(Refusal::internal)?
}
