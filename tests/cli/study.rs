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
fn a_review_is_the_same_on_another_server_and_one_that_was_given_up_is_not_kept() {
    let record = json!({ "record": "d6 b8 e5 e4 d2 a4 a3 b7 e2 e6 e7 f3 i8 h6 d9 a7 a2 a5 a6 c7 h2 d5 c5 i4 i2 g5 b5 f5 i6 g7" });
    let reviews = [true, false].map(|is_interrupted| {
        let sandbox = Sandbox::new();
        let server = Server::start(&sandbox, "--threads 1");
        if is_interrupted {
            let _connection = server.open("POST /api/review", "", &record.to_string());
            server.get("/api/opponents").json();
        }
        let review = server.post("/api/review", record.clone()).json();
        assert_eq!(server.post("/api/review", record.clone()).json(), review);
        review
    });
    assert_eq!(reviews[0], reviews[1]);
}

#[test]
fn a_bad_text_or_attempt_is_told_its_own_fault() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    for (text, reason) in
        [("9/9/9 x -", "position"), ("e5 e5", "move 2"), ("", "no game"), ("e5 z9 1/2-1/2", "z9")]
    {
        server.post("/api/read", json!({ "text": text })).refused(400, reason);
    }
    let attempt = json!({ "position": "9/9/9/5x3/9/9/9/9/9 o 2", "move": "a1" });
    server.post("/api/attempt", attempt).refused(400, "a1 is illegal");
}

#[test]
fn only_a_free_seat_is_declined_and_only_stored_games_are_kept() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let [waiting, full] = ["invite", "human"].map(|kind| server.create(json!({ "kind": kind })));
    let decline = |ticket: &Ticket| server.post(&format!("{}/decline", ticket.route), json!({}));
    decline(&full).refused(409, "no free seat");
    for _ in 0..2 {
        assert_eq!(decline(&waiting).json()["ending"]["reason"], "declined");
    }
    let id = full.route.rsplit('/').next();
    assert_eq!(server.post("/api/kept", json!({ "games": ["0", id] })).json(), json!({ "games": [id] }));
    assert_eq!(server.get("/api/origin").json(), json!({ "origin": null }));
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
