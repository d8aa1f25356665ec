//! A failure with the steps that led to it.

use std::collections::BTreeSet;
use std::slice;
use std::sync::Arc;

use gdbfuzz_case::{Case, Statement, Step};
use gdbfuzz_language::{Language, Scenario, Traits};

use crate::{Alarm, Outcome, Record, Symptom};

/// An alarm, and the run that raised it.
#[derive(Clone, Debug)]
pub struct Suspect {
    pub case: Arc<Case>,
    pub outcomes: Arc<[Outcome]>,
    pub alarm: Alarm,
}

/// Steps whose last one fails, and how.
#[derive(Clone, Debug, PartialEq)]
pub struct Evidence {
    /// Holds no checks.
    pub setup: Vec<Step>,
    pub step: Step,
    pub alarm: Alarm,
}

impl Suspect {
    pub fn all_in(case: Case, record: Record) -> Vec<Suspect> {
        let (case, outcomes) = (Arc::new(case), Arc::from(record.outcomes));
        let suspect =
            |alarm| Suspect { case: case.clone(), outcomes: Arc::clone(&outcomes), alarm };
        record.alarms.into_iter().map(suspect).collect()
    }

    pub fn step(&self) -> &Step {
        &self.case.steps[self.alarm.step]
    }

    /// The failing step, after only those writes that made the state it ran in.
    pub fn isolated(&self) -> Evidence {
        let mut setup = self.steps_before(|step| !step.only_reads());
        setup.retain(|step| !step.only_reads());
        // A server may free a database in the background, so a crash between statements may be the
        // work of those before the last reset.
        let is_crash = matches!(self.alarm.symptom, Symptom::Crash(_));
        let last_statement = setup.iter().rposition(|step| matches!(step, Step::Statement(_)));
        let is_housekeeping = is_crash && self.alarm.statement.is_none();
        let end = last_statement.filter(|_| is_housekeeping).unwrap_or(setup.len());
        if let Some(reset) = setup[..end].iter().rposition(|step| *step == Step::Reset) {
            setup.drain(..=reset);
        }
        Evidence::new(setup, self.step().clone(), self.alarm.clone())
    }

    /// The failing step, after everything that ran before it.
    pub fn with_history(&self) -> Evidence {
        Evidence::new(self.steps_before(|_| true), self.step().clone(), self.alarm.clone())
    }

    /// What ran to its end before the alarm, with the checks opened up.
    fn steps_before(&self, is_wanted: fn(&Step) -> bool) -> Vec<Step> {
        let mut before = Vec::new();
        let steps = self.case.steps[..self.alarm.step].iter().zip(&*self.outcomes).enumerate();
        for (at, (step, outcome)) in steps.filter(|(_, (step, _))| is_wanted(step)) {
            match outcome {
                Outcome::Done
                | Outcome::Passed { .. }
                | Outcome::Failed { .. }
                | Outcome::Void(_) => before.extend(opened(step)),
                Outcome::Broke | Outcome::Rejected { .. } if self.is_relied_on(at) => {
                    let parts = opened(step);
                    let reload = parts.iter().rposition(is_emptying).unwrap_or(0);
                    before.extend(parts.into_iter().skip(reload).filter(|part| !part.only_reads()));
                }
                _ => {}
            }
        }
        before
    }

    /// A check goes on with its writes after a read of it has failed. The step after it runs on what
    /// those left, unless one of them failed too.
    fn is_relied_on(&self, at: usize) -> bool {
        matches!(self.case.steps[at], Step::Check(_))
            && !self.case.steps[at + 1].parts().first().is_some_and(is_emptying)
            && self.outcomes.get(at + 1) != Some(&Outcome::StateUnknown)
    }
}

fn is_emptying(step: &Step) -> bool {
    matches!(step, Step::Clear | Step::Reset)
}

impl From<Evidence> for Suspect {
    fn from(evidence: Evidence) -> Suspect {
        let outcomes = vec![Outcome::Done; evidence.setup.len()].into();
        Suspect { case: Arc::new(evidence.case("failure")), outcomes, alarm: evidence.alarm }
    }
}

/// The steps of a check, or any other step alone, without the names of their results.
pub(crate) fn opened(step: &Step) -> Vec<Step> {
    let mut steps = step.parts().to_vec();
    for step in &mut steps {
        if let Step::Statement(statement) = step {
            statement.name = None;
            // In a setup, all that matters is that one which must fail is allowed to.
            statement.expected.take_if(|expected| !expected.has_error());
        }
    }
    steps
}

impl Evidence {
    pub fn new(setup: Vec<Step>, step: Step, alarm: Alarm) -> Evidence {
        Evidence { alarm: Alarm { step: setup.len(), ..alarm }, setup, step }
    }

    /// Whether it is the probe of a departure, answered otherwise than the language says.
    pub fn shows_departure(&self) -> bool {
        let symptom = &self.alarm.symptom;
        self.step.departure().is_some()
            && (matches!(symptom, Symptom::Mismatch(_)) || symptom.name() == Symptom::WRONG_ERROR)
    }

    /// The statement at fault, or all those of a check that has no source.
    pub fn subjects(&self) -> Vec<Statement> {
        self.alarm.statement.clone().map_or_else(|| self.step.subjects(), |it| vec![it])
    }

    /// The traits of the setup and of the subjects.
    pub fn traits(&self, language: &dyn Language) -> Traits {
        let mut traits = language.setup_traits(&self.setup);
        for subject in self.subjects() {
            traits.extend(language.statement_traits(&subject));
        }
        // A check that sets an option takes it back at its end.
        let option = self.step.parts().iter().find(|step| step.has_options());
        traits.extend(
            option.map(|it| language.setup_traits(slice::from_ref(it))).unwrap_or_default(),
        );
        traits
    }

    /// The keys of the special values that the subjects work out.
    pub fn computed_values(&self, language: &dyn Language) -> BTreeSet<String> {
        let scenario = |subject| Scenario { setup: self.setup.clone(), subject };
        self.subjects().into_iter().flat_map(|it| language.computed_values(&scenario(it))).collect()
    }

    pub fn case(&self, name: &str) -> Case {
        Case { name: name.into(), steps: [&self.setup[..], slice::from_ref(&self.step)].concat() }
    }
}

#[cfg(test)]
mod tests {
    use gdbfuzz_case::Side;
    use gdbfuzz_connectors::Crash;

    use super::*;

    #[test]
    fn a_crash_just_after_a_reset_keeps_the_writes_before_it() {
        let write = |text: &str| Step::from(Statement::write(text.into(), Default::default()));
        let steps = vec![write("CREATE (:A)"), Step::Reset, write("CREATE (:B)"), Step::Reset];
        let symptom = Symptom::Crash(Crash::default());
        let alarm = Alarm { step: 0, statement: None, side: Side::Main, symptom };
        let suspect = Suspect::from(Evidence::new(steps.clone(), Step::Clear, alarm));
        assert_eq!(suspect.isolated().setup, steps[2..]);
    }
}
