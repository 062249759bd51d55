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

#[cfg(test)]
mod tests {
    use uttt_game::Rng;

    use super::*;
    use crate::testing::{node, search};

    fn puct(constants: SearchConstants) -> Puct {
        Puct { constants, ..search().puct }
    }

    #[test]
    fn selection_follows_the_formula_and_skips_what_is_settled() {
        let puct =
            puct(SearchConstants { exploration: 1.5, unvisited_penalty: 0.25, ..SearchConstants::default() });
        let mut rng = Rng::new(1);
        let mut random = |number: usize| Node {
            draw: rng.unit(),
            proof: [Some(Verdict::Loss), Some(Verdict::Draw), None, None][rng.below(4)]
                .filter(|_| number < 4),
            ..node(number, rng.below(5) as u32, rng.unit() - 0.5, rng.unit())
        };
        for depth in (0..3).cycle().take(3000) {
            let parent = Node { visits: 16, ..random(8) };
            let children: Vec<Node> = (0..6).map(&mut random).collect();
            let draw = if depth == 1 { 0.3 } else { -0.3 };
            let score = |child: &&Node| match child.visits {
                0 => -parent.value + draw * parent.draw - 0.25 + 6.0 * child.prior,
                visits => child.value + draw * child.draw + 6.0 * child.prior / (visits + 1) as f32,
            };
            let open = children
                .iter()
                .filter(|child| child.proof.is_none_or(|proof| depth > 0 && proof == Verdict::Draw));
            let best = open.max_by(|a, b| score(a).total_cmp(&score(b))).unwrap();
            assert_eq!(puct.select(&parent, &children, depth), best.mv.cell());
        }
    }

    #[test]
    fn a_choice_is_repeated_for_a_share_of_its_visits_up_to_the_cap() {
        let repeats = [0, 7, 8, 100, 1000].map(|visits| search().puct.repeats(&node(0, visits, 0.0, 0.0)));
        assert_eq!(repeats, [0, 0, 1, 12, 15]);
    }

    #[test]
    fn the_move_to_play_has_the_surest_value_among_the_well_visited() {
        let puct = puct(SearchConstants { caution: 2.0, ..SearchConstants::default() });
        let chosen = |moves: &[Node]| puct.rank(&node(8, 999, 0.0, 0.0), moves)[0].mv.cell();
        // Its bound is 0.3 - 2 / 20.
        let favourite = node(0, 400, 0.3, 0.5);
        assert_eq!(chosen(&[favourite, node(1, 100, 0.41, 0.1)]), 1);
        assert_eq!(chosen(&[favourite, node(1, 100, 0.39, 0.1)]), 0);
        assert_eq!(chosen(&[favourite, Node { draw: 0.5, ..node(1, 100, 0.56, 0.1) }]), 1);
        assert_eq!(chosen(&[favourite, Node { draw: 0.5, ..node(1, 100, 0.54, 0.1) }]), 0);
        assert_eq!(chosen(&[favourite, node(1, 50, 0.9, 0.1)]), 1);
        assert_eq!(chosen(&[favourite, node(1, 49, 0.9, 0.1)]), 0);

        for visits in [1, 500] {
            let draw = node(2, visits, 0.0, 0.1).proven(Verdict::Draw, 3);
            assert_eq!(chosen(&[draw, favourite]), 0);
            assert_eq!(chosen(&[draw, favourite, node(1, 100, 0.41, 0.1)]), 1);
            assert_eq!(chosen(&[draw, node(0, 400, 0.0, 0.5)]), 2);
        }
    }
}
