//! What maintainers ask for beside a case: the nearest query that is answered rightly, and the plans.

use gdbfuzz_case::{Case, Failure, Side, Statement, Step};
use gdbfuzz_graph::{Row, Table};
use gdbfuzz_language::Scenario;

use super::{Ending, Reduced, Reducer};
use crate::{Confirmed, Observer};

#[derive(Clone, Debug, Default)]
pub struct Diagnosis {
    /// The traits without which the case passes, the gentlest first.
    pub repairs: Vec<String>,
    /// The plan of the statement at fault.
    pub plan: Option<String>,
    pub right: Option<RightAnswer>,
}

#[derive(Clone, Debug)]
pub struct RightAnswer {
    pub scenario: Scenario,
    /// The trait that it lacks, or `None` if it is a related query.
    pub without: Option<String>,
    pub rows: Vec<Row>,
    pub plan: Option<String>,
}

#[derive(Default)]
struct LastRows(Vec<Row>);

impl Observer for LastRows {
    fn answered(&mut self, _: &Statement, side: Side, answer: Result<&Table, &Failure>) {
        if side == Side::Main {
            self.0 = answer.map(|table| table.rows.clone()).unwrap_or_default();
        }
    }
}

impl Reducer<'_> {
    pub fn diagnose(&mut self, reduced: &Reduced) -> Diagnosis {
        let is_reduced = matches!(reduced.ending, Ending::Minimal | Ending::OutOfSteps);
        let Some((wrong, _)) = self.scenario_of(&reduced.evidence).filter(|_| is_reduced) else {
            return Diagnosis::default();
        };
        let mut failure = Confirmed::assumed(reduced.evidence.clone());
        failure.rate = reduced.rate;
        let repairs = self.repairs(&failure);
        let repaired = repairs.first().map(|(need, it)| (it.clone(), Some(need.clone())));
        let nearest = equivalent(reduced, &wrong).map(|it| (it, None)).or(repaired);
        let right = nearest.map(|(scenario, without)| {
            let (rows, plan) = (self.rows(&scenario), self.plan(&scenario));
            RightAnswer { scenario, without, rows, plan }
        });
        let repairs = repairs.into_iter().map(|(need, _)| need).collect();
        Diagnosis { repairs, plan: self.plan(&wrong), right }
    }

    fn rows(&mut self, Scenario { setup, subject }: &Scenario) -> Vec<Row> {
        let writes = self.language.steps_for(subject);
        let (case, mut rows) = (
            Case { name: "right".into(), steps: [&setup[..], &writes].concat() },
            LastRows::default(),
        );
        let outcome = self.executor.run_with(&case, &mut rows);
        self.unless_interrupted(outcome).map(|_| rows.0).unwrap_or_default()
    }

    fn plan(&mut self, Scenario { setup, subject }: &Scenario) -> Option<String> {
        let outcome = self.executor.explain(setup, subject);
        self.unless_interrupted(outcome).ok()?
    }
}

/// The other one of a contradiction's two queries.
fn equivalent(reduced: &Reduced, wrong: &Scenario) -> Option<Scenario> {
    let contradiction = reduced.contradiction.as_ref()?;
    let [Step::Statement(first), Step::Statement(second)] = contradiction.step.parts() else {
        return None;
    };
    let right = match (first.text == wrong.subject.text, second.text == wrong.subject.text) {
        (true, false) => second,
        (false, true) => first,
        _ => return None,
    };
    let subject = Statement { name: None, ..right.clone() };
    (subject.side == Side::Main).then(|| Scenario { setup: contradiction.setup.clone(), subject })
}
