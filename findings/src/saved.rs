//! The findings of a run in a form that a later process can go on from, with no engine running.

use std::path::Path;

use gdbfuzz_case::{CaseFile, Failure, Mismatch, Relation, RowText, Side, Statement, Step};
use gdbfuzz_connectors::Crash;
use gdbfuzz_graph::notation::parse_row;
use gdbfuzz_replay::{Alarm, Ending, Evidence, OnBaseline, Rate, Reduced, Symptom};
use serde::{Deserialize, Serialize};

use crate::comparison::Comparison;
use crate::folder::Folder;
use crate::groups::Group;
use crate::known::Acceptance;
use crate::{Error, Finding, Findings, Fingerprint, Harm, Rank};

#[derive(Clone, Serialize, Deserialize)]
pub struct SavedFinding {
    /// 0.3.0 kept only the name of the folder.
    #[serde(default)]
    id: Option<String>,
    /// What a case that was not reduced does not give by itself.
    #[serde(default)]
    identity: Option<Identity>,
    #[serde(default)]
    repairs: Vec<String>,
    #[serde(default)]
    comparison: Comparison,
    #[serde(default)]
    fixed_in: Option<String>,
    evidence: SavedEvidence,
    contradiction: Option<SavedEvidence>,
    /// How many reruns failed, and how many there were.
    rate: (u32, u32),
    #[serde(default)]
    kept_server: bool,
    ending: Ending,
    steps: u64,
    count: u64,
    known: Option<Acceptance>,
    baseline: Option<OnBaseline>,
    /// Only the name is kept, as the output folder may be moved.
    folder: Option<String>,
    owns_folder: bool,
    variants: Vec<SavedFinding>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Identity {
    fingerprint: Fingerprint,
    title: String,
    rank: Rank,
    harm: Harm,
}

#[derive(Clone, Serialize, Deserialize)]
struct SavedEvidence {
    case: String,
    /// The index of the failing statement in the last step.
    statement: Option<usize>,
    on_second_engine: bool,
    symptom: SavedSymptom,
}

#[derive(Clone, Serialize, Deserialize)]
enum SavedSymptom {
    Mismatch { relation: String, rows: [Vec<String>; 4] },
    InternalError(Failure),
    Crash { message: String, function: Option<String>, log: String, outside: bool },
    Hang,
    OutOfMemory,
}

impl Findings {
    pub fn save(&self) -> Vec<SavedFinding> {
        let save = |group: &mut Group| self.save_finding(&group.finding, group.folder.is_some());
        self.groups().met().map(save).collect()
    }

    /// Call this after the known issues are replayed. Gives how many failures the findings stand for.
    pub fn restore(&self, saved: &[SavedFinding]) -> Result<u64, Error> {
        let mut failures = 0;
        let damaged = || Error::bad_input(&self.settings().folder, "a finding's record is damaged");
        for each in saved {
            let finding = each.restore(self).ok_or_else(damaged)?;
            let (reduced, path) = (finding.reduced.clone(), finding.folder.clone());
            failures += if reduced.evidence.shows_departure() { 0 } else { each.count };
            let (at, is_added) = self.add(finding, None);
            for variant in &each.variants {
                self.add_variant(at, variant.restore(self).ok_or_else(damaged)?);
            }
            let group = &mut self.groups().list[at];
            group.finding.count += each.count;
            if is_added && each.owns_folder {
                group.folder = path.map(Folder);
            }
        }
        Ok(failures)
    }

