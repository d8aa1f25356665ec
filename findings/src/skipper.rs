//! Tells which checks would only hang the engine as a finding already does, for three timeouts.
//!
//! The rule is that of attribution. A statement that has what such a finding needs is first sent
//! in haste. Its check is skipped only if it does not answer, and does once it is repaired.

use std::collections::{BTreeSet, HashMap, HashSet};

use gdbfuzz_case::{Check, Statement};
use gdbfuzz_language::Scenario;
use gdbfuzz_replay::{Alarm, Run};

use crate::Findings;

/// Serves one run of one case.
pub struct Skipper<'a> {
    findings: &'a Findings,
    /// For each case of a hang, those of its repairs that change its query. The others cannot be
    /// made in the middle of a run.
    hangs: Vec<Vec<String>>,
    /// The telling traits of each statement, by its text and its parameters.
    traits: HashMap<String, BTreeSet<String>>,
    /// The queries that are not sent again.
    skipped: HashSet<&'a str>,
}

impl<'a> Skipper<'a> {
    pub fn new(findings: &'a Findings) -> Skipper<'a> {
        let mut hangs = Vec::new();
        for (subject, mut repairs) in findings.groups().hangs() {
            let needs = findings.language().statement_traits(&subject).telling;
            repairs.retain(|need| needs.contains(need));
            hangs.extend((!repairs.is_empty()).then_some(repairs));
        }
        Skipper { findings, hangs, traits: HashMap::new(), skipped: HashSet::new() }
    }

    pub fn is_on(&self) -> bool {
        self.findings.settings().skips
    }

    /// `check` is the next step of `run`, and only reads.
    pub fn skips(&mut self, check: &'a Check, run: &mut Run) -> bool {
        let Some(source) = check.source.as_ref().filter(|_| self.is_on()) else { return false };
        if !self.skipped.contains(source.query.as_str())
            && !self.hangs.is_empty()
            && check.statements().any(|statement| self.is_a_known_hang(statement, run))
        {
            self.skipped.insert(&source.query);
        }
        self.skipped.contains(source.query.as_str())
    }

    /// A query that has crashed the engine is not sent again. Its failure is yet to be examined.
    pub fn learn(&mut self, check: &'a Check, alarms: &[Alarm]) {
        if alarms.iter().any(|alarm| alarm.symptom.is_costly()) {
            self.skipped.extend(check.source.as_ref().map(|source| source.query.as_str()));
        }
    }

    fn is_a_known_hang(&mut self, statement: &Statement, run: &mut Run) -> bool {
        let language = self.findings.language();
        let key = format!("{}{:?}", statement.text, statement.parameters);
        let traits =
            self.traits.entry(key).or_insert_with(|| language.statement_traits(statement).telling);
        let fits = |repairs: &&Vec<String>| repairs.iter().all(|need| traits.contains(need));
        let fitting = Vec::from_iter(self.hangs.iter().filter(fits));
        if fitting.is_empty() || !run.overruns_in_haste(statement) {
            return false;
        }
        let scenario = Scenario { setup: run.history().to_vec(), subject: statement.clone() };
        let mut mends = |need: &String| {
            let Some(Scenario { subject, .. }) = language.repaired(&scenario, need) else {
                return false;
            };
            let repaired = Scenario { setup: scenario.setup.clone(), subject };
            language.is_well_behaved(&repaired) && !run.overruns_in_haste(&repaired.subject)
        };
        fitting.into_iter().any(|repairs| repairs.iter().all(&mut mends))
    }
}
