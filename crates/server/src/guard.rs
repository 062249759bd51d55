//! What every request must pass, and what every response carries, so that other sites' pages cannot drive the server.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderMap, HeaderValue};
use axum::http::uri::Authority;
use axum::http::{Method, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tower_http::cors::CorsLayer;
use uttt_app::Refusal;
use uttt_files::text::excerpt;

/// The longest that a request may take, from its headers to its answer.
const MAX_TIME: Duration = Duration::from_secs(60);
/// How long a browser may remember that another site's page is allowed.
const PREFLIGHT_LASTS: Duration = Duration::from_secs(600);

const HEADERS: [(header::HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-cache"),
];

/// Who is let in, besides the server's own pages at `localhost` or an address.
pub(crate) struct Guests {
    /// The server's other host names.
    pub(crate) hosts: Vec<String>,
    /// The origins whose pages may call the API.
    pub(crate) origins: Vec<String>,
}

impl Guests {
    /// The headers by which a browser lets those pages send their requests and read the answers.
    pub(crate) fn cors(&self) -> CorsLayer {
        CorsLayer::new()
            .allow_origin(Vec::from_iter(self.origins.iter().filter_map(|origin| origin.parse().ok())))
            .allow_methods([Method::GET, Method::POST])
            .allow_headers([header::AUTHORIZATION, header::CONTENT_TYPE])
            .max_age(PREFLIGHT_LASTS)
    }
}

fn check(headers: &HeaderMap, is_api: bool, guests: &Guests) -> Result<(), Refusal> {
    let text = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host = text("host").and_then(|host| host.parse::<Authority>().ok());
    let host = host.ok_or_else(|| Refusal::bad("the request needs a Host header"))?;
    // Another site can point a name of its own at this machine (DNS rebinding). It cannot own an address.
    let name = host.host().trim_matches(['[', ']']);
    let mut known = guests.hosts.iter().map(String::as_str).chain(["localhost"]);
    if name.parse::<IpAddr>().is_err() && !known.any(|known| known.eq_ignore_ascii_case(name)) {
        return Err(Refusal::forbidden(format!(
            "{} is not a name of this server; see --allow-host",
            excerpt(name)
        )));
    }
    if is_api && guests.origins.iter().any(|guest| text("origin") == Some(guest)) {
        return Ok(());
    }
    let is_own = |origin: &str| origin.split_once("://").is_some_and(|(_, authority)| host == authority);
    let is_foreign = text("origin").is_some_and(|origin| !is_own(origin))
        || is_api && matches!(text("sec-fetch-site"), Some("cross-site" | "same-site"));
    if is_foreign {
        Err(Refusal::forbidden("pages of other sites may not use this server; see --allow-origin"))
    } else {
        Ok(())
    }
}

/// The middleware.
pub(crate) async fn guard(State(guests): State<Arc<Guests>>, request: Request, next: Next) -> Response {
    let late = || {
        Refusal::new(StatusCode::REQUEST_TIMEOUT, format!("the request took over {} s", MAX_TIME.as_secs()))
    };
    let mut response = match check(request.headers(), request.uri().path().starts_with("/api/"), &guests) {
        Ok(()) => tokio::time::timeout(MAX_TIME, next.run(request)).await.map_err(|_| late()).into_response(),
        Err(refusal) => refusal.into_response(),
    };
    response.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
