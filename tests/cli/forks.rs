//! `uttt train --from`.

use crate::runs::{TINY, metrics, models, unbroken};
use crate::sandbox::Sandbox;

const FORK: &str = "train --from whole/checkpoints/gen-000003.ckpt";

#[test]
fn a_fork_with_no_change_ends_as_its_parent_did_and_leaves_it_untouched() {
    let sandbox = Sandbox::new();
    let expected = unbroken(&sandbox, "--set replay.keep_all=true");
    let parent = || Vec::from_iter(sandbox.files("whole").iter().map(|name| sandbox.bytes(name)));
    let before = parent();
    sandbox.run(&format!("{FORK} --run same")).ok().logs("after generation 3");
    assert!(models(&sandbox, "same") == expected);
    sandbox.run(&format!("{FORK} --run same")).ok().logs("is finished");

    sandbox.run(&format!("{FORK} --run other --set learner.reuse=1")).ok().logs("learner.reuse changes");
    assert!(models(&sandbox, "other")[1] != expected[1]);
    assert_eq!(metrics(&sandbox, "other")[..3], metrics(&sandbox, "whole")[..3]);
    assert_eq!(sandbox.run("report other --json").json()["runs"][0]["parent"]["generation"], 3);
    assert!(parent() == before);
}

#[test]
fn a_fork_keeps_its_network_whichever_the_preset_has() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{TINY} --run old --set network.architecture=cells-1 --set generations=1")).ok();
    sandbox.run(&format!("{TINY} --run fork --from old --set generations=2")).ok().logs("keeps its network");
}

#[test]
fn a_fork_that_cannot_be_made_says_why_and_writes_nothing() {
    let sandbox = Sandbox::new();
    unbroken(&sandbox, "");
    for (flags, message) in [
        ("whole/checkpoints/gen-000002.ckpt", "replay.keep_all=true"),
        ("whole/best.uttt", "use --init"),
        ("whole --set generations=9 --rules codingame", "cannot change"),
        ("whole --set generations=9 --set network.width=64", "cannot change"),
        ("whole --set learner.reuse=1", "raise generations"),
    ] {
        sandbox.run(&format!("train --run fork --from {flags}")).fails(1, message);
    }
    assert!(!sandbox.path("fork").exists());
    sandbox.run("train --from whole").fails(2, "--run");
}
