//! The search's three decisions: which child to try, what a leaf is worth, and which move to play.

use uttt_game::tactics::{Offer, Outlook, Tag, TaggedMove, TaggedMoves};
use uttt_game::{Position, Verdict, Wdl};
use uttt_network::{Evaluator, Prediction};

use crate::SearchConstants;
use crate::node::Node;

/// What a new position is worth, for the side to move.
pub(crate) enum Leaf {
    /// The game has ended.
    Over(Verdict),
    Proven(Verdict),
    Estimated(Wdl),
}

/// One thread's network and constants.
pub(crate) struct Puct {
    pub(crate) evaluator: Box<dyn Evaluator>,
    pub(crate) constants: SearchConstants,
    moves: TaggedMoves,
    prediction: Prediction,
}

impl Puct {
    pub(crate) fn new(evaluator: Box<dyn Evaluator>, constants: SearchConstants) -> Puct {
        Puct { evaluator, constants, moves: TaggedMoves::default(), prediction: Prediction::default() }
    }

    /// The place of the most urgent child that is not a proven loss. `depth` is the parent's.
    ///
    /// A proven draw is visited for its parent's value, which at the root decides nothing.
    #[inline(always)]
    pub(crate) fn select(&self, parent: &Node, children: &[Node], depth: usize) -> usize {
        let SearchConstants { exploration, unvisited_penalty, draw_aversion, .. } = self.constants;
        let draw_worth = if depth.is_multiple_of(2) { -draw_aversion } else { draw_aversion };
        let reach = exploration * (parent.visits as f32).sqrt();
        let unvisited = draw_worth * parent.draw - parent.value - unvisited_penalty;
        let urgency = |child: &Node| {
            let value = if child.visits == 0 { unvisited } else { child.value + draw_worth * child.draw };
            value + reach * child.prior / (1.0 + child.visits as f32)
        };
        let mut best = (0, f32::NEG_INFINITY);
        for (place, child) in children.iter().enumerate() {
            let is_settled =
                if depth == 0 { child.proof.is_some() } else { child.proof == Some(Verdict::Loss) };
            let urgency = if is_settled { f32::NEG_INFINITY } else { urgency(child) };
            best = if urgency > best.1 { (place, urgency) } else { best };
        }
        best.0
    }

    /// How many more simulations follow a child that was just selected.
    #[inline(always)]
    pub(crate) fn repeats(&self, child: &Node) -> u8 {
        (child.visits as f32 * self.constants.repeat_share).min(self.constants.max_repeats) as u8
    }

    /// Judges a position. With an estimate, which an unfinished root always gets, it appends a node for each legal move.
    #[inline]
    pub(crate) fn judge(&mut self, position: &Position, is_root: bool, nodes: &mut Vec<Node>) -> Leaf {
        if let Some(outcome) = position.outcome() {
            return Leaf::Over(outcome.for_side(position.side_to_move()));
        }
        let outlook = Outlook::new(position);
        let (worst, best) = outlook.bounds(position.rules());
        if worst == best && !is_root {
            return Leaf::Proven(best);
        }
        self.moves.fill(&outlook);
        self.evaluator.evaluate(position, self.moves.as_slice(), &mut self.prediction);
        let moves = self.moves.as_slice().iter().zip(self.prediction.policy());
        nodes.extend(moves.map(|(&TaggedMove { mv, tag }, &prior)| match tag {
            Tag::Wins => Node::new(mv, prior).proven(Verdict::Win, 0),
            Tag::Plain(_, Offer::Game) => Node::new(mv, prior).proven(Verdict::Loss, 1),
            Tag::Plain(..) => Node::new(mv, prior),
        }));
        Leaf::Estimated(self.prediction.wdl)
    }

    /// The root's children, the one to play first.
    pub(crate) fn rank(&self, root: &Node, children: &[Node]) -> Vec<Node> {
        let mut moves = children.to_vec();
        moves.sort_by(|a, b| b.preference(a));
        let Some(open) = moves.iter().position(|node| node.proof.is_none()) else { return moves };
        let surest = self.surest(&moves[open..]);
        moves[open..=open + surest].rotate_right(1);
        // A proven draw gets no more visits, so it competes by value.
        let draw = moves.iter().position(|node| node.proof == Some(Verdict::Draw));
        if let Some(draw) = draw.filter(|_| root.proof.is_none()) {
            let best = if moves[open].value > 0.0 { open } else { draw };
            moves[..=best].rotate_right(1);
        }
        moves
    }

    /// The place of the unproven move with the best lower bound on its value. `moves` starts with the most visited.
    ///
    /// Visits follow a sharp prior, and are slow to turn when the values disagree with it.
    fn surest(&self, moves: &[Node]) -> usize {
        let SearchConstants { draw_aversion, caution, rival_share, .. } = self.constants;
        let least_visits = (f64::from(moves[0].visits) * f64::from(rival_share)).max(1.0);
        let is_rival = |node: &Node| node.proof.is_none() && f64::from(node.visits) >= least_visits;
        let bound = |node: &Node| {
            node.value - draw_aversion * node.draw - caution * (node.visits as f32).sqrt().recip()
        };
        let rivals = (1..moves.len()).filter(|&place| is_rival(&moves[place]));
        rivals.fold(0, |best, place| if bound(&moves[place]) > bound(&moves[best]) { place } else { best })
    }
}
