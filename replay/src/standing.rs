//! Whether a case passes.

use gdbfuzz_case::Case;

use crate::{Executor, Lost, Outcome, Record};

/// How a case fares on some build.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    Passes,
    /// A statement was refused, a check was void, or the run was stopped.
    Unjudged,
    Fails,
}

impl Standing {
    pub fn of(record: &Record, case: &Case) -> Standing {
        let passed = |outcome: &&Outcome| matches!(outcome, Outcome::Done | Outcome::Passed { .. });
        if !record.alarms.is_empty() {
            Standing::Fails
        } else if record.outcomes.iter().filter(passed).count() < case.steps.len() {
            Standing::Unjudged
        } else {
            Standing::Passes
        }
    }
}

impl Executor {
    /// Runs a case until it does not pass, up to `runs` times, and gives the last record.
    pub fn insist(&mut self, case: &Case, runs: u32) -> Result<Record, Box<Lost>> {
        let mut record = self.run(case)?;
        for _ in 1..runs {
            if Standing::of(&record, case) == Standing::Passes {
                record = self.run(case)?;
            }
        }
        Ok(record)
    }

    /// A case passes only if it passes each of `runs` times.
    pub fn standing(&mut self, case: &Case, runs: u32) -> Result<Standing, Box<Lost>> {
        Ok(Standing::of(&self.insist(case, runs)?, case))
    }
}
