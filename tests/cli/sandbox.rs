//! Running the binary in a folder of its own.
#![cfg_attr(
    not(all(feature = "nats", feature = "train")),
    allow(dead_code, reason = "some tests are left out")
)]

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::Value;
use uttt_files::shell;

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_uttt");

/// Only a hang takes this long.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Signal {
    Kill,
    Int,
    Term,
    Hup,
    Quit,
    Stop,
    Cont,
}

pub(crate) struct Sandbox(tempfile::TempDir);

/// What a command left behind.
#[derive(Debug)]
pub(crate) struct Ended {
    pub(crate) code: Option<i32>,
    pub(crate) out: String,
    pub(crate) log: String,
}

impl From<Output> for Ended {
    fn from(output: Output) -> Ended {
        let [out, log] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(!log.contains("panicked"), "{log}");
        Ended { code: output.status.code(), out, log }
    }
}

/// Tests write paths with slashes, where Windows prints backslashes.
fn holds(printed: &str, text: &str) -> bool {
    printed.contains(text) || cfg!(windows) && printed.replace('\\', "/").contains(text)
}

impl Ended {
    #[track_caller]
    pub(crate) fn ok(self) -> Ended {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self
    }

    #[track_caller]
    pub(crate) fn json(self) -> Value {
        serde_json::from_str(&self.ok().out).unwrap()
    }

    #[track_caller]
    pub(crate) fn fails(self, code: i32, message: &str) -> Ended {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self.logs(message)
    }

    #[track_caller]
    pub(crate) fn logs(self, text: &str) -> Ended {
        assert!(holds(&self.log, text), "no {text:?} in {self:#?}");
        self
    }

    #[track_caller]
    pub(crate) fn prints(self, text: &str) -> Ended {
        assert!(holds(&self.out, text), "no {text:?} in {self:#?}");
        self
    }
}

impl Sandbox {
    pub(crate) fn new() -> Sandbox {
        Sandbox(tempfile::tempdir().unwrap())
    }

    /// One with the files of `tests/data/inputs`, and two small models: `standard.uttt` and `codingame.uttt`.
    pub(crate) fn with_inputs() -> Sandbox {
        let sandbox = Sandbox::new();
        sandbox.copy(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/inputs"), ".");
        sandbox.write("standard.uttt", include_bytes!("../data/format-2/cells.uttt"));
        sandbox.write("codingame.uttt", include_bytes!("../data/format-1/quick.uttt"));
        sandbox
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    /// Writes a shell script that can be run by its own name.
    pub(crate) fn write_program(&self, name: &str, script: &str) {
        // Another test's child could inherit a file that this process had open, and keep it from running.
        let command = r#"rm -f "$0"; printf '#!/bin/sh\n%s\n' "$1" > "$0"; chmod +x "$0""#;
        assert!(
            Command::new("sh")
                .args(["-c", command])
                .arg(self.path(name))
                .arg(script)
                .status()
                .unwrap()
                .success()
        );
    }

    pub(crate) fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// The names of the files in and below a folder.
    pub(crate) fn files(&self, folder: &str) -> Vec<String> {
        let below = |entry: fs::DirEntry| {
            let name = format!("{folder}/{}", entry.file_name().display());
            if entry.path().is_dir() { self.files(&name) } else { vec![name] }
        };
        fs::read_dir(self.path(folder)).unwrap().flatten().flat_map(below).collect()
    }

    /// Copies the files of a folder, which may be outside the sandbox.
    pub(crate) fn copy(&self, from: &str, to: &str) {
        for name in self.files(from) {
            let copy = self.path(&name.replacen(from, to, 1));
            fs::create_dir_all(copy.parent().unwrap()).unwrap();
            fs::write(copy, self.bytes(&name)).unwrap();
        }
    }

    #[track_caller]
    pub(crate) fn await_text(&self, name: &str, text: &str) {
        wait_until(|| self.text(name).contains(text));
    }

    /// The binary, with arguments as a shell would split them. `$UTTT` in a mock engine is the binary.
    pub(crate) fn command(&self, args: &str) -> Command {
        let mut command = Command::new(BINARY);
        command.args(shell::split(args).unwrap()).current_dir(self.0.path()).env("UTTT", BINARY);
        for name in ["CLICOLOR_FORCE", "NATS_USER", "NATS_PASSWORD", "NATS_TOKEN"] {
            command.env_remove(name);
        }
        command
    }

    pub(crate) fn start(&self, args: &str) -> Running {
        Running::start(&mut self.command(args))
    }

    /// Starts the binary with its standard error in a file, which can be read while it runs.
    pub(crate) fn start_logged(&self, args: &str, log: &str) -> Running {
        let log = fs::File::create(self.path(log)).unwrap();
        Running(Some(self.command(args).stdout(Stdio::piped()).stderr(log).spawn().unwrap()))
    }

    pub(crate) fn run(&self, args: &str) -> Ended {
        self.start(args).wait()
    }

    pub(crate) fn run_with_input(&self, args: &str, input: &str) -> Ended {
        let mut running = self.start(args);
        running.send(input);
        running.wait()
    }
}

/// The value of each line of some game records that has this key.
pub(crate) fn tag_values<'a>(records: &'a str, key: &str) -> Vec<&'a str> {
    records.lines().filter_map(|line| line.strip_prefix(key)?.strip_prefix(": ")).collect()
}

