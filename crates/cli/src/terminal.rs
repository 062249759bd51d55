//! The process's streams. Results go to standard output; progress and logs to standard error.

use std::fmt::Display;
use std::io::{self, BufReader, IsTerminal, Read, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use uttt_files::shell;
use uttt_search::Stop;

/// Prints a result.
pub(crate) fn print(text: impl Display) -> Result<()> {
    Ok(writeln!(io::stdout(), "{text}")?)
}

pub(crate) fn print_json(value: &impl Serialize) -> Result<()> {
    print(serde_json::to_string_pretty(value)?)
}

/// Logs a line. Work goes on even if nobody is reading.
pub(crate) fn log(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}

pub(crate) fn warn(text: impl Display) {
    log(format!("{} {text}", console::style("warning:").for_stderr().yellow().bold()));
}

/// Whether standard error can show progress bars.
pub(crate) fn draws_bars() -> bool {
    io::stderr().is_terminal() && !indicatif::ProgressDrawTarget::stderr().is_hidden()
}

/// A bar on standard error, which is hidden off a terminal. `details` is the template of what follows the bar.
pub(crate) fn bar(label: &'static str, length: u64, details: &str) -> ProgressBar {
    #[cfg(unix)]
    crate::echo::hide_controls();
    let style = ProgressStyle::with_template(&format!("{{prefix:>10.bold}} {{bar:20.cyan/blue}} {details}"));
    ProgressBar::new(length).with_prefix(label).with_style(style.expect("our templates are sound"))
}

/// Has `bar` show another stretch of work.
pub(crate) fn set_phase(bar: &ProgressBar, name: &'static str, done: u64, total: u64) {
    bar.update(|state| {
        state.set_len(total);
        state.set_pos(done);
    });
    bar.set_prefix(name);
}

/// Standard input, which seems to end when `stop` is raised. The command then ends its engines as usual.
pub(crate) fn input(stop: &Stop) -> BufReader<impl Read + use<>> {
    let (sender, chunks) = mpsc::sync_channel(1);
    std::thread::spawn(move || {
        let mut buffer = [0; 4096];
        while let Ok(count @ 1..) = io::stdin().read(&mut buffer) {
            if sender.send(buffer[..count].to_vec()).is_err() {
                break;
            }
        }
    });
    BufReader::new(Input { chunks, current: io::Cursor::default(), stop: stop.clone() })
}

struct Input {
    chunks: Receiver<Vec<u8>>,
    current: io::Cursor<Vec<u8>>,
    stop: Stop,
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.stop.is_raised() {
            if let count @ 1.. = self.current.read(buffer)? {
                return Ok(count);
            }
            match self.chunks.recv_timeout(Duration::from_millis(50)) {
                Ok(chunk) => self.current = io::Cursor::new(chunk),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        Ok(0)
    }
}

/// This program as the user would type it again.
pub(crate) fn program() -> String {
    shell::quote(
        &std::env::args_os().next().map_or("uttt".into(), |program| program.to_string_lossy().into_owned()),
    )
}
