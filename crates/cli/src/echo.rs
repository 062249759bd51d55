//! Keeping a typed `^C` off the screen while progress bars are on it.
//!
//! A bar fills its line, so the echo would start a new one, and clearing the bars would then leave the first behind.

use std::io::stderr;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcgetpgrp, tcsetattr};

static IS_HIDDEN: AtomicBool = AtomicBool::new(false);

/// Says whether it changed anything. A job in the background must not try, or the system stops it.
fn set_echo(is_on: bool) -> bool {
    let Ok(mut terminal) = tcgetattr(stderr()) else { return false };
    if tcgetpgrp(stderr()) != Ok(rustix::process::getpgrp())
        || terminal.local_modes.contains(LocalModes::ECHOCTL) == is_on
    {
        return false;
    }
    terminal.local_modes.set(LocalModes::ECHOCTL, is_on);
    tcsetattr(stderr(), OptionalActions::Now, &terminal).is_ok()
}

pub(crate) fn hide_controls() {
    IS_HIDDEN.fetch_or(set_echo(false), Ordering::Relaxed);
}

/// Leaves the terminal as it was found.
pub(crate) fn restore() {
    if IS_HIDDEN.load(Ordering::Relaxed) {
        set_echo(true);
    }
}
