//! A child process that talks in lines. Nothing it does can block us, or use more than a little memory.
//!
//! A child and all that it starts end together.

use std::io::{self, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::protocol::read_line;
use uttt_bot::player::{Fault, PlayerError};
use uttt_files::text::printable;
use uttt_search::Stop;

use super::EngineCommand;
use super::family::Family;

/// The bytes of standard error that are kept for a message.
const TAIL_BYTES: usize = 400;
/// The lines that may wait in either direction.
const QUEUE_LINES: usize = 256;
/// The time between looks at the stop flag and at the child.
const POLL: Duration = Duration::from_millis(20);
/// A look that takes this long means that we were suspended, which is not the child's fault.
const SUSPENSION: Duration = Duration::from_secs(1);

pub(super) struct Process {
    child: Child,
    family: Option<Family>,
    input: Option<SyncSender<String>>,
    /// Each line with the time of its arrival.
    output: Receiver<(Instant, io::Result<String>)>,
    tail: Arc<Mutex<Vec<u8>>>,
}

/// A wait that began at some time.
pub(super) struct Wait<'a> {
    since: Instant,
    length: Duration,
    stop: &'a Stop,
    /// What is awaited, for messages.
    what: &'a str,
    /// Whether any line has come in it.
    has_heard: bool,
}

impl<'a> Wait<'a> {
    pub(super) fn start(what: &'a str, length: Duration, stop: &'a Stop) -> Wait<'a> {
        Wait { since: Instant::now(), length, stop, what, has_heard: false }
    }
}

impl Process {
    /// Starts a program directly, never through a shell.
    pub(super) fn start(engine: &EngineCommand) -> Result<Process, PlayerError> {
        let words = &engine.words;
        if engine.is_rebuilt() {
            return Err(PlayerError::new(
                Fault::Unusable,
                format!(
                    "`{}` has changed since the first game; let the build end, and start again",
                    printable(&words[0])
                ),
            ));
        }
        let unusable = |fault: io::Error| {
            PlayerError::new(Fault::Unusable, format!("cannot run `{}`: {fault}", printable(&words[0])))
        };
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (mut child, family) = Family::start(&mut command).map_err(unusable)?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(mut stdin), Some(stdout), Some(mut stderr)) = pipes else {
            unreachable!("all three streams are piped")
        };
        let (input, to_send) = mpsc::sync_channel::<String>(QUEUE_LINES);
        let (received, output) = mpsc::sync_channel(QUEUE_LINES);
        let process =
            Process { child, family: Some(family), input: Some(input), output, tail: Arc::default() };

        let write = move || to_send.iter().try_for_each(|text| stdin.write_all(text.as_bytes()));
        let read = move || {
            let mut stdout = BufReader::new(stdout);
            while let Some(line) = read_line(&mut stdout).transpose() {
                let failed = line.is_err();
                if received.send((Instant::now(), line)).is_err() || failed {
                    break;
                }
            }
        };
        let tail = Arc::clone(&process.tail);
        let drain = move || {
            let mut buffer = [0; 8192];
            while let Ok(count @ 1..) = stderr.read(&mut buffer) {
                let mut tail = tail.lock().unwrap_or_else(PoisonError::into_inner);
                tail.extend(&buffer[..count]);
                let excess = tail.len().saturating_sub(TAIL_BYTES);
                tail.drain(..excess);
            }
        };
        thread::Builder::new().spawn(write).map_err(unusable)?;
        thread::Builder::new().spawn(read).map_err(unusable)?;
        thread::Builder::new().spawn(drain).map_err(unusable)?;
        Ok(process)
    }

    /// Sends `text` and a line end. If the child has stopped reading, the next wait finds out why.
    pub(super) fn send(&self, text: &str) {
        if let Some(input) = &self.input {
            let _ = input.try_send(format!("{text}\n"));
        }
    }

    /// The next line. One that arrives after the wait is over counts as silence.
    pub(super) fn receive(&mut self, wait: &mut Wait<'_>) -> Result<String, PlayerError> {
        let mut has_exited = false;
        loop {
            if wait.stop.is_raised() {
                return Err(PlayerError::new(Fault::Stopped, "it was interrupted"));
            }
            let left = wait.length.saturating_sub(wait.since.elapsed());
            let asked = Instant::now();
            let received = self.output.recv_timeout(left.min(POLL));
            if asked.elapsed() > SUSPENSION {
                wait.length = wait.length.saturating_add(asked.elapsed() + POLL);
            }
            wait.has_heard |= received.is_ok();
            match received {
                Ok((arrival, _)) if arrival.saturating_duration_since(wait.since) > wait.length => break,
                Ok((_, Ok(line))) => return Ok(line),
                Ok((_, Err(fault))) => return Err(self.error(Fault::IllegalMove, &fault.to_string())),
                Err(RecvTimeoutError::Timeout) if !has_exited && left.is_zero() => break,
                // A program that it started may hold the pipe open. One more round collects its own last lines.
                Err(RecvTimeoutError::Timeout) if !has_exited => {
                    has_exited = matches!(self.child.try_wait(), Ok(Some(_)))
                }
                Err(_) => return Err(self.crash(wait.what)),
            }
        }
        let hint = if wait.has_heard {
            ""
        } else {
            "; if it did print one, it must flush its standard output after each line"
        };
        Err(self.error(Fault::Timeout, &format!("no {} within {:?}{hint}", wait.what, wait.length)))
    }

    fn crash(&mut self, what: &str) -> PlayerError {
        // The exit status and the last of standard error follow the end of the output by a moment.
        thread::sleep(POLL);
        let how = self
            .child
            .try_wait()
            .ok()
            .flatten()
            .map_or("it closed its output".into(), |status| format!("it ended ({status})"));
        self.error(Fault::Crash, &format!("{how} before its {what}"))
    }

    /// An error that ends with the last of the child's standard error.
    pub(super) fn error(&self, fault: Fault, detail: &str) -> PlayerError {
        let tail = self.tail.lock().unwrap_or_else(PoisonError::into_inner);
        match printable(String::from_utf8_lossy(&tail).trim()) {
            tail if tail.is_empty() => PlayerError::new(fault, detail),
            tail => PlayerError::new(fault, format!("{detail}; its standard error ended: {tail}")),
        }
    }

    /// Ends the input, and gives the child a moment to leave by itself.
    pub(super) fn finish(mut self) {
        self.input = None;
        let _ = std::iter::repeat_n(Duration::from_millis(2), 100).find(|&pause| {
            thread::sleep(pause);
            !matches!(self.child.try_wait(), Ok(None))
        });
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.family = None;
        // Each of these fails only if the work is already done.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
