//! How the alpha-beta bots judge a position. Scores are for the side to move.

use std::sync::LazyLock;

use uttt_game::{Position, Rules, Side, grid};

/// A static evaluation, and the style of search that goes with it.
pub(crate) trait Heuristic {
    /// Whether the search looks less deeply at moves that it sorts late.
    const REDUCES: bool;
    /// The transposition table has 2 to this power of entries.
    const TABLE_BITS: u32;
    /// The score that makes a win about e times as likely as a loss.
    const SCALE: f32;

    /// The score of an unfinished position.
    fn evaluate(position: &Position) -> i32;
}

/// The number of lines through each place.
const LINES_THROUGH: [i32; 9] = [3, 2, 3, 2, 4, 2, 3, 2, 3];

/// Jardinerito's evaluation: boards won, boards threatened, and what the board to play in offers.
pub(crate) struct Control;

impl Heuristic for Control {
    const REDUCES: bool = false;
    const TABLE_BITS: u32 = 14;
    const SCALE: f32 = 200.0;

    fn evaluate(position: &Position) -> i32 {
        let open = position.open_boards();
        let control = |side: Side| {
            let won = position.won_boards(side);
            let boards: i32 = grid::places(won).map(|board| 60 + 10 * LINES_THROUGH[board]).sum();
            let threats: i32 = grid::places(open)
                .map(|board| (10 + 4 * LINES_THROUGH[board]) * i32::from(position.threats(side, board) != 0))
                .sum();
            boards + threats + 90 * grid::count(grid::completing(won) & open) as i32
        };
        let us = position.side_to_move();
        let can_take = grid::places(position.playable_boards()).any(|board| position.threats(us, board) != 0);
        control(us) - control(us.other())
            + 30 * i32::from(can_take)
            + 30 * i32::from(position.forced_board().is_none())
    }
}

/// Jardinero's evaluation: each side's chance of winning each board, multiplied along the big lines.
pub(crate) struct Lines;

/// For a local pattern, our chance and theirs of winning the board; then the same if we move there first.
type Chances = [f32; 4];

/// The chances when either side is equally likely to move next. A move is the best one with probability
/// `SKILL`, and otherwise random, since the board that it sends the opponent to often rules the best one out.
static CHANCES: LazyLock<Vec<Chances>> = LazyLock::new(|| {
    const SKILL: f32 = 0.4;
    let mut table = vec![[0.0; 4]; grid::PATTERNS];
    let mut patterns: Vec<(u16, u16)> = grid::patterns().collect();
    patterns.sort_by_key(|&(ours, theirs)| std::cmp::Reverse(grid::count(ours | theirs)));
    for (ours, theirs) in patterns {
        let empty = grid::FULL & !(ours | theirs);
        let after_a_move = |mover: u16, other: u16| {
            let results = || grid::places(empty).map(|cell| table[grid::pattern(mover | 1 << cell, other)]);
            let best = results()
                .max_by(|a: &Chances, b| (a[0] - a[1]).total_cmp(&(b[0] - b[1])))
                .unwrap_or_default();
            [0, 1].map(|who| {
                let mean = results().map(|chances| chances[who]).sum::<f32>() / grid::count(empty) as f32;
                SKILL * best[who] + (1.0 - SKILL) * mean
            })
        };
        table[grid::pattern(ours, theirs)] = if grid::has_line(ours) || grid::has_line(theirs) || empty == 0 {
            [ours, theirs, ours, theirs].map(|cells| f32::from(grid::has_line(cells)))
        } else {
            let we_move = after_a_move(ours, theirs);
            let they_move = after_a_move(theirs, ours);
            [(we_move[0] + they_move[1]) / 2.0, (we_move[1] + they_move[0]) / 2.0, we_move[0], we_move[1]]
        };
    }
    table
});

/// The sum over the big lines of the chance of winning all three boards.
#[inline]
fn line_chances(p: &[f32; 9]) -> f32 {
    p[4] * (p[0] * p[8] + p[2] * p[6] + p[1] * p[7] + p[3] * p[5])
        + p[0] * (p[1] * p[2] + p[3] * p[6])
        + p[8] * (p[6] * p[7] + p[2] * p[5])
}

impl Heuristic for Lines {
    const REDUCES: bool = true;
    const TABLE_BITS: u32 = 18;
    const SCALE: f32 = 400.0;

    #[inline]
    fn evaluate(position: &Position) -> i32 {
        let table = &CHANCES[..];
        let us = position.side_to_move();
        let playable = position.playable_boards();
        let mut ours = [0.0; 9];
        let mut theirs = [0.0; 9];
        let mut best_gain = 0.0f32;
        let mut lead = 0.0;
        for board in 0..9 {
            let chances = table[grid::pattern(position.cells(us, board), position.cells(us.other(), board))];
            ours[board] = chances[0];
            theirs[board] = chances[1];
            lead += chances[0] - chances[1];
            let gain = (chances[2] - chances[3]) - (chances[0] - chances[1]);
            best_gain = best_gain.max(gain * f32::from(playable >> board & 1));
        }
        let lines = line_chances(&ours).sqrt() - line_chances(&theirs).sqrt();
        let per_board = if position.rules() == Rules::Codingame { 120.0 } else { 40.0 };
        let free_choice = f32::from(position.forced_board().is_none());
        (1000.0 * lines + per_board * lead + 200.0 * best_gain + 100.0 * free_choice) as i32
    }
}
