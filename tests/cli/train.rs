//! `uttt train`: that it learns, repeats exactly, can be extended, and refuses bad settings.

use std::fs;

use crate::runs::{TINY, metrics, models, unbroken};
use crate::sandbox::Sandbox;

#[test]
fn a_short_run_clearly_beats_its_untrained_self() {
    let sandbox = Sandbox::new();
    let ended = sandbox.run("train --config smoke").ok().prints("play runs/smoke/best.uttt");
    assert!(!ended.logs("generation 1/").log.contains("warning"));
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
        assert!(count("drift") < 0.15);
    }
}

#[test]
fn a_network_in_16_bits_plays_closer_to_its_floats_than_one_in_bytes_must() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{TINY} --run r --set network.architecture=cells-1")).ok();
    let drifts = Vec::from_iter(metrics(&sandbox, "r").iter().map(|row| row["drift"].as_f64().unwrap()));
    assert!(drifts.len() == 8 && drifts.iter().all(|&drift| drift < 0.05), "{drifts:?}");
}

#[test]
fn the_thread_count_changes_nothing_and_the_seed_does() {
    let sandbox = Sandbox::new();
    let expected = unbroken(&sandbox, "");
    for (run, flags, is_same) in [
        ("two", "--threads 2", true),
        ("three", "--threads 3", true),
        ("many", "--threads 64", true),
        ("other", "--seed 2", false),
    ] {
        sandbox.run(&format!("{TINY} --run {run} {flags}")).ok();
        assert_eq!(models(&sandbox, run) == expected, is_same, "{flags}");
    }
}

#[test]
fn a_run_says_where_its_time_went() {
    let sandbox = Sandbox::new();
    let flags = "--set generations=2 --set selfplay.simulations=2 --set learner.reuse=100";
    let ended = sandbox.run(&format!("{TINY} --run r --threads 1 {flags}")).ok();
    // Which of these is true depends on what else the machine is doing.
    assert!(["the learner limits the run", "other programs"].iter().any(|advice| ended.out.contains(advice)));
    for row in metrics(&sandbox, "r") {
        let cpu = |stage: &str| row["work"]["cpu_seconds"][stage].as_f64().unwrap();
        assert!(
            cpu("self_play") > 0.0 && cpu("recording") > 0.0 && cpu("learner") > cpu("self_play"),
            "{row}"
        );
        assert!(row["work"]["chain_seconds"].as_f64().unwrap() > 0.0);
    }
}

#[test]
fn a_finished_run_reports_and_can_be_extended() {
    let sandbox = Sandbox::new();
    let expected = unbroken(&sandbox, "");
    sandbox.run("train --run whole").ok().logs("is finished").prints("The best model is generation");
    assert!(models(&sandbox, "whole") == expected);
    sandbox.run("train --run whole --set generations=9").ok().logs("generations changes from 8 to 9");
    sandbox.write(
        "whole/config.toml",
        sandbox.text("whole/config.toml").replace("generations = 9", "generations = 10"),
    );
    sandbox.run("train --run whole").ok();
    assert_eq!(metrics(&sandbox, "whole").len(), 10);
    sandbox.write("mine.toml", "[selfplay]\ngames = 31\n");
    sandbox.run("train --run whole --config mine.toml").fails(1, "selfplay.games = 31, but the run has 30");
    sandbox.run("train --run whole --seed 5").fails(1, "seed = 1, which cannot change to 5");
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
#[cfg_attr(not(unix), ignore = "it needs Unix")]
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
        ("network.width=100", "a multiple of 16 up to 128"),
        ("generations", "KEY=VALUE"),
    ] {
        sandbox.run(&format!("train --set {setting}")).fails(2, message);
    }
    sandbox.run("train --set selfplay.games=5 --max-time 0s").fails(2, "above zero");
    sandbox.run("train --config quikc").fails(2, "quick, smoke, blitz");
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

#[test]
fn a_device_that_cannot_be_had_fails_before_any_work() {
    let sandbox = Sandbox::new();
    sandbox.run("train --device cuda").fails(2, "the devices are cpu, gpu");
    let remedy = if cfg!(feature = "wgpu") { "try --device gpu" } else { "--features wgpu" };
    sandbox.run("train --device gpu:99").fails(1, remedy);
    assert!(!sandbox.path("runs").exists());
}

/// It needs a software graphics driver, such as Mesa's for Vulkan.
#[cfg(feature = "wgpu")]
#[test]
fn a_run_moves_between_the_cpu_and_wgpu_with_the_same_losses() {
    let sandbox = Sandbox::new();
    unbroken(
        &sandbox,
        "--set generations=1 --set selfplay.games=4 --set learner.batch=64 --set learner.reuse=1",
    );
    // Both devices go on from one checkpoint: first the CPU's, then wgpu's.
    for (generation, from) in [(2, "whole"), (3, "software-2")] {
        let [cpu, wgpu] = ["cpu", "software"].map(|device| {
            let run = format!("{device}-{generation}");
            sandbox.copy(from, &run);
            let ended = sandbox
                .run(&format!("train --run {run} --set generations={generation} --device {device}"))
                .ok();
            assert_eq!(ended.log.contains("is slower than the CPU"), device == "software");
            metrics(&sandbox, &run).pop().unwrap()
        });
        for key in ["policy_loss", "value_loss"] {
            assert!((cpu[key].as_f64().unwrap() - wgpu[key].as_f64().unwrap()).abs() < 1e-3, "{cpu} {wgpu}");
        }
    }
}

#[test]
fn an_unknown_setting_gets_a_suggestion_only_if_one_is_near() {
    let ended = Sandbox::new().run("train --set learner.nesterov=x").fails(2, "there are learner.batch");
    assert!(!ended.log.contains("closest"));
    Sandbox::new().run("train --set learner.optimizer=sgd").fails(2, "must be soap, adamw or muon");
}
