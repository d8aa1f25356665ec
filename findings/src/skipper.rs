//! Tells which checks would most likely only run into a fault that was already found.

use std::collections::HashSet;

use gdbfuzz_case::{Case, Check, Step};
use gdbfuzz_replay::{Alarm, Outcome, Symptom};

use crate::Findings;
use crate::signature::Sampler;

/// Serves one run of one case.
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
    pub fn new(findings: &'a Findings, case: &'a Case) -> Skipper<'a> {
        let sampler = Sampler::new(findings.language());
        Skipper { findings, case, sampler, signatures: Vec::new(), crashed: HashSet::new() }
    }

    pub fn skips(&mut self, step: usize, check: &Check) -> bool {
        if !self.findings.settings().skips || check.is_guard() {
            return false;
        } else if check.source.as_ref().is_some_and(|it| self.crashed.contains(it.query.as_str())) {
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

    /// Notes how the step that was asked about last has ended.
    pub fn learn(&mut self, step: usize, outcome: &Outcome, alarms: &[Alarm]) {
        if let Step::Check(check) = &self.case.steps[step]
            && alarms.iter().any(|alarm| matches!(alarm.symptom, Symptom::Crash(_)))
        {
            self.crashed.extend(check.source.iter().map(|source| source.query.as_str()));
        }
        let signatures = std::mem::take(&mut self.signatures);
        if *outcome != Outcome::Skipped && !signatures.is_empty() {
            let symptom = alarms.first().map(|alarm| alarm.symptom.normalized());
            let mut groups = self.findings.groups();
            for at in signatures {
                groups.signatures[at].observe(symptom.as_deref());
            }
        }
    }
}
