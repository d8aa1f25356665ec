//! Keeps the run's record and its reports up to date.

use std::time::{Duration, Instant};

use gdbfuzz_findings::run::{self, Run};

use super::resume::{Checkpoint, SavedFindings};
use super::summary::REJECTIONS_LISTED;
use super::tally::{Counts, kind_of};
use super::{Campaign, Tally};
use crate::ledger::Totals;
use crate::lock;

/// The record is written after each iteration, and at least this often.
const RECORD_GAP: Duration = Duration::from_secs(5);
const REPORTS_GAP: Duration = Duration::from_secs(30);
/// Writing takes at most one part in so many of the time.
const REST_PER_WORK: u32 = 20;

/// When the record and the reports were last written.
pub struct Refresh {
    record: Instant,
    cost: Duration,
    reports: Instant,
    /// The iterations that were done by then, and the findings that the reports had.
    done: u64,
    findings: u64,
}

impl Default for Refresh {
    fn default() -> Refresh {
        let now = Instant::now();
        Refresh { record: now, cost: Duration::ZERO, reports: now, done: 0, findings: 0 }
    }
}

impl Campaign<'_> {
    pub(super) fn refresh_if_due(&self, last: &mut Refresh) -> anyhow::Result<()> {
        let (done, findings) = {
            let progress = lock(&self.progress);
            (progress.done.count(), progress.tally.total.findings)
        };
        let has_news = findings != last.findings;
        let (start, rested) = (Instant::now(), last.record.elapsed());
        if rested < last.cost * REST_PER_WORK
            || !(has_news || done != last.done || rested >= RECORD_GAP)
        {
            return Ok(());
        }
        if has_news || last.reports.elapsed() >= REPORTS_GAP {
            self.write_reports()?;
            (last.reports, last.findings) = (start, findings);
        } else {
            self.write_record()?;
        }
        self.keep_to_budget();
        give_back_memory();
        (last.record, last.cost, last.done) = (Instant::now(), start.elapsed(), done);
        Ok(())
    }

    pub(super) fn write_record(&self) -> anyhow::Result<()> {
        let mut run = lock(&self.run);
        self.describe(&mut run)?;
        Ok(run.write(self.settings.output_dir())?)
    }

    /// Writes the record too, and what steering has learned.
    pub(super) fn write_reports(&self) -> anyhow::Result<()> {
        let mut run = lock(&self.run);
        self.describe(&mut run)?;
        self.settings.reports.publish(&mut run)?;
        let Some(begun) = self.begun.get() else { return Ok(()) };
        lock(&begun.steering).write(&self.steering_path(&begun.plan))
    }

    pub(super) fn keep_to_budget(&self) {
        let bytes = self.folder.reserve(self.settings.log_budget);
        lock(&self.log).reserve(bytes);
    }

    fn describe(&self, run: &mut Run) -> anyhow::Result<()> {
        let elapsed = self.elapsed();
        let gate = self.begun.get().map(|begun| &begun.gate);
        let mut progress = lock(&self.progress);
        progress.tally.describe(run, elapsed);
        run.done = progress.done.clone();
        let mut totals = Totals::default();
        if let Some(gate) = gate {
            let ledger = lock(&gate.ledger);
            (progress.unfinished_failures, totals) = (ledger.unfinished(), ledger.totals());
        }
        let saved = serde_json::to_value(&*progress)?;
        drop(progress);
        // The findings come after the ledger, so a failure that is decided meanwhile is in one of them.
        let findings = match gate {
            Some(gate) => {
                gate.describe(run);
                SavedFindings { totals, findings: gate.findings.save() }
            }
            None => self.earlier_findings.clone().unwrap_or_default(),
        };
        run.resume = serde_json::to_value(Checkpoint {
            iterations: self.settings.iterations,
            duration: self.settings.duration,
            flags: self.settings.standing_flags.clone(),
            progress: saved,
            findings,
        })?;
        Ok(())
    }
}

/// glibc would keep what the largest iteration so far once needed.
fn give_back_memory() {
    // SAFETY: these take the allocator's own locks, and touch only memory that is free.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        // Left to itself it raises these for good, and then never trims the heaps of other threads.
        libc::mallopt(libc::M_TRIM_THRESHOLD, 1 << 20);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 1 << 20);
        libc::malloc_trim(0);
    }
}

impl Tally {
    pub fn describe(&self, run: &mut Run, elapsed: Duration) {
        run.restarts = self.restarts;
        run.total = self.total.for_record(elapsed, self.iterations);
        run.timeline.push(run.total.seconds, run.total.checks);
        run.plan_timeline.push(run.total.seconds, run.total.plans);
        run.oracles = (self.oracles.iter())
            .map(|(name, each)| (name.clone(), each.counts.for_record(each.time, each.iterations)))
            .collect();
        run.features = self.features.clone();
        let rejections = self.commonest_rejections().take(REJECTIONS_LISTED);
        run.rejections = Vec::from_iter(rejections.map(|each| {
            let (error, statement) = (each.failure.to_string(), each.statement.clone());
            run::Rejection { kind: kind_of(&error), count: each.count, error, statement }
        }));
    }
}

impl Counts {
    pub(super) fn for_record(&self, time: Duration, iterations: u64) -> run::Counts {
        run::Counts {
            seconds: time.as_millis() as f64 / 1000.0,
            iterations,
            statements: self.statements,
            shapes: self.shapes,
            plans: self.plans,
            rejected: self.rejected,
            checks: self.checks,
            informative: self.informative,
            void: self.void,
            skipped: self.skipped,
            unreached: self.unreached,
            failures: self.failures,
            findings: self.findings,
        }
    }
}
