//! CodinGame's replays as records.

use serde_json::{Value, json};
use uttt_game::{Game, Move, Outcome, Record, Rng, Rules, RulesChoice, Side};

/// A replay in which the seat `first` starts. Seat 0 is a person, and seat 1 is a boss.
fn replay(first: usize, answers: &[impl AsRef<str>], ranks: [u32; 2]) -> Value {
    let turn = |(number, answer): (usize, &str)| json!({ "agentId": (first + number) % 2, "stdout": format!("{answer}\n"), "view": " 1\n{}" });
    let turns = answers.iter().map(AsRef::as_ref).enumerate().map(turn);
    json!({
        "gameId": 77,
        "frames": Vec::from_iter([json!({ "agentId": -1, "keyframe": true })].into_iter().chain(turns)),
        "agents": [
            { "index": 1, "agentId": 900, "arenaboss": { "nickname": "Boss 3" } },
            { "index": 0, "agentId": 901, "codingamer": { "pseudo": "Zoë\u{1b}[2J" } },
        ],
        "ranks": ranks,
    })
}

/// Both readers must agree.
fn read(text: impl ToString) -> Result<Vec<Record>, String> {
    let text = text.to_string();
    let records = Record::parse_all(&text, RulesChoice::default());
    assert_eq!(records, Record::read_each(text.as_bytes(), RulesChoice::default()).collect());
    records.map_err(|fault| fault.to_string())
}

#[track_caller]
fn assert_refused(text: impl ToString, reason: &str) {
    let fault = read(text).unwrap_err();
    assert!(fault.contains(reason), "{fault}");
}

#[test]
fn a_whole_game_has_its_moves_and_its_result_whichever_seat_starts() {
    let mut rng = Rng::new(1);
    for first in [0, 1].repeat(20) {
        let mut game = Game::new(Rules::Codingame);
        while let Some(mv) = rng.legal_move(game.position()) {
            game.play(mv).unwrap();
        }
        let answer = |&mv: &Move| {
            let place = Move::row_by_row().position(|square| square == mv).unwrap();
            format!("{} {} 51% after 3 4", place / 9, place % 9)
        };
        let answers = Vec::from_iter(game.moves().iter().map(answer));
        let outcome = game.position().outcome();
        let ranks = [0, 1].map(|seat| {
            let opponent = if seat == first { Side::O } else { Side::X };
            u32::from(outcome == Some(Outcome::Win(opponent)))
        });
        let record = &read(replay(first, &answers, ranks)).unwrap()[0];
        assert_eq!((&record.game, record.result), (&game, outcome));
        assert_eq!(record.tags[["o", "x"][first]], "Boss 3");
        assert!(!record.tags.contains_key("forfeit"));
        assert_refused(replay(first, &answers, [1 - ranks[0], ranks[0]]), "but by its moves");
    }
}

#[test]
fn a_timeout_or_an_illegal_move_ends_the_game_early() {
    let text = |replay: Value| read(replay).unwrap()[0].to_string();
    let expected = |forfeit: &str| {
        format!(
            "uttt-record: 1\nrules: codingame\nx: Zoë\\u{{1b}}[2J\no: Boss 3\nforfeit: {forfeit}\nreplay: 77\nmoves: e5 d4\nresult: o\n"
        )
    };
    assert_eq!(text(replay(0, &["4 4", "3 3", ""], [1, 0])), expected("timeout"));
    assert_eq!(text(replay(0, &["4 4", "3 3", "8 8"], [1, 0])), expected("illegal move: `8 8`"));
    assert_eq!(text(replay(0, &["4 4", "3 3", "oops"], [1, 0])), expected("illegal move: `oops`"));
    let mut late = replay(0, &["4 4", "3 3", "1 1"], [1, 0]);
    late["frames"][3]["summary"] = "$0 timeout!".into();
    assert_eq!(text(late), expected("timeout"));
    let mut scored = replay(0, &["4 4", "3 3", ""], [1, 0]);
    scored["ranks"].take();
    scored["scores"] = json!([-1.0, 0.0]);
    assert_eq!(text(scored), expected("timeout"));
    assert_eq!(read(replay(1, &[""], [0, 1])).unwrap()[0].result, Some(Outcome::Win(Side::O)));
}

#[test]
fn replays_may_be_wrapped_listed_or_joined() {
    let one = replay(0, &["4 4", "3 3", ""], [1, 0]);
    let record = read(&one).unwrap().remove(0);
    for (text, count) in [
        (json!({ "success": one }).to_string(), 1),
        (json!({ "success": true, "gameResult": one }).to_string(), 1),
        (format!("{:#}", json!([one, { "success": { "gameResult": one } }])), 2),
        (format!("\n{one}{one}\r\n[{one}]\n"), 3),
    ] {
        assert_eq!(read(text).unwrap(), vec![record.clone(); count]);
    }
    assert_eq!(read("{A comment} e5 d4").unwrap()[0].game.moves(), record.game.moves());
}

#[test]
fn another_game_or_damaged_json_is_named() {
    let one = replay(0, &["4 4", "3 3", ""], [1, 0]);
    assert_refused(replay(0, &["1 1", "0 0", "0 1", "2 2", "2 1"], [0, 1]), "first league");
    assert_refused(replay(0, &["1 1", "0 0", ""], [1, 0]), "first league");
    assert_refused(
        replay(0, &["MOVE 3", "WAIT"], [0, 1]),
        "not a game of Ultimate Tic-Tac-Toe: move 1, `MOVE 3`",
    );
    assert_refused(replay(0, &["4 4", "", "3 3"], [0, 1]), "move 2 is made out of turn");
    assert_refused(
        format!("{one}\n\n{{\"error\": 404}}"),
        "line 3: replay 2: this JSON is not a CodinGame replay",
    );
    assert_refused(format!("{one}\n{{\"frames\":\n[}}"), "line 3: replay 2: its JSON is damaged");
    assert_refused(format!("{one}\ne5 d4"), "line 2: something other than a replay");
    assert_refused(format!("// A lost game\n{one:#}"), "this is JSON after other text");
    assert_refused(json!({ "frames": 3 }), "not in CodinGame's form");
    assert_refused(json!({ "frames": [] }), "none of its frames");
    assert_refused(json!({ "view": " ".repeat(16 << 20) }), "limit of 16 MiB");
    let list = json!([one]).to_string();
    for length in (3..list.len()).filter(|&length| list.is_char_boundary(length)) {
        assert_refused(&list[..length], "cut short");
    }
}
