//! Ending an engine with all that it has started, on Windows. The system does that when a job's last handle closes, however we end.

use std::io;
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};

use win32job::{ExtendedLimitInfo, Job};

/// A process with this flag does not get our Ctrl-C, which would look like its crash.
const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

/// A child and the processes that it starts. They are killed when this is dropped.
pub(super) struct Family {
    _job: Job,
}

impl Family {
    /// Runs `command` as the first of a family.
    pub(super) fn start(command: &mut Command) -> io::Result<(Child, Family)> {
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        let mut child = command.creation_flags(CREATE_NEW_PROCESS_GROUP).spawn()?;
        // A child that has already ended cannot join, and need not.
        if let Err(fault) = job.assign_process(child.as_raw_handle() as isize)
            && child.try_wait()?.is_none()
        {
            child.kill()?;
            return Err(fault.into());
        }
        Ok((child, Family { _job: job }))
    }
}
