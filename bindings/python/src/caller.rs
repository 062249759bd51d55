//! Long work that leaves the interpreter free, that Ctrl-C ends, and that may call back into Python.
//!
//! Python runs signal handlers only on its main thread, so the work moves to another. Callbacks come back to the calling thread,
//! one at a time, so they need not be thread-safe, and settings such as `torch.no_grad` hold for them.

use std::sync::mpsc::{self, Sender};
use std::time::Duration;
use std::{panic, thread};

use pyo3::prelude::*;
use uttt_bot::packages::Stop;

const CHECK_EVERY: Duration = Duration::from_millis(50);

type Callback = Box<dyn FnOnce(Python<'_>) -> PyResult<()> + Send>;

enum Message {
    Call(Callback),
    Done,
}

/// The thread that waits for the work, as the work sees it.
#[derive(Clone)]
pub(crate) struct Caller {
    /// Raised once the caller has an exception.
    pub(crate) stop: Stop,
    sender: Sender<Message>,
}

impl Caller {
    /// Has it run `callback`. If that raises, or anything did before, the work is stopped and there is no answer.
    pub(crate) fn call<T: Send + 'static>(
        &self,
        callback: impl FnOnce(Python<'_>) -> PyResult<T> + Send + 'static,
    ) -> Option<T> {
        let (sender, answer) = mpsc::channel();
        let callback: Callback = Box::new(move |py| callback(py).map(|value| _ = sender.send(value)));
        _ = self.sender.send(Message::Call(callback));
        answer.recv().inspect_err(|_| self.stop.raise()).ok()
    }
}

/// Says that the work is over, even if it panics.
struct Farewell(Caller);

impl Drop for Farewell {
    fn drop(&mut self) {
        _ = self.0.sender.send(Message::Done);
    }
}

/// Runs `work` without the interpreter's lock. If a callback or a signal's handler raises, that is the error.
pub(crate) fn interruptibly<T: Send>(py: Python<'_>, work: impl FnOnce(&Caller) -> T + Send) -> PyResult<T> {
    let stop = Stop::default();
    py.detach(|| {
        thread::scope(|scope| {
            // An early return drops the receiver, which ends every wait for a callback.
            let (sender, receiver) = mpsc::channel();
            let caller = Caller { stop: stop.clone(), sender };
            let worker = thread::Builder::new().spawn_scoped(scope, move || work(&Farewell(caller).0))?;
            loop {
                let outcome = match receiver.recv_timeout(CHECK_EVERY) {
                    Ok(Message::Done) => {
                        return Ok(worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
                    }
                    Ok(Message::Call(callback)) => {
                        Python::attach(|py| callback(py).and_then(|()| py.check_signals()))
                    }
                    Err(_) => Python::attach(|py| py.check_signals()),
                };
                outcome.inspect_err(|_| stop.raise())?;
            }
        })
    })
}
