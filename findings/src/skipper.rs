//! Tells which checks would only crash or hang the engine as a finding already does.
//!
//! The rule is that of attribution: a check is the finding's if its repairs mend it. So the
//! repaired query is sent in its place, and the check is skipped only if the engine answers that.

use std::collections::HashMap;

use gdbfuzz_case::{Check, Statement};
use gdbfuzz_language::Scenario;
use gdbfuzz_replay::{Alarm, Run, Symptom};

use crate::{FindingIndex, Findings};

/// How the checks that have all of a finding's needs have fared.
#[derive(Default)]
pub(crate) struct Hits {
    sent: u32,
    failed: u32,
    met: u32,
}

impl Hits {
    /// Queries are skipped once some have failed, and they are enough of those that were sent to
    /// cost more than the others. A few are still sent, as they may fail for a new reason.
    fn skips(&mut self, symptom: &Symptom) -> bool {
        let (failures, share, spared) =
            if symptom.is_runaway() { (1, 200, 200) } else { (3, 10, 20) };
        self.met = self.met.wrapping_add(1);
        self.failed >= failures
            && self.failed.saturating_mul(share) >= self.sent
            && !self.met.is_multiple_of(spared)
    }
}

/// Serves one run of one case.
pub struct Skipper<'a> {
    findings: &'a Findings,
    queries: HashMap<&'a str, Decision>,
}

enum Decision {
    Skip,
    /// With the findings whose needs it has.
    Send(Vec<FindingIndex>),
}

impl<'a> Skipper<'a> {
    pub fn new(findings: &'a Findings) -> Skipper<'a> {
        Skipper { findings, queries: HashMap::new() }
    }

    pub fn is_on(&self) -> bool {
        self.findings.settings().skips
    }

    /// `check` is the next step of `run`, and only reads.
    pub fn skips(&mut self, check: &'a Check, run: &mut Run) -> bool {
        let Some(source) = check.source.as_ref().filter(|_| self.is_on()) else { return false };
        let decide = || {
            let (text, parameters) = (source.query.clone(), source.parameters.clone());
            decide(self.findings, Statement { text, parameters, ..Statement::default() }, run)
        };
        matches!(self.queries.entry(&source.query).or_insert_with(decide), Decision::Skip)
    }

    /// A query that has crashed the engine is not sent again. Its failure is yet to be examined.
    pub fn learn(&mut self, check: &'a Check, alarms: &[Alarm]) {
        let alarm = alarms.iter().find(|alarm| alarm.symptom.is_costly());
        let Some((source, alarm)) = check.source.as_ref().zip(alarm) else { return };
        if let Some(Decision::Send(fitting)) = self.queries.insert(&source.query, Decision::Skip) {
            let mut groups = self.findings.groups();
            for at in fitting {
                let group = &mut groups.list[at];
                let is_alike = group.finding.fingerprint.symptom == alarm.symptom.normalized();
                group.hits.failed += u32::from(is_alike);
            }
        }
    }
}

fn decide(findings: &Findings, subject: Statement, run: &mut Run) -> Decision {
    let (language, costly) = (findings.language(), findings.groups().costly());
    let mut fitting = Vec::new();
    if costly.is_empty() {
        return Decision::Send(fitting);
    }
    let needs = language.statement_traits(&subject).telling;
    let scenario = Scenario { setup: run.history().to_vec(), subject };
    for (at, symptom, repairs) in costly {
        // A repair of the data or of an index cannot be made in the middle of a run.
        if !repairs.iter().all(|need| needs.contains(need)) {
            continue;
        }
        let is_mended = |need: &String| {
            let repaired =
                language.repaired(&scenario, need).filter(|it| it.setup == scenario.setup);
            repaired.is_some_and(|it| language.is_well_behaved(&it) && run.survives(&it.subject))
        };
        let skips = findings.groups().list[at].hits.skips(&symptom);
        if skips && repairs.iter().all(is_mended) {
            return Decision::Skip;
        }
        findings.groups().list[at].hits.sent += 1;
        fitting.push(at);
    }
    Decision::Send(fitting)
}
