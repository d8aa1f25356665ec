//! The memory cap. It is on what a process uses, since engines reserve far more than that, and
//! the kernel limits use only for a cgroup. So a thread watches `/proc`, which macOS lacks.

use std::fmt;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::usage::{bytes_used, members};

const LOOK_EVERY: Duration = Duration::from_millis(25);
/// Listing the members of a group costs a system call for each process of the host.
const LOOKS_PER_LISTING: u32 = 10;

/// In bytes.
#[derive(Clone, Copy)]
pub(crate) enum MemoryCap {
    /// On each process of the group.
    Used(u64),
    /// Java holds its heap to it by itself, and exits when that is full.
    Heap(u64),
}

impl MemoryCap {
    /// Whether it is far more than an engine needs for a small query on a small graph.
    pub(super) fn is_ample(self) -> bool {
        let (MemoryCap::Used(bytes) | MemoryCap::Heap(bytes)) = self;
        bytes >= 1 << 30
    }

    /// Whether a process that died with this message had asked for more than the cap.
    pub(super) fn explains(self, message: &str) -> bool {
        match self {
            MemoryCap::Used(_) => message == "memory allocation: failed",
            // Java exits with that status for want of memory, and its words may not reach the log.
            MemoryCap::Heap(_) => {
                message.contains("OutOfMemoryError: Java heap space")
                    || message == "exited with status 3"
            }
        }
    }
}

impl fmt::Display for MemoryCap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (MemoryCap::Used(bytes) | MemoryCap::Heap(bytes)) = self;
        let mebibytes = bytes.div_ceil(1 << 20);
        write!(f, "the engine reached gdbfuzz's memory cap of {mebibytes} MiB (--memory-cap)")
    }
}

/// Kills a process group when one of its members uses too much. Dropping it ends the watch.
pub(super) struct Watch {
    has_killed: Arc<AtomicBool>,
    end: mpsc::Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Watch {
    pub fn start(group: Pid, cap: u64) -> io::Result<Watch> {
        let (end, ended) = mpsc::channel();
        let has_killed = Arc::new(AtomicBool::new(false));
        let flag = has_killed.clone();
        let watch = move || {
            let (mut watched, mut looks) = (Vec::new(), 0);
            while ended.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) {
                if looks == 0 {
                    watched = members(group);
                }
                looks = (looks + 1) % LOOKS_PER_LISTING;
                if watched.iter().any(|member| bytes_used(*member) > cap) {
                    flag.store(true, Ordering::SeqCst);
                    let _ = killpg(group, Signal::SIGKILL);
                    return;
                }
            }
        };
        Ok(Watch { has_killed, end, thread: Some(thread::Builder::new().spawn(watch)?) })
    }

    pub fn has_killed(&self) -> bool {
        self.has_killed.load(Ordering::SeqCst)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.end.send(());
        // After this the group's id may go to another program.
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
