//! The static site's pages. Scripts and styles lie in folders that are named for their version, so that no cache can mix two.

use anyhow::Result;
use base64::prelude::*;
use sha2::{Digest, Sha256};
use uttt_app::pages::{FILES, Host, Kept, PAGES, service_worker};

use crate::Files;

const VERSIONED_FOLDERS: [&str; 2] = ["css", "js"];
/// The site's worker, and the modules of the package that it imports.
const WORKER: [&str; 5] = ["site.js", "store.js", "calls.js", "core.js", "start.js"];
/// The one large file, which the site shares with the package.
const EMBEDDED: &str = "embedded.js";

fn hashed(path: String, bytes: &[u8]) -> Kept {
    Kept {
        path,
        integrity: format!("sha256-{}", BASE64_STANDARD.encode(Sha256::digest(bytes))),
        ..Kept::default()
    }
}

/// The site's files, for a `package` that lies in `uttt/`.
pub(crate) fn files(package: &Files) -> Result<Files> {
    let mut assets = Files::from_iter(FILES.iter().map(|&(path, _, bytes)| (path.into(), bytes.into())));
    assets.extend(WORKER.map(|name| (format!("js/{name}"), package[name].clone())));
    let pages = Vec::from_iter(PAGES.iter().map(|page| (page.name, page.html(Host::Static))));

    let mut hasher = Sha256::new();
    assets.values().chain([&package[EMBEDDED]]).for_each(|bytes| hasher.update(bytes));
    pages.iter().for_each(|(_, html)| hasher.update(html));
    let version = format!("{:08x}", u32::from_be_bytes(hasher.finalize()[..4].try_into()?));
    let versioned = |text: String| {
        let rename =
            |text: String, name: &str| text.replace(&format!("./{name}/"), &format!("./{name}-{version}/"));
        VERSIONED_FOLDERS.into_iter().fold(text, rename)
    };
    let shared = format!("uttt/{EMBEDDED}?{version}");
    assets.insert(format!("js/{EMBEDDED}"), format!("export * from \"../{shared}\";\n").into());

    let mut files =
        Files::from_iter(assets.into_iter().map(|(path, bytes)| (versioned(format!("./{path}")), bytes)));
    let mut kept = Vec::from_iter(files.iter().map(|(path, bytes)| hashed(path.clone(), bytes)));
    kept.push(hashed(shared, &package[EMBEDDED]));
    for (name, html) in pages {
        // Some hosts add to a page, so it is known by the folders that it names.
        kept.push(Kept { path: Host::Static.link(name), mark: version.clone(), ..Kept::default() });
        files
            .insert(format!("{}.html", if name == "lobby" { "index" } else { name }), versioned(html).into());
    }
    files.insert("worker.js".into(), service_worker(Host::Static, &version, &kept).into());
    Ok(files)
}
