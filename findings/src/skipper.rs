//! Leaves out most checks that can only run into a fault that was already found.

use std::collections::HashSet;

use gdbfuzz_case::{Case, Check, Step};
use gdbfuzz_replay::{Alarm, Observer, Outcome, Symptom};

use crate::Findings;
use crate::signature::Sampler;

/// Watches one run of one case.
pub struct Skipper<'a> {
    findings: &'a Findings,
    case: &'a Case,
    sampler: Sampler<'a>,
    /// The signatures that the check in flight has.
    signatures: Vec<usize>,
    /// The queries that have crashed the engine in this case. Their finding comes only after it.
    crashed: HashSet<&'a str>,
}

impl<'a> Skipper<'a> {
    pub(crate) fn new(findings: &'a Findings, case: &'a Case) -> Skipper<'a> {
        Skipper {
            findings,
            case,
            sampler: Sampler::new(findings.language()),

            signatures: Vec::new(),
            crashed: HashSet::new(),
        }
    }
}

impl Observer for Skipper<'_> {
    fn skips(&mut self, step: usize, check: &Check) -> bool {
        if !self.findings.settings.skips || check.is_guard() {
            return false;
        } else if check
            .source
            .as_ref()
            .is_some_and(|source| self.crashed.contains(source.query.as_str()))
        {
            return true;
        } else if self.findings.groups().signatures.is_empty() {
            return false;
        }
        let sample = self.sampler.sample(&self.case.steps[..step], &self.case.steps[step], None);
        let signatures = &mut self.findings.groups().signatures;
        self.signatures =
            (0..signatures.len()).filter(|at| signatures[*at].fits(&sample)).collect();
        self.signatures.iter().any(|at| signatures[*at].skips())
    }

    fn finished(&mut self, step: usize, outcome: &Outcome, alarms: &[Alarm]) -> bool {
        if let Step::Check(check) = &self.case.steps[step]
            && alarms.iter().any(|alarm| matches!(alarm.symptom, Symptom::Crash(_)))
        {
            self.crashed.extend(check.source.iter().map(|source| source.query.as_str()));
        }
        let signatures = std::mem::take(&mut self.signatures);
        if *outcome != Outcome::Skipped && !signatures.is_empty() {
            let gist = alarms.first().map(|alarm| alarm.symptom.gist());
            let mut groups = self.findings.groups();
            signatures.into_iter().for_each(|at| groups.signatures[at].observe(gist.as_deref()));
        }
        true
    }
}
