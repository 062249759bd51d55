//! Asking work on other threads to end.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// A flag that asks work on other threads to end. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Stop {
    raised: Arc<AtomicBool>,
    parent: Option<Arc<Stop>>,
}

impl From<Arc<AtomicBool>> for Stop {
    fn from(raised: Arc<AtomicBool>) -> Stop {
        Stop { raised, parent: None }
    }
}

impl Stop {
    /// Asks the work to end.
    pub fn raise(&self) {
        self.raised.store(true, Ordering::Relaxed);
    }

    /// Whether the work should end.
    pub fn is_raised(&self) -> bool {
        self.raised.load(Ordering::Relaxed) || self.parent.as_ref().is_some_and(|parent| parent.is_raised())
    }

    /// A flag for part of the work: raising this one raises it, but not the other way round.
    #[must_use]
    pub fn child(&self) -> Stop {
        Stop { raised: Arc::default(), parent: Some(Arc::new(self.clone())) }
    }
}
