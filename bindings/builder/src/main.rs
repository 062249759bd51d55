//! Writes the static site, with the package in `uttt/`. `scripts/build-web.sh` runs it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail};
use base64::prelude::*;
use uttt_app::pages::{FILES, Host, PAGES};
use wasm_bindgen_cli_support::Bindgen;

const PACKAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../web/package");
/// The line of the service worker that lists the files to keep for use offline.
const NO_FILES: &str = "const KEPT = /** @type {string[]} */ ([]);";

/// Each file's bytes, by its path in the site.
type Files = BTreeMap<String, Vec<u8>>;

/// The modules of a bot's worker, each after those that it imports.
const BOT_WORKER: [&str; 3] = ["core.js", "calls.js", "bot.js"];

/// The text of `embedded.js`: the WebAssembly, and a bot's worker as one module.
fn embedded(wasm: &[u8]) -> Result<String> {
    let mut worker = String::new();
    for name in BOT_WORKER {
        let source = fs::read_to_string(Path::new(PACKAGE).join(name))?;
        worker.extend(source.split_inclusive('\n').filter(|line| !line.starts_with("import ")));
    }
    let wasm = BASE64_STANDARD.encode(wasm);
    Ok(format!(
        "export const WASM = \"{wasm}\";\nexport const BOT_WORKER = {};\n",
        serde_json::to_string(&worker)?
    ))
}

/// The package, with `module` in it. What is generated goes beside the package's source too, for its type check.
fn package(module: &Path) -> Result<Files> {
    let mut bindgen = Bindgen::new();
    bindgen.input_path(module).out_name("core").web(true)?.typescript(true).omit_default_module_path(true);
    bindgen.remove_name_section(true).generate(PACKAGE)?;
    let folder = Path::new(PACKAGE);
    fs::write(folder.join("embedded.js"), embedded(&fs::read(folder.join("core_bg.wasm"))?)?)?;
    let mut files = Files::from([("uttt/LICENSE".into(), include_bytes!("../../../LICENSE").into())]);
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().display().to_string();
        if !name.starts_with("core_bg") && name != "bot.js" {
            files.insert(format!("uttt/{name}"), fs::read(path)?);
        }
    }
    Ok(files)
}

fn pages() -> Files {
    let pages = PAGES.iter().map(|page| {
        let name = if page.name == "lobby" { "index" } else { page.name };
        (format!("{name}.html"), page.html(Host::Static).into_bytes())
    });
    pages.chain(FILES.iter().map(|&(path, _, bytes)| (path.into(), bytes.into()))).collect()
}

/// Has the service worker keep every file. The checksum changes it with them, so that browsers fetch a new site whole.
fn keep_offline(files: &mut Files) -> Result<()> {
    let checksum = crc32fast::hash(&Vec::from_iter(files.values().flatten().copied()));
    let needed =
        Vec::from_iter(files.keys().filter(|path| !path.ends_with(".d.ts") && !path.ends_with("LICENSE")));
    let list = format!("const KEPT = {}; // {checksum:08x}", serde_json::to_string(&needed)?);
    let worker = str::from_utf8(&files["worker.js"])?;
    if !worker.contains(NO_FILES) {
        bail!("worker.js lacks the line `{NO_FILES}`");
    }
    files.insert("worker.js".into(), worker.replace(NO_FILES, &list).into_bytes());
    Ok(())
}

fn main() -> Result<()> {
    let [module, folder] = &Vec::from_iter(env::args_os().skip(1).map(PathBuf::from))[..] else {
        bail!("give the WebAssembly module, and the folder to write");
    };
    let mut files = package(module)?;
    files.extend(pages());
    keep_offline(&mut files)?;
    for (name, bytes) in files {
        let path = folder.join(name);
        let written =
            fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(&path, bytes));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
