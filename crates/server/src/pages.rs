//! The routes of the pages and their files.

use std::sync::Arc;

use axum::Router;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::{StatusCode, Uri, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use maud::html;
use serde::Deserialize;
use uttt_app::Refusal;
use uttt_app::pages::{FILES, Host, PAGES, framed};

use crate::dashboard::{Axis, Dashboard};
use crate::disk::blocking;

pub(crate) fn router(dashboard: Dashboard) -> Router {
    let mut router = Router::new()
        .route("/dashboard", get(dashboard_page))
        .route("/dashboard/charts", get(charts))
        .with_state(Arc::new(dashboard));
    for page in PAGES {
        let (path, depth) = match page.name {
            "lobby" => ("/".into(), 0),
            "game" => ("/game/{id}".into(), 1),
            name => (format!("/{name}"), 0),
        };
        router = router.route(&path, get(Html(page.html(Host::Server(depth)))));
    }
    for &(path, kind, bytes) in FILES {
        router = router.route(&format!("/{path}"), get(([(header::CONTENT_TYPE, kind)], bytes)));
    }
    router.fallback(not_found)
}

async fn dashboard_page(State(dashboard): State<Arc<Dashboard>>) -> Html<String> {
    Html(framed(Host::Server(0), "Training", Some("dashboard"), dashboard.frame()))
}

#[derive(Deserialize)]
struct ChartsQuery {
    /// The numbers of the runs to leave out, with commas between them.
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
        let hidden: Vec<usize> = query.hide.split(',').filter_map(|number| number.parse().ok()).collect();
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
