//! Games as other programs write them.

use uttt_game::{Game, Outcome, Record, Rules, Side};

const RULES: Rules = Rules::Standard;

#[test]
fn every_form_of_a_game_gives_its_moves_as_a_list_and_as_a_record() {
    for text in [
        "1. e5 d4\n2. b2 f6\n",
        "1.e5 1...d4 2.b2 2... f6 *",
        "1) e5 2) d4 3) b2 4) f6",
        "1,e5,d4\n2,b2,f6",
        "1. e5! {best: by far,\n note: none} d4 $2 (1... f4 (1... e4) 2. h2) 2. b2?! f6 1-0",
        "[Event \"Club: night\"]\n[Result \"*\"]\n\n1. e5 d4 2. b2 f6 *",
        "4 4\n3 3\n1 1\n5 5\n",
        "-1 -1\n1. 4 4\n2. 3 3\n3. 1 1\n4. 5 5",
        "[(4, 4), (3, 3), (1, 1), (5, 5)]",
        "['e5', 'd4', \"b2\", \"f6\"]",
        "position startpos moves e5 d4 b2 f6",
        "https://uttt.ai/init?actions=x40o36x4o44\n",
        "uttt.ai/init?mode=1&ACTIONS=X40O36X4O44&side=o#top",
    ] {
        assert_eq!(Game::parse(RULES, text).map(|game| game.notation()), Ok("e5 d4 b2 f6".into()), "{text}");
        let records = Record::parse_all(text, RULES.into()).unwrap();
        assert_eq!(
            Vec::from_iter(records.iter().map(|record| record.game.notation())),
            ["e5 d4 b2 f6"],
            "{text}"
        );
    }
}

#[test]
fn a_fault_in_any_form_is_named_and_not_skipped() {
    for (text, message) in [
        ("4 4 3", "move 2: `3` is not a move"),
        ("4 4 9 3", "move 2: `9 3` is not a move"),
        ("e5 7 d4", "move 2: `7` is not a move"),
        ("e5 {open d4", "move 2: `{open` is not a move"),
        ("e5 (open d4", "move 2: `(open` is not a move"),
        ("?actions=x40o99", "move 2: `99` is not a move"),
        ("?actions=x40o0", "move 2: a1 is illegal"),
    ] {
        assert!(Game::parse(RULES, text).unwrap_err().to_string().starts_with(message), "{text}");
    }
}

#[test]
fn a_file_of_tagged_games_keeps_each_ones_players_and_result() {
    let text = "[X \"First\"]\n[O \"Second \\\"2\\\"\"]\n[Result \"*\"]\n\n1. e5 *\n\n\
        [White \"Third\"]\n[Result \"0-1\"]\n1. a1 0-1\n[FEN \"9/9/9/5x3/9/9/9/9/9 o 2\"]\n1... g1 1/2-1/2\n\
        https://uttt.ai/init?actions=x40\n";
    let records = Record::parse_all(text, RULES.into()).unwrap();
    let results: Vec<_> = records.iter().map(|record| record.result).collect();
    assert_eq!(results, [None, Some(Outcome::Win(Side::O)), Some(Outcome::Draw), None]);
    assert_eq!(
        [&records[0].tags["x"], &records[0].tags["o"], &records[1].tags["x"]],
        ["First", "Second \"2\"", "Third"]
    );
    assert_eq!(records[2].game.position().ply(), 2);
}

#[test]
fn a_title_above_a_record_is_passed_over_and_moves_there_are_not() {
    let count = |above: &str| {
        Record::parse_all(&format!("{above}\nuttt-record: 1\nmoves: e5"), RULES.into()).map(|all| all.len())
    };
    assert_eq!([count("My games of 2026"), count("e5 d4")], [Ok(1), Ok(2)]);
    assert!(count("e5 oops").is_err());
}
