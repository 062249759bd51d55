//! The exported bot's program, and the root of its modules. It must build in every edition of Rust.
//!
//! An argument replaces the time for each move: `20ms`, or a number of simulations.

use std::hash::{BuildHasher, RandomState};
use std::io::BufRead;
use std::time::{Duration, Instant};
// Every module sees these traits, which the preludes of the older editions lack.
use std::convert::{TryFrom, TryInto};
use std::iter::FromIterator;

use uttt_game::grid::{self, FULL};
use uttt_game::{Book, Move, Position, Rules};
use uttt_network::Evaluator;
use uttt_search::SearchConstants;
use uttt_search::guided::graph::Graph;
use uttt_search::guided::searcher::Searcher;

/// Undoes `packing::weights`.
fn read_weights() -> Vec<f32> {
    let digits = Vec::from_iter(DIGITS.chars().map(|digit| digit as u64 - 0x3400));
    let numbers =
        digits.chunks(4).map(|digits| digits.iter().fold(0, |number, digit| number * 0x6c00 + digit));
    let mut bits = numbers.flat_map(|number| (0..59).map(move |bit| (number >> bit & 1) as i32));
    let mut weights = Vec::new();
    for &(length, step, low_bits) in MATRICES {
        for _ in 0..length {
            let high = bits.by_ref().take_while(|&bit| bit == 1).count() as i32;
            let number = bits.by_ref().take(low_bits as usize).fold(high, |number, bit| 2 * number + bit);
            weights.push((number >> 1 ^ -(number & 1)) as f32 * step);
        }
    }
    weights
}

/// Each word is a line: the number of moves that it shares with the last, and its other moves.
fn read_book() -> Book {
    let mut book = Book::new(RULES);
    let mut line = Vec::new();
    for word in BOOK.split_whitespace() {
        let mut numbers = word.bytes().map(|digit| usize::from(digit - b'#'));
        line.truncate(numbers.next().unwrap_or(0));
        line.extend(numbers.map(|index| Move::new(index / 9, index % 9)));
        book.add(&line);
    }
    book
}

/// The value of plain tic-tac-toe for the side that has `ours` and is to move, and the cell that gets it.
fn solve_plain(ours: u16, theirs: u16) -> (i32, usize) {
    if grid::has_line(theirs) {
        return (-1 - grid::count(FULL & !(ours | theirs)) as i32, 0);
    }
    let cells = grid::places(FULL & !(ours | theirs));
    cells.map(|cell| (-solve_plain(theirs, ours | 1 << cell).0, cell)).max().unwrap_or((0, 0))
}

fn main() {
    let limit = std::env::args().nth(1).unwrap_or_default();
    let fixed_time = limit.strip_suffix("ms").and_then(|time| time.parse().ok());
    let simulations = limit.parse().unwrap_or(if fixed_time.is_some() { u64::MAX } else { SIMULATIONS });
    let mut searcher = Searcher::new(load_evaluator(), CONSTANTS);
    let mut graph = Graph::new(MEMORY);
    let book = read_book();
    let dice = RandomState::new();
    let mut position = Position::new(RULES);
    let mut time = FIRST_TURN;
    // The arena's first league is plain tic-tac-toe in the top left board. These are its marks, while the input fits it.
    let mut plain = Some([0u16; 2]);

    let mut lines =
        std::io::stdin().lock().lines().map_while(Result::ok).filter(|line| !line.trim().is_empty());
    let square = |line: String| {
        let mut numbers = line.split_whitespace().map(|word| word.parse().ok());
        Move::at(numbers.next()??, numbers.next()??)
    };
    while let Some(last) = lines.next().map(square) {
        let deadline = Instant::now() + Duration::from_millis(fixed_time.unwrap_or(time));
        let Some(count) = lines.next().and_then(|line| line.trim().parse().ok()) else { return };
        let mut offered: Vec<Move> = lines.by_ref().take(count).filter_map(square).collect();
        let advance = |position: Position, mv: Move| {
            if position.legal_moves().contains(mv) { position.play(mv) } else { position }
        };
        position = last.map_or(position, |mv| advance(position, mv));
        // Some local arenas leave the valid moves for the player to work out.
        if count == 0 {
            offered = position.legal_moves().collect();
            plain = None;
        }
        let Some(&first) = offered.first() else { return };
        plain = plain.map(|[ours, theirs]| [ours, theirs | last.map_or(0, |mv| 1 << mv.cell())]).filter(
            |[ours, theirs]| {
                offered.iter().chain(&last).all(|mv| mv.board() == 0)
                    && offered.len() + grid::count(ours | theirs) == 9
            },
        );

        let mv = if let Some([ours, theirs]) = &mut plain {
            let cell = solve_plain(*ours, *theirs).1;
            *ours |= 1 << cell;
            Move::new(0, cell)
        } else if position.is_over() {
            first
        } else {
            let is_timed = simulations == u64::MAX;
            let is_late = || is_timed && Instant::now() >= deadline;
            let answers = book.answers(&position);
            let answers = answers.filter(|mv| (is_timed || ALWAYS_USES_BOOK) && offered.contains(mv));
            // This hash has a random key, so games differ.
            let known = answers.min_by_key(|mv| dice.hash_one(mv.index() + 81 * position.ply()));
            let known = known.or((offered.len() == 1).then_some(first));
            // The arena stops a bot between its turns, so the time of a known move goes to the position after it.
            let after = known.map(|mv| advance(position, mv)).filter(|after| is_timed && !after.is_over());
            let mut done = searcher.begin(&mut graph, &after.unwrap_or(position));
            done += searcher.run(&mut graph, simulations.saturating_sub(done), &is_late);
            // The arena shows this beside the game, where a slow build stands out.
            let own = graph.root_estimate();
            let chances = if after.is_some() { own.for_opponent() } else { own }.wdl();
            eprintln!(
                "{} simulations; win {:.2}, draw {:.2}, loss {:.2}",
                done, chances.win, chances.draw, chances.loss
            );
            known.unwrap_or_else(|| {
                let hardest = searcher.hardest_move(&graph, simulations.saturating_sub(done), &is_late);
                let ranked = searcher.constants.rank(&graph).into_iter().map(|choice| choice.mv);
                hardest
                    .map(|(mv, _)| mv)
                    .into_iter()
                    .chain(ranked)
                    .find(|mv| offered.contains(mv))
                    .unwrap_or(first)
            })
        };
        println!("{} {}", mv.row(), mv.column());
        position = advance(position, mv);
        time = LATER_TURNS;
    }
}
