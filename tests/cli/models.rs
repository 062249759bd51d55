//! Model files, `uttt export`, and the naming of players.

use uttt_bot::{Bot, Game, Limit, Rules};

use crate::sandbox::{Sandbox, uttt};

#[test]
fn an_export_plays_like_its_source_in_the_binary_and_in_the_library() {
    let sandbox = Sandbox::new();
    sandbox.run("export champion --out bots/mine.uttt").ok().logs("play bots/mine.uttt");
    let analyze =
        |player: &str| sandbox.run(&format!("analyze --moves 'e5 d4' --player {player}@500 --json")).json();
    let expected = analyze("champion");
    assert_eq!(analyze("bots/mine.uttt"), expected);
    let game = Game::parse(Rules::Standard, "e5 d4").unwrap();
    let analysis =
        Bot::load(sandbox.path("bots/mine.uttt")).unwrap().analyze(game.position(), Limit::Nodes(500));
    assert_eq!(analysis.unwrap().best_move.to_string(), expected["best_move"]);
}

#[test]
fn an_export_overwrites_nothing_unless_forced() {
    let sandbox = Sandbox::new();
    sandbox.write("notes.txt", "precious");
    sandbox.run("export champion --out notes.txt").fails(1, "--force");
    sandbox.run("export absent.uttt --out notes.txt --force").fails(1, "absent.uttt");
    sandbox.run("export greedy --out notes.txt --force").fails(2, "has no model");
    assert_eq!(sandbox.text("notes.txt"), "precious");
    sandbox.run("export champion --out notes.txt --force").ok();
    sandbox.run("analyze --player notes.txt@1").ok();
}

#[test]
fn each_kind_of_bad_model_has_its_own_message() {
    let sandbox = Sandbox::new();
    sandbox.run("export champion --out good.uttt").ok();
    let good = sandbox.bytes("good.uttt");
    let changed = |place: usize| [&good[..place], &[good[place] ^ 64], &good[place + 1..]].concat();
    let mut newer = changed(8)[..good.len() - 4].to_vec();
    newer.extend(crc32fast::hash(&newer).to_le_bytes());
    for (bytes, message) in [
        (Vec::new(), "empty"),
        (b"<html>Not found</html>".to_vec(), "not a uttt model"),
        (good[..good.len() / 2].to_vec(), "damaged"),
        (changed(5000), "damaged"),
        (newer, "upgrade uttt"),
    ] {
        sandbox.write("bad.uttt", bytes);
        sandbox.run("play bad.uttt").fails(1, message).logs("bad.uttt");
    }
}

#[test]
fn a_bad_player_is_wrong_usage() {
    uttt("play jardinreo").fails(2, "did you mean jardinero?");
    uttt("gauntlet champion@0").fails(2, "not a limit");
    uttt("gauntlet champion --games 3").fails(2, "even number");
    uttt("engine ugi:").fails(2, "needs a command");
}

/// `bindings/python/tests/test_arrays.py` reads the arrays.
#[test]
fn games_are_exported_from_a_run_alone_and_replace_nothing() {
    let sandbox = Sandbox::new();
    sandbox.copy(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/format-1/run"), "run");
    let export = |source: &str| sandbox.run(&format!("export {source} --format npz --out arrays/games.npz"));
    export("champion").fails(2, "name a run's directory");
    export("absent").fails(1, "cannot use absent");
    export("run").ok().logs("of 24 games");
    export("run").fails(1, "--force");
    let whole = sandbox.bytes("arrays/games.npz");
    sandbox.write("run/games/gen-000002.games", "spoiled");
    export("run --force").fails(1, "gen-000002.games");
    assert_eq!((sandbox.bytes("arrays/games.npz"), sandbox.files("arrays").len()), (whole, 1));
}
