//! The routes of the pages and their files.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::{StatusCode, Uri, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use maud::html;
use serde::Deserialize;
use uttt_app::Refusal;
use uttt_app::pages::{FILES, Host, Kept, PAGES, framed, service_worker};

use crate::dashboard::{Axis, Dashboard};
use crate::disk::blocking;
use crate::network;

/// `address` is the one that the server listens on.
pub(crate) fn router(dashboard: Dashboard, address: SocketAddr) -> Router {
    let mut router = Router::new()
        .route("/dashboard", get(dashboard_page))
        .route("/dashboard/charts", get(charts))
        .route(
            "/api/origin",
            get(async move || Json(serde_json::json!({ "origin": network::origin(address) }))),
        )
        .with_state(Arc::new(dashboard));
    let mut version = crc32fast::Hasher::new();
    let mut kept = Vec::new();
    let mut keep = |path: &str, bytes: &[u8]| {
        version.update(bytes);
        kept.push(Kept { path: format!("./{path}"), ..Kept::default() });
    };
    for page in PAGES {
        let (path, depth) = match page.name {
            "lobby" => ("", 0),
            "game" => ("game/{id}", 1),
            name => (name, 0),
        };
        let html = page.html(Host::Server(depth));
        keep(&path.replace("{id}", "any"), html.as_bytes());
        router = router.route(&format!("/{path}"), get(Html(html)));
    }
    for &(path, kind, bytes) in FILES {
        keep(path, bytes);
        router = router.route(&format!("/{path}"), get(([(header::CONTENT_TYPE, kind)], bytes)));
    }
    let worker = service_worker(Host::Server(0), &format!("{:08x}", version.finalize()), &kept);
    router.route("/worker.js", get(([(header::CONTENT_TYPE, "text/javascript")], worker))).fallback(not_found)
}

async fn dashboard_page(State(dashboard): State<Arc<Dashboard>>) -> Html<String> {
    Html(framed(Host::Server(0), "Training", Some("dashboard"), dashboard.frame()))
}

#[derive(Deserialize)]
struct ChartsQuery {
    /// The names of the runs to leave out, each on a line.
    #[serde(default)]
    hide: String,
    /// What the charts are drawn against.
    #[serde(default)]
    axis: Axis,
    /// The stamp of the charts that the page shows.
    stamp: Option<String>,
}

/// The charts as a piece of HTML with its stamp, or nothing if the page has them already.
async fn charts(
    State(dashboard): State<Arc<Dashboard>>,
    query: Result<Query<ChartsQuery>, QueryRejection>,
) -> Result<Response, Refusal> {
    let Query(query) = query?;
    let _turn = dashboard.drawing.lock().await;
    let dashboard = Arc::clone(&dashboard);
    blocking(move || {
        let hidden = Vec::from_iter(query.hide.lines());
        let stamp = dashboard.stamp(&hidden, query.axis);
        if query.stamp.as_ref() == Some(&stamp) {
            return Ok(StatusCode::NO_CONTENT.into_response());
        }
        let charts = dashboard.charts(&hidden, query.axis).map_err(Refusal::internal)?;
        Ok(([("x-stamp", stamp)], Html(charts.into_string())).into_response())
    })
    .await
}

async fn not_found(uri: Uri) -> Response {
    let host = Host::Server(uri.path().matches('/').count().saturating_sub(1));
    let content = html! {
        section.card.narrow { h1 { "No such page" } p { a href=(host.link("lobby")) { "Start a game" } } }
    };
    (StatusCode::NOT_FOUND, Html(framed(host, "No such page", None, content))).into_response()
}
