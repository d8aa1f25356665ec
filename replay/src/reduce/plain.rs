//! Finds the failure in plain statements, which state no relation of their own.

use std::collections::HashSet;
use std::sync::Arc;

use gdbfuzz_case::{Case, Draft, Judges, Step};

use super::{Care, Halt, Reducer};
use crate::{Evidence, Observer, Outcome, Suspect};

struct Overlooking;

impl Observer for Overlooking {
    fn overlooks_failed_writes(&self) -> bool {
        true
    }
}

impl Reducer<'_> {
    /// The last statement that breaks the engine or that it answers wrongly. A log ends where the
    /// tool that wrote it saw a fault, so that is the one that the user means.
    pub fn last_failure(&mut self, statements: &Case) -> Option<Suspect> {
        self.search_backwards(statements).ok().flatten()
    }

    fn search_backwards(&mut self, statements: &Case) -> Result<Option<Suspect>, Halt> {
        let mut case = Case { name: statements.name.clone(), steps: Vec::new() };
        for step in &statements.steps {
            case.steps.extend(match step {
                Step::Statement(statement) => self.language.steps_for(statement),
                other => vec![other.clone()],
            });
        }
        let outcome = self.executor.run_with(&case, &mut Overlooking);
        let record = self.unless_interrupted(outcome)?;
        let (mut followed, mut drafts) = (Vec::new(), Vec::new());
        for (step, outcome) in case.steps.iter().zip(&record.outcomes) {
            drafts.push(followed.len());
            if *outcome == Outcome::Done && !step.only_reads() {
                followed.push(step.clone());
                // Without the writes that the evaluator cannot follow, the fault may still be there.
                followed.truncate(
                    followed.len() - usize::from(self.language.graph_after(&followed).is_none()),
                );
            }
        }
        let mut judged = HashSet::new();
        for (at, writes) in drafts.into_iter().enumerate().rev() {
            if let Some(alarm) = record.alarms.iter().find(|alarm| alarm.step == at).cloned() {
                return Ok(Some(Suspect {
                    case: Arc::new(case),
                    outcomes: record.outcomes.into(),
                    alarm,
                }));
            }
            if let (Step::Statement(subject), Outcome::Done) =
                (&case.steps[at], &record.outcomes[at])
                && judged.insert((writes, subject.to_string()))
                && let Some(evidence) = self.wrong_answer(&Draft {
                    setup: followed[..writes].to_vec(),
                    subject: subject.clone(),
                })?
            {
                return Ok(Some(evidence.into()));
            }
        }
        Ok(None)
    }

    fn wrong_answer(&mut self, draft: &Draft) -> Result<Option<Evidence>, Halt> {
        let mut checks = self.language.derive(draft, &Judges::Evaluator);
        if checks.is_empty() {
            checks = self.language.derive(draft, &Judges::Engine);
        }
        let checks: Vec<Step> = checks.into_iter().map(Step::from).collect();
        Ok(self.alarms(&draft.setup, &checks, Care::Reset)?.into_iter().next())
    }
}
