//! `uttt analyze`, `solve`, `perft` and `bench`.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, uttt};

const ENDGAMES: &str = include_str!("../../crates/search/tests/data/endgames.tsv");

/// A column of each row of the solved endgames.
fn column(name: &str) -> Vec<&'static str> {
    let mut rows = ENDGAMES.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let index = rows.next().unwrap().iter().position(|&own| own == name).unwrap();
    rows.map(|row| row[index]).collect()
}

fn sorted(moves: impl Iterator<Item = impl ToString>) -> Vec<String> {
    let mut moves: Vec<String> = moves.map(|mv| mv.to_string()).collect();
    moves.sort();
    moves
}

#[test]
fn perft_prints_the_count_alone() {
    assert_eq!(uttt("perft 4").ok().out, "55080\n");
    assert_eq!(uttt("perft 1 --moves E5,").ok().out, "8\n");
    uttt("perft 1 --moves 'e5 a1'").fails(2, "move 2: a1 is illegal");
}

#[test]
fn solve_gives_the_value_and_every_move_that_keeps_it() {
    let rows = column("moves").into_iter().zip(column("value")).zip(column("best_moves"));
    for ((moves, value), best) in rows.step_by(40) {
        let answer = uttt(&format!("solve --moves '{moves}' --json --time 10m")).json();
        assert_eq!(answer["value"], value);
        let found = answer["best_moves"].as_array().unwrap().iter().filter_map(Value::as_str);
        assert_eq!(sorted(found), sorted(best.split(' ')));
    }
    let answer = uttt("solve --moves e5 --time 50ms --memory 1 --json").json();
    assert_eq!((&answer["value"], &answer["best_moves"]), (&json!("unknown"), &json!([])));
}

#[test]
fn a_position_reads_the_same_in_every_form() {
    let expected = uttt("analyze --moves f4 --player champion@300 --json").json();
    let total: f64 = expected["wdl"].as_array().unwrap().iter().filter_map(Value::as_f64).sum();
    assert!((total - 1.0).abs() < 1e-3 && expected["best_move"] == expected["moves"][0]["move"]);
    let boards = [".........".repeat(4), "..X......".into(), ".........".repeat(4)].concat();
    let boards: Vec<&str> = (0..9).map(|board| &boards[9 * board..][..9]).collect();
    let forms = [
        expected["position"].as_str().unwrap().to_owned(),
        format!("O;..@......;{}", boards.join("/")),
        format!("{}1{}220", "0".repeat(38), "0".repeat(51)),
    ];
    for form in forms {
        assert_eq!(
            uttt(&format!("analyze --position '{form}' --player champion@300 --json")).json(),
            expected
        );
    }
    uttt("analyze --moves f4 --player champion@300")
        .ok()
        .prints("Visits")
        .prints("Prior")
        .prints("Main line");
    uttt("analyze --position 'xxx6/9/9/9/9/9/9/9/9 o 2'").fails(2, "marks");
}

#[test]
fn a_review_marks_the_move_that_threw_a_win_away() {
    let sandbox = Sandbox::new();
    let rows = column("moves").into_iter().zip(column("value")).zip(column("best_moves"));
    let (moves, blunder) = rows
        .filter(|((_, value), _)| *value == "win")
        .find_map(|((moves, _), best)| {
            let position = *uttt_bot::Game::parse(uttt_bot::Rules::Standard, moves).unwrap().position();
            let blunder = position.legal_moves().find(|mv| !best.contains(&mv.to_string()))?;
            (position.open_cells() < 18).then_some((moves, blunder))
        })
        .unwrap();
    sandbox.write("game.txt", format!("\u{feff}{}\r\n\r\n{blunder}\r\n", moves.to_uppercase()));
    let review = sandbox.run("analyze --record game.txt --player champion@5000 --json").json();
    assert!(review["turning_points"].as_array().unwrap().contains(&json!(moves.split(' ').count() + 1)));
    sandbox.run("analyze --record game.txt --player champion@5000").ok().prints(&format!("{blunder}?"));
}

#[test]
fn a_suite_tells_a_strong_player_from_a_weak_one() {
    let sandbox = Sandbox::new();
    sandbox.write("suite.tsv", ENDGAMES.replace('\n', "\r\n"));
    let share = |player: &str| {
        let result = sandbox.run(&format!("analyze --suite suite.tsv --player {player} --json")).json();
        result["both"]["share"].as_f64().unwrap()
    };
    assert!(share("randy") < 0.6 && share("champion@1000") > 0.9);
}

#[test]
fn solve_offers_no_moves_that_keep_a_loss() {
    let (moves, _) =
        column("moves").into_iter().zip(column("value")).find(|(_, value)| *value == "loss").unwrap();
    uttt(&format!("solve --moves '{moves}'")).ok().prints("loss, whatever it plays.");
}

#[test]
fn solve_does_the_same_work_on_one_thread_whatever_its_time_and_gives_the_same_answer_on_more() {
    let moves = "e8 f4 g3 b9 e9 e7 e3 d7 c2 i5 h4 f2 g4 c3 g8 a5 c6 h7 e1 e2 d6 a9 c9 g7 a2 a6 c7 i3 i8 i4 g1 b3 f8 i6 h8 d4";
    let solve = |flags: &str| uttt(&format!("solve --moves '{moves}' {flags} --json")).json();
    let alone = solve("--time 10m --threads 1");
    assert_eq!(alone, solve("--time 100h --threads 1"));
    let together = solve("--time 10m --threads 4");
    assert_eq!([&alone["value"], &alone["best_moves"]], [&together["value"], &together["best_moves"]]);
}

#[test]
fn only_holds_every_player_to_the_moves_that_it_names() {
    let engine = format!("\"ugi:{} engine champion@200\"", env!("CARGO_BIN_EXE_uttt"));
    let bots =
        ["champion@2000", "champion@1", "champion@level=2", "randy", "greedy", "jardinero", "rollout@500"];
    for player in bots.into_iter().chain([engine.as_str()]) {
        let found = uttt(&format!("analyze --only 'a1, B1' --player {player} --json")).json();
        let listed = found["moves"].as_array().unwrap().iter().map(|each| &each["move"]);
        assert!(listed.chain([&found["best_move"]]).all(|mv| mv == "a1" || mv == "b1"), "{player}: {found}");
    }
    uttt("analyze --moves e5 --only a1").fails(2, "a1 is illegal");
    uttt("analyze --only ''").fails(2, "one or more moves");
}
