//! The order in which a prover tries moves. It decides how fast a value is found, but never which.

use uttt_game::tactics::{Effect, Offer, Outlook, Tag, TaggedMove, TaggedMoves};
use uttt_game::{Move, Position, Verdict};
use uttt_network::{Evaluator, Prediction};

/// With this many open cells, the network saves more nodes than it costs.
const WORTH_THE_NETWORK: usize = 20;

/// Moves, to be taken in the order of their promise.
pub(crate) struct RankedMoves {
    /// Each is a promise, above a move's index in the low byte.
    ranks: [i32; 81],
    count: usize,
}

impl Default for RankedMoves {
    #[inline]
    fn default() -> RankedMoves {
        RankedMoves { ranks: [0; 81], count: 0 }
    }
}

impl RankedMoves {
    #[inline]
    fn push(&mut self, mv: Move, promise: i32) {
        self.ranks[self.count] = promise << 8 | mv.index() as i32;
        self.count += 1;
    }

    #[inline]
    pub(crate) fn take_best(&mut self) -> Option<Move> {
        let ranks = &mut self.ranks[..self.count];
        let best = (0..ranks.len()).max_by_key(|&place| ranks[place])?;
        let index = usize::from(ranks[best] as u8);
        self.count -= 1;
        ranks[best] = ranks[self.count];
        Some(Move::new(index / 9, index % 9))
    }
}

/// How likely a move is to decide a position cheaply. The weights were fitted to the node counts of endgames.
#[inline]
fn promise(outlook: &Outlook, &TaggedMove { mv, tag }: &TaggedMove) -> i32 {
    let Tag::Plain(effect, offer) = tag else { return 1000 };
    let gain = match effect {
        Effect::Quiet => 0,
        Effect::Blocks => 30,
        Effect::Threatens => 60,
        Effect::Takes => 250 + 100 * outlook.stakes(mv.board()),
    };
    let cost = if offer == Offer::FreeChoice { 300 } else { 12 * outlook.empty_cells(mv.cell()) as i32 };
    gain - cost
}

/// One thread's means to order moves: a network for large positions, and tags and history for small ones.
pub struct MoveOrder {
    evaluator: Box<dyn Evaluator>,
    moves: TaggedMoves,
    prediction: Prediction,
    /// For each side and square, how often that move has decided a position lately.
    history: [[i32; 81]; 2],
}

impl MoveOrder {
    /// An order that has learned nothing yet.
    pub fn new(evaluator: Box<dyn Evaluator>) -> MoveOrder {
        MoveOrder {
            evaluator,
            moves: TaggedMoves::default(),
            prediction: Prediction::default(),
            history: [[0; 81]; 2],
        }
    }

    /// Adds to `ranked` the moves that do not lose at once.
    #[inline]
    pub(crate) fn rank(
        &mut self,
        position: &Position,
        outlook: &Outlook,
        open_cells: usize,
        ranked: &mut RankedMoves,
    ) {
        self.moves.fill(outlook);
        let moves = self.moves.as_slice();
        let is_safe = |each: &TaggedMove| !matches!(each.tag, Tag::Plain(_, Offer::Game));
        if open_cells >= WORTH_THE_NETWORK && moves.iter().filter(|each| is_safe(each)).count() > 1 {
            self.evaluator.evaluate(position, moves, &mut self.prediction);
            for (each, prior) in moves.iter().zip(self.prediction.policy()).filter(|(each, _)| is_safe(each))
            {
                ranked.push(each.mv, (prior * 1e6) as i32);
            }
            return;
        }
        let history = &self.history[position.side_to_move().index()];
        for each in moves.iter().filter(|each| is_safe(each)) {
            ranked.push(each.mv, promise(outlook, each) + history[each.mv.index()] / 64);
        }
    }

    /// The result that the network finds likeliest, as far as a prover cares.
    pub(crate) fn guess(&mut self, position: &Position) -> Verdict {
        let is_winning = !position.is_over() && self.evaluator.predict(position).wdl.win > 0.5;
        if is_winning { Verdict::Win } else { Verdict::Draw }
    }

    /// Notes whether `mv` reached the goal.
    #[inline]
    pub(crate) fn learn(&mut self, position: &Position, mv: Move, works: bool) {
        let history = &mut self.history[position.side_to_move().index()][mv.index()];
        *history += if works { 256 } else { -256 } - *history / 32;
    }
}
