//! Which directory a run gets, and what happens when that directory is not as a trainer needs it.

use std::fs;
use std::process::Command;

use crate::runs::{TINY, metrics};
use crate::sandbox::{Running, Sandbox, Signal, wait_until};

fn contents(sandbox: &Sandbox, run: &str) -> Vec<Vec<u8>> {
    let mut names = sandbox.files(run);
    names.sort();
    names.iter().map(|name| sandbox.bytes(name)).collect()
}

#[test]
fn a_change_to_a_finished_run_starts_another_or_is_refused_and_never_touches_it() {
    let sandbox = Sandbox::new();
    sandbox.run(TINY).ok();
    let before = contents(&sandbox, "runs/smoke");
    for change in ["--set learner.learning_rate=0.001", "--set rules=codingame", "--init champion"] {
        sandbox.run(&format!("{TINY} {change}")).ok().logs("Training in runs/smoke-");
        sandbox.run(&format!("{TINY} {change}")).ok().logs("runs/smoke-").logs("is finished");
        sandbox.run(&format!("{TINY} {change} --set generations=9")).ok().logs("Resuming runs/smoke-");
        sandbox.run(&format!("{TINY} {change} --run runs/smoke")).fails(1, "with --run");
    }
    assert!(contents(&sandbox, "runs/smoke") == before && sandbox.path("runs/smoke-codingame").exists());
    sandbox.run(TINY).ok().logs("runs/smoke is finished");
    sandbox
        .run(&format!("{TINY} --set generations=9 --set learner.reuse=2"))
        .ok()
        .logs("Resuming runs/smoke after");
}

#[test]
fn a_run_from_the_champion_takes_the_one_for_its_rules() {
    let sandbox = Sandbox::new();
    sandbox.run("export champion --rules codingame --out champion.uttt").ok();
    sandbox.run(&format!("{TINY} --run on --init champion --set generations=1 --set rules=codingame")).ok();
    sandbox.run("export on/checkpoints/gen-000000.ckpt --out start.uttt").ok();
    assert!(sandbox.bytes("start.uttt") == sandbox.bytes("champion.uttt"));
}

#[test]
#[cfg_attr(not(unix), ignore = "it needs Unix")]
fn a_trainer_whose_run_is_replaced_stops_and_writes_nothing_there() {
    let sandbox = Sandbox::new();
    let mut old =
        sandbox.start(&format!("{TINY} --run r --set generations=100 --set selfplay.games=1000 --seed 2"));
    wait_until(|| {
        ["r/checkpoints/gen-000000.ckpt", "r/events.out.tfevents.uttt"]
            .iter()
            .all(|file| sandbox.path(file).exists())
    });
    old.send_signal(Signal::Stop);
    fs::remove_dir_all(sandbox.path("r")).unwrap();
    sandbox.run(&format!("{TINY} --run r")).ok();
    let before = contents(&sandbox, "r");
    old.signal(Signal::Cont).fails(1, "was deleted, moved or replaced");
    assert!(contents(&sandbox, "r") == before);
}

#[test]
fn a_finished_run_that_cannot_be_written_still_shows_its_results() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{TINY} --run r")).ok();
    // Permissions do not bind root, but nobody can open a directory for writing.
    fs::remove_file(sandbox.path("r/run.lock")).unwrap();
    fs::create_dir(sandbox.path("r/run.lock")).unwrap();
    sandbox.run("train --run r").ok().prints("The best model is generation");
    sandbox.run("train --run r --set generations=9").fails(1, "cannot write r/run.lock");
    assert_eq!(metrics(&sandbox, "r").len(), 8);
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_system_with_no_locks_is_named_as_the_cause() {
    let sandbox = Sandbox::new();
    sandbox
        .write("flock.c", "#include <errno.h>\nint flock(int file, int how) { errno = ENOLCK; return -1; }");
    Running::start(
        Command::new("cc")
            .args(["-shared", "-fPIC", "-o", "flock.so", "flock.c"])
            .current_dir(sandbox.path("")),
    )
    .wait()
    .ok();
    for command in [TINY, "gauntlet randy --out m"] {
        let running = Running::start(sandbox.command(command).env("LD_PRELOAD", sandbox.path("flock.so")));
        running.wait().fails(1, "its file system has no locks").logs("choose a directory on another");
    }
}
