//! The pages and their files, all embedded in the binary.

use std::sync::Arc;

use axum::Router;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::{StatusCode, Uri, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde::Deserialize;

use crate::dashboard::{Axis, Dashboard};
use crate::refusal::{Refusal, blocking};

/// Each file of `page/` as its path, its media type and its bytes.
macro_rules! files {
    ($($kind:literal: $($name:literal)+;)+) => {
        [$($((concat!("/", $name), $kind, include_bytes!(concat!("../page/", $name)) as &[u8])),+),+]
    };
}

const FILES: &[(&str, &str, &[u8])] = &files! {
    "text/css; charset=utf-8": "css/base.css" "css/board.css" "css/charts.css" "css/play.css";
    "text/javascript; charset=utf-8":
        "js/api.js" "js/board.js" "js/dashboard.js" "js/dom.js" "js/game.js" "js/graph.js" "js/guide.js"
        "js/lobby.js" "js/review.js" "js/saved.js" "js/seats.js" "js/theme.js" "js/viewer.js" "js/words.js" "worker.js";
    "image/svg+xml": "icons/icon.svg" "icons/x.svg" "icons/o.svg";
    "image/png": "icons/icon-192.png" "icons/icon-512.png";
    "application/manifest+json": "manifest.json";
};

const SECTIONS: [(&str, &str); 4] =
    [("/", "Play"), ("/review", "Review"), ("/guide", "Guide"), ("/dashboard", "Training")];

/// A whole page. `section` is its place in the menu, and `script` the module that brings it to life.
fn page(title: &str, section: &str, script: Option<&str>, content: Markup) -> Html<String> {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="theme-color" content="#22252b";
                title { (title) " · Ultimate Tic-Tac-Toe" }
                link rel="icon" href="/icons/icon.svg";
                link rel="apple-touch-icon" href="/icons/icon-192.png";
                link rel="manifest" href="/manifest.json";
                @for (path, ..) in FILES.iter().filter(|(path, ..)| path.ends_with(".css")) {
                    link rel="stylesheet" href=(path);
                }
                script src="/js/theme.js" {}
                @if let Some(script) = script { script type="module" src={ "/js/" (script) ".js" } {} }
            }
            body {
                header.top {
                    a.brand href="/" aria-label="uttt, home" { img src="/icons/icon.svg" alt=""; span { "uttt" } }
                    nav aria-label="Site" {
                        @for (path, name) in SECTIONS {
                            a href=(path) aria-current=[(path == section).then_some("page")] { (name) }
                        }
                    }
                    button #theme .quiet type="button" aria-label="Switch between light and dark" { span {} }
                }
                main {
                    noscript { p.problem { "These pages need JavaScript." } }
                    p #problem .problem role="alert" {}
                    (content)
                }
            }
        }
    };
    Html(page.into_string())
}

pub(crate) fn router(dashboard: Dashboard) -> Router {
    let viewer = include_str!("../page/viewer.html");
    let fixed = [
        ("/", "Play", "/", "lobby", include_str!("../page/lobby.html").to_owned()),
        (
            "/game/{id}",
            "Game",
            "/",
            "game",
            viewer.replace("<!-- panel -->", include_str!("../page/game.html")),
        ),
        ("/guide", "Guide", "/guide", "guide", include_str!("../page/guide.html").to_owned()),
        ("/review", "Review", "/review", "review", {
            let form = include_str!("../page/paste.html");
            let panel = include_str!("../page/review.html");
            form.to_owned() + &viewer.replace("<!-- panel -->", panel)
        }),
    ];
    let mut router = Router::new()
        .route("/dashboard", get(dashboard_page))
        .route("/dashboard/charts", get(charts))
        .with_state(Arc::new(dashboard));
    for (path, title, section, script, content) in fixed {
        router = router.route(path, get(page(title, section, Some(script), PreEscaped(content))));
    }
    for &(path, kind, bytes) in FILES {
        router = router.route(path, get(([(header::CONTENT_TYPE, kind)], bytes)));
    }
    router.fallback(not_found)
}

async fn dashboard_page(State(dashboard): State<Arc<Dashboard>>) -> Html<String> {
    page("Training", "/dashboard", Some("dashboard"), dashboard.frame())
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
    if uri.path().starts_with("/api/") {
        return Refusal::new(StatusCode::NOT_FOUND, "there is no such route").into_response();
    }
    let content = html! { section.card.narrow { h1 { "No such page" } p { a href="/" { "Start a game" } } } };
    (StatusCode::NOT_FOUND, page("No such page", "", None, content)).into_response()
}
