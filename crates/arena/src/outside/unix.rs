//! Ending an engine with all that it has started, on Unix. No process can tidy up after its own SIGKILL, so a small shell does that.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use rustix::process::{Pid, Signal, kill_process_group};
use uttt_files::text::join;

/// Each line lists the process groups in use. When the pipe closes, as it does however we end, the last list is killed.
const SCRIPT: &str = r#"trap '' HUP INT QUIT TERM
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done"#;

struct Reaper {
    shell: Option<Child>,
    groups: Vec<Pid>,
}

static REAPER: Mutex<Reaper> = Mutex::new(Reaper { shell: None, groups: Vec::new() });

fn start_shell() -> Option<Child> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", SCRIPT]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    // In a group of its own, it survives a kill of ours.
    command.process_group(0).spawn().ok()
}

fn update(change: impl FnOnce(&mut Vec<Pid>)) {
    let Reaper { shell, groups } = &mut *REAPER.lock().unwrap_or_else(PoisonError::into_inner);
    change(groups);
    if shell.is_none() {
        *shell = start_shell();
    }
    // Without the shell, engines still end whenever we get to end them.
    if let Some(input) = shell.as_mut().and_then(|shell| shell.stdin.as_mut()) {
        let _ = input.write_all(format!("{}\n", join(groups)).as_bytes());
    }
}

/// A child and the processes that it starts, which form a process group. They are killed when this is dropped.
pub(super) struct Family(Pid);

impl Family {
    /// Runs `command` as the first of a family.
    pub(super) fn start(command: &mut Command) -> io::Result<(Child, Family)> {
        let child = command.process_group(0).spawn()?;
        let group = Pid::from_child(&child);
        update(|groups| groups.push(group));
        Ok((child, Family(group)))
    }
}

impl Drop for Family {
    /// It must come before the wait for the child, after which the system can give the id to another process.
    fn drop(&mut self) {
        // This fails only if the work is already done.
        let _ = kill_process_group(self.0, Signal::KILL);
        update(|groups| groups.retain(|&other| other != self.0));
    }
}
