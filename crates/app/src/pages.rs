//! The pages and their files. Every link is relative, so they work under any path.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde::Serialize;

/// Each file of `page/` as its path, its media type and its bytes.
macro_rules! files {
    ($($kind:literal: $($name:literal)+;)+) => {
        [$($(($name, $kind, include_bytes!(concat!("../page/", $name)) as &[u8])),+),+]
    };
}

/// The colours, type and controls that every page has.
pub const BASE_STYLE: &str = include_str!("../page/css/base.css");
/// The style of the charts.
pub const CHART_STYLE: &str = include_str!("../page/css/charts.css");

/// Each file's path, media type and bytes.
pub const FILES: &[(&str, &str, &[u8])] = &files! {
    "text/css; charset=utf-8":
        "css/base.css" "css/board.css" "css/charts.css" "css/forms.css" "css/guide.css" "css/lobby.css"
        "css/viewer.css" "css/study.css";
    "text/javascript; charset=utf-8":
        "js/actions.js" "js/analysis.js" "js/api.js" "js/board.js" "js/browser.js" "js/connections.js"
        "js/dashboard.js" "js/dom.js" "js/game.js" "js/graph.js" "js/guide.js" "js/history.js"
        "js/invitation.js" "js/lines.js" "js/lobby.js" "js/local.js" "js/mistakes.js" "js/models.js"
        "js/morph.js" "js/news.js" "js/opponents.js" "js/pasted.js" "js/places.js" "js/playon.js"
        "js/playout.js" "js/puzzles.js" "js/rematch.js" "js/review.js" "js/reviewed.js" "js/saved.js"
        "js/seats.js" "js/setup.js" "js/stage.js" "js/theme.js" "js/tickets.js" "js/tree.js" "js/viewer.js"
        "js/words.js";
    "image/svg+xml": "icons/icon.svg" "icons/x.svg" "icons/o.svg";
    "image/png": "icons/icon-192.png" "icons/icon-512.png";
    "application/manifest+json": "manifest.json";
};

/// A file that the service worker keeps.
#[derive(Default, Serialize)]
pub struct Kept {
    /// Its address, from the site's root.
    pub path: String,
    /// Its hash, as `fetch` takes it; or nothing.
    pub integrity: String,
    /// Text that it must hold.
    pub mark: String,
}

/// The text of `worker.js`. It changes with `version`, which is how browsers learn of a new one.
pub fn service_worker(host: Host, version: &str, files: &[Kept]) -> String {
    let site = serde_json::json!({ "version": version, "isStatic": host == Host::Static, "files": files });
    include_str!("../page/worker.js").replace("JSON.parse(\"SITE\")", &site.to_string())
}

/// The menu: each section's page and its label.
const SECTIONS: [(&str, &str); 6] = [
    ("lobby", "Play"),
    ("review", "Review"),
    ("analysis", "Analysis"),
    ("puzzles", "Puzzles"),
    ("guide", "Guide"),
    ("dashboard", "Training"),
];

/// Who answers a page's requests.
#[derive(Clone, Copy, PartialEq)]
pub enum Host {
    /// The server. The page lies this many folders below its root.
    Server(usize),
    /// The browser itself.
    Static,
}

impl Host {
    fn root(self) -> String {
        match self {
            Host::Server(depth @ 1..) => "../".repeat(depth),
            _ => "./".into(),
        }
    }

    /// The address of the page `name`. `js/places.js` makes the same ones.
    pub fn link(self, name: &str) -> String {
        match (name, self) {
            ("lobby", _) => self.root(),
            (_, Host::Server(_)) => format!("{}{name}", self.root()),
            (_, Host::Static) => format!("{}{name}.html", self.root()),
        }
    }
}

/// A page that is the same for everyone.
pub struct Page {
    /// Its name, and that of the module that brings it to life.
    pub name: &'static str,
    title: &'static str,
    content: &'static str,
    /// What it puts beside the board, if it shows a game.
    panel: Option<&'static str>,
}

/// Every such page.
pub const PAGES: &[Page] = &[
    Page { name: "lobby", title: "Play", content: include_str!("../page/lobby.html"), panel: None },
    Page {
        name: "game",
        title: "Game",
        content: include_str!("../page/game.html"),
        panel: Some(include_str!("../page/game-panel.html")),
    },
    Page { name: "guide", title: "Guide", content: include_str!("../page/guide.html"), panel: None },
    Page {
        name: "review",
        title: "Review",
        content: include_str!("../page/review.html"),
        panel: Some(include_str!("../page/review-panel.html")),
    },
    Page {
        name: "analysis",
        title: "Analysis",
        content: include_str!("../page/analysis.html"),
        panel: Some(include_str!("../page/analysis-panel.html")),
    },
    Page { name: "puzzles", title: "Puzzles", content: include_str!("../page/puzzles.html"), panel: None },
];

impl Page {
    /// The whole page.
    pub fn html(&self, host: Host) -> String {
        let viewer =
            self.panel.map(|panel| include_str!("../page/viewer.html").replace("<!-- panel -->", panel));
        let content = self.content.to_owned() + &viewer.unwrap_or_default();
        let linked = SECTIONS.iter().fold(content, |content, (name, _)| {
            content.replace(&format!("href=\"/{name}\""), &format!("href=\"{}\"", host.link(name)))
        });
        framed(host, self.title, Some(self.name), PreEscaped(linked))
    }
}

/// `content` as a whole page, which the module `name` brings to life.
pub fn framed(host: Host, title: &str, name: Option<&str>, content: Markup) -> String {
    let root = host.root();
    let is_static = host == Host::Static;
    let current = name.map(|name| if name == "game" { "lobby" } else { name });
    let sections = SECTIONS.into_iter().filter(|&(section, _)| !(is_static && section == "dashboard"));
    let page = html! {
        (DOCTYPE)
        html lang="en" data-static[is_static] {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="theme-color" content="#22252b";
                title { (title) " · Ultimate Tic-Tac-Toe" }
                link rel="icon" href={ (root) "icons/icon.svg" };
                link rel="apple-touch-icon" href={ (root) "icons/icon-192.png" };
                link rel="manifest" href={ (root) "manifest.json" };
                @for (path, ..) in FILES.iter().filter(|(path, ..)| path.ends_with(".css")) {
                    link rel="stylesheet" href={ (root) (path) };
                }
                script src={ (root) "js/browser.js" } {}
                script src={ (root) "js/theme.js" } {}
                @if let Some(name) = name { script type="module" src={ (root) "js/" (name) ".js" } {} }
            }
            body {
                header.top {
                    a.brand href=(root) aria-label="uttt, home" {
                        img src={ (root) "icons/icon.svg" } alt="";
                        span { "uttt" }
                    }
                    nav aria-label="Site" {
                        @for (section, label) in sections {
                            a href=(host.link(section)) aria-current=[(current == Some(section)).then_some("page")] { (label) }
                        }
                    }
                    button #theme .quiet type="button" aria-label="Switch between light and dark" { span {} }
                }
                p #problem .problem role="alert" {}
                main {
                    noscript { p.card { "These pages need JavaScript." } }
                    p #outdated .card role="alert" hidden {
                        "This browser is too old for these pages. They need Chrome or Edge 123, Firefox 124, Safari 17.5, or a later one."
                    }
                    (content)
                }
            }
        }
    };
    page.into_string()
}
