//! A gauntlet's result must come from its players, and not from the referee or the machine.

use std::collections::HashSet;
use std::time::Duration;
use std::{fs, thread};

use serde_json::json;

use crate::sandbox::{Sandbox, Signal, tag_values, uttt, wait_until};

/// A CodinGame engine that plays the first move offered, and logs it.
const FIRST_OFFER: &str = r#"while read -r last && read -r count && read -r first; do
    while [ $count -gt 1 ]; do read -r other; count=$((count - 1)); done
    [ "$last" != "-1 -1" ] || echo "$first" >> first-moves
    echo "$first"
done"#;

#[test]
#[cfg_attr(not(unix), ignore = "it needs Unix")]
fn an_engine_that_was_rebuilt_cannot_go_on_with_its_games() {
    let sandbox = Sandbox::new();
    for (player, out) in [("ugi:./bot", "a"), ("ugi:sh bot", "b")] {
        let command = format!("gauntlet '{player}@1' --against greedy --out {out} --games");
        sandbox.write_program("bot", "exec \"$UTTT\" engine randy");
        sandbox.run(&format!("{command} 2")).ok();
        sandbox.run(&format!("{command} 4")).ok();
        sandbox.write_program("bot", "exec \"$UTTT\" engine jardinero");
        sandbox.run(&format!("{command} 6")).fails(1, "has changed since its games were played");
    }
    sandbox.write_program(
        "bot",
        &format!("read -r last; echo '#' >> bot; {{ echo \"$last\"; cat; }} | {FIRST_OFFER}"),
    );
    sandbox
        .run("gauntlet codingame:./bot --against randy --threads 1")
        .fails(1, "has changed since the first game");
}

#[test]
#[cfg_attr(not(unix), ignore = "it needs Unix")]
fn a_file_that_an_engine_writes_may_change_and_one_that_it_only_reads_may_not_whatever_their_names() {
    let sandbox = Sandbox::new();
    sandbox.write_program("bot", "tee -a \"$3\" | \"$UTTT\" engine randy");
    sandbox.write("out.bin", "first weights");
    let command = "gauntlet 'ugi:./bot --weights out.bin diary@1' --against greedy --out games --games";
    for games in [2, 4, 6] {
        sandbox.run(&format!("{command} {games}")).ok();
    }
    sandbox.write("out.bin", "other weights");
    sandbox.run(&format!("{command} 8")).fails(1, "out.bin differs");
}

#[test]
#[cfg_attr(not(unix), ignore = "it needs Unix")]
fn a_codingame_engine_is_offered_shuffled_moves_and_plays_its_own_rules() {
    let first_moves = |flags: &str| {
        let sandbox = Sandbox::new();
        sandbox.write("bot.sh", FIRST_OFFER);
        let command =
            "gauntlet 'codingame:sh bot.sh@10s' --against randy --openings none --games 12 --threads 1";
        let ended = sandbox.run(&format!("{command} {flags}")).ok();
        assert_eq!(ended.log.contains("tie-break"), flags.contains("standard"));
        sandbox.text("first-moves")
    };
    let moves = first_moves("");
    assert!(moves.lines().collect::<HashSet<_>>().len() >= 4, "{moves}");
    assert_eq!(first_moves("--rules standard"), moves);
    assert_eq!(first_moves("--rules codingame"), moves);
    assert_ne!(first_moves("--rules codingame --seed 2"), moves);
}

#[test]
#[cfg_attr(not(unix), ignore = "it needs Unix")]
fn a_slow_start_is_not_timed_as_a_move() {
    let sandbox = Sandbox::new();
    sandbox.write("bot.sh", format!("sleep 3; {FIRST_OFFER}"));
    let command = "gauntlet 'codingame:sh bot.sh@500ms' 'codingame:sh bot.sh@2+0.2' --against randy --games 2 --threads 4 --json";
    let results = sandbox.run(command).json();
    assert_eq!([&results["pairings"][0]["forfeits"], &results["pairings"][1]["forfeits"]], [0, 0]);
}

