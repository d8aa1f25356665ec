//! A run's hold on its output folder, which other runs may share.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Context;
use gdbfuzz_findings::run::Run;
use gdbfuzz_replay::sweep_drafts;

use super::resume::cannot_resume;

/// What gdbfuzz keeps in the output folder beside `iterations/`.
const OTHER_FILES: [&str; 8] = [
    crate::steering::FOLDER,
    "findings",
    "fixed.json",
    "diagnostics",
    RECORDS,
    "replay",
    "run.json",
    "report.html",
];
const RECORDS: &str = "runs";
/// How many records of runs with other seeds are kept. Those of one seed may be shards that are yet to be merged.
const RECORDS_KEPT: usize = 30;
/// This share of the budget is for what is written between two measurements.
const HEADROOM: u64 = 32;

pub struct OutputFolder {
    path: PathBuf,
    lock: PathBuf,
    _lock: File,
}

impl OutputFolder {
    /// Makes sure that no other process is at this run, and clears up after those that were killed.
    pub fn claim(path: &Path, run: &Run) -> anyhow::Result<OutputFolder> {
        let records = path.join(RECORDS);
        let lock = lock_path(&records, &run.id);
        let file = fs::create_dir_all(&records).and_then(|()| File::create(&lock));
        let file = file.with_context(|| format!("cannot write {}", lock.display()))?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(cannot_resume("it is still running").into());
        }
        sweep_drafts(path);
        for folder in OTHER_FILES.map(|name| path.join(name)).iter().filter(|it| it.is_dir()) {
            sweep_drafts(folder);
        }
        prune_records(path, run.seed);
        Ok(OutputFolder { path: path.into(), lock, _lock: file })
    }

    /// How much of the budget the iterations must leave to the rest.
    pub fn reserve(&self, budget: u64) -> u64 {
        OTHER_FILES.iter().map(|name| size(&self.path.join(name))).sum::<u64>() + budget / HEADROOM
    }
}

impl Drop for OutputFolder {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.lock);
    }
}

/// A run that is still going writes its record again.
fn prune_records(output: &Path, seed: u64) {
    let records = output.join(RECORDS);
    if entries(&records).count() <= RECORDS_KEPT {
        return;
    }
    let runs = Run::read_all(output).unwrap_or_default();
    for run in runs.iter().rev().filter(|run| run.seed != seed).skip(RECORDS_KEPT) {
        let _ = fs::remove_file(records.join(format!("{}.json", run.id)));
        let _ = fs::remove_file(lock_path(&records, &run.id));
    }
}

fn lock_path(records: &Path, run_id: &str) -> PathBuf {
    records.join(format!(".{run_id}.lock"))
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The bytes that `du` would count.
fn size(path: &Path) -> u64 {
    let Ok(data) = path.symlink_metadata() else { return 0 };
    let inside = if data.is_dir() { entries(path).map(|path| size(&path)).sum() } else { 0 };
    data.len().max(data.blocks() * 512) + inside
}
