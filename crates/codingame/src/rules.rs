//! Holds the portable files to the rules in the crate's comment.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use proc_macro2::TokenStream;
use uttt_game::source::SourceFile;
use uttt_network::{ARCHITECTURES, Architecture};

use crate::file::{MARK, is_marked, loader, portable_files, program, shortened};

const LISTED_AND_MARKED: &str = "rule 1 (a portable file is listed and marked)";
const SELF_CONTAINED: &str = "rule 2 (only the standard library and imports from portable files)";
const EVERY_EDITION: &str = "rule 3 (it builds in every edition of Rust)";

/// The constants that an export adds to the program, with values that do not matter here.
const CONSTANTS: &str = "const FIRST_TURN: u64 = 0; const LATER_TURNS: u64 = 0; const SIMULATIONS: u64 = 0;
    const MATRICES: &[(usize, f32, u32)] = &[]; const DIGITS: &str = \"\"; const BOOK: &str = \"\";";
const SETTINGS: &str = "const RULES: Rules = Rules::Codingame; const MEMORY: usize = 0;
    const ALWAYS_USES_BOOK: bool = false; const CONSTANTS: SearchConstants = SearchConstants::DEFAULT;";

/// The architectures that can be exported.
fn architectures() -> impl Iterator<Item = &'static Architecture> {
    ARCHITECTURES.iter().filter(|architecture| is_marked(architecture.files[0].text))
}

/// The macros and the modules that `files` make, with settings that do not matter here.
fn trial_program(architecture: &Architecture, files: &[SourceFile]) -> (TokenStream, Vec<TokenStream>) {
    program(files, &(loader(architecture, &[]) + SETTINGS))
}

/// The modules of a bot of `architecture` that is made of `files`.
fn bot(architecture: &Architecture, files: &[SourceFile]) -> Vec<TokenStream> {
    let (macros, mut modules) = trial_program(architecture, files);
    modules[0] = TokenStream::from_iter([macros, modules[0].clone()]);
    modules
}

/// The path of `file` in the repository.
fn location(file: &SourceFile) -> String {
    format!("crates/{}/src/{}", file.crate_name.trim_start_matches("uttt_"), file.path)
}

/// The marked files under `directory`, which is a path from the repository's root.
fn marked_files(directory: &str) -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut marked = Vec::new();
    for entry in std::fs::read_dir(root.join(directory)).unwrap().map(Result::unwrap) {
        let path = format!("{directory}/{}", entry.file_name().to_string_lossy());
        if entry.path().is_dir() {
            marked.extend(marked_files(&path));
        } else if entry.path().extension().is_some_and(|extension| extension == "rs")
            && is_marked(&std::fs::read_to_string(entry.path()).unwrap())
        {
            marked.push(path);
        }
    }
    marked
}

fn listing_faults(listed: &BTreeSet<String>, marked: &BTreeSet<String>) -> Vec<String> {
    let unmarked = listed
        .difference(marked)
        .map(|file| format!("{file} breaks {LISTED_AND_MARKED}: it is listed, but lacks the line\n{MARK}"));
    let unlisted = marked
        .difference(listed)
        .map(|file| format!("{file} breaks {LISTED_AND_MARKED}: it is marked, but is in no list"));
    unmarked.chain(unlisted).collect()
}

/// The compiler's errors for `code` in `edition`, each with the index of its line.
fn errors(code: &str, edition: &str) -> Vec<(usize, String)> {
    let mut compiler = Command::new("rustc")
        .args(["-", "--edition", edition, "--emit=metadata=-", "--error-format=short", "-Awarnings"])
        .current_dir(std::env::temp_dir())
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    compiler.stdin.take().unwrap().write_all(code.as_bytes()).unwrap();
    let output = compiler.wait_with_output().unwrap();
    let report = String::from_utf8_lossy(&output.stderr);
    let located = |line: &str| {
        let (number, rest) = line.strip_prefix("<anon>:")?.split_once(':')?;
        Some((number.parse::<usize>().ok()? - 1, rest.split_once(": ")?.1.to_owned()))
    };
    let errors = Vec::from_iter(report.lines().filter_map(located));
    assert_eq!(output.status.success(), errors.is_empty(), "{report}");
    errors
}

