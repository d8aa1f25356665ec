//! gdbfuzz's own log, which a server that fails all night must not flood.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Context;
use tracing_appender::rolling::{RollingFileAppender, Rotation};

const FILES: usize = 24;
const HOUR: Duration = Duration::from_secs(3600);
/// An hour gets one part in so many of the output folder's budget.
const SHARE: u64 = 256;
const LEAST_BYTES: u64 = 16 << 10;
/// The budget of a command that has no `--log-budget`.
pub const USUAL_BUDGET: u64 = 256 << 20;

/// Sends diagnostics to a new file every hour.
pub fn keep(output_dir: &Path, budget: u64) -> anyhow::Result<()> {
    let folder = output_dir.join("diagnostics");
    let cannot_write = || format!("cannot write to {}", folder.display());
    std::fs::create_dir_all(&folder).with_context(cannot_write)?;
    let files = RollingFileAppender::builder()
        .rotation(Rotation::HOURLY)
        .filename_prefix("gdbfuzz")
        .filename_suffix("log")
        .max_log_files(FILES)
        .build(&folder)
        .with_context(cannot_write)?;
    let ration = LEAST_BYTES.max(budget / SHARE);
    let writer = Mutex::new(Rationed { files, ration, since: Instant::now(), written: 0 });
    let subscriber = tracing_subscriber::fmt().with_ansi(false).log_internal_errors(false);
    Ok(tracing::subscriber::set_global_default(subscriber.with_writer(writer).finish())?)
}

struct Rationed<W> {
    files: W,
    /// The bytes that may be written in an hour.
    ration: u64,
    since: Instant,
    written: u64,
}

impl<W: Write> Write for Rationed<W> {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if self.since.elapsed() >= HOUR {
            (self.since, self.written) = (Instant::now(), 0);
        }
        if self.written <= self.ration {
            self.written += line.len() as u64;
            let fits = self.written <= self.ration;
            self.files.write_all(if fits {
                line
            } else {
                b"The rest of this hour is left out.\n"
            })?;
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.files.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_is_cut_off_with_a_note() {
        let mut log = Rationed { files: Vec::new(), ration: 9, since: Instant::now(), written: 0 };
        (0..100).for_each(|_| log.write_all(b"one\n").unwrap());
        assert_eq!(log.files, b"one\none\nThe rest of this hour is left out.\n");
    }
}
