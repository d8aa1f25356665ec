//! Child processes that cannot outlive gdbfuzz.

mod memory;
mod oversight;
mod pipes;
mod report;
mod scratch;
mod usage;
mod watchdog;
mod wear;

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use gdbfuzz_case::{Failure, FailureKind};
use gdbfuzz_graph::Table;
use nix::sys::signal::{Signal, killpg};
use tokio::process::{Child, Command};
use tokio::time::{Instant, sleep, timeout};

pub(crate) use memory::MemoryCap;
use memory::Watch;
pub(crate) use oversight::Oversight;
pub(crate) use pipes::{PipeError, Pipes};
pub(crate) use scratch::Scratch;
use watchdog::Watchdog;
use wear::Wear;

use crate::error::IoContext;
use crate::{Crash, Error, Signals};

/// A connection closes a moment before its process can be reaped.
const EXIT_LAG: Duration = Duration::from_millis(500);
/// Leak checkers need time at exit.
const SHUTDOWN_LIMIT: Duration = Duration::from_secs(20);
const LOG_READ_LIMIT: u64 = 4 << 20;
/// A log may be kept in memory.
const LOG_SIZE_LIMIT: u64 = 64 << 20;

/// A process and all that it starts, killed when this is dropped or gdbfuzz dies.
///
/// They run in a process group of their own, so Ctrl-C at the terminal does not reach them.
pub(crate) struct Process {
    child: Child,
    // Dropped before the watchdog, which keeps the group's id taken.
    watch: Option<Watch>,
    group: Watchdog,
    log: File,
    /// The end of the log, where the last read stopped inside a line.
    partial_line: Vec<u8>,
    wear: Wear,
    oversight: Oversight,
    /// Whether its last words were that it could not have more than the cap.
    was_denied_memory: bool,
}

pub(crate) enum Streams {
    /// Standard output goes to the log too.
    Logged,
    Piped,
}

impl Process {
    pub fn spawn(mut command: Command, log: &Path, streams: Streams) -> Result<Process, Error> {
        let writing = || format!("write {}", log.display());
        let _ = std::fs::remove_file(log);
        let output = File::options().create_new(true).append(true).open(log).during(writing())?;
        // The lock lasts until the last process that inherited the log has exited.
        output.lock().during(writing())?;
        match streams {
            Streams::Logged => {
                command.stdin(Stdio::null()).stdout(output.try_clone().during(writing())?)
            }
            Streams::Piped => command.stdin(Stdio::piped()).stdout(Stdio::piped()),
        };
        let group = Watchdog::of_new_group()?;
        command.stderr(output).process_group(group.pid().as_raw());
        let program = Path::new(command.as_std().get_program()).display().to_string();
        let child = command.spawn().during(format!("run {program}"))?;
        tracing::debug!(program, pid = child.id(), "started a process");
        let log = File::options().read(true).write(true).open(log).during(writing())?;
        let (partial_line, wear, oversight, was_denied_memory) = Default::default();
        let watch = None;
        Ok(Process { child, watch, group, log, partial_line, wear, oversight, was_denied_memory })
    }

    /// Holds it to the memory cap, and keeps secrets out of what its log says.
    pub fn under(mut self, oversight: &Oversight) -> Result<Process, Error> {
        if let Some(MemoryCap::Used(cap)) = oversight.cap {
            self.watch = Some(Watch::start(self.group.pid(), cap).during("watch its memory")?);
        }
        self.oversight = oversight.clone();
        Ok(self)
    }

    /// See [`crate::Server::over_memory_cap`].
    pub fn over_memory_cap(&self) -> Option<Failure> {
        let is_over = self.was_denied_memory || self.watch.as_ref().is_some_and(Watch::has_killed);
        let cap = self.oversight.cap.filter(|_| is_over)?;
        let code = if cap.is_ample() { Failure::AMPLE_MEMORY } else { "" };
        Some(Failure { code: code.into(), ..Failure::new(FailureKind::Limit, cap.to_string()) })
    }

    /// See [`crate::Server::is_swollen`]. A Java heap fills up by itself.
    pub fn is_swollen(&self) -> bool {
        let Some(cap @ MemoryCap::Used(bytes)) = self.oversight.cap else { return false };
        let is_large = |member| usage::bytes_used(member) > bytes / 2;
        cap.is_ample() && usage::members(self.group.pid()).into_iter().any(is_large)
    }

    /// See [`crate::Server::review`].
    pub fn review(&self, answer: Result<Table, Failure>) -> Result<Table, Failure> {
        self.oversight.review(answer)
    }

    pub fn take_pipes(&mut self) -> Option<Pipes> {
        Some(Pipes::new(self.child.stdin.take()?, self.child.stdout.take()?))
    }

