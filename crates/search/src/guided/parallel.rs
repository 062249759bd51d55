//! One graph searched by several threads. The order of their steps is the scheduler's, so this is not repeatable.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::Alarm;

use crate::guided::graph::Graph;
use crate::guided::searcher::Searcher;
use crate::guided::walk::Walk;

/// Runs simulations until `budget` are done, the root is proven, `alarm` rings or the graph needs room, and counts them.
pub(crate) fn run_in_parallel(
    searchers: &mut [Searcher],
    graph: &mut Graph,
    budget: u64,
    alarm: &Alarm,
) -> u64 {
    graph.make_room(budget as usize);
    // If two threads copied the root from the older store at once, the visits of one copy would be lost.
    graph.fetch(graph.root.key(), false);
    let graph = &*graph;
    let claimed = AtomicU64::new(0);
    let work = |searcher: &mut Searcher| {
        let max_batch = searcher.constants.max_batch();
        let is_late = || alarm.has_rung() || graph.verdict().is_some();
        let mut walk = Walk::<true> { searcher, graph, is_late: &is_late };
        let mut done = 0;
        while !is_late() && !graph.needs_room() {
            match budget.saturating_sub(claimed.fetch_add(max_batch, Relaxed)).min(max_batch) {
                0 => break,
                batch => done += u64::from(walk.simulate(batch as u32)),
            }
        }
        done
    };
    let (own, others) = searchers.split_first_mut().expect("there is a thread");
    std::thread::scope(|scope| {
        // If the system has no thread to spare, the search goes on with fewer.
        let helpers: Vec<_> = others
            .iter_mut()
            .filter_map(|searcher| std::thread::Builder::new().spawn_scoped(scope, || work(searcher)).ok())
            .collect();
        work(own)
            + helpers.into_iter().map(|helper| helper.join().expect("no search thread panics")).sum::<u64>()
    })
}

#[cfg(test)]
mod tests {
    use crate::Limit;

    use crate::SearchConstants;
    use crate::guided::testing::{START, endgames, minimax, run, search, search_with};

    #[test]
    fn threads_share_the_budget_and_the_cap_and_lose_no_visit() {
        let mut search = search_with(SearchConstants::default(), 2);
        let analysis = run(&mut search, &START, Limit::Nodes(30_000), 4);
        assert!(search.graph.newer.bytes() + search.graph.older.bytes() <= 2 << 20);
        let visits: u32 = analysis.candidates.iter().filter_map(|candidate| candidate.visits).sum();
        assert_eq!((analysis.nodes, visits), (30_000, 29_999));
    }

    #[test]
    fn threads_prove_endgames_and_then_stop() {
        let constants = SearchConstants { solver_effort: 0.0, ..SearchConstants::default() };
        for position in endgames(9) {
            let analysis = run(&mut search_with(constants, 16), &position, Limit::Nodes(1 << 20), 3);
            assert_eq!(analysis.proof, Some(minimax(&position).0), "{position}");
        }
    }

    #[test]
    fn one_thread_repeats_itself() {
        assert_eq!(
            run(&mut search(), &START, Limit::Nodes(2000), 1),
            run(&mut search(), &START, Limit::Nodes(2000), 1)
        );
    }
}
