//! Principal variation search with iterative deepening, a transposition table and history ordering.

use std::marker::PhantomData;

use uttt_game::{Move, Position, Rng, Verdict, Wdl};
use uttt_search::{Analysis, Budget, Candidate, Meter, Report};

use crate::classic::heuristics::Heuristic;

/// The score of a win, less the number of marks on the final board, so that scores need no adjusting in the table.
const WIN: i32 = 30_000;
/// Scores beyond this are proven.
const DECIDED: i32 = WIN - 100;

#[derive(Clone, Copy, Default)]
struct Entry {
    key: u64,
    lower: i16,
    upper: i16,
    depth: u8,
    best: Option<Move>,
}

pub(crate) struct AlphaBeta<H> {
    table: Vec<Entry>,
    /// For each side and square, how often that move has refuted others lately.
    history: [[i32; 81]; 2],
    heuristic: PhantomData<fn() -> H>,
}

impl<H: Heuristic> AlphaBeta<H> {
    pub(crate) fn new() -> AlphaBeta<H> {
        // Any tables that the evaluation needs are built now, off the clock.
        H::evaluate(&Position::new(uttt_game::Rules::Standard));
        AlphaBeta {
            table: vec![Entry::default(); 1 << H::TABLE_BITS],
            history: [[0; 81]; 2],
            heuristic: PhantomData,
        }
    }

    pub(crate) fn analyze(
        &mut self,
        position: &Position,
        budget: &Budget,
        rng: &mut Rng,
        report: Report<'_>,
    ) -> Analysis {
        let mut meter = Meter::start(budget, position, 256);
        // The shuffle decides between moves of equal score.
        let mut moves: Vec<Move> = budget.root_moves(position).collect();
        rng.shuffle(&mut moves);
        let winning_move = position.winning_move().filter(|mv| moves.contains(mv));
        let mut analysis = Analysis::bare(winning_move.unwrap_or(moves[0]));
        // Past twice the cells that are left, no reduction can hide anything.
        for depth in 1..=meter.max_depth().min(2 * position.open_cells() as u32) {
            let Some(score) = self.search_root(position, &mut moves, depth as i32, &mut meter) else { break };
            let completed = if meter.is_spent() { depth - 1 } else { depth };
            analysis = self.findings(position, moves[0], score, completed, meter.nodes());
            if meter.is_spent() || analysis.proof.is_some() {
                break;
            }
            report(&analysis);
        }
        analysis.nodes = meter.nodes();
        analysis
    }

    /// Brings the best move to the front and returns its score, unless the budget ends within the first move.
    fn search_root(
        &mut self,
        position: &Position,
        moves: &mut [Move],
        depth: i32,
        meter: &mut Meter,
    ) -> Option<i32> {
        let mut best = None;
        for index in 0..moves.len() {
            let child = position.play(moves[index]);
            let alpha = best.unwrap_or(-WIN);
            if best.is_some() && -self.search(&child, depth - 1, -alpha - 1, -alpha, meter) <= alpha {
                continue;
            }
            let score = -self.search(&child, depth - 1, -WIN, -alpha, meter);
            if meter.is_spent() {
                break;
            }
            if score > alpha {
                best = Some(score);
                moves[..=index].rotate_right(1);
            }
        }
        best
    }

