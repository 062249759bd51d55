//! `uttt gauntlet`: figures that can be trusted, and games that are not lost.

use std::collections::HashMap;

use serde_json::Value;

use crate::sandbox::{Sandbox, Signal, tag_values, uttt, wait_until};

/// The figures that do not depend on the clock.
fn figures(results: &Value) -> Vec<Value> {
    let keys =
        ["player", "opponent", "wins", "draws", "losses", "elo", "elo_low", "elo_high", "distinct_games"];
    results["pairings"].as_array().unwrap().iter().flat_map(|row| keys.map(|key| row[key].clone())).collect()
}

#[test]
fn the_default_opponents_are_the_four_classic_bots() {
    let results = uttt("gauntlet champion@50 --games 2 --json").json();
    let rows = results["pairings"].as_array().unwrap();
    let opponents: Vec<&Value> = rows.iter().map(|row| &row["opponent"]).collect();
    assert_eq!(opponents, ["randy", "greedy", "jardinerito", "jardinero"]);
    let keys = "player wins draws losses score elo elo_low elo_high distinct_games forfeits";
    assert!(keys.split(' ').all(|key| rows[0].get(key).is_some()));
}

#[test]
fn openings_differ_and_each_is_played_from_both_sides() {
    let sandbox = Sandbox::new();
    let results = sandbox.run("gauntlet champion@1 --against champion@20 --games 40 --out m --json").json();
    assert_eq!(results["pairings"][0]["distinct_games"], 40);
    let records = sandbox.text("m/games.txt");
    let mut openers = HashMap::<&str, Vec<&str>>::new();
    for (moves, x) in tag_values(&records, "moves").into_iter().zip(tag_values(&records, "x")) {
        openers.entry(&moves[.."e5 d4 b2 e4".len()]).or_default().push(x);
    }
    assert!(openers.len() == 20 && openers.values().all(|names| names.len() == 2 && names[0] != names[1]));
}

#[test]
fn repeated_games_are_counted_and_add_no_certainty() {
    let command = "gauntlet champion@1 --against champion@20 --openings none";
    let [few, many] =
        [2, 40].map(|games| uttt(&format!("{command} --games {games} --json")).json()["pairings"][0].clone());
    assert_eq!(many["distinct_games"], 2);
    assert_eq!((&few["elo_low"], &few["elo_high"]), (&many["elo_low"], &many["elo_high"]));
    uttt(&format!("{command} --games 40")).ok().prints("Only 2 of the 40 games");
}

#[test]
fn no_state_leaks_between_games_or_threads() {
    let command = "gauntlet champion@30 rollout@100 jardinero@d3 --round-robin --games 12 --json --threads";
    let [one, many] = [1, 64].map(|threads| figures(&uttt(&format!("{command} {threads}")).json()));
    assert_eq!(one, many);
}

#[test]
fn a_clean_sweep_gets_an_honest_bound_and_names_the_stronger_side() {
    let row = |args: &str| uttt(&format!("gauntlet {args} --json")).json()["pairings"][0].clone();
    let won = row("jardinerito --against randy --games 20");
    let lost = row("randy --against jardinerito --games 20");
    assert!(won["wins"] == 20 && won["elo"].is_null() && won["elo_high"].is_null());
    assert!(lost["losses"] == 20 && lost["elo"].is_null() && lost["elo_low"].is_null());
    assert!(won["elo_low"].as_f64().unwrap() > 0.0 && lost["elo_high"].as_f64().unwrap() < 0.0);
    let level = row("champion@1 --against champion@1 --games 2");
    assert!(level["elo_low"].as_f64().unwrap() < -200.0 && level["elo_high"].as_f64().unwrap() > 200.0);
    uttt("gauntlet randy --against jardinerito --games 20").ok().prints("jardinerito is stronger than randy");
}

#[test]
fn ratings_share_one_anchored_scale() {
    let command = "gauntlet rollout@30 greedy randy --round-robin --games 200";
    let ratings = |anchor: &str| -> Vec<f64> {
        let results = uttt(&format!("{command} --anchor {anchor} --json")).json();
        results["ratings"].as_array().unwrap().iter().map(|row| row["elo"].as_f64().unwrap()).collect()
    };
    let from_randy = ratings("randy");
    let from_greedy = ratings("greedy");
    assert!(from_randy[2] == 0.0 && from_randy[1] > 100.0);
    assert!(from_randy.iter().zip(&from_greedy).all(|(a, b)| (a - b + from_greedy[2]).abs() < 0.5));
    uttt(command).ok().prints("0 (anchor)").prints("As X").prints("#3");
}

