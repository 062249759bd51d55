//! Long work that leaves the interpreter free, and that Ctrl-C ends.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;
use uttt_bot::packages::Stop;

const CHECK_EVERY: Duration = Duration::from_millis(50);

/// Runs `work` without the interpreter's lock. If a signal's handler raises, its flag is raised and that is the error.
///
/// Python runs handlers only on its main thread, so the work moves to another.
pub(crate) fn interruptibly<T: Send>(py: Python<'_>, work: impl FnOnce(&Stop) -> T + Send) -> PyResult<T> {
    let stop = &Stop::default();
    py.detach(|| {
        let (sender, receiver) = mpsc::channel();
        thread::scope(|scope| {
            thread::Builder::new().spawn_scoped(scope, move || sender.send(work(stop)))?;
            loop {
                match receiver.recv_timeout(CHECK_EVERY) {
                    Ok(result) => return Ok(result),
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(|py| py.check_signals()).inspect_err(|_| stop.raise())?;
                    }
                    Err(RecvTimeoutError::Disconnected) => panic!("the search failed"),
                }
            }
        })
    })
}
