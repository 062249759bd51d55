//! Outside engines as real child processes: sound ones, and ones that fail in every way.

use serde_json::Value;

use crate::sandbox::{Ended, Sandbox, Signal, has_ended, tag_values, wait_until};

/// A UGI engine that runs `on_go` when it is asked to move.
fn ugi_mock(on_go: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let script = format!(
        "while read -r word rest; do case $word in\n ugi) echo ugiok;;\n isready) echo readyok;;\n go) {on_go};;\n esac; done"
    );
    sandbox.write("bot.sh", script);
    sandbox
}

/// Checks that `player` loses both of its games by the fault `kind`.
#[track_caller]
fn assert_forfeits(sandbox: &Sandbox, player: &str, flags: &str, kind: &str) -> Ended {
    let ended = sandbox.run(&format!("gauntlet '{player}' --against randy --games 2 --json {flags}")).ok();
    let results: Value = serde_json::from_str(&ended.out).unwrap();
    let row = &results["pairings"][0];
    assert!(row["losses"] == 2 && row["forfeits"] == 2 && row["player_forfeits"][kind] == 2, "{ended:#?}");
    ended
}

const EVERY_LIMIT: [&str; 4] = ["100", "d3", "50ms", "100ms+0"];

#[test]
fn our_engine_plays_the_same_games_through_ugi_as_in_process() {
    let sandbox = Sandbox::new();
    sandbox.write("bot.sh", "exec \"$UTTT\" engine champion");
    let moves = |player: &str, out: &str| {
        let flags = "--games 4 --threads 1 --rules codingame --timeout 60s";
        sandbox.run(&format!("gauntlet '{player}@60' --against jardinerito {flags} --out {out}")).ok();
        let records = sandbox.text(&format!("{out}/games.txt"));
        tag_values(&records, "moves").into_iter().map(str::to_owned).collect::<Vec<_>>()
    };
    let games = moves("champion", "inside");
    assert_eq!((games.len(), moves("ugi:sh bot.sh", "outside")), (4, games));
}

#[test]
fn our_engine_finishes_games_through_codingames_protocol_and_on_a_clock() {
    let sandbox = Sandbox::new();
    sandbox.write("arena.sh", "exec \"$UTTT\" engine jardinerito --protocol codingame");
    sandbox.write("clock.sh", "exec \"$UTTT\" engine jardinero");
    let command = "gauntlet 'codingame:sh arena.sh' 'ugi:sh clock.sh@200ms+2ms' --against randy --games 2 --margin 60s --json";
    for row in sandbox.run(command).json()["pairings"].as_array().unwrap() {
        assert!(row["wins"] == 2 && row["forfeits"] == 0, "{row}");
    }
}

#[test]
fn an_engine_that_never_starts_is_an_error_before_the_first_game() {
    let sandbox = Sandbox::new();
    for player in ["ugi:./absent", "codingame:./absent", "ugi:false", "codingame:false", "ugi:sleep 100"] {
        let ended =
            sandbox.run(&format!("gauntlet '{player}' --timeout 300ms --out m")).fails(1, "did not start");
        assert!(ended.out.is_empty() && !sandbox.path("m").exists());
    }
}

#[test]
fn an_engine_that_exits_forfeits_under_every_limit() {
    for limit in EVERY_LIMIT {
        let sandbox = ugi_mock("echo out of cheese >&2; exit 3");
        assert_forfeits(&sandbox, &format!("ugi:sh bot.sh@{limit}"), "--margin 60s", "crashes")
            .logs("out of cheese");
    }
}

#[test]
fn an_engine_that_is_silent_or_never_ends_a_line_forfeits_under_every_limit() {
    for on_go in ["sleep 100", "printf 'bestmove e5'; sleep 100", "yes info depth 1"] {
        for limit in EVERY_LIMIT {
            assert_forfeits(&ugi_mock(on_go), &format!("ugi:sh bot.sh@{limit}"), "--timeout 1s", "timeouts");
        }
    }
    let flood = ugi_mock("yes | tr -d '\\n'");
    assert_forfeits(&flood, "ugi:sh bot.sh@100", "", "illegal_moves").logs("64 KiB");
}

#[test]
fn an_illegal_move_is_told_apart() {
    for on_go in ["echo bestmove j0", "echo bestmove", "echo bestmove e5"] {
        assert_forfeits(&ugi_mock(on_go), "ugi:sh bot.sh@100", "", "illegal_moves");
    }
}

#[test]
fn codingame_engines_forfeit_in_the_same_three_ways() {
    let sandbox = Sandbox::new();
    for (script, kind) in
        [("exit 1", "crashes"), ("sleep 100", "timeouts"), ("echo 9 9; sleep 100", "illegal_moves")]
    {
        sandbox.write("bot.sh", format!("read -r line; {script}"));
        assert_forfeits(&sandbox, "codingame:sh bot.sh@20ms", "--timeout 100ms", kind);
    }
}

#[test]
fn a_late_move_loses_on_time_and_never_lands_in_the_next_game() {
    let sandbox = ugi_mock("sleep 0.5; echo bestmove e5");
    let flags = "--openings none --threads 1 --margin 300ms --out m";
    assert_forfeits(&sandbox, "ugi:sh bot.sh@20ms", flags, "timeouts");
    let records = sandbox.text("m/games.txt");
    let lengths: Vec<usize> = records
        .lines()
        .filter_map(|line| Some(line.strip_prefix("moves:")?.split_whitespace().count()))
        .collect();
    assert_eq!(lengths, [0, 1]);
}

#[test]
fn standard_error_is_drained_and_never_parsed() {
    let sandbox = ugi_mock("yes bestmove e5 | head -c 20000000 >&2; echo last words >&2; exit 1");
    let ended = assert_forfeits(&sandbox, "ugi:sh bot.sh@100", "--timeout 60s", "crashes").logs("last words");
    assert!(ended.log.len() < 5000);
}

#[test]
fn an_engine_that_ignores_a_forced_opening_is_told_how_to_play() {
    let sandbox = Sandbox::new();
    sandbox.write("book.txt", "a1 b2");
    sandbox.write("bot.sh", "read -r line; echo 2 2; sleep 100");
    sandbox
        .run("gauntlet 'codingame:sh bot.sh' --against randy --openings book.txt")
        .fails(1, "--openings none");
}

#[test]
fn ctrl_c_ends_a_long_move_and_the_engines_with_their_children() {
    let sandbox = ugi_mock("sleep 1000 & echo $$ $! > pids; wait");
    let running = sandbox.start("gauntlet 'ugi:sh bot.sh@1h' --against rollout@1h --games 2 --threads 2");
    wait_until(|| sandbox.text("pids").ends_with('\n'));
    running.signal(Signal::Int).fails(1, "interrupted");
    for pid in sandbox.text("pids").split_whitespace() {
        wait_until(|| has_ended(pid));
    }
}
