//! The server's routes behind the analysis board, and those that make a game safe on a poor line.

use serde_json::json;

use crate::sandbox::Sandbox;
use crate::server::{Server, Ticket};

#[test]
#[cfg_attr(not(unix), ignore = "it needs Unix")]
fn a_puzzles_lines_are_exact_and_a_game_can_start_there_and_outlive_the_server() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let puzzle = server.post("/api/puzzle", json!({ "seed": 3 })).json()["puzzle"].take();
    let start = &puzzle["positions"][0]["position"];
    let lines = server.post("/api/lines", json!({ "position": start })).json();
    assert_eq!((&lines["best_move"], &lines["proof"]), (&puzzle["solution"], &puzzle["value"]));

    let seats = json!({ "x": { "kind": "human" }, "o": { "kind": "human" }, "position": start });
    let ticket = Ticket::new(&server.post("/api/games", seats).json());
    server.act(&ticket, "moves", json!({ "move": puzzle["solution"], "number": 1 })).json();
    server.stop();
    let game = Server::start(&sandbox, "").get(&ticket.route).json();
    assert_eq!(game["positions"][1]["position"], puzzle["positions"][1]["position"]);
}

#[test]
fn a_join_can_be_repeated_by_its_token_alone_and_only_players_see_a_rematch() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let host = server.create(json!({ "kind": "invite" }));
    let join = |token: String| server.post(&format!("{}/join", host.route), json!({ "token": token }));
    join("short".into()).refused(400, "32 to 64 letters and digits");
    for _ in 0..2 {
        assert_eq!(join("a".repeat(32)).json()["game"]["you"], json!(["o"]));
    }
    join("b".repeat(32)).refused(409, "no free seat");

    let id = |ticket: &Ticket| ticket.route.rsplit('/').next().unwrap().to_owned();
    let [next, later] = [(); 2].map(|()| id(&server.create(json!({ "kind": "invite" }))));
    let offer = |game: &str| server.act(&host, "rematch", json!({ "game": game }));
    offer(&next).refused(409, "not over");
    server.act(&host, "abort", json!({})).json();
    offer("../next").refused(400, "letters and digits");
    offer("absent").refused(404, "no such game");
    offer(&id(&host)).refused(409, "no free seat");
    for offered in [&next, &later] {
        assert_eq!(offer(offered).json()["rematch"], json!({ "game": next, "by": "x" }));
    }
    assert!(server.get(&host.route).json()["rematch"].is_null());
}
