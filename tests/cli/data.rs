//! `uttt train --data`, `--teacher` and `selfplay.openings`.

use serde_json::Value;
use uttt_selfplay::{Shard, TrainingGame};

use crate::runs::{TINY, metrics, models, unbroken};
use crate::sandbox::{Sandbox, Signal, wait_until};

const ALONE: &str = "--set selfplay.games=0";

/// A sandbox with a run `source`, its games as `source.npz`, and 40 records in the gauntlet `match`.
fn with_sources() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{TINY} --run source --seed 7 --set replay.keep_all=true")).ok();
    sandbox.run("export source --out source.npz").ok();
    sandbox.run("gauntlet greedy --against randy --games 40 --out match").ok();
    sandbox
}

fn last_games(sandbox: &Sandbox, run: &str) -> Vec<TrainingGame> {
    Shard::load(&sandbox.path(&format!("{run}/games/gen-000008.games"))).unwrap().games
}

fn held_out_loss(row: &Value) -> f64 {
    let losses = &row["evaluation"]["held_out"];
    losses["policy"].as_f64().unwrap() + losses["value"].as_f64().unwrap()
}

#[test]
fn a_run_and_its_arrays_teach_the_very_same_model_and_the_held_out_loss_falls() {
    let sandbox = with_sources();
    for (run, source) in [("a", "source"), ("b", "source.npz")] {
        sandbox.run(&format!("{TINY} --run {run} {ALONE} --data {source} --set data.held_out=0.2")).ok();
    }
    assert!(models(&sandbox, "a") == models(&sandbox, "b"));
    let rows = metrics(&sandbox, "a");
    assert!(held_out_loss(&rows[7]) < held_out_loss(&rows[0]));
    assert!(rows[7]["unseen"].is_null());
    sandbox.run("report a").ok().prints("Held-out loss").prints("Solved kept");
    sandbox.run("report a --out a.html").ok();
    assert!(["held-out data", "Solved positions"].iter().all(|title| sandbox.text("a.html").contains(title)));
}

#[test]
fn held_out_games_are_never_learned_from_whatever_the_seed() {
    let sandbox = with_sources();
    let learned = |seed: u32| {
        let flags = "--set data.held_out=0.5 --set generations=12 --set replay.keep_all=true";
        sandbox.run(&format!("{TINY} --run r{seed} --seed {seed} {ALONE} --data match {flags}")).ok();
        let shards = sandbox.files(&format!("r{seed}/games")).into_iter();
        let games = shards.flat_map(|name| Shard::load(&sandbox.path(&name)).unwrap().games);
        std::collections::BTreeSet::from_iter(games.map(|game| uttt_files::text::join(game.moves())))
    };
    let first = learned(1);
    assert!((10..30).contains(&first.len()) && first == learned(2), "{}", first.len());
}

#[test]
fn a_taught_run_gives_the_same_bytes_on_any_threads_killed_or_not() {
    let sandbox = with_sources();
    let flags = "--data source match/games.txt --teacher champion@4 --set generations=16";
    let expected = unbroken(&sandbox, flags);
    for (threads, done) in [(3, 2), (2, 7)] {
        let running = sandbox.start(&format!("{TINY} --run broken --threads {threads} {flags}"));
        wait_until(|| metrics(&sandbox, "broken").len() >= done);
        running.signal(Signal::Kill);
    }
    sandbox.run("train --run broken --threads 5").ok();
    assert!(models(&sandbox, "broken") == expected);
}

#[test]
fn a_teacher_labels_the_data_or_else_the_runs_own_games() {
    let sandbox = with_sources();
    let taught = |run: &str, flags: &str| {
        sandbox.run(&format!("{TINY} --run {run} {flags}")).ok();
        let games = last_games(&sandbox, run);
        (games.iter().filter(|game| game.is_taught).count(), games.len())
    };
    assert_eq!(taught("own", "--teacher source"), (30, 30));
    assert_eq!(taught("mixed", "--teacher champion --data source --set data.games=5"), (5, 35));
    assert_eq!(taught("plain", "--data source --set data.games=5"), (0, 35));
    sandbox.run(&format!("{TINY} --run no --teacher champion@5ms")).fails(1, "give it nodes");
}

