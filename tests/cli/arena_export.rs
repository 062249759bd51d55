//! `uttt export --format codingame`: the file builds alone, and plays as the engine does.

use std::process::Command;

use crate::sandbox::{Running, Sandbox, tag_values};

/// A sandbox with the exported champion, built as `bot`.
fn built(flags: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run("export champion --format codingame --out bot.rs").ok();
    let source = sandbox.text("bot.rs");
    assert!(source.is_ascii() && source.len() <= 100_000);
    let output =
        Command::new("rustc").args(flags).arg("bot.rs").current_dir(sandbox.path(".")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    sandbox
}

#[test]
fn the_file_builds_in_later_editions() {
    for edition in ["2021", "2024"] {
        built(&["--edition", edition, "--emit", "metadata"]);
    }
}

#[test]
fn the_file_plays_like_the_engine_and_also_the_first_league() {
    let sandbox = built(&["-O"]);
    let games = |player: &str, out: &str| {
        let flags = "--rules codingame --games 40 --threads 1 --margin 60s";
        sandbox.run(&format!("gauntlet '{player}' --against greedy {flags} --out {out}")).ok();
        let records = sandbox.text(&format!("{out}/games.txt"));
        assert!(!records.contains("forfeit"));
        tag_values(&records, "moves").into_iter().map(str::to_owned).collect::<Vec<_>>()
    };
    // The file's weights are rounded, which now and then decides between two equal moves.
    let (ours, theirs) = (games("champion@2", "inside"), games("codingame:./bot 2", "outside"));
    assert!(ours.iter().zip(&theirs).filter(|(ours, theirs)| ours == theirs).count() >= 25);

    // An opponent that takes the first free cell loses, whoever starts. Its `0 0` could also open an ultimate game.
    for bot_starts in [true, false] {
        let mut bot = Running::start(&mut Command::new(sandbox.path("bot"))).converse();
        let (mut free, mut taken) =
            (Vec::from_iter((0..9).map(|cell| format!("{} {}", cell / 3, cell % 3))), 0);
        while !uttt_game::grid::has_line(taken) {
            let last = if bot_starts && taken == 0 { "-1 -1".into() } else { free.remove(0) };
            let answer = bot.ask(&format!("{last}\n{}\n{}", free.len(), free.join("\n")), "");
            free.remove(free.iter().position(|cell| *cell == answer).unwrap());
            taken |= 1 << uttt_engine::protocol::codingame::parse_move(&answer).unwrap().cell();
        }
    }
}
