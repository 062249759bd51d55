//! `uttt serve` and `uttt report`, without a browser. The pages' own tests are in `tests/browser`.

use std::net::TcpStream;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::server::{Server, Ticket, read};

fn bot(id: &str) -> Value {
    json!({ "kind": "bot", "opponent": id })
}

fn has_moves(count: usize) -> impl Fn(&Value) -> bool {
    move |game| game["moves"].as_array().unwrap().len() >= count
}

#[test]
fn the_move_route_answers_as_analyze_does() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let expected =
        sandbox.run("analyze --moves 'e5 d4' --player champion@300 --rules codingame --json").json();
    for moves in [json!("E5, d4"), json!(["e5", "d4"])] {
        let request = json!({ "moves": moves, "limit": 300, "rules": "codingame" });
        assert_eq!(server.post("/api/move", request).json(), expected);
    }
    for offer in server.get("/api/opponents").json()["opponents"].as_array().unwrap() {
        let request = json!({ "opponent": offer["id"], "position": "9/9/9/5x3/9/9/9/9/9 o 2", "limit": 1 });
        let mv: uttt_bot::Move =
            server.post("/api/move", request).json()["best_move"].as_str().unwrap().parse().unwrap();
        assert_eq!(mv.board(), 2);
    }
}

#[test]
fn malformed_requests_are_refused_with_their_cause() {
    let sandbox = Sandbox::new();
    sandbox.run("export champion --out secret.uttt").ok();
    let server = Server::start(&sandbox, "");
    let human = json!({ "kind": "human" });
    for (route, body, reason) in [
        ("move", json!({ "moves": "e5 e5" }), "move 2: e5 is illegal"),
        ("move", json!({ "moves": 5 }), "moves must be"),
        ("move", json!({ "move": "e5" }), "unknown field `move`"),
        ("move", json!({ "limit": "1h" }), "3s at most"),
        ("move", json!({ "limit": "1s+1s" }), "not a clock"),
        ("move", json!({ "limit": 0 }), "is not a limit"),
        ("move", json!({ "rules": "chess" }), "standard"),
        ("move", json!({ "opponent": "secret.uttt" }), "offers no opponent"),
        ("move", json!({ "opponent": "ugi:touch made" }), "offers no opponent"),
        ("review", json!({ "record": "" }), "holds no game"),
        ("review", json!({ "record": "e5", "game": 0 }), "no game 0"),
        ("review", json!({ "record": "rules: go\nmoves: e5" }), "line 1"),
        ("games", json!({ "x": human }), "missing field `o`"),
        ("games", json!({ "x": human, "o": bot("./secret.uttt") }), "offers no opponent"),
        ("games", json!({ "x": bot("randy"), "o": { "kind": "invite" } }), "needs a human"),
        ("games", json!({ "x": human, "o": human, "clock": { "seconds": 1e300 } }), "a clock has"),
        ("games", json!({ "x": human, "o": { "kind": "human", "name": "a\nresult: x" } }), "one line"),
        ("games", json!({ "x": human, "o": { "kind": "human", "name": "a".repeat(41) } }), "at most 40"),
    ] {
        server.post(&format!("/api/{route}"), body).refused(400, reason);
    }
    server.request("POST /api/move", "", "{").refused(400, "EOF");
    server
        .request("POST /api/move", "", &format!("{{\"moves\":{}{}}}", "[".repeat(5000), "]".repeat(5000)))
        .refused(400, "recursion limit");
    server.request("POST /api/move", "", &" ".repeat(70_000)).refused(413, "64 KiB");
    server.get("/api/move").refused(405, "GET");
    server.get("/api/nothing").refused(404, "no such route");
    server.get("/api/games/0123").refused(404, "no such game");
    server.get("/api/games/%ff").refused(404, "no such game");
    server.get("/api/games/0123/undo").refused(404, "no such route");
    assert_eq!(server.get("/js/../../secret.uttt").status, 404);
    assert!(!sandbox.path("made").exists());
}