#[test]
fn a_changed_input_is_refused_on_resume_and_a_moved_one_is_followed() {
    let sandbox = with_sources();
    sandbox.write("games.txt", sandbox.text("match/games.txt"));
    sandbox.write("starts.txt", "e5 d4\n");
    sandbox.write("teacher.uttt", sandbox.bytes("source/best.uttt"));
    let command =
        format!("{TINY} --run r --data games.txt --teacher teacher.uttt --set selfplay.openings=starts.txt");
    sandbox.run(&command).ok();
    let other_model = include_bytes!("../data/format-2/cells.uttt").to_vec();
    for (name, other) in
        [("games.txt", b"e5 e4".to_vec()), ("starts.txt", b"e5".to_vec()), ("teacher.uttt", other_model)]
    {
        let original = sandbox.bytes(name);
        sandbox.write(name, other);
        for again in
            [&command, "train --run r --set generations=9", "train --from r --run fork --set generations=9"]
        {
            sandbox.run(again).fails(1, "has changed since").logs(name);
        }
        sandbox.run("train --run r").ok().logs("is finished");
        sandbox.write(name, original);
    }
    std::fs::rename(sandbox.path("games.txt"), sandbox.path("moved.txt")).unwrap();
    sandbox.run("train --run r --set generations=9").fails(1, "games.txt");
    // The saved paths do not depend on the folder that the command is given in.
    sandbox.run("train --run r --set generations=9 --data moved.txt").ok();
    let mut elsewhere = sandbox.command("train --run ../r --set generations=10");
    assert!(elsewhere.current_dir(sandbox.path("match")).output().unwrap().status.success());
}

#[test]
fn a_bad_source_is_named_with_its_place_and_nothing_is_written() {
    let sandbox = with_sources();
    sandbox.write(
        "illegal.txt",
        ["e5 d4", "e5 e5"].map(|moves| format!("uttt-record: 1\nmoves: {moves}\nresult: x\n")).concat(),
    );
    sandbox.write("open.txt", "e5 d4\n");
    sandbox.write("empty.txt", "");
    sandbox.write("short.npz", &sandbox.bytes("source.npz")[..5000]);
    let mut damaged = sandbox.bytes("source.npz");
    let middle = damaged.len() / 2;
    damaged[middle] ^= 1;
    sandbox.write("damaged.npz", damaged);
    for (flags, message) in [
        ("--data damaged.npz", "cannot be read"),
        ("--data source illegal.txt", "illegal.txt: game 2, line 5"),
        ("--data open.txt", "have no result, and need a --teacher"),
        ("--data empty.txt", "it has no game"),
        ("--data absent", "absent"),
        ("--data short.npz", "not a whole .npz"),
        ("--data source --rules codingame", "game 1: it has standard rules"),
        ("--set selfplay.openings=illegal.txt", "illegal.txt"),
    ] {
        sandbox.run(&format!("{TINY} --run no {flags}")).fails(1, message);
    }
    for (flags, message) in [
        (ALONE, "unless there is --data"),
        ("--teacher champion --set learner.value_blend=0.5", "no teacher labels"),
        ("--set data.games=5", "data.games needs --data"),
    ] {
        sandbox.run(&format!("{TINY} --run no {flags}")).fails(2, message);
    }
    assert!(!sandbox.path("no").exists());
    sandbox.run("train --run source --data source --set generations=9").fails(1, "its own data");
    sandbox.run("train --run source --teacher source --set generations=9").fails(1, "would change it");
    sandbox
        .run(&format!(
            "{TINY} --run relabelled --data source open.txt --rules codingame --teacher champion@1"
        ))
        .ok();
}

#[test]
fn a_share_of_the_games_starts_along_the_users_records() {
    let sandbox = Sandbox::new();
    let lost = "e5 d4 b2 e4 e2 e6 e8 d5 b5 f5 h5 d6";
    sandbox.write("lost.txt", format!("moves: {lost}\nresult: o\n"));
    let flags = "--set selfplay.openings=lost.txt --set selfplay.random_moves=0 --set selfplay.games=100";
    sandbox.run(&format!("{TINY} --run r {flags}")).ok();
    let openings = Vec::from_iter(last_games(&sandbox, "r").iter().map(|game| game.opening.notation()));
    assert!(openings.iter().all(|opening| lost.starts_with(opening)));
    assert!((25..65).contains(&openings.iter().filter(|opening| !opening.is_empty()).count()));
}

#[test]
fn records_become_arrays_that_teach_what_the_records_do() {
    let sandbox = with_sources();
    sandbox.run("export match/games.txt --out match.npz").ok().logs("of 40 games");
    for (run, source) in [("a", "match"), ("b", "match.npz")] {
        sandbox.run(&format!("{TINY} --run {run} {ALONE} --data {source}")).ok();
    }
    assert!(models(&sandbox, "a") == models(&sandbox, "b"));
}

#[test]
fn a_sweep_compares_networks_on_one_set_of_games() {
    let sandbox = with_sources();
    let flags =
        "--data source --teacher champion@1 --vary network.width=16,32 --seeds 1 --games 2 --out s --json";
    let table = sandbox.run(&format!("{} {ALONE} {flags}", TINY.replace("train", "sweep"))).json();
    let loss = |row: usize| table["rows"][row]["held_out"]["policy"].as_f64().unwrap();
    assert!(loss(0) > 0.0 && loss(1) > 0.0 && loss(0) != loss(1));
}
