//! UGI's lines, written and read.

use std::time::Duration;

use uttt_files::text::{excerpt, join};
use uttt_game::{Game, Move, Position, Rules, RulesChoice, Side, Wdl, parse_choices};
use uttt_search::{Analysis, Budget, Candidate, Clock, Limit};

/// The words of a `go` command for `budget`, in the order that cutegames uses.
pub fn format_go(budget: &Budget) -> String {
    let clocks = budget.clocks.map(|[x, o]| {
        let [x_time, o_time, x_inc, o_inc] =
            [x.left, o.left, x.increment, o.increment].map(|time| time.as_millis());
        format!("p1time {x_time} p2time {o_time} p1inc {x_inc} p2inc {o_inc}")
    });
    let parts = [
        Some("go".to_owned()),
        clocks,
        budget.time.map(|time| format!("movetime {}", time.as_millis().max(1))),
        budget.depth.map(|depth| format!("depth {depth}")),
        budget.nodes.map(|nodes| format!("nodes {nodes}")),
        budget.is_open_ended().then(|| "infinite".to_owned()),
        budget.only.map(|only| format!("searchmoves {}", join(only))),
    ];
    join(parts.into_iter().flatten())
}

/// The `position` command for `game`.
pub fn format_position(game: &Game) -> String {
    let start = if game.start().ply() == 0 { "startpos".to_owned() } else { format!("fen {}", game.start()) };
    if game.moves().is_empty() {
        format!("position {start}")
    } else {
        format!("position {start} moves {}", game.notation())
    }
}

pub(super) fn parse_position(rules: Rules, words: &[&str]) -> Result<Game, String> {
    let split = words.iter().position(|&word| word == "moves").unwrap_or(words.len());
    let start = match &words[..split] {
        ["startpos"] | ["fen", "startpos"] => None,
        ["fen", text @ ..] => Some(text.join(" ")),
        _ => {
            return Err(
                "expected `position startpos` or `position fen POSITION`, then perhaps `moves`".into()
            );
        }
    };
    RulesChoice::from(rules).read_game(start.as_deref(), &join(words[split..].iter().skip(1)))
}

pub(super) fn parse_go(words: &[&str], default: Limit, position: &Position) -> Result<Budget, String> {
    let Some(start) = words.iter().position(|&word| word == "searchmoves") else {
        return parse_limits(words, default, position.side_to_move());
    };
    let after = &words[start + 1..];
    let (moves, rest) = after.split_at(after.iter().take_while(|word| word.parse::<Move>().is_ok()).count());
    let only = parse_choices(position, &join(moves)).map_err(|fault| format!("searchmoves: {fault}"))?;
    let limits = parse_limits(&[&words[..start], rest].concat(), default, position.side_to_move())?;
    Ok(Budget { only: Some(only), ..limits })
}

fn parse_limits(words: &[&str], default: Limit, side: Side) -> Result<Budget, String> {
    let mut budget = Budget::default();
    let mut clocks = [Clock::default(); 2];
    let mut has_clock = false;
    let mut words = words.iter().copied();
    while let Some(word) = words.next() {
        if word == "infinite" {
            return Ok(Budget::default());
        }
        // A referee may report a clock that has gone below zero.
        let number = words.next().and_then(|number| number.parse::<i64>().ok());
        let number =
            number.ok_or_else(|| format!("{} needs a whole number after it", excerpt(word)))?.max(0) as u64;
        let time = Duration::from_millis(number.min(u32::MAX.into()));
        match word {
            "nodes" => budget.nodes = Some(number.max(1)),
            "depth" => budget.depth = Some(number.clamp(1, 81) as u32),
            "movetime" => budget.time = Some(time),
            "p1time" => clocks[0].left = time,
            "p2time" => clocks[1].left = time,
            "p1inc" => clocks[0].increment = time,
            "p2inc" => clocks[1].increment = time,
            "movestogo" => {}
            _ => return Err(format!("unknown limit {}", excerpt(word))),
        }
        has_clock |= word == ["p1time", "p2time"][side.index()];
    }
    budget.clocks = has_clock.then_some(clocks);
    Ok(if budget.is_open_ended() { Budget::new(default, &budget.stop) } else { budget })
}

pub(super) fn format_info(analysis: &Analysis, elapsed: Duration) -> String {
    let nps = (analysis.nodes as f64 / elapsed.as_secs_f64().max(1e-6)) as u64;
    let chances = analysis.wdl.map_or(String::new(), |wdl| {
        let [win, draw, loss] = wdl.to_array().map(|chance| (1000.0 * chance).round() as i32);
        format!(" score cp {} wdl {win} {draw} {loss}", win - loss)
    });
    let depth = analysis.depth;
    let nodes = analysis.nodes;
    let time = elapsed.as_millis();
    let line = join(analysis.main_line());
    format!("info depth {depth} nodes {nodes} time {time} nps {nps}{chances} pv {line}")
}

/// `best_move`, with whatever an engine's last `info` line says of it.
pub fn parse_info(best_move: Move, line: &str) -> Analysis {
    let after = |key: &'static str| line.split_whitespace().skip_while(move |&word| word != key).skip(1);
    let number = |key: &'static str, place: usize| after(key).nth(place)?.parse::<u32>().ok();
    let wdl = match [0, 1, 2].map(|place| number("wdl", place).map(|share| share as f32)) {
        [Some(win), Some(draw), Some(loss)] if win + draw + loss > 0.0 => {
            Some(Wdl { win, draw, loss } * (1.0 / (win + draw + loss)))
        }
        _ => None,
    };
    let line: Vec<Move> = after("pv").map_while(|word| word.parse().ok()).collect();
    let line = if line.first() == Some(&best_move) { line } else { vec![best_move] };
    let mut candidate = Candidate::bare(line);
    candidate.wdl = wdl;
    let nodes = number("nodes", 0).unwrap_or(0).into();
    let depth = number("depth", 0).unwrap_or(0);
    Analysis::from_candidates(vec![candidate], nodes, depth)
}

/// The name that an engine's `option` line declares. It may have several words.
pub fn parse_option_name(line: &str) -> Option<String> {
    let mut words = line.split_whitespace();
    let is_option =
        ["option", "name"].iter().all(|word| words.next().is_some_and(|own| own.eq_ignore_ascii_case(word)));
    is_option.then(|| join(words.take_while(|word| !word.eq_ignore_ascii_case("type"))))
}
