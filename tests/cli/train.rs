//! `uttt train`: that it learns, repeats exactly, resumes, and refuses bad settings.

use std::time::Duration;
use std::{fs, thread};

use rustix::process::Signal;
use serde_json::Value;

use crate::sandbox::{Sandbox, wait_until};

/// A run of a fraction of a second.
const TINY: &str = "train --config smoke --set generations=8 --set selfplay.games=30 \
    --set evaluation.games=2 --set evaluation.selection_games=4 --set evaluation.simulations=8";

fn metrics(sandbox: &Sandbox, run: &str) -> Vec<Value> {
    let text = sandbox.text(&format!("{run}/metrics.jsonl"));
    text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

/// The best model and the newest one, which shows a difference even if no model was promoted after it arose.
fn models(sandbox: &Sandbox, run: &str) -> [Vec<u8>; 2] {
    sandbox.run(&format!("export {run}/checkpoints/gen-000008.ckpt --out {run}.uttt --force")).ok();
    [sandbox.bytes(&format!("{run}/best.uttt")), sandbox.bytes(&format!("{run}.uttt"))]
}

fn unbroken(sandbox: &Sandbox) -> [Vec<u8>; 2] {
    sandbox.run(&format!("{TINY} --run whole --threads 1")).ok();
    models(sandbox, "whole")
}

#[test]
fn a_short_run_clearly_beats_its_untrained_self() {
    let sandbox = Sandbox::new();
    sandbox.run("train --config smoke").ok().prints("play runs/smoke/best.uttt").logs("generation 1/");
    // The newest model is tested, so that selection cannot hide a learner that gets worse.
    let rows = metrics(&sandbox, "runs/smoke");
    let [first, last] =
        [0, rows.len()].map(|number| format!("runs/smoke/checkpoints/gen-{number:06}.ckpt@32"));
    let result = sandbox.run(&format!("gauntlet {last} --against {first} --games 200 --json")).json();
    assert!(result["pairings"][0]["score"].as_f64().unwrap() > 0.85, "{result}");

    for row in rows {
        let count = |key: &str| row[key].as_f64().unwrap();
        assert!(count("distinct_positions") > 0.8 * count("positions"));
        assert!((30.0..70.0).contains(&count("game_length")));
        assert_eq!(count("x_wins") + count("o_wins") + count("draws"), count("games"));
        assert!(count("x_wins") > 0.0 && count("o_wins") > 0.0 && count("samples") > 0.0);
        assert!(count("drift") < 0.05);
    }
}

#[test]
fn the_thread_count_changes_nothing_and_the_seed_does() {
    let sandbox = Sandbox::new();
    let expected = unbroken(&sandbox);
    for (run, flags, is_same) in
        [("two", "--threads 2", true), ("many", "--threads 64", true), ("other", "--seed 2", false)]
    {
        sandbox.run(&format!("{TINY} --run {run} {flags}")).ok();
        assert_eq!(models(&sandbox, run) == expected, is_same, "{flags}");
    }
}

#[test]
fn a_run_that_is_killed_again_and_again_ends_the_same() {
    let sandbox = Sandbox::new();
    let expected = unbroken(&sandbox);
    let mut kills = 0;
    loop {
        let running = sandbox.start(&format!("{TINY} --run broken"));
        thread::sleep(Duration::from_millis(3 * kills));
        if running.signal(Signal::KILL).code == Some(0) {
            break;
        }
        kills += 1;
    }
    assert!(kills > 2 && models(&sandbox, "broken") == expected);
    let generations: Vec<Value> =
        metrics(&sandbox, "broken").iter().map(|row| row["generation"].clone()).collect();
    assert_eq!(generations, Vec::from_iter(1..=8));
}

#[test]
fn ctrl_c_says_how_to_resume_and_a_second_trainer_is_refused() {
    let sandbox = Sandbox::new();
    for signal in [Signal::INT, Signal::TERM] {
        let done = metrics(&sandbox, "long").len();
        let running = sandbox.start(&format!("{TINY} --run long --set generations=100000"));
        wait_until(|| metrics(&sandbox, "long").len() > done + 1);
        sandbox.run("train --run long").fails(1, "another trainer");
        running.signal(signal).fails(1, "train --run long");
    }
}

#[test]
fn a_finished_run_reports_and_can_be_extended() {
    let sandbox = Sandbox::new();
    let expected = unbroken(&sandbox);
    sandbox.run("train --run whole").ok().logs("is finished").prints("The best model is generation");
    assert!(models(&sandbox, "whole") == expected);
    sandbox.run("train --run whole --set generations=9").ok().logs("generations changes from 8 to 9");
    sandbox.write(
        "whole/config.toml",
        sandbox.text("whole/config.toml").replace("generations = 9", "generations = 10"),
    );
    sandbox.run("train --run whole").ok();
    assert_eq!(metrics(&sandbox, "whole").len(), 10);
    sandbox.run("train --run whole --seed 5").fails(1, "seed = 1, which cannot change to 5");
}

#[test]
fn a_damaged_checkpoint_falls_back_and_damaged_games_are_skipped() {
    let sandbox = Sandbox::new();
    let expected = unbroken(&sandbox);
    let spoil = |name: &str| {
        let mut bytes = sandbox.bytes(name);
        bytes[1000] ^= 1;
        sandbox.write(name, bytes);
    };
    spoil("whole/checkpoints/gen-000008.ckpt");
    sandbox.run("train --run whole").ok().logs("gen-000008.ckpt is damaged");
    assert!(models(&sandbox, "whole") == expected);
    spoil("whole/games/gen-000008.games");
    sandbox.run("train --run whole --set generations=9").ok().logs("gen-000008.games");
}

#[test]
fn a_run_can_start_from_a_model() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{TINY} --run on --init champion --set generations=1")).ok();
    sandbox.run("export champion --out champion.uttt").ok();
    sandbox.run("export on/checkpoints/gen-000000.ckpt --out start.uttt").ok();
    assert!(sandbox.bytes("start.uttt") == sandbox.bytes("champion.uttt"));
}

