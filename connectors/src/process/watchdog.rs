//! Cleans up after gdbfuzz even if it is killed outright.
//!
//! A watchdog is a shell that blocks on a pipe from gdbfuzz, which the kernel closes however
//! gdbfuzz ends. Unlike Linux's parent-death signal this is portable, reaches grandchildren, and
//! does not depend on which thread started the child.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use nix::unistd::Pid;

use crate::Error;
use crate::error::IoContext;

/// Dropping it calls the watchdog off.
pub(super) struct Watchdog(Child);

impl Watchdog {
    /// Leads a new process group, and kills every process that joined it.
    pub fn of_new_group() -> Result<Watchdog, Error> {
        Watchdog::spawn("kill -s KILL 0", Path::new(""))
    }

    /// Removes a folder. The second try comes after the processes that wrote there have died.
    pub fn of_folder(folder: &Path) -> Result<Watchdog, Error> {
        let remove = r#"PATH=/usr/bin:/bin:$PATH; rm -rf "$1"; sleep 1; rm -rf "$1""#;
        Watchdog::spawn(remove, folder)
    }

    fn spawn(action: &str, argument: &Path) -> Result<Watchdog, Error> {
        let script = format!("trap '' HUP INT TERM; read -r line; {action}");
        let mut command = Command::new("/bin/sh");
        command.args(["-c", &script, "watchdog"]).arg(argument).process_group(0);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        command.spawn().map(Watchdog).during("run /bin/sh")
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.0.id().cast_signed())
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
