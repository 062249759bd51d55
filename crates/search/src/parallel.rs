//! One tree searched by several threads. They take turns to walk it, and judge its leaves side by side.
//!
//! A simulation in flight counts as a visit at once, with an assumed value that is corrected when it returns.
//! That steers the others to different leaves (virtual loss, Chaslot et al. 2008). The order of the turns
//! is the scheduler's, so such a search is not repeatable.

use std::sync::{Mutex, MutexGuard};

use uttt_analysis::{Analysis, Budget, Report};
use uttt_game::Position;

use crate::Search;
use crate::budgeted::Progress;
use crate::node::Node;
use crate::puct::{Leaf, Puct};
use crate::tree::Tree;

/// The simulations that a thread takes in one turn. Passing the lock costs as much as one of them.
const BATCH: usize = 8;

/// A simulation in flight.
struct PendingSimulation {
    /// From the root to the leaf.
    path: Vec<usize>,
    /// The value and draw chance that were counted at each of those nodes.
    assumed: Vec<(f32, f32)>,
    position: Position,
    is_proven: bool,
    leaf: Option<Leaf>,
    children: Vec<Node>,
}

impl PendingSimulation {
    fn new(position: Position) -> PendingSimulation {
        PendingSimulation {
            path: vec![],
            assumed: vec![],
            position,
            is_proven: false,
            leaf: None,
            children: vec![],
        }
    }

    fn start(&mut self, tree: &mut Tree, puct: &Puct) {
        self.position = tree.descend(puct, None, &mut self.path);
        self.assumed.clear();
        for &index in &self.path {
            let node = &mut tree.nodes[index];
            let (value, draw) = if node.visits == 0 { (-1.0, 0.0) } else { (node.value, node.draw) };
            self.assumed.push((value, draw));
            self.is_proven = node.proof.is_some();
            node.record(value, draw);
        }
    }

    fn finish(&mut self, tree: &mut Tree) {
        let first_child = tree.nodes.len();
        // Another simulation may have gone to the same leaf, and come back first.
        if tree.nodes[self.path[self.path.len() - 1]].children().is_empty() {
            tree.nodes.extend_from_slice(&self.children);
        }
        self.children.clear();
        tree.back_up(&self.path, self.leaf.take(), first_child, |node, depth, value, draw| {
            let (assumed_value, assumed_draw) = self.assumed[depth];
            node.shift(value - assumed_value, draw - assumed_draw);
        });
    }
}

/// What the threads take turns at.
struct Shared<'a> {
    tree: &'a mut Tree,
    progress: &'a mut Progress,
    /// Room for the children of every simulation in flight.
    room: usize,
    /// Set when the threads must leave the tree alone: for good, for a report, or so that it can grow or be pruned.
    is_paused: bool,
}

fn turn<'a, 'b>(shared: &'a Mutex<Shared<'b>>) -> MutexGuard<'a, Shared<'b>> {
    // A turn is shorter than the time that a sleeping thread takes to wake.
    let spun = (0..2000).find_map(|_| shared.try_lock().inspect_err(|_| std::hint::spin_loop()).ok());
    spun.unwrap_or_else(|| shared.lock().expect("no search thread panics"))
}

fn work(shared: &Mutex<Shared<'_>>, puct: &mut Puct, root: Position) {
    let mut pending = [(); BATCH].map(|()| PendingSimulation::new(root));
    let mut in_flight = 0;
    loop {
        let mut guard = turn(shared);
        let Shared { tree, progress, room, is_paused } = &mut *guard;
        pending[..in_flight].iter_mut().for_each(|simulation| simulation.finish(tree));
        *is_paused |= tree.root().proof.is_some() || !tree.has_room(*room);
        // In a small tree, many simulations at once would only spread the search thin.
        let wanted = (tree.root().visits as usize / 64).clamp(1, BATCH);
        in_flight = 0;
        while in_flight < wanted && !*is_paused {
            pending[in_flight].start(tree, puct);
            *is_paused = progress.count(pending[in_flight].path.len() as u32 - 1);
            in_flight += 1;
        }
        drop(guard);
        if in_flight == 0 {
            return;
        }
        for simulation in pending[..in_flight].iter_mut().filter(|simulation| !simulation.is_proven) {
            simulation.leaf =
                Some(puct.judge(&simulation.position, simulation.path.len() == 1, &mut simulation.children));
        }
    }
}