/// What keeps a bot that is made of `files` from building. Each module gets one line, so an error's line tells its file.
fn building_faults(architecture: &Architecture, files: &[SourceFile]) -> Vec<String> {
    let lines = bot(architecture, files).into_iter().map(|module| module.to_string().replace('\n', " "));
    let code = Vec::from_iter(lines).join("\n") + &CONSTANTS.replace('\n', " ");
    let mut locations = vec!["crates/codingame/arena/simd.rs".to_owned()];
    locations.extend(files.iter().map(location));
    locations.push("crates/codingame/arena/main.rs".to_owned());
    // The engine itself builds in Rust 2024, so an error in that edition means that something was left behind.
    for (edition, rule) in [("2024", SELF_CONTAINED), ("2015", EVERY_EDITION)] {
        let errors = errors(&code, edition);
        if !errors.is_empty() {
            let fault =
                |(line, error): (usize, String)| format!("{} breaks {rule}: {error}", locations[line]);
            return errors.into_iter().map(fault).collect();
        }
    }
    Vec::new()
}

/// The presets' architecture's files, with `code` added to `grid.rs` and `call` to a function there that the bot needs.
fn with_changed_grid(code: &str, call: &str) -> Vec<SourceFile> {
    let mut files = portable_files(&ARCHITECTURES[0]);
    let grid = files.iter_mut().find(|file| file.path == "grid.rs").unwrap();
    let body = grid.text.find("fn has_line").unwrap();
    let (head, tail) = grid.text.split_at(body + grid.text[body..].find('{').unwrap() + 1);
    grid.text = format!("{head}{call}{tail}{code}").leak();
    files
}

#[test]
fn the_listed_files_are_the_marked_ones() {
    let files = architectures().flat_map(portable_files);
    let listed = files.map(|file| location(&file)).collect();
    let faults = listing_faults(&listed, &marked_files("crates").into_iter().collect());
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_portable_files_build_alone_in_every_edition() {
    for architecture in architectures() {
        let faults = building_faults(architecture, &portable_files(architecture));
        assert!(faults.is_empty(), "with {}:\n{}", architecture.name, faults.join("\n"));
    }
}

#[test]
fn every_architecture_still_builds_with_short_names() {
    for architecture in architectures() {
        let code = shortened(trial_program(architecture, &portable_files(architecture))) + CONSTANTS;
        assert_eq!(errors(&code, "2015"), [], "with {}", architecture.name);
    }
}

#[test]
fn a_file_that_is_only_listed_or_only_marked_is_named() {
    let files = |names: [&str; 2]| names.map(String::from).into();
    let faults = listing_faults(&files(["both.rs", "listed.rs"]), &files(["both.rs", "marked.rs"]));
    assert_eq!(faults.len(), 2);
    assert!(faults[0].starts_with("listed.rs breaks rule 1") && faults[0].ends_with(MARK));
    assert!(faults[1].starts_with("marked.rs breaks rule 1"));
}

#[test]
fn a_file_that_uses_what_is_not_portable_is_named() {
    let faults = building_faults(&ARCHITECTURES[0], &with_changed_grid("use crate::Rng;", "Rng::new(1);"));
    assert!(faults[0].starts_with("crates/game/src/grid.rs breaks rule 2") && faults[0].contains("Rng"));
}

#[test]
fn a_file_that_needs_a_late_edition_is_named() {
    let faults =
        building_faults(&ARCHITECTURES[0], &with_changed_grid("", "if let Some(x) = Some(1) && x > 0 {}"));
    assert!(faults[0].starts_with("crates/game/src/grid.rs breaks rule 3"), "{faults:?}");
}

#[test]
fn a_file_may_share_names_with_other_files_and_with_the_standard_library() {
    let code = "struct Graph { swap: u8 } enum Option { Hash } fn drop(max: u8) -> u8 { max.max(1) }";
    let files = with_changed_grid(code, "Graph { swap: drop(Option::Hash as u8) };");
    let whole = trial_program(&ARCHITECTURES[0], &files);
    let code = shortened(whole) + CONSTANTS;
    assert_eq!(errors(&code, "2015"), []);
}
