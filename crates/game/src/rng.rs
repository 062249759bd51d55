//! Seeded randomness.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng as _, SeedableRng};

use crate::{Move, Position, Rules, grid};

/// The project's one random generator.
///
/// Ranges are drawn here, from raw xoshiro256++ output, because `rand` may change how it samples them
/// between versions, and that would change the moves of the frozen classic bots.
#[derive(Clone, Debug)]
pub struct Rng(Xoshiro256PlusPlus);

impl Rng {
    /// The generator for `seed`.
    pub fn new(seed: u64) -> Rng {
        Rng(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    /// An independent generator for one use of `seed`, such as `[SELF_PLAY, game_number]`.
    pub fn derive(seed: u64, path: &[u64]) -> Rng {
        path.iter().fold(Rng::new(seed), |mut rng, step| Rng::new(rng.next_u64() ^ step))
    }

    /// 64 random bits.
    #[inline]
    pub fn next_u64(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A number below `bound`, or 0 if `bound` is 0. The bias is at most `bound` / 2^64.
    #[inline]
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.next_u64()) * bound as u128) >> 64) as usize
    }

    /// A number strictly between 0 and 1.
    #[inline]
    pub fn unit(&mut self) -> f32 {
        ((self.next_u64() >> 41) as f32 + 0.5) / (1u32 << 23) as f32
    }

    /// The place of one of `shares`, which sum to 1, drawn with that probability.
    pub fn weighted(&mut self, shares: &[f32]) -> usize {
        let mut rest = self.unit();
        let drawn = shares.iter().position(|share| {
            rest -= share;
            rest < 0.0
        });
        // Rounded shares may sum to a little less than 1.
        drawn.unwrap_or_else(|| self.below(shares.len()))
    }

    /// Puts `items` in a random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }

    /// A legal move, each as likely as any other; `None` once the game is over.
    #[inline(always)]
    pub fn legal_move(&mut self, position: &Position) -> Option<Move> {
        if let Some(board) = position.forced_board() {
            let empty = position.empty_cells(board);
            return Some(Move::new(board, grid::nth(empty, self.below(grid::count(empty)))));
        }
        let mut moves = position.legal_moves();
        moves.nth(self.below(moves.len()))
    }

    /// The unfinished positions of one random game after another, without end.
    pub fn positions(mut self, rules: Rules) -> impl Iterator<Item = Position> {
        let start = Position::new(rules);
        let next =
            move |position: &Position| Some(self.legal_move(position).map_or(start, |mv| position.play(mv)));
        std::iter::successors(Some(start), next).filter(|position| !position.is_over())
    }
}
