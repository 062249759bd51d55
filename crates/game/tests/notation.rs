//! Positions and records as text.

use uttt_game::{Game, Move, Outcome, Position, Record, Rng, Rules, Side};

fn random_game(seed: u64) -> Game {
    let mut rng = Rng::new(seed);
    let mut game = Game::new(Rules::Standard);
    while let Some(mv) = rng.legal_move(game.position()) {
        game.play(mv).unwrap();
    }
    game
}

fn state(outcome: Option<Outcome>) -> usize {
    [None, Some(Outcome::Win(Side::X)), Some(Outcome::Win(Side::O)), Some(Outcome::Draw)]
        .iter()
        .position(|&known| known == outcome)
        .unwrap()
}

fn foreign_forms(position: &Position) -> [String; 2] {
    let cells = |symbols: &[u8], board| -> String {
        (0..9)
            .map(|cell| symbols[state(position.mark(Move::new(board, cell)).map(Outcome::Win))] as char)
            .collect()
    };
    let boards =
        |symbols: &[u8], glue| (0..9).map(|board| cells(symbols, board)).collect::<Vec<_>>().join(glue);
    let states = |symbols: &[u8]| -> String {
        (0..9).map(|board| symbols[state(position.board_outcome(board))] as char).collect()
    };
    let side = position.side_to_move();
    let forced = position.forced_board();
    let mut marked = states(b".XO#");
    if let Some(board) = forced {
        marked.replace_range(board..=board, "@");
    }
    [
        format!("{side};{marked};{}", boards(b".XO", "/")),
        format!(
            "{}{}{}{}{}",
            boards(b"012", ""),
            states(b"0123"),
            side.index() + 1,
            forced.unwrap_or(9),
            state(position.outcome())
        ),
    ]
}

#[test]
fn every_reachable_position_reads_back_from_all_three_forms() {
    for game in (0..150).map(random_game) {
        for position in game.steps().map(|(position, _)| position).chain([*game.position()]) {
            for text in foreign_forms(&position).into_iter().chain([position.to_string()]) {
                assert_eq!(Position::parse(Rules::Standard, &text), Ok(position), "{text}");
            }
        }
    }
}

#[test]
fn case_and_spacing_do_not_matter() {
    let clean = Game::parse(Rules::Standard, "e5 d4 a1").unwrap();
    assert_eq!(Game::parse(Rules::Standard, "\u{feff} E5,d4\r\n\r\n\tA1, "), Ok(clean.clone()));
    let loose = format!("\u{feff}  {}\r\n", clean.position().to_string().to_uppercase().replace('/', " / "));
    assert_eq!(Position::parse(Rules::Standard, &loose).as_ref(), Ok(clean.position()));
}

#[test]
fn a_bad_position_is_refused_with_the_reason() {
    let ultimattt =
        format!("O;X...@....;........./........./........./........./....X....{}", "/.........".repeat(4));
    for (text, reason) in [
        ("9/9/9/9/4x4/9/9/9/9 x 4", "cannot be X's turn"),
        ("9/9/9/9/4x4/9/9/9/9 o 3", "no last move by X leads to the forced board 3"),
        ("9/9/9/9/4x4/9/9/9/9 o -", "free choice"),
        ("9/9/9/9/9/9/9/9/9 x 4", "the first move is free"),
        ("xxx6/ooo6/9/9/9/9/9/9/9 x -", "both sides have three in a row in board 0"),
        ("xxx6/9/9/o2o5/9/9/9/9/9 o 0", "is closed"),
        ("xxx6/xxx6/9/oo1oo4/9/9/o8/9/9 o -", "played on"),
        ("o8/9/9/9/4x4/9/9/9/9 x 0", "O was sent to board 4"),
        ("9/9/9 x -", "3 rows"),
        ("9/9/9/9/4x5/9/9/9/9 o 4", "10 squares"),
        ("9/9/9/9/4x4/9/9/9/9 o 9", "forced board"),
        (&ultimattt, "given as won by X"),
        ("0012", "93 digits"),
        (&"3".repeat(93), "digit 1 is 3"),
        ("", "is not like"),
    ] {
        let message = Position::parse(Rules::Standard, text).unwrap_err().to_string();
        assert!(message.contains(reason), "{text}: {message}");
    }
}

#[test]
fn records_round_trip_with_any_name() {
    let mut first = Record::new(random_game(1));
    first.tag("x", "two\nmoves: a1");
    let mut second = Record::new(
        Game::from_position(*Game::parse(Rules::Codingame, "e5").unwrap().position())
            .with_moves("d4")
            .unwrap(),
    );
    second.result = Some(Outcome::Win(Side::O));
    assert_eq!(
        Record::parse_all(&format!("{first}\n{second}"), uttt_game::RulesChoice::default()),
        Ok(vec![first, second])
    );
}

#[test]
fn an_edited_record_reads_like_a_clean_one() {
    let read = |text| Record::parse_all(text, Rules::Standard.into()).unwrap();
    let clean = read("uttt-record: 1\nrules: codingame\nmoves: e5 d4 a1\n");
    assert_eq!(read("# mine\n\n UTTT Record : 1\r\nRules:CodinGame\r\n\r\nMOVES: E5,\r\n  d4\r\na1"), clean);
    assert_eq!(read("e5 d4\na1")[0].game.moves(), clean[0].game.moves());
}

#[test]
fn a_bad_record_names_its_line() {
    let finished = Record::new(random_game(1));
    let wrong = if finished.result == Some(Outcome::Draw) { "x" } else { "draw" };
    for (text, reason) in [
        ("uttt-record: 2\nmoves: e5", "line 1: record format 2 is newer"),
        ("rules: chess\nmoves: e5", "line 1: unknown rules"),
        ("x: me\nmoves: e5 e5", "line 2: move 2: e5 is illegal"),
        ("x: me", "no `moves:` line"),
        ("moves: e5\nmoves: d4", "line 2: `moves` is given twice"),
        (&format!("moves: {}\nresult: {wrong}", finished.game.notation()), "line 2: the result is given as"),
    ] {
        let message = Record::parse_all(text, Rules::Standard.into()).unwrap_err().to_string();
        assert!(message.contains(reason), "{message}");
    }
}
