//! The rules against reference data, and against their own symmetries.

use uttt_game::{Game, IllegalMove, Move, Outcome, Position, Rng, Rules, Side, Symmetry};

fn rows(table: &str) -> Vec<Vec<&str>> {
    table.lines().skip(1).map(|line| line.split('\t').collect()).collect()
}

fn reference_games(rules: Rules) -> Vec<Game> {
    rows(include_str!("data/games.tsv")).iter().map(|row| Game::parse(rules, row[0]).unwrap()).collect()
}

#[test]
fn every_reference_game_has_the_same_legal_counts_and_result() {
    let rows = rows(include_str!("data/games.tsv"));
    assert_eq!(rows.len(), 300);
    for row in rows {
        let game = Game::parse(Rules::Standard, row[0]).unwrap();
        let counts = uttt_files::text::join(game.steps().map(|(position, _)| position.legal_moves().len()));
        assert_eq!(counts, row[1]);
        assert_eq!(game.position().outcome().unwrap().to_string(), row[2]);
    }
}

#[test]
fn perft_matches_every_reference_row() {
    let rows = rows(include_str!("data/perft.tsv"));
    assert_eq!(rows.len(), 60);
    for row in rows {
        let game = Game::parse(Rules::Standard, row[0]).unwrap();
        for depth in 1..=4 {
            assert_eq!(game.position().perft(depth).to_string(), row[depth as usize], "{}", row[0]);
        }
    }
    let counts = [0, 1, 2, 3, 4, 5, 6, 7].map(|depth| Position::new(Rules::Standard).perft(depth));
    assert_eq!(counts, [1, 81, 720, 6336, 55080, 473256, 4020960, 33782544]);
}

#[test]
fn codingame_rules_change_only_drawn_games() {
    let mut decided = 0;
    for (standard, codingame) in
        reference_games(Rules::Standard).iter().zip(reference_games(Rules::Codingame))
    {
        let [x, o] = [Side::X, Side::O].map(|side| codingame.position().won_boards(side).count_ones());
        let expected = match standard.position().outcome().unwrap() {
            Outcome::Draw if x != o => {
                decided += 1;
                Outcome::Win(if x > o { Side::X } else { Side::O })
            }
            same => same,
        };
        assert_eq!(codingame.position().outcome(), Some(expected));
    }
    assert!(decided > 10);
}

#[test]
fn playing_commutes_with_every_symmetry() {
    for game in reference_games(Rules::Standard).iter().take(40) {
        for (position, mv) in game.steps() {
            for symmetry in Symmetry::ALL {
                let image = symmetry.position(&position);
                assert_eq!(image.try_play(symmetry.square(mv)), Ok(symmetry.position(&position.play(mv))));
                assert_eq!(
                    image.legal_moves(),
                    position.legal_moves().map(|mv| symmetry.square(mv)).collect()
                );
                assert_eq!(Symmetry::canonical_key(&image), Symmetry::canonical_key(&position));
            }
        }
    }
    let start = Position::new(Rules::Standard);
    let first_moves: std::collections::HashSet<u64> =
        start.legal_moves().map(|mv| Symmetry::canonical_key(&start.play(mv))).collect();
    assert_eq!(first_moves.len(), 15);
}

#[test]
fn a_winning_move_is_found_exactly_when_there_is_one() {
    for game in reference_games(Rules::Standard) {
        for (position, _) in game.steps() {
            let wins = |mv: Move| position.play(mv).outcome() == Some(Outcome::Win(position.side_to_move()));
            assert_eq!(position.winning_move().map(wins), position.legal_moves().any(wins).then_some(true));
        }
    }
}

#[test]
fn random_moves_cover_exactly_the_legal_ones() {
    let mut rng = Rng::new(1);
    for (position, _) in reference_games(Rules::Standard)[0].steps() {
        assert_eq!(position.legal_moves(), (0..2000).filter_map(|_| rng.legal_move(&position)).collect());
    }
}

#[test]
fn an_illegal_move_says_why() {
    let after =
        |moves: &str, mv: &str| Game::parse(Rules::Standard, moves).unwrap().play(mv.parse().unwrap());
    assert_eq!(after("e5", "e5"), Err(IllegalMove::Taken));
    assert_eq!(after("f4", "a1"), Err(IllegalMove::WrongBoard(2)));
    assert_eq!(after("e5 d4 b2 e4 e2 f4 h2", "d5"), Err(IllegalMove::Closed));
    assert_eq!(after(&reference_games(Rules::Standard)[0].notation(), "a1"), Err(IllegalMove::GameOver));
    let message = Game::parse(Rules::Standard, "e5 j4").unwrap_err().to_string();
    assert!(message.starts_with("move 2: `j4` is not a move"), "{message}");
}
