//! Writes the static site, with the package in `uttt/`. `scripts/build-web.sh` runs it.

mod site;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail};
use base64::prelude::*;
use wasm_bindgen_cli_support::Bindgen;

const PACKAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../web/package");
/// The files of that folder which users of the package do not need.
const INTERNAL: [&str; 5] = ["bot.js", "core_bg.wasm", "core_bg.wasm.d.ts", "site.js", "store.js"];

/// Each file's bytes, by its path.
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
    let mut files = Files::from([("LICENSE".into(), include_bytes!("../../../LICENSE").into())]);
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().display().to_string();
        files.insert(name, fs::read(path)?);
    }
    Ok(files)
}

fn main() -> Result<()> {
    let [module, folder] = &Vec::from_iter(env::args_os().skip(1).map(PathBuf::from))[..] else {
        bail!("give the WebAssembly module, and the folder to write");
    };
    let mut package = package(module)?;
    let mut files = site::files(&package)?;
    package.retain(|name, _| !INTERNAL.contains(&name.as_str()));
    files.extend(package.into_iter().map(|(name, bytes)| (format!("uttt/{name}"), bytes)));
    for (name, bytes) in files {
        let path = folder.join(name);
        let written =
            fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(&path, bytes));
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
