//! `uttt tune` and `uttt book`, and how players use a book.

use std::collections::BTreeSet;

use crate::sandbox::{Sandbox, tag_values, uttt};

const MODEL: &[u8] = include_bytes!("../data/format-1/quick.uttt");

#[test]
fn tuning_mends_a_bad_constant_and_is_the_same_on_any_threads() {
    let tune =
        "tune champion@30,caution=1,Exploration=0 --vary EXPLORATION=0.4 --rules codingame --games 400";
    let tuned = uttt(&format!("{tune} --threads 1 --json")).json();
    let value = tuned["options"]["exploration"].as_f64().unwrap();
    assert!(value > 0.3, "{tuned}");
    let player = format!("champion@30,caution=1,exploration={value}");
    assert_eq!((&tuned["player"], &tuned["games"]), (&player.as_str().into(), &400.into()));
    uttt(&format!("{tune} --threads 3")).ok().prints(&player).logs("--sprt");
}

#[test]
fn tuning_refuses_what_it_cannot_tune() {
    uttt("tune champion --vary explortion").fails(2, "the closest is `exploration`");
    uttt("tune champion --vary threads").fails(2, "search constants");
    uttt("tune champion --vary caution=0").fails(2, "must be from 0.001");
    uttt("tune champion --vary caution=nan").fails(2, "must be from 0.001");
    uttt("tune champion --vary caution,CAUTION").fails(2, "twice");
    uttt("tune champion --vary max_repeats=0.3").fails(2, "lost to rounding");
    uttt("tune champion --vary virtual_loss").fails(2, "several threads");
    uttt("tune champion@20ms --vary clock_base").fails(2, "needs a clock");
    uttt("tune champion@level=3 --vary exploration").fails(2, "cannot change the games");
    uttt("tune champion@50,solver_effort=0 --vary solver_cells").fails(2, "cannot change the games");
    uttt("tune jardinero --vary caution").fails(2, "frozen");
    uttt("tune ugi:bot --vary caution").fails(2, "has no model");
}

#[test]
fn a_book_is_built_beside_its_model_the_same_on_any_threads_and_goes_with_it() {
    let sandbox = Sandbox::new();
    sandbox.write("mine.uttt", MODEL);
    sandbox.run("book mine.uttt@300 --positions 40 --threads 1").ok().logs("40 positions");
    let book = sandbox.text("mine.book");
    sandbox.run("book mine.uttt@300 --positions 40 --threads 3 --out again.book").ok();
    assert_eq!(sandbox.text("again.book"), book);
    let best = sandbox.run("analyze --player mine.uttt@300 --rules codingame --json").json();
    assert_eq!(book.lines().nth(1), best["best_move"].as_str());
    let before_the_answer = |line: &str| line[..line.len() - 2].to_owned();
    let positions = BTreeSet::from_iter(book.lines().skip(1).map(before_the_answer));
    assert!(positions.len() == 40 && book.lines().count() > 41, "{book}");
    let of_o = positions.iter().filter(|moves| moves.split_whitespace().count() % 2 == 1).count();
    assert!((5..=35).contains(&of_o), "{book}");

    sandbox.run("book mine.uttt@300").fails(1, "--force");
    sandbox.run("book mine.uttt@1s --force").fails(2, "simulations");
    sandbox.run("book champion").fails(2, "--out");
    sandbox.run("export mine.uttt --out copy.uttt").ok();
    assert_eq!(sandbox.text("copy.book"), book);
}

/// A model whose book opens in a corner, which no search does.
fn with_odd_book() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("mine.uttt", MODEL);
    sandbox.write("mine.book", "\u{feff}# Mine\r\n\r\nA1\r\n");
    sandbox
}

#[test]
fn a_book_is_used_in_timed_games_and_wherever_it_is_asked_for() {
    let sandbox = with_odd_book();
    let cases = [("5ms", true), ("1+0", true), ("5ms,book=off", false), ("50", false), ("50,book=on", true)];
    for (number, (parts, is_used)) in cases.into_iter().enumerate() {
        let flags = format!(
            "--against randy --rules codingame --openings none --games 2 --margin 60s --out {number}"
        );
        sandbox.run(&format!("gauntlet mine.uttt@{parts} {flags}")).ok();
        let records = sandbox.text(&format!("{number}/games.txt"));
        let mut games = tag_values(&records, "x").into_iter().zip(tag_values(&records, "moves"));
        let (_, moves) = games.find(|(x, _)| x.starts_with("mine")).unwrap();
        assert_eq!(moves.starts_with("a1"), is_used, "{parts}");
    }
    let best = |parts: &str| {
        sandbox.run(&format!("analyze --player mine.uttt@{parts} --rules codingame --json")).json()
    };
    assert!(best("5ms")["best_move"] != "a1" && best("1,book=on")["best_move"] == "a1");
}

#[test]
fn a_bad_or_changed_book_is_named() {
    let sandbox = with_odd_book();
    let gauntlet = "gauntlet mine.uttt@5,book=on --against randy --games 2 --out games";
    sandbox.run(gauntlet).ok();
    sandbox.write("mine.book", "e5\n");
    sandbox.run(gauntlet).fails(1, "mine.uttt");
    sandbox.write("mine.book", "e5\ne5 a1\n");
    sandbox.run(gauntlet).fails(1, "mine.book: line 2");
}
