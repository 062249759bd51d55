//! `uttt export --format codingame`: the file builds alone, and plays as the engine does.

use std::process::Command;

use crate::sandbox::{Running, Sandbox, tag_values};

/// A sandbox with `model` exported, and built as `bot`.
fn built(model: &str, compiler: &str, flags: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("quick.uttt", include_bytes!("../data/format-1/quick.uttt"));
    build(&sandbox, model, compiler, flags);
    sandbox
}

fn build(sandbox: &Sandbox, model: &str, compiler: &str, flags: &[&str]) {
    sandbox.run(&format!("export {model} --format codingame --out bot.rs")).ok();
    let source = sandbox.text("bot.rs");
    assert!(source.replace('\n', "\r\n").encode_utf16().count() <= 100_000);
    let output =
        Command::new(compiler).args(flags).arg("bot.rs").current_dir(sandbox.path(".")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn the_file_builds_in_later_editions() {
    for edition in ["2021", "2024"] {
        built("champion", "rustc", &["--edition", edition, "--emit", "metadata"]);
    }
}

#[test]
#[ignore = "needs the arena's compiler, Rust 1.90, in ARENA_RUSTC"]
fn the_file_builds_with_the_arenas_compiler() {
    let compiler = std::env::var("ARENA_RUSTC").unwrap();
    assert!(Command::new(&compiler).arg("--version").output().unwrap().stdout.starts_with(b"rustc 1.90."));
    for edition in ["2015", "2021"] {
        built("champion", &compiler, &["--edition", edition, "--emit", "obj"]);
    }
}

/// The moves of 40 games of `player`, which must forfeit none.
fn games(sandbox: &Sandbox, player: &str, out: &str) -> Vec<String> {
    let flags = "--rules codingame --games 40 --threads 1 --margin 60s";
    sandbox.run(&format!("gauntlet '{player}' --against greedy {flags} --out {out}")).ok();
    let records = sandbox.text(&format!("{out}/games.txt"));
    assert!(!records.contains("forfeit"));
    tag_values(&records, "moves").into_iter().map(str::to_owned).collect()
}

/// For each of some games of `model` and of its file, the moves until they part, as a share of the game.
fn agreement(sandbox: &Sandbox, model: &str) -> Vec<f64> {
    let ours = games(sandbox, &format!("{model}@2"), "inside");
    let share = |(ours, theirs): (&String, String)| {
        ours.bytes().zip(theirs.bytes()).take_while(|(a, b)| a == b).count() as f64 / ours.len() as f64
    };
    ours.iter().zip(games(sandbox, "codingame:./bot 2", "outside")).map(share).collect()
}

#[test]
fn the_file_plays_like_the_engine() {
    // The file's weights are rounded, which now and then decides between two equal moves.
    let shares = agreement(&built("quick.uttt", "rustc", &["-O"]), "quick.uttt");
    assert!(shares.iter().filter(|&&share| share == 1.0).count() >= 25, "{shares:?}");
}

#[cfg(feature = "train")]
#[test]
fn the_design_pages_example_trains_and_its_file_plays_like_the_engine() {
    let source = include_str!("../../crates/network/src/architectures/tied.rs");
    let quoted = include_str!("../../docs/design.md").split("```rust").nth(1).unwrap().split("```").next();
    assert!(quoted.unwrap().lines().all(|line| source.contains(line)));

    let sandbox = Sandbox::new();
    sandbox.run("train --config smoke --rules codingame --set network.architecture=tied-1 --run tied").ok();
    let rows = crate::runs::metrics(&sandbox, "tied");
    assert!(rows.last().unwrap()["policy_loss"].as_f64() < rows[0]["policy_loss"].as_f64());
    build(&sandbox, "tied", "rustc", &["-O"]);
    let shares = agreement(&sandbox, "tied");
    assert!(shares.iter().sum::<f64>() > 0.6 * shares.len() as f64, "{shares:?}");
}

#[test]
fn the_file_plays_with_the_options_and_the_limit_that_it_was_exported_with() {
    let player = "quick.uttt@30,exploration=30,caution=0";
    let sandbox = built(player, "rustc", &["-O"]);
    let file = games(&sandbox, "codingame:./bot", "file");
    let same = |player, out| games(&sandbox, player, out).iter().zip(&file).filter(|(a, b)| a == b).count();
    assert!(same(player, "tuned") > 2 * same("quick.uttt@30", "plain") + 5);
}

#[test]
fn the_champions_file_is_close_to_it_and_also_plays_the_first_league() {
    let sandbox = built("champion", "rustc", &["-O"]);
    // Its weights are rounded more coarsely. Misread ones would part right after the opening.
    let shares = agreement(&sandbox, "champion");
    assert!(shares.iter().sum::<f64>() > 0.6 * shares.len() as f64, "{shares:?}");

    let mut bot = Running::start(Command::new(sandbox.path("bot")).arg("50")).converse();
    let answer = bot.ask("3 5\n0", "");
    assert_eq!(
        uttt_arena::protocol::codingame::parse_move(&answer).unwrap().board(),
        2,
        "no move was offered"
    );

    // An opponent that takes the first free cell loses, whoever starts. Its `0 0` could also open an ultimate game.
    for bot_starts in [true, false] {
        let mut bot = Running::start(&mut Command::new(sandbox.path("bot"))).converse();
        let mut free = Vec::from_iter((0..9).map(|cell| format!("{} {}", cell / 3, cell % 3)));
        let mut taken = 0;
        while !uttt_game::grid::has_line(taken) {
            let last = if bot_starts && taken == 0 { "-1 -1".into() } else { free.remove(0) };
            let answer = bot.ask(&format!("{last}\n{}\n{}", free.len(), free.join("\n")), "");
            free.remove(free.iter().position(|cell| *cell == answer).unwrap());
            taken |= 1 << uttt_arena::protocol::codingame::parse_move(&answer).unwrap().cell();
        }
    }
}