#[test]
fn an_outside_engine_can_rate_a_run() {
    let sandbox = Sandbox::new();
    sandbox.write("bot.sh", "exec \"$UTTT\" engine randy");
    sandbox.run(&format!("{TINY} --run r --set 'evaluation.opponents=[\"ugi:sh bot.sh@1\"]'")).ok();
    assert_eq!(metrics(&sandbox, "r")[7]["evaluation"]["scores"][0]["opponent"], "ugi:sh bot.sh@1");
}

#[test]
fn a_bad_setting_fails_before_any_work() {
    let sandbox = Sandbox::new();
    for (setting, message) in [
        ("selfplay.gmaes=5", "selfplay.games"),
        ("learner.learning_rate=1e6", "learner.learning_rate must be"),
        ("learner.learning_rate=nan", "learner.learning_rate must be"),
        ("learner.reuse=0", "learner.reuse must be"),
        ("generations=0", "generations must be"),
        ("selfplay.games=-1", "selfplay.games"),
        ("network.width=100", "32 or 64"),
        ("generations", "KEY=VALUE"),
    ] {
        sandbox.run(&format!("train --set {setting}")).fails(2, message);
    }
    sandbox.run("train --config quikc").fails(2, "quick, smoke, standard");
    sandbox.write("mine.toml", "[selfplay]\nsimulatons = 5\n");
    sandbox.run("train --config mine.toml").fails(1, "selfplay.simulations");
    sandbox.run("train --set 'evaluation.opponents=[\"ugi:./absent\"]'").fails(1, "did not start");
    assert!(!sandbox.path("runs").exists());
}

#[test]
fn a_folder_of_other_files_is_not_overwritten() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("mine")).unwrap();
    sandbox.write("mine/config.toml", "precious = true");
    sandbox.run("train --config smoke --run mine").fails(1, "does not belong to a uttt run");
    assert_eq!(sandbox.text("mine/config.toml"), "precious = true");
}
