//! The list of findings at the end of a run, and what became of its failures.

use std::path::PathBuf;

use gdbfuzz_findings::text::{clip, count};
use gdbfuzz_findings::{Finding, Rank};
use gdbfuzz_replay::Standing;
use indicatif::HumanCount;
use itertools::Itertools;

use super::{Gate, novelty};
use crate::event::FindingList;
use crate::ledger::Totals;
use crate::lock;

pub struct Conclusion {
    pub fails: bool,
    pub failures: u64,
    /// How many findings were announced, and then turned out to be part of another.
    pub joined: usize,
    /// The folders of the new findings.
    pub folders: Vec<PathBuf>,
    pub list: FindingList,
    pub text: String,
}

impl Gate<'_> {
    pub fn conclude(&self) -> Conclusion {
        let list = self.findings.finish();
        let totals = lock(&self.ledger).totals();
        let departures = list.iter().filter_map(|it| it.reduced.evidence.step.departure());
        let new = list.iter().filter(|finding| finding.is_new());
        let summary = FindingList {
            findings: list.len(),
            new: new.clone().count(),
            known: list.iter().filter(|finding| finding.known.is_some()).count(),
            fixed: self.known_that(Standing::Passes).into_iter().cloned().collect(),
            departures: departures.map(String::from).collect(),
            reductions: totals.reductions,
            presumed_repeats: totals.presumed,
            audits: totals.audits,
            wrong_merges: totals.wrong_merges,
            unexamined: totals.unexamined,
            slow: totals.slow,
            flaky: totals.flaky,
            on_baseline: totals.on_baseline,
            list: list.iter().map(|finding| finding.summary(self.findings.language())).collect(),
        };
        let mut lines = Vec::new();
        for (novelty, findings) in &list.iter().chunk_by(|finding| novelty(finding)) {
            lines.push(format!("\nFindings, {novelty}:"));
            let findings = findings.collect_vec();
            let width = findings.iter().map(|it| folder_name(it).len()).max().unwrap_or(0);
            lines.extend(findings.iter().map(|finding| line(finding, width)));
        }
        lines.extend(ends_of(totals));
        Conclusion {
            fails: list.iter().any(|finding| self.is_failed_by(finding)),
            failures: totals.failures,
            joined: self.findings.joined(),
            folders: new.filter_map(|finding| finding.folder.clone()).collect(),
            list: summary,
            text: lines.join("\n"),
        }
    }
}

fn line(finding: &Finding, width: usize) -> String {
    // The name of a departure is its title, so its probe says more.
    let probe = finding.reduced.evidence.subjects().pop().map(|it| it.text);
    let probe = probe.filter(|_| finding.rank == Rank::Departure);
    let about = clip(probe.as_ref().unwrap_or(&finding.title), 160);
    let (rank, name) = (finding.rank, folder_name(finding));
    format!("  {rank:14} {:>6}  {name:width$}  {about}", finding.count)
}

fn folder_name(finding: &Finding) -> String {
    let name = finding.folder.as_ref().and_then(|folder| folder.file_name());
    name.map_or_else(|| finding.id.clone(), |name| name.to_string_lossy().into())
}

/// It says nothing while each failure has had a reduction of its own.
fn ends_of(totals: Totals) -> Option<String> {
    let ends = [
        (totals.reductions, "reduced"),
        (totals.presumed, "repeats"),
        (totals.on_baseline, "on the baseline too"),
        (totals.flaky, "not seen again"),
        (totals.slow, "slow, but answered when given longer"),
        (totals.unexamined, "not examined"),
    ];
    if ends[1..].iter().all(|(number, _)| *number == 0) {
        return None;
    }
    let counted: u64 = ends.iter().map(|(number, _)| number).sum();
    let rest = (totals.failures.saturating_sub(counted + totals.vanished), "reported as they are");
    let ends = ends.into_iter().chain([rest]).filter(|(number, _)| *number > 0);
    let ends = ends.map(|(number, words)| format!("{} {words}", HumanCount(number))).join(", ");
    let audits = match totals.audits {
        0 => String::new(),
        audits => format!(
            " Wrong merges: {} in {}.",
            totals.wrong_merges,
            count(audits, "audited repeat")
        ),
    };
    Some(format!("\nOf {}: {ends}.{audits}", count(totals.failures, "failure")))
}