#[test]
fn the_sprt_stops_early_either_way() {
    for (args, verdict) in
        [("greedy --against randy", "H1 accepted"), ("randy --against greedy", "H0 accepted")]
    {
        let sandbox = Sandbox::new();
        sandbox.run(&format!("gauntlet {args} --sprt 0,50 --out m")).ok().prints(verdict);
        assert!(tag_values(&sandbox.text("m/games.txt"), "result").len() < 1000);
    }
}

#[test]
#[cfg_attr(not(unix), ignore = "it needs Unix")]
fn an_interrupted_gauntlet_resumes_and_each_game_counts_once() {
    let sandbox = Sandbox::new();
    let command = "gauntlet rollout@200 --against jardinerito@d3 --games 200 --json";
    let recorded = || tag_values(&sandbox.text("m/games.txt"), "result").len();
    let running = sandbox.start(&format!("{command} --out m"));
    wait_until(|| recorded() >= 5);
    let ended = running.signal(Signal::Int);
    let partial: Value = serde_json::from_str(&ended.out).unwrap();
    let games: u64 =
        ["wins", "draws", "losses"].map(|key| partial["pairings"][0][key].as_u64().unwrap()).iter().sum();
    assert_eq!(games, recorded() as u64);

    // As a kill in the middle of a write would leave it.
    let text = sandbox.text("m/games.txt");
    sandbox.write("m/games.txt", &text[..text.len() - 40]);
    let resumed = sandbox.run(&format!("{command} --out m")).logs("Resuming").json();
    assert_eq!((figures(&resumed), recorded()), (figures(&sandbox.run(command).json()), 200));
    sandbox.run(&format!("{command} --out m --seed 2")).fails(1, "seed 1, not 2");

    sandbox.write("m/games.txt", sandbox.text("m/games.txt").replacen("moves: ", "moves; ", 1));
    sandbox.run(&format!("{command} --out m")).fails(1, "delete it to have its game played again");
    sandbox.write("m/gauntlet.json", "{");
    sandbox.run(&format!("{command} --out m")).fails(1, "to keep the games");
}

#[test]
fn a_users_openings_are_played_and_names_stay_text_in_csv() {
    let sandbox = Sandbox::new();
    sandbox.write("book.txt", "\u{feff}A1, b2\r\n\r\ni9\r\n");
    sandbox.run("export champion --out '=1+1,a.uttt'").ok();
    let command = "gauntlet '=1+1,a.uttt@5' --against randy --openings book.txt --games 4 --out m --csv";
    sandbox.run(command).ok().prints("\n\"'=1+1,a.uttt@5\",randy,");
    let records = sandbox.text("m/games.txt");
    let starting = |opening: &str| {
        tag_values(&records, "moves").iter().filter(|moves| moves.starts_with(opening)).count()
    };
    assert_eq!((starting("a1 b2 "), starting("i9 ")), (2, 2));
}

#[test]
fn the_records_of_a_gauntlet_give_another_its_openings_and_its_rules() {
    let sandbox = Sandbox::new();
    let command = "gauntlet greedy --against randy --games 6 --threads 1";
    sandbox.run(&format!("{command} --rules codingame --out first")).ok();
    let again = format!("{command} --openings first/games.txt --seed 2");
    sandbox.run(&format!("{again} --out second")).ok().logs("The rules are codingame, as in the records");
    let openings = |file: &str| {
        Vec::from_iter(tag_values(&sandbox.text(file), "moves").iter().map(|moves| moves[..11].to_owned()))
    };
    assert_eq!(openings("second/games.txt"), openings("first/games.txt"));
    assert_eq!(sandbox.run(&format!("{again} --out second --json")).json()["rules"], "codingame");
    sandbox.run(&format!("{again} --rules standard")).ok().logs("include games under codingame rules");
}

#[cfg(feature = "train")]
#[test]
fn a_runs_ratings_come_from_fixed_opponents_and_its_checkpoints_can_be_rated() {
    let sandbox = Sandbox::new();
    sandbox.run("train --config smoke --run r --set generations=3 --set selfplay.games=30").ok();
    let last: Value = serde_json::from_str(sandbox.text("r/metrics.jsonl").lines().last().unwrap()).unwrap();
    let anchor = &last["evaluation"]["rating"]["anchor"];
    assert!(
        last["evaluation"]["scores"].as_array().unwrap().iter().any(|score| &score["opponent"] == anchor)
    );
    let results = sandbox.run("gauntlet r@8 --checkpoints --against greedy --games 2 --json").json();
    assert_eq!(results["pairings"].as_array().unwrap().len(), 4);
}