#[test]
#[cfg_attr(not(unix), ignore = "it needs Unix")]
fn an_engine_that_never_flushes_is_told_so() {
    let sandbox = Sandbox::new();
    sandbox.write("bot.sh", "cat > /dev/null");
    let run = |protocol: &str| {
        sandbox.run(&format!("gauntlet '{protocol}:sh bot.sh' --against randy --games 2 --timeout 100ms"))
    };
    run("codingame").ok().logs("flush its standard output");
    run("ugi").fails(1, "flush its standard output");
}

#[test]
#[cfg_attr(not(unix), ignore = "it needs Unix")]
fn the_games_that_a_suspended_gauntlet_slept_through_are_played_again() {
    let sandbox = Sandbox::new();
    let mut running = sandbox.start(
        "gauntlet rollout@400ms+0 --against champion@400ms+0 --games 4 --threads 1 --margin 1s --out m",
    );
    wait_until(|| !tag_values(&sandbox.text("m/games.txt"), "result").is_empty());
    running.send_signal(Signal::Stop);
    // This is the suspension itself, which must be longer than a clock and its margin.
    thread::sleep(Duration::from_secs(2));
    running.signal(Signal::Cont).ok();
    let records = sandbox.text("m/games.txt");
    assert!(tag_values(&records, "result").len() == 4 && !records.contains("forfeit"), "{records}");
}

#[test]
#[cfg_attr(not(unix), ignore = "it needs Unix")]
fn only_the_engines_of_the_games_under_way_are_running() {
    let sandbox = Sandbox::new();
    let script = r#"for pid in $(cat pids); do kill -0 $pid 2>/dev/null && echo; done | wc -l >> counts
        echo $$ >> pids; exec "$UTTT" engine randy"#;
    sandbox.write("bot.sh", script);
    let players: String = (0..8).map(|number| format!("'ugi:sh bot.sh {number}@1' ")).collect();
    sandbox.run(&format!("gauntlet {players} --round-robin --games 2 --threads 1")).ok();
    assert_eq!(sandbox.text("counts").split_whitespace().max(), Some("1"));
}

#[cfg(unix)]
#[test]
fn a_checkpoint_that_is_pruned_as_a_gauntlet_starts_is_left_out() {
    let sandbox = Sandbox::new();
    sandbox.copy(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/format-1/run"), "run");
    // It is listed, and then cannot be found.
    std::os::unix::fs::symlink("gone", sandbox.path("run/checkpoints/gen-000002.ckpt")).unwrap();
    let results = sandbox.run("gauntlet run@1 --checkpoints --against randy --games 2 --json").json();
    assert_eq!(results["pairings"].as_array().unwrap().len(), 1);
}

#[test]
fn normalized_bounds_that_are_too_wide_are_refused() {
    uttt("gauntlet greedy --sprt 0,300 --normalized").fails(2, "within 200 of zero");
    uttt("gauntlet greedy --against randy --sprt 0,200 --normalized").ok().prints("H1 accepted");
}

#[test]
fn a_review_does_not_blame_an_opening_that_was_imposed() {
    let sandbox = Sandbox::new();
    let turning_points = |record: &str| {
        sandbox.write("game.txt", record);
        sandbox.run("analyze --record game.txt --player champion@300 --json").json()["turning_points"].take()
    };
    sandbox.write("book.txt", "b1 e2 d4 b2 e5 f6 h8 e6 e8 e4");
    sandbox.run("gauntlet randy --against randy --openings book.txt --games 2 --out m").ok();
    let records = sandbox.text("m/games.txt");
    let blamed = turning_points(&records.replace("opening-moves", "note"));
    let later: Vec<_> =
        blamed.as_array().unwrap().iter().filter(|number| number.as_u64() > Some(10)).collect();
    assert_eq!(turning_points(&records), json!(later));
    assert_ne!(blamed, json!(later));
}

#[test]
#[cfg_attr(not(unix), ignore = "Windows locks the file that it watches")]
fn a_gauntlet_whose_directory_is_deleted_stops() {
    let sandbox = Sandbox::new();
    let running = sandbox.start("gauntlet rollout --against jardinero --games 2000 --out m");
    sandbox.await_text("m/games.txt", "result");
    fs::remove_dir_all(sandbox.path("m")).unwrap();
    running.wait().fails(1, "was deleted");
}