#[test]
fn other_sites_cannot_drive_the_server() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--allow-host Games.Example");
    let ask = |headers: &str| server.request("POST /api/positions", headers, "{}");
    assert!(server.address.starts_with("127.0.0.1:"));
    ask("Origin: https://other.example\r\n").refused(403, "other sites");
    ask("Origin: null\r\n").refused(403, "other sites");
    ask("Origin: http://127.0.0.1:1\r\n").refused(403, "other sites");
    ask("Sec-Fetch-Site: cross-site\r\n").refused(403, "other sites");
    ask("Host: other.example\r\nOrigin: http://other.example\r\n").refused(403, "--allow-host");
    ask("Content-Type: text/plain\r\n").refused(415, "application/json");
    assert_eq!(ask("Host: games.example\r\nOrigin: https://games.example\r\n").status, 200);
    // A link from another site opens a page, which cannot be framed.
    let page = server.request("GET /game/1", "Sec-Fetch-Site: cross-site\r\n", "");
    assert!(page.status == 200 && page.head.contains("frame-ancestors 'none'"));
}

#[test]
fn an_allowed_origin_may_call_the_api_and_nothing_else() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--allow-origin HTTPS://Games.Example:443/");
    let from = |origin: &str, line: &str| {
        server.request(line, &format!("Origin: {origin}\r\nSec-Fetch-Site: cross-site\r\n"), "{}")
    };
    for line in ["OPTIONS /api/move", "POST /api/positions", "GET /api/games/absent"] {
        let reply = from("https://games.example", line);
        assert!(reply.head.contains("access-control-allow-origin: https://games.example\r\n"), "{reply:?}");
        from("http://games.example", line).refused(403, "--allow-origin");
    }
    from("https://games.example", "GET /dashboard/charts").refused(403, "other sites");
    for origin in ["'*'", "games.example", "https://games.example/play", "'https://*.example'", "file:///"] {
        sandbox.run(&format!("serve --allow-origin {origin}")).fails(2, "scheme and host");
    }
}

#[test]
fn a_seat_moves_only_with_its_token_in_its_turn_and_legally() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let x = server.create(json!({ "kind": "invite" }));
    let play = |ticket: &Ticket, mv: &str| server.act(ticket, "moves", json!({ "move": mv }));
    play(&x, "e5").refused(409, "not joined");
    let o = Ticket::new(&server.post(&format!("{}/join", x.route), json!({ "name": "Bo" })).json());
    server.post(&format!("{}/join", x.route), json!({})).refused(409, "no free seat");

    let stranger = Ticket { route: x.route.clone(), ..server.create(bot("randy")) };
    play(&stranger, "e5").refused(403, "holds no seat");
    server.post(&format!("{}/moves", x.route), json!({ "move": "e5" })).refused(403, "only a player");
    server.post(&format!("{}/resign", x.route), json!({})).refused(403, "only a player");
    play(&o, "e5").refused(409, "X's turn");
    play(&x, "z9").refused(400, "z9");
    play(&x, "e5").json();
    play(&o, "a1").refused(400, "must be in the board from d4 to f6");
    server.act(&o, "moves", json!({ "move": "d4", "number": 1 })).refused(409, "number 2");
    play(&o, "d4").json();

    let ended = server.act(&o, "resign", json!({})).json();
    assert_eq!(ended["ending"], json!({ "winner": "x", "reason": "resignation" }));
    play(&x, "b2").refused(409, "over");
    let public = server.get(&x.route).body;
    assert!(!public.contains(&x.token) && !public.contains(&o.token));
    let record = server.get(&format!("{}/record", x.route)).body;
    assert!(record.ends_with("o: Bo\nending: resignation\nmoves: e5 d4\nresult: x\n"), "{record}");
}

