//! Work that may wait for the disk.

use uttt_app::Refusal;

/// Runs short work off the thread that answers requests. It finishes even if the request is dropped.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
) -> Result<T, Refusal> {
    tokio::task::spawn_blocking(work).await.map_err(Refusal::internal)?
}
