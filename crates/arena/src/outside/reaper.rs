//! Ending engines that outlive us. No process can tidy up after its own SIGKILL, so a small shell does it.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use uttt_files::text::join;

/// Each line lists the process groups in use. When the pipe closes, as it does however we end, the last list is killed.
const SCRIPT: &str = r#"trap '' HUP INT QUIT TERM
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done"#;

struct Reaper {
    shell: Option<Child>,
    groups: Vec<u32>,
}

static REAPER: Mutex<Reaper> = Mutex::new(Reaper { shell: None, groups: Vec::new() });

fn start_shell() -> Option<Child> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", SCRIPT]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    // In a group of its own, it survives a kill of ours.
    command.process_group(0).spawn().ok()
}

fn update(change: impl FnOnce(&mut Vec<u32>)) {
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

/// Has the process group with this id killed when this process ends.
pub(super) fn watch(group: u32) {
    update(|groups| groups.push(group));
}

/// Takes that back, before the system can give the id to another process.
pub(super) fn forget(group: u32) {
    update(|groups| groups.retain(|&other| other != group));
}