#[test]
fn a_killed_server_loses_no_move_and_says_which_opponent_it_lacks() {
    let sandbox = Sandbox::new();
    sandbox.run("export champion --out mine.uttt").ok();
    let server = Server::start(&sandbox, "mine.uttt");
    let ticket = server.create(bot("mine.uttt"));
    server.act(&ticket, "moves", json!({ "move": "e5" })).json();
    let before = server.wait_for(&ticket, has_moves(2));
    sandbox.run("serve --port 0").fails(1, "another server is using it");
    let port = server.address.rsplit(':').next().unwrap();
    sandbox.run(&format!("serve --port {port} --db other.sqlite")).fails(1, "choose another --port");
    drop(server);

    let server = Server::start(&sandbox, "");
    assert_eq!(server.get(&ticket.route).json(), before);
    let reply = server.post("/api/move", json!({ "moves": before["moves"], "limit": 1 })).json();
    server.act(&ticket, "moves", json!({ "move": reply["best_move"] })).json();
    let stuck = server.wait_for(&ticket, |game| !game["trouble"].is_null());
    assert_eq!(stuck["trouble"], "this server offers no opponent `mine.uttt`");
    drop(server);
    Server::start(&sandbox, "mine.uttt").wait_for(&ticket, has_moves(4));
}

#[test]
fn searches_block_no_other_request_and_too_many_are_refused() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--threads 1");
    // Together these would take 13 minutes.
    let waiting: Vec<TcpStream> =
        (0..256).map(|_| server.open("POST /api/move", "", r#"{"limit":"3s"}"#)).collect();
    let ticket = server.create(bot("randy"));
    server.post("/api/move", json!({})).refused(503, "256 searches are waiting");
    server.act(&ticket, "moves", json!({ "move": "e5" })).json();
    server.wait_for(&ticket, has_moves(2));
    // A search that nobody waits for is dropped.
    drop(waiting);
    server.get("/api/opponents").json();
    assert!(server.post("/api/move", json!({ "limit": 1 })).json()["best_move"].is_string());
}

#[test]
fn games_and_connections_have_limits() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    // Online games stay in memory until they are abandoned.
    let first = (0..1000).map(|_| {
        let ticket = server.create(json!({ "kind": "invite" }));
        server.post(&format!("{}/join", ticket.route), json!({})).json();
        ticket
    });
    let first = first.reduce(|first, _| first).unwrap();
    server.post("/api/games", json!({ "x": bot("randy"), "o": bot("randy") })).refused(503, "1000 games");
    server.act(&first, "moves", json!({ "move": "e5" })).json();

    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

        // macOS states no maximum, and then refuses that.
        let files = getrlimit(Resource::Nofile);
        setrlimit(Resource::Nofile, Rlimit { current: files.maximum.or(Some(10_240)), ..files }).unwrap();
    }
    // A finished game never changes, so these requests stay open.
    let ended = server.act(&first, "resign", json!({})).json();
    let wait = format!("GET {}?after={}", first.route, ended["version"]);
    let _open: Vec<TcpStream> = (0..910).map(|_| server.open(&wait, "", "")).collect();
    read(TcpStream::connect(&server.address).unwrap()).refused(503, "900 connections");
}

#[test]
fn a_review_reads_a_record_as_people_save_it_and_agrees_with_analyze() {
    let sandbox = Sandbox::new();
    let record = "\u{feff}X: <b>Al</b>\r\n\r\nMoves: D4, B2, F6\r\nh8 e5\r\n";
    sandbox.write("game.txt", record);
    let expected = sandbox.run("analyze --record game.txt --player champion@4000 --json").json();
    let review = Server::start(&sandbox, "").post("/api/review", json!({ "record": record })).json();
    assert_eq!((&review["moves"], &review["tags"]["x"]), (&expected["moves"], &json!("<b>Al</b>")));
    assert_eq!(review["positions"][5]["boards"], "....x....");
    assert_eq!(review["analyses"].as_array().unwrap().len(), 6);
}