    fn search(
        &mut self,
        position: &Position,
        depth: i32,
        mut alpha: i32,
        beta: i32,
        meter: &mut Meter,
    ) -> i32 {
        if meter.is_spent() || meter.count() {
            return 0;
        }
        if let Some(outcome) = position.outcome() {
            return (outcome.for_side(position.side_to_move()).half_points() as i32 - 1)
                * (WIN - position.ply() as i32);
        }
        if position.winning_move().is_some() {
            return WIN - position.ply() as i32 - 1;
        }
        if depth <= 0 {
            return H::evaluate(position);
        }
        let key = position.key();
        let known = Some(self.table[Self::slot(key)]).filter(|entry| entry.key == key);
        if let Some(entry) = known.filter(|entry| i32::from(entry.depth) >= depth) {
            let lower = i32::from(entry.lower);
            let upper = i32::from(entry.upper);
            if lower >= beta || lower == upper {
                return lower;
            }
            if upper <= alpha {
                return upper;
            }
        }

        let mut moves = [0; 81];
        let moves = self.rank_moves(position, known.and_then(|entry| entry.best), depth, &mut moves);
        let first_alpha = alpha;
        let mut best_score = -WIN;
        let mut best = None;
        for number in 0..moves.len() {
            let mv = take_best(&mut moves[number..]);
            let child = position.play(mv);
            let mut score = alpha + 1;
            if number > 0 {
                let takes_board = child.open_boards() != position.open_boards();
                let reduces =
                    H::REDUCES && depth >= 3 && number >= 2 && !takes_board && best_score > -DECIDED;
                if reduces {
                    score = -self.search(
                        &child,
                        depth - 2 - i32::from(number >= 4 && depth >= 5),
                        -alpha - 1,
                        -alpha,
                        meter,
                    );
                }
                if score > alpha && beta > alpha + 1 {
                    score = -self.search(&child, depth - 1, -alpha - 1, -alpha, meter);
                }
            }
            if score > alpha {
                score = -self.search(&child, depth - 1, -beta, -alpha, meter);
            }
            if meter.is_spent() {
                return 0;
            }
            best_score = best_score.max(score);
            if score > alpha {
                alpha = score;
                best = Some(mv);
            }
            let history = &mut self.history[position.side_to_move().index()][mv.index()];
            let change = if score >= beta { depth * depth } else { -depth }.min(256);
            *history += 32 * change - *history * change.abs() / 256;
            if score >= beta {
                break;
            }
        }
        self.table[Self::slot(key)] = Entry {
            key,
            lower: if best_score > first_alpha { best_score } else { -WIN } as i16,
            upper: if best_score < beta { best_score } else { WIN } as i16,
            depth: depth as u8,
            best: best.or(known.and_then(|entry| entry.best)),
        };
        best_score
    }

    #[inline]
    fn slot(key: u64) -> usize {
        (key >> (64 - H::TABLE_BITS)) as usize
    }

    /// Fills `ranked` with each legal move's index in the low byte, under a number that is higher for better moves.
    #[inline]
    fn rank_moves<'a>(
        &self,
        position: &Position,
        first: Option<Move>,
        depth: i32,
        ranked: &'a mut [i32; 81],
    ) -> &'a mut [i32] {
        let us = position.side_to_move();
        let mut count = 0;
        for mv in position.legal_moves() {
            let history = self.history[us.index()][mv.index()];
            let promise = if Some(mv) == first {
                1 << 20
            } else if depth >= 3 {
                history / 64 - H::evaluate(&position.play(mv))
            } else {
                let takes = position.threats(us, mv.board()) & 1 << mv.cell() != 0;
                let frees = position.open_boards() & 1 << mv.cell() == 0;
                history + 4000 * (i32::from(takes) - i32::from(frees))
            };
            ranked[count] = promise << 8 | mv.index() as i32;
            count += 1;
        }
        &mut ranked[..count]
    }

    fn findings(&self, position: &Position, best_move: Move, score: i32, depth: u32, nodes: u64) -> Analysis {
        let proof = (score.abs() >= DECIDED).then_some(if score > 0 { Verdict::Win } else { Verdict::Loss });
        // A rough reading of the score, for display only: a draw is as likely as either result of a level game.
        let odds = (score as f32 / H::SCALE / 2.0).clamp(-10.0, 10.0).exp();
        let rough = Wdl { win: odds, draw: 1.0, loss: 1.0 / odds } * (1.0 / (odds + 1.0 + 1.0 / odds));
        let wdl = Some(proof.map_or(rough, Wdl::from));
        let mut line = vec![best_move];
        let mut end = position.play(best_move);
        while line.len() < depth as usize {
            let entry = self.table[Self::slot(end.key())];
            let stored = entry.best.filter(|&mv| entry.key == end.key() && end.legal_moves().contains(mv));
            let Some(mv) = end.winning_move().or(stored) else { break };
            line.push(mv);
            end = end.play(mv);
        }
        let mut candidate = Candidate::bare(line);
        candidate.wdl = wdl;
        candidate.proof = proof;
        Analysis::from_candidates(vec![candidate], nodes, depth)
    }
}

/// Brings the highest of some ranked moves to the front, and returns its move.
#[inline]
fn take_best(ranked: &mut [i32]) -> Move {
    let best = (0..ranked.len()).max_by_key(|&index| ranked[index]).unwrap_or(0);
    ranked.swap(0, best);
    Move::try_from(ranked[0] as u8).expect("the low byte is a move's index")
}
