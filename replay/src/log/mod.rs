//! The iteration log: every iteration as a case file, within a disk budget. See logs/README.md.

mod record_file;
mod replay_file;
mod whole;

use std::collections::VecDeque;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use itertools::Itertools;

pub use record_file::AlarmSummary;
pub use whole::{Staging, sweep_drafts, write_whole};

use crate::Record;

const ITERATIONS: &str = "iterations";
const CASE: &str = ".test";
const PASSED: &str = ".passed.json";
const FAILED: &str = ".failed.json";

#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", path.display())]
pub struct LogError {
    path: PathBuf,
    cause: io::Error,
}

pub struct IterationLog {
    output: PathBuf,
    budget: u64,
    used: u64,
    /// The part of the budget that the rest of the output folder takes.
    reserved: u64,
    /// Finished iterations, oldest first.
    passed: VecDeque<LogEntry>,
    failed: VecDeque<LogEntry>,
}

/// An iteration in the log.
pub struct LogEntry {
    stem: String,
    bytes: u64,
}

impl IterationLog {
    /// Takes over what earlier runs left in the output folder, which counts against the budget.
    pub fn open(output: &Path, budget: u64) -> Result<IterationLog, LogError> {
        let folder = output.join(ITERATIONS);
        let mut log = IterationLog {
            output: output.into(),
            budget,
            used: 0,
            reserved: 0,
            passed: VecDeque::new(),
            failed: VecDeque::new(),
        };
        sweep_drafts(&folder);
        let files = fs::create_dir_all(&folder).and_then(|()| fs::read_dir(&folder));
        let files = files.map_err(|cause| LogError { path: folder, cause })?;
        let earlier = files.flatten().filter_map(|file| {
            let stem = file.file_name().to_str()?.strip_suffix(CASE)?.to_string();
            let modified = file.metadata().and_then(|data| data.modified());
            is_stem(&stem).then(|| (modified.unwrap_or(SystemTime::UNIX_EPOCH), stem))
        });
        for (_, stem) in earlier.sorted() {
            let size = |ending| fs::metadata(log.path(&stem, ending)).map_or(0, |data| data.len());
            let bytes = [CASE, PASSED, FAILED].map(size).iter().sum();
            // One without a record was running when gdbfuzz was killed, and is worth keeping.
            let queue = if size(PASSED) > 0 { &mut log.passed } else { &mut log.failed };
            queue.push_back(LogEntry { stem, bytes });
            log.used += bytes;
        }
        Ok(log)
    }

    /// Writes an iteration's case file. It is not pruned until it is finished.
    pub fn begin(
        &mut self,
        engine: &str,
        seed: u64,
        iteration: u64,
        text: &str,
    ) -> Result<LogEntry, LogError> {
        let stem = stem(engine, seed, iteration);
        if self.path(&stem, CASE).exists() {
            for queue in [&mut self.passed, &mut self.failed] {
                let earlier = queue.iter().position(|entry| entry.stem == stem);
                self.used -= earlier.and_then(|at| queue.remove(at)).map_or(0, |each| each.bytes);
            }
            self.remove(&stem);
        }
        let entry = LogEntry { stem, bytes: text.len() as u64 };
        self.prune_to(self.budget.saturating_sub(self.reserved + entry.bytes));
        write_whole(&self.case_path(&entry), text)?;
        self.used += entry.bytes;
        Ok(entry)
    }

    /// Writes what came back beside the case file.
    pub fn finish(
        &mut self,
        mut entry: LogEntry,
        record: &Record,
        has_failed: bool,
    ) -> Result<(), LogError> {
        let text = record_file::text(record);
        write_whole(&self.path(&entry.stem, if has_failed { FAILED } else { PASSED }), &text)?;
        entry.bytes += text.len() as u64;
        self.used += text.len() as u64;
        if has_failed { &mut self.failed } else { &mut self.passed }.push_back(entry);
        self.prune();
        Ok(())
    }

    pub fn case_path(&self, entry: &LogEntry) -> PathBuf {
        self.path(&entry.stem, CASE)
    }

    /// An iteration's case file, unless it has been pruned.
    pub fn read(&self, engine: &str, seed: u64, iteration: u64) -> Option<String> {
        fs::read_to_string(self.path(&stem(engine, seed, iteration), CASE)).ok()
    }

    /// Where the newest failing iteration goes.
    pub fn replay_path(output: &Path) -> PathBuf {
        output.join("replay")
    }

    /// Puts an iteration there, and returns that path. `None` if the user's own file is there.
    pub fn offer_for_replay(&mut self, text: &str) -> Result<Option<PathBuf>, LogError> {
        let path = IterationLog::replay_path(&self.output);
        // Its draft stands beside the one that it replaces.
        self.reserve(self.reserved + text.len() as u64);
        // Runs that share an output folder take turns, or each would take the other's for the user's.
        let folder = fs::File::open(self.output.join(ITERATIONS)).ok();
        let _turn = folder.filter(|folder| folder.lock().is_ok());
        Ok(replay_file::replace_if_ours(&path, text)?.then_some(path))
    }

    /// Leaves this much of the budget to other files, from now on.
    pub fn reserve(&mut self, bytes: u64) {
        self.reserved = bytes;
        self.prune();
    }

    /// Frees this much of the disk, as far as there are finished iterations to delete.
    pub fn make_room(&mut self, bytes: u64) {
        self.prune_to(self.used.saturating_sub(bytes));
    }

    fn prune(&mut self) {
        self.prune_to(self.budget.saturating_sub(self.reserved));
    }

    fn prune_to(&mut self, bytes: u64) {
        while self.used > bytes {
            let Some(oldest) = self.passed.pop_front().or_else(|| self.failed.pop_front()) else {
                return;
            };
            self.remove(&oldest.stem);
            self.used -= oldest.bytes;
        }
    }

    fn remove(&self, stem: &str) {
        for path in [CASE, PASSED, FAILED].map(|ending| self.path(stem, ending)) {
            match fs::remove_file(&path) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    tracing::warn!(?path, %error, "could not prune");
                }
                _ => {}
            }
        }
    }

    fn path(&self, stem: &str, ending: &str) -> PathBuf {
        self.output.join(ITERATIONS).join(format!("{stem}{ending}"))
    }
}

fn stem(engine: &str, seed: u64, iteration: u64) -> String {
    format!("{engine}-seed{seed}-{iteration:06}")
}

/// Whether the log could have made this name. Other files in its folder are left alone.
fn is_stem(stem: &str) -> bool {
    let numbers = stem.rsplit_once("-seed").and_then(|(_, rest)| rest.split_once('-'));
    numbers.is_some_and(|(seed, iteration)| {
        iteration.len() >= 6 && [seed, iteration].iter().all(|each| each.parse::<u64>().is_ok())
    })
}