#[cfg(feature = "train")]
#[test]
fn a_run_offers_its_checkpoints_and_its_charts_keep_names_as_text() {
    let sandbox = Sandbox::new();
    let name = "<img src=x>";
    sandbox.run(&format!("train --config smoke --set generations=2 --run '{name}'")).ok();
    let metrics = format!("{name}/metrics.jsonl");
    sandbox.write(
        &metrics,
        sandbox.text(&metrics).replace("greedy", "<img src=y>") + "{\"generation\": 3, \"sec",
    );
    let server = Server::start(&sandbox, &format!("'{name}'"));
    let request = json!({ "opponent": format!("{name}:1"), "limit": 50 });
    let expected =
        sandbox.run(&format!("analyze --player '{name}/checkpoints/gen-000001.ckpt@50' --json")).json();
    assert_eq!(server.post("/api/move", request).json(), expected);
    server.post("/api/move", json!({ "opponent": format!("{name}:9") })).refused(400, "offers no opponent");

    for _ in 0..2 {
        sandbox.run(&format!("report '{name}' --out report.html")).ok();
    }
    for page in [sandbox.text("report.html"), server.get("/dashboard/charts").body] {
        assert!(page.contains("&lt;img src=x&gt;") && page.contains("Score against &lt;img src=y&gt;"));
        assert!(page.matches("<div class=\"plot").count() >= 11);
        assert!(!["<img", "<script", "<link", "url("].iter().any(|outside| page.contains(outside)));
    }
}

#[test]
fn bad_arguments_are_refused_before_anything_is_written() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("empty")).unwrap();
    sandbox.run("serve --port 0 ugi:bot").fails(2, "name runs, checkpoints or model files");
    sandbox.run("serve --port 0 missing.uttt").fails(1, "no run or model file missing.uttt");
    sandbox.run("serve --port 0 empty").fails(1, "is not a run");
    sandbox.run("report empty --out report.html").fails(1, "is not a run");
    assert_eq!(std::fs::read_dir(sandbox.path(".")).unwrap().count(), 1);

    sandbox.write("empty/metrics.jsonl", "");
    sandbox.write("notes.html", "mine");
    sandbox.run("report empty --out notes.html").fails(1, "--force");
    sandbox.run("report empty --out notes.html --force").ok();
    assert!(sandbox.text("notes.html").contains("Waiting for its first generation"));
}

#[test]
fn a_game_keeps_the_checkpoint_that_it_began_with_through_pruning_and_a_restart() {
    let sandbox = Sandbox::new();
    sandbox.copy(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/format-1/run"), "run");
    let server = Server::start(&sandbox, "run@1");
    let expected = server.post("/api/move", json!({ "moves": "e5", "opponent": "run@1:3" })).json();
    let tickets = [(); 2].map(|()| server.create(bot("run@1:3")));
    std::fs::remove_file(sandbox.path("run/checkpoints/gen-000003.ckpt")).unwrap();
    let reply = |server: &Server, ticket: &Ticket| {
        server.act(ticket, "moves", json!({ "move": "e5" })).json();
        server.wait_for(ticket, |game| has_moves(2)(game) || !game["trouble"].is_null())["moves"][1].take()
    };
    assert_eq!(reply(&server, &tickets[0]), expected["best_move"]);
    drop(server);
    assert_eq!(reply(&Server::start(&sandbox, ""), &tickets[1]), expected["best_move"]);
}

#[test]
#[cfg_attr(not(unix), ignore = "it needs Unix")]
fn a_flipped_bit_in_a_stored_game_is_named() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let ticket = server.create(json!({ "kind": "human", "name": "Noughts" }));
    server.stop();
    let mut bytes = sandbox.bytes("uttt-games.sqlite");
    let place = bytes.windows(7).position(|word| word == b"Noughts").unwrap();
    bytes[place] ^= 1;
    sandbox.write("uttt-games.sqlite", bytes);
    Server::start(&sandbox, "").get(&ticket.route).refused(500, "its checksum is wrong");
}

#[cfg(unix)]
#[test]
fn only_its_owner_can_read_the_file_of_games_or_its_side_files() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::new();
    sandbox.write("old.sqlite", include_bytes!("../data/format-2/games.sqlite"));
    std::fs::set_permissions(sandbox.path("old.sqlite"), PermissionsExt::from_mode(0o644)).unwrap();
    let servers = ["new", "old"].map(|name| Server::start(&sandbox, &format!("--db {name}.sqlite")));
    servers.iter().for_each(|server| drop(server.create(json!({ "kind": "invite" }))));
    let files = sandbox.files(".");
    assert!(files.len() >= 4, "{files:?}");
    for file in files {
        assert_eq!(sandbox.path(&file).metadata().unwrap().permissions().mode() & 0o077, 0, "{file}");
    }
}
