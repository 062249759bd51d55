//! The threads that search, so that no request waits for another's search unless it needs one too.

use std::sync::Arc;

use tokio::sync::{Semaphore, oneshot};
use uttt_app::Refusal;
use uttt_search::Stop;

use crate::WebError;

/// The most requests for analysis that may wait or run at once. A bot's move in a game is never refused.
const MAX_REQUESTS: usize = 256;

pub(crate) struct Searches {
    pool: rayon::ThreadPool,
    requests: Semaphore,
    /// Requests take a thread's turn one after another, so that a flood of them delays a game by one search at most.
    turns: Semaphore,
}

/// Ends a search that nobody waits for any more.
struct StopOnDrop(Stop);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.raise();
    }
}

/// A seed that differs from search to search.
pub(crate) fn fresh_seed() -> Result<u64, Refusal> {
    getrandom::u64().map_err(Refusal::internal)
}

impl Searches {
    pub(crate) fn new(threads: usize) -> Result<Searches, WebError> {
        // With a handler, a panic fails its own request and not the process.
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).panic_handler(drop).build();
        let pool = pool.map_err(|fault| WebError::Threads(fault.to_string()))?;
        Ok(Searches { pool, requests: Semaphore::new(MAX_REQUESTS), turns: Semaphore::new(threads) })
    }

    /// Has every thread do `chore` between searches.
    pub(crate) fn on_each_thread(&self, chore: fn()) {
        self.pool.spawn_broadcast(move |_| chore());
    }

    /// Runs `work` when a thread is free. Dropping the future raises the flag that `work` is given.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Stop) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let (sender, result) = oneshot::channel();
        let guard = StopOnDrop(Stop::default());
        let stop = guard.0.clone();
        self.pool.spawn_fifo(move || drop(sender.send(work(&stop))));
        result.await.map_err(|_| Refusal::internal("the search failed"))?
    }

    /// Runs the search of a request, which is refused if too many are waiting.
    pub(crate) async fn request<T: Send + 'static>(
        self: Arc<Self>,
        work: impl FnOnce(&Stop) -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let _place = (self.requests.try_acquire())
            .map_err(|_| Refusal::busy(format!("{MAX_REQUESTS} searches are waiting; try again soon")))?;
        let _turn = self.turns.acquire().await;
        self.run(work).await
    }
}
