//! Whatever is shown or played under a proof keeps it.

use uttt_bot::{Bot, Game, Limit, Position, Rules, Verdict};
use uttt_game::Rng;

use crate::sandbox::Sandbox;

#[test]
fn each_move_of_a_proven_line_keeps_its_value() {
    let sandbox = Sandbox::with_inputs();
    let reported = *Game::parse(Rules::Standard, &sandbox.text("proven-line.txt")).unwrap().position();
    let endgames = Rng::new(1).positions(Rules::Standard).filter(|position| position.open_cells() == 24);
    let analyze =
        |position: &Position| Bot::champion(Rules::Standard).analyze(position, Limit::Nodes(200_000));
    let mut steps = 0;
    for start in endgames.take(100).chain([reported]) {
        for candidate in analyze(&start).unwrap().candidates {
            let Some(mut value) = candidate.proof else { continue };
            let mut position = start;
            for mv in candidate.line {
                position = position.play(mv);
                value = value.for_opponent();
                let proof = analyze(&position).and_then(|analysis| analysis.proof);
                assert!(proof.is_none_or(|proof| proof == value), "{mv} from {start}");
                steps += 1;
            }
        }
    }
    assert!(steps > 500, "{steps}");
}

#[test]
fn no_temperature_draws_a_move_that_may_lose_beside_a_proven_draw() {
    let position = Position::parse(Rules::Standard, &Sandbox::with_inputs().text("proven-draw.txt")).unwrap();
    let mut bot = Bot::champion(Rules::Standard);
    bot.set_option("temperature", "1").unwrap();
    for seed in 0..200 {
        bot.set_seed(seed);
        let analysis = bot.analyze(&position, Limit::Nodes(100)).unwrap();
        let drawn = analysis.candidates.iter().find(|each| each.line[0] == analysis.best_move).unwrap();
        assert_eq!(drawn.proof, Some(Verdict::Draw));
    }
}

#[test]
fn a_win_in_two_is_not_put_off() {
    let sandbox = Sandbox::with_inputs();
    assert_eq!(sandbox.run("analyze --suite win-in-two.tsv --json").json()["won"]["kept"], 2);

    let wins_next_turn = |after: Position| {
        !after.is_over() && after.legal_moves().all(|reply| after.play(reply).winning_move().is_some())
    };
    let is_win_in_two = |position: &Position| {
        position.winning_move().is_none()
            && position.legal_moves().any(|mv| wins_next_turn(position.play(mv)))
    };
    for position in Rng::new(1).positions(Rules::Standard).filter(is_win_in_two).take(150) {
        let analysis = Bot::champion(Rules::Standard).analyze(&position, Limit::Nodes(20_000)).unwrap();
        assert!(wins_next_turn(position.play(analysis.best_move)), "{position}");
    }
}
