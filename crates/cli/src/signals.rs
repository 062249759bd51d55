//! The signals that ask a command to end.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Context, Result};
use signal_hook::consts::{SIGINT, SIGTERM};
use uttt_search::Stop;

/// A flag that Ctrl-C, SIGTERM, SIGQUIT or a closed terminal raises.
pub(crate) fn stop() -> Result<Stop> {
    let flag = Arc::new(AtomicBool::new(false));
    let signals = [SIGINT, SIGTERM].into_iter();
    // `nohup` works by having us ignore a closed terminal.
    #[cfg(unix)]
    let signals =
        signals.chain([libc::SIGHUP, libc::SIGQUIT].into_iter().filter(|&signal| !is_ignored(signal)));
    for signal in signals {
        signal_hook::flag::register(signal, Arc::clone(&flag)).context("cannot watch for Ctrl-C")?;
    }
    Ok(Stop::from(flag))
}

#[cfg(unix)]
#[expect(unsafe_code, reason = "no safe wrapper reads a signal's action without setting it")]
fn is_ignored(signal: libc::c_int) -> bool {
    // Safety: all zeros is a valid `sigaction`, and with no new action the call only fills that in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