/// Runs a command that needs no files.
pub(crate) fn uttt(args: &str) -> Ended {
    Sandbox::new().run(args)
}

#[track_caller]
pub(crate) fn wait_until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < LONGEST_WAIT, "the wait never ended");
        thread::sleep(Duration::from_millis(2));
    }
}

/// Whether the process with this id is gone. An orphan stays a zombie until the system reaps it.
#[cfg(unix)]
pub(crate) fn has_ended(pid: &str) -> bool {
    use rustix::process::{Pid, test_kill_process};

    let is_zombie = fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z "));
    is_zombie || test_kill_process(Pid::from_raw(pid.parse().unwrap()).unwrap()).is_err()
}

/// A command in progress. It is killed if a test fails first.
pub(crate) struct Running(Option<Child>);

impl Running {
    pub(crate) fn start(command: &mut Command) -> Running {
        Running(Some(
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap(),
        ))
    }

    fn child(&mut self) -> &mut Child {
        self.0.as_mut().unwrap()
    }

    /// A command that has ended may refuse its input, which the caller finds out from its output.
    pub(crate) fn send(&mut self, text: &str) {
        let _ = self.child().stdin.as_mut().unwrap().write_all(text.as_bytes());
    }

    pub(crate) fn wait(mut self) -> Ended {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }

    pub(crate) fn id(&mut self) -> u32 {
        self.child().id()
    }

    #[cfg(unix)]
    pub(crate) fn send_signal(&mut self, signal: Signal) {
        use rustix::process::{Pid, Signal as Unix, kill_process};

        let signal = match signal {
            Signal::Kill => Unix::KILL,
            Signal::Int => Unix::INT,
            Signal::Term => Unix::TERM,
            Signal::Hup => Unix::HUP,
            Signal::Quit => Unix::QUIT,
            Signal::Stop => Unix::STOP,
            Signal::Cont => Unix::CONT,
        };
        kill_process(Pid::from_child(self.child()), signal).unwrap();
    }

    #[cfg(not(unix))]
    pub(crate) fn send_signal(&mut self, signal: Signal) {
        assert!(matches!(signal, Signal::Kill), "{signal:?} needs Unix");
        self.child().kill().unwrap();
    }

    pub(crate) fn signal(mut self, signal: Signal) -> Ended {
        self.send_signal(signal);
        self.wait()
    }

    pub(crate) fn converse(mut self) -> Conversation {
        let (sender, lines) = mpsc::channel();
        let output = BufReader::new(self.child().stdout.take().unwrap());
        thread::spawn(move || output.lines().try_for_each(|line| sender.send(line.unwrap())));
        Conversation { running: self, lines }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = (child.kill(), child.wait());
        }
    }
}

/// A command that answers line by line.
pub(crate) struct Conversation {
    pub(crate) running: Running,
    lines: Receiver<String>,
}

impl Conversation {
    /// Sends `text`, and returns the first line after it that starts with `prefix`.
    pub(crate) fn ask(&mut self, text: &str, prefix: &str) -> String {
        self.running.send(&format!("{text}\n"));
        loop {
            let line = self.lines.recv_timeout(LONGEST_WAIT).unwrap();
            if line.starts_with(prefix) {
                return line;
            }
        }
    }
}
