//! `uttt suite`, and the suites that it made for `models/`.

use crate::sandbox::{Sandbox, Signal, wait_until};

#[test]
fn a_seed_gives_one_suite_on_any_number_of_threads() {
    let sandbox = Sandbox::new();
    let make = |flags: &str| {
        sandbox.run(&format!("suite --positions 40 --open-cells 18 --out s.tsv --force {flags}")).ok();
        sandbox.text("s.tsv")
    };
    let alone = make("--threads 1");
    assert_eq!(alone.lines().count(), 42);
    assert_eq!(make("--threads 7"), alone);
    assert_ne!(make("--seed 2"), alone);
}

#[test]
fn a_suite_is_scored_under_its_own_rules_and_no_others() {
    let sandbox = Sandbox::new();
    sandbox.run("suite --rules codingame --positions 30 --open-cells 12 --out s.tsv").ok();
    let score = sandbox.run("analyze --suite s.tsv --player champion@20000 --json").json();
    assert_eq!((&score["rules"], &score["both"]["kept"]), (&"codingame".into(), &30.into()));
    sandbox.run("analyze --suite s.tsv --rules standard").fails(1, "are for codingame rules");
}

#[test]
fn a_suite_keeps_to_its_limits_and_replaces_no_file_unasked() {
    let sandbox = Sandbox::new();
    sandbox.write("notes.txt", "mine");
    sandbox.run("suite --out notes.txt").fails(1, "--force");
    assert_eq!(sandbox.text("notes.txt"), "mine");
    sandbox.run("suite --open-cells 51 --out s.tsv").fails(2, "from 10 to 50");
    sandbox.run("suite --positions 0 --out s.tsv").fails(2, "100000");
}

#[test]
#[cfg_attr(not(unix), ignore = "it needs Unix")]
fn ctrl_c_ends_a_long_proof() {
    let sandbox = Sandbox::new();
    let running = sandbox.start("suite --open-cells 50 --threads 1 --out new/s.tsv");
    // The folder is made once the command watches for signals.
    wait_until(|| sandbox.path("new").exists());
    running.signal(Signal::Int).fails(1, "interrupted");
}

#[test]
fn the_bundled_suites_agree_with_the_solver() {
    let sandbox = Sandbox::new();
    for (rules, bundled) in [
        ("standard", include_str!("../../models/suite.tsv")),
        ("codingame", include_str!("../../models/suite-codingame.tsv")),
    ] {
        for row in bundled.lines().skip(2).step_by(100) {
            let [moves, value, best_moves] = Vec::from_iter(row.split('\t'))[..] else { panic!("{row}") };
            let solution =
                sandbox.run(&format!("solve --rules {rules} --moves '{moves}' --time 10m --json")).json();
            assert_eq!(solution["value"], value);
            assert_eq!(solution["best_moves"], serde_json::json!(Vec::from_iter(best_moves.split(' '))));
        }
    }
}
