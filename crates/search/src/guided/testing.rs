//! What the tests of this crate share.

use crate::{Analysis, Budget, Limit, Stop};
use uttt_game::{Move, Position, Rng, Rules, Verdict};
use uttt_network::{Model, Network, Shape};

use crate::guided::node::{Edge, Node};
use crate::guided::puct::USUAL_DOUBT;
use crate::guided::stats::{Estimate, Proof};
use crate::guided::{Search, SearchConstants};

pub(crate) const START: Position = Position::new(Rules::Standard);

/// A search with an untrained network, and so many MiB.
pub(crate) fn search_with(constants: SearchConstants, memory: usize) -> Search {
    let model = Model::random(Rules::Standard, Shape::smallest(), &mut Rng::new(1));
    Search::new(&Network::new(&model), constants, memory)
}

/// One with the defaults.
pub(crate) fn search() -> Search {
    search_with(SearchConstants::default(), Search::DEFAULT_MEMORY)
}

pub(crate) fn run(search: &mut Search, position: &Position, limit: Limit, threads: usize) -> Analysis {
    search.analyze(position, &Budget::new(limit, &Stop::default()), threads, &mut |_| {})
}

/// A node whose first estimate was `value`, whose own visits and estimate are these, and whose moves all count as tried.
pub(crate) fn node(visits: u32, value: f32, draw: f32) -> Node {
    let node = Node::default();
    node.reset(Estimate { value, draw }, value, USUAL_DOUBT);
    node.stats.set_visits(visits);
    node.mark_tried(80, false);
    node
}

/// A move to the cell `number` of the first board.
pub(crate) fn edge(
    number: usize,
    visits: u32,
    estimate: Estimate,
    prior: f32,
    verdict: Option<Verdict>,
) -> Edge {
    let edge = Edge::default();
    edge.reset(Move::new(0, number), prior, None);
    edge.stats.reset(visits, estimate, verdict.map(|verdict| Proof { verdict, plies: 1 }));
    edge
}

/// The exact value for the side to move, and the length of the game if the winner hurries and the loser delays.
pub(crate) fn minimax(position: &Position) -> (Verdict, i32) {
    if let Some(outcome) = position.outcome() {
        return (outcome.for_side(position.side_to_move()), 0);
    }
    let results = position.legal_moves().map(|mv| minimax(&position.play(mv)));
    let results = results.map(|(verdict, plies)| (verdict.for_opponent(), plies + 1));
    results
        .max_by_key(|&(verdict, plies)| (verdict, if verdict == Verdict::Win { -plies } else { plies }))
        .unwrap()
}

/// Unfinished positions with at most so many open cells, under both rules.
pub(crate) fn endgames(open_cells: usize) -> impl Iterator<Item = Position> {
    let is_small = move |position: &Position| (open_cells - 3..=open_cells).contains(&position.open_cells());
    let small = move |rules| Rng::new(5).positions(rules).filter(is_small).take(100);
    [Rules::Standard, Rules::Codingame].into_iter().flat_map(small)
}