    pub fn signals(&self) -> Signals {
        Signals(self.group.pid())
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    pub async fn wait(&mut self) -> Result<ExitStatus, Error> {
        self.child.wait().await.during("wait for a child process")
    }

    pub async fn death(&mut self) -> Option<Crash> {
        let status = timeout(EXIT_LAG, self.child.wait()).await.ok()?.ok()?;
        // A shell, and Java, report a signal as 128 more than its number. Redis exits cleanly.
        let signal = status.signal().or(status.code().map(|code| code - 128));
        let stops = [Signal::SIGKILL, Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP];
        let outside = status.success() || stops.iter().any(|stop| signal == Some(*stop as i32));
        Some(self.crash(describe_exit(status), outside))
    }

    /// What the log says of a death, or else `summary`.
    pub fn crash(&mut self, summary: String, outside: bool) -> Crash {
        let crash = report::crash(&self.read_log(), summary.clone(), outside);
        self.was_denied_memory |= self.oversight.cap.is_some_and(|it| it.explains(&crash.message));
        let is_summary = crash.message == summary;
        let crash = self.without_secrets(crash);
        match self.over_memory_cap() {
            Some(Failure { message, .. }) => Crash { message, outside: true, ..crash },
            None if is_summary => Crash { message: summary, ..crash },
            None => crash,
        }
    }

    fn without_secrets(&self, crash: Crash) -> Crash {
        let [message, log] = [&crash.message, &crash.log].map(|it| self.hide_secrets(it));
        Crash { message, log, ..crash }
    }

    pub fn hide_secrets(&self, text: &str) -> String {
        self.oversight.secrets.hide(text)
    }

    fn faults_in(&self, log: &str) -> Vec<Crash> {
        report::faults(log).into_iter().map(|crash| self.without_secrets(crash)).collect()
    }

    pub fn logged_faults(&mut self) -> Vec<Crash> {
        // A dead process's last words belong to its death.
        if self.exit_status().is_some() {
            return Vec::new();
        }
        let mut text = self.read_log_bytes();
        let whole_lines = text.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
        self.partial_line = text.split_off(whole_lines);
        self.faults_in(&String::from_utf8_lossy(&text))
    }

    pub fn wear(&mut self) -> Option<String> {
        let cap = match self.oversight.cap {
            Some(MemoryCap::Used(bytes)) => Some(bytes),
            Some(MemoryCap::Heap(_)) | None => None,
        };
        self.wear.of_group(self.group.pid(), cap)
    }

    /// Asks the process to exit, and returns the faults that it logged on its way out.
    pub async fn stop(&mut self) -> Vec<Crash> {
        // SIGCONT goes first, as a late one would cancel the SIGSTOP that a leak checker waits for.
        let _ = killpg(self.group.pid(), Signal::SIGCONT);
        let _ = killpg(self.group.pid(), Signal::SIGTERM);
        let deadline = Instant::now() + SHUTDOWN_LIMIT;
        let _ = timeout(SHUTDOWN_LIMIT, self.child.wait()).await;
        // A shell that wraps the server exits first, while the server still holds its log open.
        while self.log.try_lock().is_err() && Instant::now() < deadline {
            sleep(Duration::from_millis(10)).await;
        }
        self.kill().await;
        let log = self.read_log();
        self.faults_in(&log)
    }

    pub async fn kill(&mut self) {
        let _ = killpg(self.group.pid(), Signal::SIGKILL);
        let _ = timeout(SHUTDOWN_LIMIT, self.child.wait()).await;
    }

    /// Empties the log if the process has flooded it.
    pub fn trim_log(&self) {
        if self.log.metadata().is_ok_and(|log| log.len() > LOG_SIZE_LIMIT) {
            let _ = self.log.set_len(0).and_then(|()| (&self.log).rewind());
        }
    }

    /// The last lines of the log, for an error message.
    pub fn log_tail(&mut self) -> String {
        let log = self.read_log();
        report::tail(&self.hide_secrets(&log))
    }

    fn read_log(&mut self) -> String {
        String::from_utf8_lossy(&self.read_log_bytes()).into_owned()
    }

    /// What was logged since the last read, or the end of it if that is a flood.
    fn read_log_bytes(&mut self) -> Vec<u8> {
        let mut text = std::mem::take(&mut self.partial_line);
        let mut read = || {
            let earliest = self.log.metadata()?.len().saturating_sub(LOG_READ_LIMIT);
            if self.log.stream_position()? < earliest {
                self.log.seek(SeekFrom::Start(earliest))?;
            }
            (&self.log).take(LOG_READ_LIMIT).read_to_end(&mut text)
        };
        if let Err(error) = read() {
            tracing::warn!(%error, "could not read a server's log");
        }
        self.trim_log();
        text
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // The watchdog leads the group and is not yet reaped, so the id is still this group's.
        let _ = killpg(self.group.pid(), Signal::SIGKILL);
    }
}

pub(crate) fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(script);
    command
}

pub(crate) fn describe_exit(status: ExitStatus) -> String {
    match (status.signal().map(Signal::try_from), status.code()) {
        (Some(Ok(signal)), _) => format!("killed by {signal}"),
        (_, Some(code)) => format!("exited with status {code}"),
        _ => status.to_string(),
    }
}
