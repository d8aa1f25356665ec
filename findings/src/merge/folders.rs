//! Reads output folders one at a time, so that memory holds the sums and not every record.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use gdbfuzz_language::Language;

use super::collect::MANIFEST;
use super::{Report, Verdict, unrecorded};
use crate::Error;
use crate::files::{FINDINGS, entries};
use crate::run::Run;

impl Report {
    /// `merged` is where the result will go. `languages` draw the findings that no record describes.
    pub fn of_folders(
        folders: &[PathBuf],
        merged: &Path,
        languages: &[&dyn Language],
    ) -> Result<Report, Error> {
        let mut report = Report::default();
        let (mut seen_folders, mut seen_runs) = (HashSet::new(), HashSet::new());
        let merged = merged.canonicalize().ok();
        for folder in folders {
            let real = (folder.canonicalize()).map_err(|cause| {
                Error::bad_input(folder, format!("cannot read this folder: {cause}"))
            })?;
            if !real.is_dir() {
                return Err(Error::bad_input(folder, "this is a file: give a run's output folder"));
            } else if !seen_folders.insert(real.clone()) {
                continue;
            }
            let runs = Run::read_all(folder)?;
            if runs.is_empty() && folder.join(MANIFEST).exists() {
                // As in `gdbfuzz report out/* --output-dir out/merged`, the second time.
                if Some(real) == merged {
                    continue;
                }
                let advice = "this is the output of a merge: give the folders of the runs";
                return Err(Error::bad_input(folder, advice));
            }
            if runs.is_empty() {
                report.problems.push(format!(
                    "{} has no run.json, so what was checked there is not known.",
                    folder.display()
                ));
            }
            report.add_unrecorded(folder, &runs, languages)?;
            for run in without_replaced(runs) {
                if seen_runs.insert((run.id.clone(), run.updated)) {
                    report.add(run, folder);
                }
            }
        }
        report.join_variants();
        report.check_coverage();
        if report.total.checks == 0 && report.problems.is_empty() {
            report.problems.push("No check was judged.".into());
        }
        report.verdict = match report.problems.is_empty() {
            _ if report.has_failure() => Verdict::Failed,
            true => Verdict::Passed,
            false => Verdict::Incomplete,
        };
        Ok(report)
    }

    /// gdbfuzz 0.2.0 wrote no record, and a run that is killed may have found more since its last.
    fn add_unrecorded(
        &mut self,
        folder: &Path,
        runs: &[Run],
        languages: &[&dyn Language],
    ) -> Result<(), Error> {
        let findings = folder.join(FINDINGS);
        if !findings.is_dir() || (!runs.is_empty() && runs.iter().all(|run| run.exit.is_some())) {
            return Ok(());
        }
        let recorded = runs.iter().flat_map(|run| &run.findings).flat_map(|entry| &entry.folder);
        let recorded: HashSet<_> = recorded.map(|name| findings.join(name)).collect();
        for path in entries(&findings)?.iter().filter(|path| !recorded.contains(*path)) {
            if let Some((entry, run)) = unrecorded::read(path, languages)? {
                self.add_finding(entry, &run, folder);
            }
        }
        Ok(())
    }
}

/// A run that has ended is replaced by a later one that does the same again in its folder, as its
/// logged iterations are. That may be on a build which has been fixed since.
fn without_replaced(runs: Vec<Run>) -> Vec<Run> {
    let replaces = |later: &Run, run: &Run| {
        (&later.engine, later.seed, later.shard, &later.plan)
            == (&run.engine, run.seed, run.shard, &run.plan)
            && run.exit.is_some()
            && later.exit.is_some()
            && later.started > run.updated.max(run.started)
            && later.done.count() >= run.done.count()
            && later.total.checks > 0
    };
    let is_kept: Vec<bool> =
        runs.iter().map(|run| !runs.iter().any(|later| replaces(later, run))).collect();
    runs.into_iter().zip(is_kept).filter_map(|(run, is_kept)| is_kept.then_some(run)).collect()
}
