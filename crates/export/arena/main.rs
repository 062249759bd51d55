//! The exported bot's program. It shares one namespace with the engine's items, and must build in every edition of Rust.
//!
//! An argument replaces the time for each move: `20ms`, or a number of simulations.

use grid::FULL;
use std::cmp::Ordering;
use std::collections::HashMap;
use std::io::BufRead;
use std::iter::{FromIterator, zip};
use std::ops::Range;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

fn read_weights() -> Vec<f32> {
    let [base, length, levels, count] = PACKING;
    let mut numbers = DIGITS.as_bytes().chunks(length as usize).flat_map(|digits| {
        let whole = digits.iter().rfold(0, |whole, digit| whole * base + u64::from(digit - b'#'));
        (0..count as u32)
            .map(move |place| (whole / levels.pow(place) % levels) as i64 - (levels as i64 - 1) / 2)
    });
    let mut weights = Vec::new();
    for &(length, step) in STEPS {
        weights.extend(numbers.by_ref().take(length).map(|number| number as f32 * step));
    }
    weights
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
    let simulations = limit.parse().unwrap_or(u64::MAX);
    let mut puct = Puct::new(load_evaluator(), SearchConstants::default());
    let mut tree = Tree::new(MAX_NODES);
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
        } else if offered.len() == 1 || position.is_over() {
            first
        } else {
            tree.set_root(&position);
            for done in 0..simulations {
                let is_late = simulations == u64::MAX && done % 16 == 15 && Instant::now() >= deadline;
                if is_late || tree.root().proof.is_some() {
                    break;
                }
                tree.simulate(&mut puct, None);
            }
            puct.rank(tree.root(), tree.root_children())
                .iter()
                .map(|node| node.mv)
                .find(|mv| offered.contains(mv))
                .unwrap_or(first)
        };
        println!("{} {}", mv.row(), mv.column());
        position = advance(position, mv);
        time = LATER_TURNS;
    }
}
