//! A player's options, in every interface.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, uttt};
use crate::server::Server;

const BOLD: &str = "champion@300,exploration=5";

fn analysis(player: &str) -> Value {
    uttt(&format!("analyze --moves e5 --player {player} --json")).json()
}

#[test]
fn an_option_makes_another_bot_and_its_default_does_not() {
    let pairs = |player: &str| {
        let results = uttt(&format!("gauntlet {player} --against champion@50 --games 20 --json")).json();
        results["pairings"][0]["distinct_games"].clone()
    };
    assert!(pairs("champion@50,exploration=3").as_u64().unwrap() > 15);
    assert_eq!(pairs("champion@caution=2.2,50"), 10);
    for option in ["unvisited_penalty=0", "draw_aversion=-1", "repeat_share=1", "max_repeats=0"] {
        assert_ne!(analysis(&format!("champion@300,{option}")), analysis("champion@300"), "{option}");
    }
}

#[test]
fn a_bad_option_is_wrong_usage() {
    uttt("gauntlet champion@200,explortion=3").fails(2, "the closest is `exploration`");
    uttt("play champion@threads=0").fails(2, "threads must be from 1 to 64");
    uttt("analyze --player jardinero@threads=2").fails(2, "takes none");
    uttt("analyze --player jardinero --threads 2").ok();
}

#[test]
#[cfg_attr(not(unix), ignore = "it needs Unix")]
fn an_option_means_the_same_through_ugi_the_server_and_the_library() {
    let expected = analysis(BOLD);
    assert_ne!(expected["wdl"], analysis("champion@300")["wdl"]);
    let sandbox = Sandbox::new();
    sandbox.write("bot.sh", "exec \"$UTTT\" engine champion");
    let outside =
        |parts: &str| sandbox.run(&format!("analyze --moves e5 --player 'ugi:sh bot.sh@{parts}' --json"));
    let through_ugi = outside("300,Exploration=5").json();
    assert_eq!(
        [&through_ugi["main_line"], &through_ugi["depth"]],
        [&expected["main_line"], &expected["depth"]]
    );
    outside("300,explortion=5").fails(1, "the closest is `exploration`");
    let commands = "setoption name explortion value 5\nsetoption name caution value -1\nugi\n";
    let ended = sandbox.run_with_input(&format!("engine {BOLD}"), commands).ok();
    ended
        .prints("the closest is `exploration`")
        .prints("caution must be")
        .prints("exploration type string default 5");

    let server = Server::start(&sandbox, "--threads 1");
    let ask = |opponent: &str| server.post("/api/move", json!({ "moves": "e5", "opponent": opponent }));
    assert_eq!(ask(BOLD).json(), expected);
    ask("champion@threads=2").refused(400, "1 threads at most");
    ask("champion@memory=257").refused(400, "256 MiB at most");
    ask("champion@1h").refused(400, "3s at most");
    ask("randy@caution=1").refused(400, "takes none");

    let mut bot = uttt_bot::Bot::champion(uttt_bot::Rules::Standard);
    bot.set_option("exploration", "5").unwrap();
    let game = uttt_bot::Game::parse(uttt_bot::Rules::Standard, "e5").unwrap();
    let found = bot.analyze(game.position(), uttt_bot::Limit::Nodes(300)).unwrap();
    assert_eq!(json!(found.candidates[0].visits), expected["moves"][0]["visits"]);
}

#[test]
fn hash_is_the_cap_on_memory_and_any_player_lets_it_pass() {
    let sandbox = Sandbox::new();
    let session = |player: &str, hash: &str| {
        let commands = format!("setoption name Hash value {hash}\nugi\n");
        sandbox.run_with_input(&format!("engine {player}"), &commands).ok()
    };
    session("champion", "1").prints("option name Hash type spin default 1 min 1 max 65536");
    session("champion", "lots").prints("memory must be from 1 to 65536");
    assert!(!session("jardinero", "16").out.contains("error"));
    // A search that has had to forget goes another way.
    assert_ne!(analysis("champion@20000,memory=1"), analysis("champion@20000"));
}
