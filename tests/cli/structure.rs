//! The crates depend on one another as `docs/design.md` says.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

#[test]
fn each_crate_imports_only_from_the_rows_above_its_own_and_carries_the_licence() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let design = fs::read_to_string(root.join("docs/design.md")).unwrap();
    let mut rows = HashMap::new();
    for line in design.lines() {
        if let [_, row, crates, ..] = line.split('|').collect::<Vec<_>>()[..]
            && let Ok(row) = row.trim().parse::<u32>()
        {
            rows.extend(crates.split(',').map(|name| (name.trim_matches([' ', '`']), row)));
        }
    }
    let folders = fs::read_dir(root.join("crates")).unwrap().map(|entry| entry.unwrap().path());
    for folder in folders.chain([root.join("models")]) {
        let name = folder.file_name().unwrap().to_str().unwrap();
        let package = if name == "cli" { root } else { &folder };
        let manifest = fs::read_to_string(package.join("Cargo.toml")).unwrap();
        for import in manifest
            .lines()
            .take_while(|line| *line != "[workspace]")
            .filter_map(|line| line.strip_prefix("uttt-")?.split([' ', '.']).next())
        {
            assert!(rows[import] < rows[name], "{name} imports {import}");
        }
        assert_eq!(fs::read(package.join("LICENSE")).unwrap(), include_bytes!("../../LICENSE"));
    }
}
