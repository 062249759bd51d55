//! Tree search on random playouts: UCT (Kocsis and Szepesvári 2006) with proven results.

use uttt_game::{Position, Rng, Verdict};

use crate::search::tree::{self, Guide, Leaf, Node, Tree};
use crate::{Analysis, Budget, Report};

/// The weight of UCT's bonus against values from -1 to 1.
const EXPLORATION: f32 = 0.9;

pub(crate) struct Rollout {
    tree: Tree,
}

struct Uct<'a> {
    rng: &'a mut Rng,
}

impl Rollout {
    pub(crate) fn new() -> Rollout {
        Rollout { tree: Tree::new(tree::MAX_NODES) }
    }

    pub(crate) fn analyze(
        &mut self,
        position: &Position,
        budget: &Budget,
        rng: &mut Rng,
        report: Report<'_>,
    ) -> Analysis {
        self.tree.analyze(&mut Uct { rng }, position, budget, report)
    }
}

/// The natural logarithm to within 0.06, from the bits of the float. The system's may differ between machines.
fn rough_ln(count: u32) -> f32 {
    ((count as f32).to_bits() - 1f32.to_bits()) as f32 * (std::f32::consts::LN_2 / (1 << 23) as f32)
}

impl Guide for Uct<'_> {
    const STRIDE: u64 = 16;
    const HAS_PRIORS: bool = false;
    const MAX_REPEATS: u32 = 0;
    const DRAW_WORTH: Option<f32> = None;

    #[inline]
    fn urgency(&self, parent: &Node, _is_ours: bool) -> impl Fn(&Node) -> f32 {
        let reach = EXPLORATION * rough_ln(parent.visits.max(1)).sqrt();
        move |child| match child.visits {
            0 => 100.0 + child.prior,
            visits => child.value + reach / (visits as f32).sqrt(),
        }
    }

    #[inline]
    fn expand(&mut self, position: &Position, is_root: bool, nodes: &mut Vec<Node>) -> Leaf {
        let winning_move = position.winning_move();
        if winning_move.is_some() && !is_root {
            return Leaf::Proven(Verdict::Win);
        }
        // A random prior sets the order in which new moves are tried.
        nodes.extend(position.legal_moves().map(|mv| {
            let node = Node::new(mv, self.rng.unit());
            if Some(mv) == winning_move { node.proven(Verdict::Win, 0) } else { node }
        }));
        let mut end = *position;
        while let Some(mv) = end.random_move(self.rng) {
            end = end.play(mv);
        }
        let verdict =
            end.outcome().map_or(Verdict::Draw, |outcome| outcome.for_side(position.side_to_move()));
        Leaf::Estimated(verdict.into())
    }
}
