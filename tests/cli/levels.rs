//! Levels, and opponents that do not repeat themselves.

use std::collections::HashSet;

use serde_json::json;

use crate::sandbox::{Sandbox, uttt};
use crate::server::Server;

const MOVES: &str = "e7 d1 b3 f8 i5 h4 d2 c6 g8 b5 f4 i1";

#[test]
fn a_level_makes_the_same_move_through_the_command_ugi_the_server_and_the_library() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let game = uttt_bot::Game::parse(uttt_bot::Rules::Standard, MOVES).unwrap();
    let mut bot = uttt_bot::Bot::champion(uttt_bot::Rules::Standard);
    bot.set_option("level", "3").unwrap();
    let mut seen = HashSet::new();
    for seed in 0..8 {
        let analysis =
            uttt(&format!("analyze --moves '{MOVES}' --player champion@level=3 --seed {seed} --json")).json();
        let request = json!({ "moves": MOVES, "opponent": "champion@level=3", "seed": seed });
        assert_eq!(server.post("/api/move", request).json(), analysis);
        let best = analysis["best_move"].as_str().unwrap();
        let commands =
            format!("setoption name level value 3\nposition startpos moves {MOVES}\ngo nodes 999\n");
        sandbox
            .run_with_input(&format!("engine champion --seed {seed}"), &commands)
            .prints(&format!("bestmove {best}"));
        bot.set_seed(seed);
        assert_eq!(
            bot.analyze(game.position(), uttt_bot::Limit::Nodes(999)).unwrap().best_move.to_string(),
            best
        );
        seen.insert(best.to_owned());
    }
    assert!(seen.len() > 1);
}

#[test]
fn the_lowest_levels_take_a_move_that_wins_the_game() {
    let positions =
        uttt_game::Rng::new(1).positions(uttt_bot::Rules::Standard).take(5000).collect::<Vec<_>>();
    for level in ["1", "2", "3"] {
        let mut bot = uttt_bot::Bot::champion(uttt_bot::Rules::Standard);
        bot.set_option("level", level).unwrap();
        let taken =
            Vec::from_iter(positions.iter().filter(|each| each.winning_move().is_some()).map(|each| {
                each.play(bot.analyze(each, uttt_bot::Limit::Nodes(1)).unwrap().best_move).is_over()
            }));
        assert!(taken.len() > 50 && 10 * taken.iter().filter(|&&wins| wins).count() >= 9 * taken.len());
    }
}

#[test]
fn a_level_caps_a_limit_unless_it_is_the_highest() {
    let nodes =
        |parts: &str| uttt(&format!("analyze --player champion@{parts} --json")).json()["nodes"].as_u64();
    assert_eq!(nodes("level=9,50000"), nodes("level=9"));
    assert_eq!([nodes("level=9,5"), nodes("level=12,50000")], [Some(5), Some(50_000)]);
    assert!(nodes("level=12") > nodes("level=11"));
}

#[test]
fn a_person_meets_varied_replies_unless_that_is_turned_off() {
    let sandbox = Sandbox::new();
    let squares =
        String::from_iter(uttt_bot::Move::row_by_row().map(|square| format!("{square}\n"))).repeat(41);
    let games = |player: &str| {
        let game = |seed| sandbox.run_with_input(&format!("play {player} --seed {seed}"), &squares).ok().out;
        (0..6).map(game).collect::<HashSet<String>>().len()
    };
    assert!(games("champion@200") > 1);
    assert_eq!(games("champion@200,variety=0"), 1);
}

#[test]
fn the_server_lists_every_level_and_each_plays() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let offers = server.get("/api/opponents").json()["opponents"].take();
    let ids = Vec::from_iter(offers.as_array().unwrap().iter().map(|offer| offer["id"].as_str().unwrap()));
    for id in (1..=11).map(|level| format!("champion@level={level}")) {
        assert!(ids.contains(&id.as_str()), "{id}");
        assert!(server.post("/api/move", json!({ "opponent": id })).json()["best_move"].is_string());
    }
}