impl Search {
    pub(crate) fn analyze_in_parallel(
        &mut self,
        position: &Position,
        budget: &Budget,
        threads: usize,
        report: Report<'_>,
    ) -> Analysis {
        let room = 81 * BATCH * threads;
        let mut helpers: Vec<Puct> =
            (1..threads).map(|_| Puct::new(self.puct.evaluator.fork(), self.puct.constants)).collect();
        self.run(position, budget, report, |Search { tree, puct }, progress| {
            tree.make_room(room);
            let shared = &Mutex::new(Shared { tree, progress, room, is_paused: false });
            std::thread::scope(|scope| {
                for helper in &mut helpers {
                    // If the system has no thread to spare, the search goes on with fewer.
                    let _ =
                        std::thread::Builder::new().spawn_scoped(scope, || work(shared, helper, *position));
                }
                work(shared, puct, *position);
            });
        })
    }
}

#[cfg(test)]
mod tests {
    use uttt_analysis::Limit;
    use uttt_game::Verdict;

    use super::*;
    use crate::testing::{START, assert_consistent, endgames, minimax, run, search};

    #[test]
    fn threads_share_the_budget_and_the_cap() {
        let mut search = Search { tree: Tree::new(20_000), ..search() };
        let analysis = run(&mut search, &START, Limit::Nodes(30_000), 4);
        assert!(search.tree.nodes.capacity() <= 20_000);
        assert_eq!((analysis.nodes, search.tree.root().visits), (30_000, 30_000));
    }

    #[test]
    fn every_assumed_value_is_corrected() {
        let mut search = search();
        let analysis = run(&mut search, &START, Limit::Nodes(3000), 3);
        assert_consistent(&mut search, 0, START);
        assert!(analysis.depth as usize >= analysis.main_line().len());
    }

    #[test]
    fn threads_prove_endgames_and_then_stop() {
        for position in endgames().filter(|position| minimax(position).0 != Verdict::Draw) {
            let analysis = run(&mut search(), &position, Limit::Nodes(20_000), 2);
            assert_eq!(analysis.proof, Some(minimax(&position).0));
            assert!(analysis.nodes < 1000);
        }
    }

    #[test]
    fn simulations_in_flight_go_to_different_leaves() {
        let mut search = search();
        run(&mut search, &START, Limit::Nodes(2), 1);
        let [first, second] = [(); 2].map(|()| {
            let mut simulation = PendingSimulation::new(START);
            simulation.start(&mut search.tree, &search.puct);
            simulation.path
        });
        assert_ne!(first, second);
    }

    #[test]
    fn a_new_leaf_is_assumed_lost_and_its_ancestors_unchanged_while_it_is_in_flight() {
        let mut search = search();
        run(&mut search, &START, Limit::Nodes(2), 1);
        let before = search.tree.root().value;
        let mut simulation = PendingSimulation::new(START);
        simulation.start(&mut search.tree, &search.puct);
        assert_eq!(
            (search.tree.root().value, search.tree.nodes[*simulation.path.last().unwrap()].value),
            (before, -1.0)
        );
    }

    #[test]
    fn several_threads_search_otherwise_than_one_and_count_depth_alike() {
        let [one, again, two] =
            [1, 1, 2].map(|threads| run(&mut search(), &START, Limit::Nodes(2000), threads));
        assert!(one == again && one != two);
        assert_eq!(run(&mut search(), &START, Limit::Nodes(2), 2).depth, 1);
    }
}
