//! A run that is left alone: kills, time limits, damaged files, a full disk, and growth.

use std::process::Command;
use std::time::Duration;
use std::{fs, thread};

use serde_json::Value;

use crate::runs::{TINY, metrics, models, unbroken};
use crate::sandbox::{BINARY, Running, Sandbox, Signal, wait_until};

#[test]
fn a_run_that_is_killed_again_and_again_ends_the_same() {
    let sandbox = Sandbox::new();
    let expected = unbroken(&sandbox, "");
    let mut kills = 0;
    loop {
        let running = sandbox.start(&format!("{TINY} --run broken"));
        thread::sleep(Duration::from_millis(3 * kills));
        if running.signal(Signal::Kill).code == Some(0) {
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
#[cfg_attr(not(unix), ignore = "it needs Unix")]
fn ctrl_c_says_how_to_resume_and_a_second_trainer_is_refused() {
    let sandbox = Sandbox::new();
    for signal in [Signal::Int, Signal::Term] {
        let done = metrics(&sandbox, "long").len();
        let running = sandbox.start(&format!("{TINY} --run long --set generations=100000"));
        wait_until(|| metrics(&sandbox, "long").len() > done + 1);
        sandbox.run("train --run long").fails(1, "another trainer");
        running.signal(signal).fails(1, "train --run long");
    }
}

#[test]
fn max_time_stops_a_run_cleanly_and_the_same_command_finishes_it() {
    let sandbox = Sandbox::new();
    let expected = unbroken(&sandbox, "");
    let mut stops = 0;
    while sandbox
        .run(&format!("{TINY} --run timed --max-time {}ms", 1 + 30 * stops))
        .ok()
        .out
        .contains("train --run timed")
    {
        stops += 1;
    }
    assert!(stops > 0 && models(&sandbox, "timed") == expected);
}

/// Each of these phases would take hours.
#[test]
fn a_stop_waits_for_no_long_phase() {
    for settings in [
        "--set selfplay.simulations=100000 --set selfplay.games=100000",
        "--set learner.reuse=1000 --set learner.batch=1",
        "--set evaluation.simulations=1000000 --set evaluation.games=100000",
    ] {
        let ended = Sandbox::new().run(&format!("{TINY} {settings} --threads 1 --max-time 500ms")).ok();
        ended.logs("no generation ended").prints("after generation 0");
    }
}

#[test]
fn a_truncated_or_flipped_file_of_any_kind_loses_no_more_than_a_generation() {
    let sandbox = Sandbox::new();
    let expected = unbroken(&sandbox, "");
    // As a kill just before the last checkpoint leaves it.
    fs::remove_file(sandbox.path("whole/checkpoints/gen-000008.ckpt")).unwrap();
    let spoilers: [fn(&mut Vec<u8>); 4] = [
        |bytes| bytes.clear(),
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes[0] ^= 1,
        |bytes| *bytes.iter_mut().nth_back(300).unwrap() ^= 128,
    ];
    for (number, spoil) in spoilers.into_iter().enumerate() {
        for (file, note) in [
            ("checkpoints/gen-000007.ckpt", "gen-000007.ckpt is damaged; falling back"),
            ("games/gen-000007.games", "gen-000007.games is damaged; playing its games again"),
            ("best.uttt", "Resuming"),
            ("metrics.jsonl", "Resuming"),
            ("events.out.tfevents.uttt", "Resuming"),
        ] {
            let run = format!("{number}-{}", &file[..4]);
            sandbox.copy("whole", &run);
            let mut bytes = sandbox.bytes(&format!("{run}/{file}"));
            spoil(&mut bytes);
            sandbox.write(&format!("{run}/{file}"), bytes);
            sandbox.run(&format!("train --run {run}")).ok().logs(note);
            assert!(models(&sandbox, &run) == expected, "{run}");
        }
    }

    let config = sandbox.text("whole/config.toml");
    for damaged in [&config[..config.find("[learner]").unwrap() + 5], &config.replace("reuse", "reusd")] {
        sandbox.write("whole/config.toml", damaged);
        sandbox.run("train --run whole").fails(1, "config.toml").logs("delete it to resume");
    }
    fs::remove_file(sandbox.path("whole/config.toml")).unwrap();
    sandbox.run("train --run whole").ok();
    assert!(models(&sandbox, "whole") == expected && sandbox.text("whole/config.toml") == config);
}

#[test]
fn a_run_whose_games_are_gone_goes_on_and_one_with_no_sound_checkpoint_is_left_alone() {
    let sandbox = Sandbox::new();
    unbroken(&sandbox, "");
    fs::remove_dir_all(sandbox.path("whole/games")).unwrap();
    sandbox.run("train --run whole --set generations=9").ok().logs("going on without 4 absent");
    let best = sandbox.bytes("whole/best.uttt");
    sandbox.files("whole/checkpoints").iter().for_each(|name| sandbox.write(name, "UTTTCKPT"));
    sandbox.run("train --run whole").fails(1, "--init");
    assert!(sandbox.bytes("whole/best.uttt") == best);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_a_clear_error_and_the_run_resumes_once_there_is_room() {
    let sandbox = Sandbox::new();
    let expected = unbroken(&sandbox, "");
    for folder in ["full/games", "full/checkpoints"] {
        fs::create_dir_all(sandbox.path(folder)).unwrap();
    }
    for file in ["full/games/gen-000003.games", "full/checkpoints/gen-000005.ckpt"] {
        std::os::unix::fs::symlink("/dev/full", sandbox.path(file)).unwrap();
        sandbox.run(&format!("{TINY} --run full")).fails(1, file).logs("No space left").logs("make room");
        fs::remove_file(sandbox.path(file)).unwrap();
    }
    // With a limit on the size of files, a write fails halfway through.
    let mut limited = Command::new("sh");
    limited.args(["-c", r#"trap '' XFSZ; ulimit -f 200; exec "$0" train --run full"#, BINARY]);
    Running::start(limited.current_dir(sandbox.path(""))).wait().fails(1, "gen-000005.ckpt");
    sandbox.run("train --run full").ok().logs("after generation 4");
    assert!(models(&sandbox, "full") == expected);
    let count = |run: &str| sandbox.files(run).iter().filter(|name| !name.contains("tfevents")).count();
    assert_eq!(count("full"), count("whole"));
}

#[cfg(target_os = "linux")]
#[test]
fn memory_is_flat_and_disk_use_is_bounded_once_the_window_is_full() {
    let sandbox = Sandbox::new();
    let settings = "--set generations=9999 --set selfplay.games=10 --set replay.generations=4 --set checkpoints.milestones=2 --set evaluation.every=20";
    // With more threads, the peak depends on which of them have had the largest tasks so far.
    let mut running = sandbox.start_logged(&format!("{TINY} {settings} --run long --threads 1"), "log");
    let status = format!("/proc/{}/status", running.id());
    let peak_kib_after = |generation: u32| {
        sandbox.await_text("log", &format!("generation {generation}/"));
        let text = fs::read_to_string(&status).unwrap();
        let line = text.lines().find(|line| line.starts_with("VmHWM")).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap()
    };
    let early = peak_kib_after(40);
    let late = peak_kib_after(160);
    // The allocator frees by the clock, which moves the peak by up to 25 MiB. `scripts/growth.py` looks for slower leaks.
    assert!(late < early + (40 << 10), "{early} KiB, then {late} KiB");
    running.signal(Signal::Term);
    // The milestones and the newest three; the window, and the games that the two older of those need.
    assert_eq!(sandbox.files("long/games").len(), 4 + 2);
    assert!(sandbox.files("long/checkpoints").len() <= 2 + 3);
}
