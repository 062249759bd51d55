//! What the tests of this crate share.

use uttt_analysis::{Analysis, Budget, Limit, Stop};
use uttt_game::{Move, Position, Rng, Rules, Verdict};
use uttt_network::{Model, Network, Shape};

use crate::node::Node;
use crate::{Search, SearchConstants};

pub(crate) const START: Position = Position::new(Rules::Standard);

/// A search with an untrained network.
pub(crate) fn search() -> Search {
    let model = Model::random(Rules::Standard, Shape::smallest(), &mut Rng::new(1));
    Search::new(&Network::new(&model), SearchConstants::default())
}

pub(crate) fn run(search: &mut Search, position: &Position, limit: Limit, threads: usize) -> Analysis {
    search.analyze(position, &Budget::new(limit, &Stop::default()), threads, &mut |_| {})
}

/// A node for the cell `number` of the first board.
pub(crate) fn node(number: usize, visits: u32, value: f32, prior: f32) -> Node {
    Node { visits, value, ..Node::new(Move::new(0, number), prior) }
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

/// Unfinished positions with few open cells, under both rules.
pub(crate) fn endgames() -> impl Iterator<Item = Position> {
    let small = |rules| Rng::new(5).positions(rules).filter(|position| position.open_cells() <= 7).take(100);
    [Rules::Standard, Rules::Codingame].into_iter().flat_map(small)
}

/// Checks that each node's visits and means are those of its children, and of one estimate of its own.
pub(crate) fn assert_consistent(search: &mut Search, index: usize, position: Position) {
    let node = search.tree.nodes[index];
    if node.proof.is_some() || node.children().is_empty() {
        return;
    }
    let own = search.puct.evaluator.predict(&position).wdl;
    let children = search.tree.nodes[node.children()].to_vec();
    let total =
        |part: fn(&Node) -> f32| children.iter().map(|child| part(child) * child.visits as f32).sum::<f32>();
    // Threads may have estimated the same leaf at once.
    let estimates = node.visits as f32 - total(|_| 1.0);
    assert!((1.0..=32.0).contains(&estimates));
    assert!(
        ((estimates * (own.loss - own.win) - total(|child| child.value)) / node.visits as f32 - node.value)
            .abs()
            < 1e-3
    );
    assert!(
        ((estimates * own.draw + total(|child| child.draw)) / node.visits as f32 - node.draw).abs() < 1e-3
    );
    for child in node.children() {
        assert_consistent(search, child, position.play(search.tree.nodes[child].mv));
    }
}
