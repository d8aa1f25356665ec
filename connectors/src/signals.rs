//! Signals for a server that gdbfuzz started.

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

/// Reaches a server and its children while a request to it is in flight. It holds until the
/// server is started again or dropped, as until then its watchdog keeps the group's id taken.
#[derive(Clone, Copy, Debug)]
pub struct Signals(pub(crate) Pid);

impl Signals {
    pub fn kill(self) {
        let _ = killpg(self.0, Signal::SIGKILL);
    }

    pub fn pause(self) {
        let _ = killpg(self.0, Signal::SIGSTOP);
        // The watchdog leads the group, and must stay awake to end it if gdbfuzz dies.
        let _ = kill(self.0, Signal::SIGCONT);
    }

    pub fn resume(self) {
        let _ = killpg(self.0, Signal::SIGCONT);
    }
}
