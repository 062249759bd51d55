//! The answer to a request that cannot be followed.

use std::fmt::Display;

use http::{Method, StatusCode};

use crate::limits::MAX_BODY;

/// A status and its reason, sent as `{"error": reason}`.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    /// Its HTTP status.
    pub status: StatusCode,
    /// Its cause, for a person to read.
    pub reason: String,
    /// The method that the route takes, if the request had another.
    pub allowed: Option<Method>,
}

impl Refusal {
    /// A long reason is cut short.
    pub fn new(status: StatusCode, reason: impl Display) -> Refusal {
        // A reason may quote the request at length, and ends with the cause.
        let mut reason: Vec<char> = reason.to_string().chars().collect();
        if reason.len() > 400 {
            reason.splice(150..reason.len() - 250, ['…']);
        }
        Refusal { status, reason: String::from_iter(reason), allowed: None }
    }

    /// The request makes no sense.
    pub fn bad(reason: impl Display) -> Refusal {
        Refusal::new(StatusCode::BAD_REQUEST, reason)
    }

    /// The request does not fit the state of the game.
    pub fn conflict(reason: impl Display) -> Refusal {
        Refusal::new(StatusCode::CONFLICT, reason)
    }

    /// Its route does not take this method.
    pub fn wrong_method(method: &Method) -> Refusal {
        Refusal::new(StatusCode::METHOD_NOT_ALLOWED, format!("this route does not take {method}"))
    }

    /// Its body is over the limit.
    pub(crate) fn too_large() -> Refusal {
        Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, format!("the body is larger than {} KiB", MAX_BODY >> 10))
    }

    /// Whoever asks has no right to.
    pub fn forbidden(reason: impl Display) -> Refusal {
        Refusal::new(StatusCode::FORBIDDEN, reason)
    }

    /// A limit is reached, and the same request may succeed later.
    pub fn busy(reason: impl Display) -> Refusal {
        Refusal::new(StatusCode::SERVICE_UNAVAILABLE, reason)
    }

    /// The fault is the server's.
    pub fn internal(reason: impl Display) -> Refusal {
        Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, reason)
    }
}
