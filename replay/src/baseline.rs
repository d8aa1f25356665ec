//! Whether another build has a failure too.

use gdbfuzz_case::Mismatch;
use serde::{Deserialize, Serialize};

use crate::symptom::masked;
use crate::{Evidence, Executor, Lost, Outcome, Record, Standing, Symptom};

/// A fault may show in more than one way, so a baseline that fails otherwise gets this many runs.
const RUNS_TO_DIFFER: u32 = 3;

/// How a failing case fares on the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OnBaseline {
    Passes,
    /// A statement was refused, a check was void, or the run was stopped.
    Unjudged,
    /// With the same symptom. Only this makes the fault an old one.
    Fails,
    FailsOtherwise,
}

impl Executor {
    /// Runs the case until it shows the symptom, up to `runs` times.
    pub fn compare(&mut self, evidence: &Evidence, runs: u32) -> Result<OnBaseline, Box<Lost>> {
        let (case, symptom) = (evidence.case("baseline"), &evidence.alarm.symptom);
        let (mut verdict, mut differing) = (OnBaseline::Passes, 0);
        for _ in 0..runs {
            let record = match runs {
                1 => self.run_after(evidence.setup.len(), &case)?,
                _ => self.run(&case)?,
            };
            if shows(&record, symptom) {
                return Ok(OnBaseline::Fails);
            }
            verdict = match Standing::of(&record, &case) {
                Standing::Passes => continue,
                Standing::Unjudged => OnBaseline::Unjudged,
                Standing::Fails => OnBaseline::FailsOtherwise,
            };
            differing += 1;
            let has_hung = record.alarms.iter().any(|alarm| alarm.symptom.is_runaway());
            if differing == RUNS_TO_DIFFER || has_hung {
                break;
            }
        }
        Ok(verdict)
    }
}

/// The baseline's dialect may allow an error that this build's does not.
fn shows(record: &Record, symptom: &Symptom) -> bool {
    let rejections = record.outcomes.iter().filter_map(|outcome| match outcome {
        Outcome::Rejected { statement, failure } => {
            Some(Symptom::InternalError(failure.clone()).without_echo(statement))
        }
        _ => None,
    });
    let alarms = record.alarms.iter().map(|alarm| alarm.symptom.clone());
    alarms.chain(rejections).any(|old| covers(&old, symptom))
}

fn covers(old: &Symptom, new: &Symptom) -> bool {
    let wrong_rows = |it: &Mismatch| it.only_left.len() + it.only_right.len();
    match (old, new) {
        (Symptom::Mismatch(before), Symptom::Mismatch(now)) => {
            old.name() == new.name() && wrong_rows(before) >= wrong_rows(now)
        }
        (Symptom::InternalError(before), Symptom::InternalError(now)) => {
            masked(&before.message) == masked(&now.message)
        }
        // A build without symbols cannot name the place.
        (Symptom::Crash(before), Symptom::Crash(now)) => {
            before.function.as_ref().zip(now.function.as_ref()).is_none_or(|(a, b)| a == b)
        }
        _ => old.normalized() == new.normalized(),
    }
}