    fn save_finding(&self, finding: &Finding, owns_folder: bool) -> SavedFinding {
        let Reduced { evidence, contradiction, rate, kept_server, ending, steps } =
            &finding.reduced;
        let name = finding.folder.as_deref().filter(|_| finding.known.is_none());
        SavedFinding {
            id: Some(finding.id.clone()),
            identity: (*ending == Ending::Unreduced).then(|| {
                let Finding { fingerprint, title, rank, harm, .. } = finding.clone();
                Identity { fingerprint, title, rank, harm }
            }),
            repairs: finding.repairs.clone(),
            comparison: finding.comparison.clone(),
            fixed_in: finding.fixed_in.clone(),
            evidence: SavedEvidence::of(evidence, self),
            contradiction: contradiction.as_ref().map(|it| SavedEvidence::of(it, self)),
            rate: (rate.failures, rate.runs),
            kept_server: *kept_server,
            ending: *ending,
            steps: *steps,
            count: finding.count,
            known: finding.known.clone(),
            baseline: finding.baseline,
            folder: name.and_then(Path::file_name).map(|name| name.to_string_lossy().into()),
            owns_folder,
            variants: finding.variants.iter().map(|it| self.save_finding(it, false)).collect(),
        }
    }
}

impl SavedFinding {
    fn restore(&self, findings: &Findings) -> Option<Finding> {
        let contradiction = match &self.contradiction {
            Some(saved) => Some(saved.restore()?),
            None => None,
        };
        let reduced = Reduced {
            evidence: self.evidence.restore()?,
            contradiction,
            rate: Rate { failures: self.rate.0, runs: self.rate.1 },
            kept_server: self.kept_server,
            ending: self.ending,
            steps: self.steps,
        };
        let language = findings.language();
        let name = self.folder.as_ref().and_then(|name| Path::new(name).file_name());
        let fingerprint = match self.known {
            Some(_) => Fingerprint::of(&reduced.evidence, language),
            None => Fingerprint::of_outcome(&reduced, language),
        };
        let mut finding = Finding::new(fingerprint, reduced, language);
        if let Some(Identity { fingerprint, title, rank, harm }) = self.identity.clone() {
            finding = Finding { fingerprint, title, rank, harm, ..finding };
        }
        let id = self.id.as_ref().or(self.folder.as_ref());
        let id = id.filter(|id| Path::new(id).file_name().is_some_and(|name| name == id.as_str()));
        Some(Finding {
            id: id.cloned().unwrap_or_else(|| finding.id.clone()),
            repairs: self.repairs.clone(),
            comparison: self.comparison.clone(),
            fixed_in: self.fixed_in.clone(),
            known: self.known.clone(),
            baseline: self.baseline,
            folder: name.map(|name| findings.settings().folder.join(name)).filter(|it| it.is_dir()),
            ..finding
        })
    }
}

impl SavedEvidence {
    fn of(evidence: &Evidence, findings: &Findings) -> SavedEvidence {
        let Alarm { statement, side, symptom, .. } = &evidence.alarm;
        let file =
            CaseFile { header: findings.header().clone(), cases: vec![evidence.case("finding")] };
        let place = |failing: &Statement| {
            let is_it = |it: &&Statement| {
                (&it.text, &it.parameters) == (&failing.text, &failing.parameters)
            };
            statements(&evidence.step).iter().position(is_it)
        };
        SavedEvidence {
            case: file.to_string(),
            statement: statement.as_ref().and_then(place),
            on_second_engine: *side == Side::Against,
            symptom: SavedSymptom::of(symptom),
        }
    }

    fn restore(&self) -> Option<Evidence> {
        let mut setup = self.case.parse::<CaseFile>().ok()?.cases.pop()?.steps;
        let step = setup.pop()?;
        let symptom = match self.symptom.clone() {
            SavedSymptom::Mismatch { relation, rows } => {
                let [left, right, only_left, only_right] = rows.map(|rows| {
                    rows.iter().map(|row| parse_row(row).unwrap_or_default()).collect()
                });
                Symptom::Mismatch(Box::new(Mismatch {
                    relation: relation_in(&step, &relation),
                    left,
                    right,
                    only_left,
                    only_right,
                }))
            }
            SavedSymptom::InternalError(failure) => Symptom::InternalError(failure),
            SavedSymptom::Crash { message, function, log, outside } => {
                Symptom::Crash(Crash { message, function, log, outside })
            }
            SavedSymptom::Hang => Symptom::Hang,
            SavedSymptom::OutOfMemory => Symptom::OutOfMemory,
        };
        let statement = self.statement.and_then(|at| statements(&step).get(at).copied().cloned());
        let side = if self.on_second_engine { Side::Against } else { Side::Main };
        Some(Evidence::new(setup, step, Alarm { step: 0, statement, side, symptom }))
    }
}

impl SavedSymptom {
    fn of(symptom: &Symptom) -> SavedSymptom {
        match symptom.clone() {
            Symptom::Mismatch(it) => SavedSymptom::Mismatch {
                relation: it.relation.to_string(),
                rows: [it.left, it.right, it.only_left, it.only_right]
                    .map(|rows| rows.iter().map(|row| RowText(row).to_string()).collect()),
            },
            Symptom::InternalError(failure) => SavedSymptom::InternalError(failure),
            Symptom::Crash(Crash { message, function, log, outside }) => {
                SavedSymptom::Crash { message, function, log, outside }
            }
            Symptom::Hang => SavedSymptom::Hang,
            Symptom::OutOfMemory => SavedSymptom::OutOfMemory,
            // Only experiments give these, and they are not resumed.
            Symptom::Violation(violation) => SavedSymptom::of(&violation.cause),
        }
    }
}

/// A statement that lists its own answer states no relation.
fn relation_in(step: &Step, text: &str) -> Relation {
    let stated = match step {
        Step::Check(check) => check.expectations.iter().find(|it| it.to_string() == text),
        _ => None,
    };
    stated.cloned().unwrap_or_else(|| Relation::Equal("actual".into(), "expected".into()))
}

fn statements(step: &Step) -> Vec<&Statement> {
    let statements = step.parts().iter().filter_map(|part| match part {
        Step::Statement(statement) => Some(statement),
        _ => None,
    });
    statements.collect()
}
