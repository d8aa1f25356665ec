//! Finds the failure in plain statements, which state no relation of their own.

use std::collections::HashSet;
use std::sync::Arc;

use gdbfuzz_case::{Case, Step};
use gdbfuzz_language::{Judges, Scenario};

use super::{Care, Halt, Reducer};
use crate::{Evidence, Outcome, Policy, Standing, Suspect};

impl Reducer<'_> {
    /// The last statement that breaks the engine or that it answers wrongly. A log ends where the
    /// tool that wrote it saw a fault, so that is the one that the user means.
    pub fn last_failure(&mut self, statements: &Case) -> (Option<Suspect>, Standing) {
        self.search_backwards(statements).unwrap_or((None, Standing::Unjudged))
    }

    fn search_backwards(&mut self, statements: &Case) -> Result<(Option<Suspect>, Standing), Halt> {
        let mut case = Case { name: statements.name.clone(), steps: Vec::new() };
        for step in &statements.steps {
            case.steps.extend(match step {
                Step::Statement(statement) => self.language.steps_for(statement),
                other => vec![other.clone()],
            });
        }
        let policy = Policy { overlooks_failed_writes: true, ..Policy::default() };
        let outcome = self.executor.run_by(policy, &case, &mut ());
        let record = self.unless_interrupted(outcome)?;
        let (followed, writes_before) = self.followed_writes(&case, &record.outcomes)?;
        let mut judged = HashSet::new();
        for (at, writes) in writes_before.into_iter().enumerate().rev() {
            if let Some(alarm) = record.alarms.iter().find(|alarm| alarm.step == at).cloned() {
                let suspect =
                    Suspect { case: Arc::new(case), outcomes: record.outcomes.into(), alarm };
                return Ok((Some(suspect), Standing::Fails));
            }
            if let (Step::Statement(subject), Outcome::Done) =
                (&case.steps[at], &record.outcomes[at])
                && judged.insert((writes, subject.to_string()))
                && let Some(evidence) = self.wrong_answer(&Scenario {
                    setup: followed[..writes].to_vec(),
                    subject: subject.clone(),
                })?
            {
                return Ok((Some(evidence.into()), Standing::Fails));
            }
        }
        let has_last_answer = record.outcomes.last() == Some(&Outcome::Done);
        Ok((None, if has_last_answer { Standing::Passes } else { Standing::Unjudged }))
    }

    /// The writes that worked and that the evaluator can follow, and how many of them come before
    /// each step. The fault may well be there without the others.
    fn followed_writes(
        &mut self,
        case: &Case,
        outcomes: &[Outcome],
    ) -> Result<(Vec<Step>, Vec<usize>), Halt> {
        let steps = || {
            case.steps.iter().zip(outcomes).map(|(step, outcome)| {
                Some(step).filter(|step| *outcome == Outcome::Done && !step.only_reads())
            })
        };
        let follows_all =
            self.language.graph_after(&Vec::from_iter(steps().flatten().cloned())).is_some();
        let (mut followed, mut writes_before) = (Vec::new(), Vec::new());
        for write in steps() {
            writes_before.push(followed.len());
            followed.extend(write.cloned());
            if write.is_some() && !follows_all && self.language.graph_after(&followed).is_none() {
                followed.pop();
            }
            self.unless_interrupted(Ok(()))?;
        }
        Ok((followed, writes_before))
    }

    fn wrong_answer(&mut self, scenario: &Scenario) -> Result<Option<Evidence>, Halt> {
        let mut checks = self.checks(scenario, &Judges::Evaluator);
        if checks.is_empty() {
            checks = self.checks(scenario, &Judges::Engine);
        }
        Ok(self.trip(&scenario.setup, &checks, Care::Reset)?.failures.into_iter().next())
    }
}
