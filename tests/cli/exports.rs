//! An export is the player that was named, and a book serves only its own model.

use crate::sandbox::Sandbox;

#[test]
fn the_champions_book_comes_along_unless_it_is_switched_off() {
    let sandbox = Sandbox::new();
    sandbox.run("export champion --out a.uttt").ok();
    assert_eq!(sandbox.text("a.book"), include_str!("../../models/champion.book"));
    sandbox.run("export champion --rules codingame --out b.uttt").ok();
    assert_eq!(sandbox.text("b.book"), include_str!("../../models/champion-codingame.book"));
    sandbox.run("export champion@book=off --out c.uttt").ok();
    assert!(!sandbox.path("c.book").exists());
}

#[test]
fn a_book_that_names_another_model_is_neither_played_nor_passed_on() {
    let sandbox = Sandbox::with_inputs();
    sandbox.run("export champion@book=off --rules codingame --out mine.uttt").ok();
    sandbox.run("book mine.uttt@20 --positions 2").ok();
    sandbox.write("mine.book", format!("{}\na1\n", sandbox.text("mine.book").lines().next().unwrap()));
    let opening = || sandbox.run_with_input("engine mine.uttt", "go movetime 5\n").ok();
    opening().prints("bestmove a1");

    sandbox.write("mine.uttt", sandbox.bytes("codingame.uttt"));
    assert!(!opening().logs("made for another model").out.contains("bestmove a1"));
    sandbox.run("analyze --player mine.uttt@5,book=on").fails(1, "made for another model");
    sandbox.run("export mine.uttt --out copy.uttt").ok().logs("made for another model");
    assert!(!sandbox.path("copy.book").exists());
}

#[test]
fn a_damaged_book_counts_only_where_it_would_be_used() {
    let sandbox = Sandbox::with_inputs();
    sandbox.write("standard.book", "e5 a1\n");
    sandbox.run("analyze --player standard.uttt@5ms").ok();
    sandbox.run("gauntlet standard.uttt@1ms,book=off standard.uttt@5 --against randy --games 2").ok();
    sandbox.run("gauntlet standard.uttt@1ms --against randy --games 2").fails(1, "standard.book: line 1");
}

#[test]
fn what_a_file_cannot_hold_is_refused_and_its_name_picks_its_format() {
    let sandbox = Sandbox::with_inputs();
    sandbox.run("export standard.uttt@level=3 --out a.uttt").fails(2, "play it as a.uttt@level=3");
    sandbox.run("export standard.uttt --rules codingame --out a.uttt").fails(2, "trained for standard");
    sandbox.run("export champion@level=3 --out a.rs").fails(2, "leave out level");
    sandbox.run("export champion --out a.onnx").fails(2, "writes no .onnx");
    assert!(["a.uttt", "a.rs", "a.onnx"].iter().all(|name| !sandbox.path(name).exists()));
    sandbox.run("export codingame.uttt --out a.rs").ok();
    assert!(sandbox.text("a.rs").contains("rustc -O"));
}

#[test]
fn a_place_that_cannot_be_written_is_refused_before_the_work() {
    let sandbox = Sandbox::with_inputs();
    std::fs::create_dir(sandbox.path("folder")).unwrap();
    for out in ["standard.uttt/mine.book", "folder"] {
        sandbox.run(&format!("book champion@4000000000 --out {out}")).fails(1, "cannot write");
    }
}

#[test]
fn the_top_level_is_refused_too_and_a_model_without_its_book_is_not_put_beside_one() {
    let sandbox = Sandbox::new();
    sandbox.run("export champion@level=12 --out bot.rs").fails(2, "leave out level");
    sandbox.run("export champion --out a.uttt").ok();
    sandbox.run("export champion@book=off --out a.uttt --force").fails(1, "a.book");
}
