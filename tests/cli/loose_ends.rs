//! What a command leaves behind: its engines, its game, and the files that it replaced.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::{SIGHUP, SIGQUIT};
use signal_hook::flag::register_conditional_default;

use crate::sandbox::{BINARY, Running, Sandbox, Signal, has_ended, tag_values, wait_until};

const THINKS_FOR_EVER: &str = "while read -r word rest; do case $word in
    ugi) echo ugiok;; isready) echo readyok;; go) sleep 1000 & echo $$ $! > pids; wait;; esac; done";

#[test]
fn any_signal_ends_the_engines_with_their_children_and_keeps_the_game() {
    // Under `nohup` or `&` these are ignored, and a child inherits that. It does not inherit a handler.
    for signal in [SIGHUP, SIGQUIT] {
        register_conditional_default(signal, Arc::new(AtomicBool::new(true))).unwrap();
    }
    for signal in [Signal::Hup, Signal::Quit, Signal::Kill] {
        for command in [
            "gauntlet 'ugi:sh bot.sh@1h' --against randy --threads 1",
            "play 'ugi:sh bot.sh@1h' --record game.txt",
        ] {
            let sandbox = Sandbox::new();
            sandbox.write("bot.sh", THINKS_FOR_EVER);
            let mut running = sandbox.start(command);
            running.send("e5\n");
            wait_until(|| sandbox.text("pids").ends_with('\n'));
            running.signal(signal);
            wait_until(|| sandbox.text("pids").split_whitespace().all(has_ended));
            assert_eq!(sandbox.text("game.txt").contains("moves: e5\n"), command.starts_with("play"));
        }
    }
}

#[test]
fn a_closed_terminal_does_not_stop_a_command_under_nohup() {
    let sandbox = Sandbox::new();
    let script = r#"trap '' HUP; exec "$0" gauntlet rollout@500 --against greedy --games 100 --out m"#;
    let running =
        Running::start(Command::new("sh").args(["-c", script, BINARY]).current_dir(sandbox.path("")));
    sandbox.await_text("m/games.txt", "result");
    running.signal(Signal::Hup).ok();
}

#[test]
fn a_game_that_is_saved_again_is_in_its_file_once_and_other_records_keep_their_bytes() {
    let sandbox = Sandbox::new();
    let earlier = b"uttt-record: 1\nx: Ren\xe9e\nmoves: e5\n";
    sandbox.write("games.txt", earlier);
    let input = "save games.txt\nsave one.txt\ne5\nsave ./one.txt\nsave games.txt\nresign\n";
    sandbox.run_with_input("play randy --record games.txt", input).ok();
    assert_eq!(tag_values(&sandbox.text("one.txt"), "moves").len(), 1);
    let added = sandbox.bytes("games.txt").strip_prefix(earlier).unwrap().to_vec();
    let added = String::from_utf8(added).unwrap();
    assert_eq!((added.matches("uttt-record").count(), tag_values(&added, "result")), (1, vec!["o"]));
}

#[test]
fn an_export_keeps_a_symbolic_link_and_a_files_mode() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("links")).unwrap();
    symlink("../model.uttt", sandbox.path("links/latest")).unwrap();
    sandbox.run("export champion --out links/latest").ok();
    fs::set_permissions(sandbox.path("model.uttt"), Permissions::from_mode(0o640)).unwrap();
    let first = sandbox.bytes("model.uttt");
    sandbox.run("export champion --rules codingame --out links/latest --force").ok();
    assert!(sandbox.path("links/latest").is_symlink() && sandbox.bytes("model.uttt") != first);
    assert_eq!(sandbox.path("model.uttt").metadata().unwrap().permissions().mode() & 0o777, 0o640);
}
