//! What every request must pass, and what every response carries, so that other sites' pages cannot drive the server.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{self, HeaderMap, HeaderValue};
use axum::http::uri::Authority;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use uttt_game::text::excerpt;

use crate::refusal::Refusal;

/// The longest that a request may take, from its headers to its answer.
const MAX_TIME: Duration = Duration::from_secs(60);

const HEADERS: [(header::HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-cache"),
];

fn check(headers: &HeaderMap, is_api: bool, names: &[String]) -> Result<(), Refusal> {
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host = text("host").and_then(|host| host.parse::<Authority>().ok());
    let host = host.ok_or_else(|| Refusal::bad("the request needs a Host header"))?;
    // Another site can point a name of its own at this machine (DNS rebinding). It cannot own an address.
    let name = host.host().trim_matches(['[', ']']);
    let mut known = names.iter().map(String::as_str).chain(["localhost"]);
    if name.parse::<IpAddr>().is_err() && !known.any(|known| known.eq_ignore_ascii_case(name)) {
        return Err(Refusal::forbidden(format!(
            "{} is not a name of this server; see --allow-host",
            excerpt(name)
        )));
    }
    let is_own = |origin: &str| origin.split_once("://").is_some_and(|(_, authority)| host == authority);
    let is_foreign = text("origin").is_some_and(|origin| !is_own(origin))
        || is_api && matches!(text("sec-fetch-site"), Some("cross-site" | "same-site"));
    if is_foreign { Err(Refusal::forbidden("pages of other sites may not use this server")) } else { Ok(()) }
}

/// The middleware. `names` are the host names that the server answers to, besides `localhost`.
pub(crate) async fn guard(State(names): State<Arc<[String]>>, request: Request, next: Next) -> Response {
    let late = || {
        Refusal::new(StatusCode::REQUEST_TIMEOUT, format!("the request took over {} s", MAX_TIME.as_secs()))
    };
    let mut response = match check(request.headers(), request.uri().path().starts_with("/api/"), &names) {
        Ok(()) => tokio::time::timeout(MAX_TIME, next.run(request)).await.map_err(|_| late()).into_response(),
        Err(refusal) => refusal.into_response(),
    };
    response.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
