//! Cases and checks that would pass whatever the engine answers.

use std::collections::HashSet;

use crate::{Check, FileError, Relation, Step, Term, TestCase, TestFile};

impl TestFile {
    pub(crate) fn refuse_vacuous_checks(&self) -> Result<(), FileError> {
        // gdbfuzz names an engine in every file that it writes, and may keep a name there unused.
        let is_handwritten = self.header.origin.is_none() && self.header.engine.is_none();
        for case in self.cases_that_may_run() {
            for (step, place) in case.case.steps.iter().zip(&case.places) {
                let flaw = match step {
                    Step::Check(check) => flaw_of(check, self.header.origin.is_some()),
                    Step::Statement(statement) if is_handwritten => statement.name.as_ref().map(|name| {
                        format!("nothing can compare the rows named {name}: put a -CHECK round them, with an -EXPECT")
                    }),
                    _ => None,
                };
                if let Some(cause) = flaw {
                    return Err(place.error(cause));
                }
            }
        }
        Ok(())
    }

    pub(super) fn refuse_vacuous_cases(&self) -> Result<(), FileError> {
        let checks = |step: &Step| match step {
            Step::Check(check) => {
                !check.is_guard() || check.statements().any(|it| it.name.is_none())
            }
            step => matches!(step, Step::Statement(it) if it.name.is_none()),
        };
        let mut cases = self.cases_that_may_run().filter(|_| self.header.origin.is_none());
        match cases.find(|case| !case.case.steps.iter().any(checks)) {
            Some(case) => {
                let cause =
                    "this case checks nothing: it needs a statement with a result, or an -EXPECT";
                Err(case.place.error(cause.into()))
            }
            None => Ok(()),
        }
    }

    fn cases_that_may_run(&self) -> impl Iterator<Item = &TestCase> {
        self.cases.iter().filter(|case| !case.is_always_skipped() && case.flaw.is_none())
    }
}

fn flaw_of(check: &Check, is_generated: bool) -> Option<String> {
    let results = check.statements().filter_map(|statement| statement.name.as_ref());
    let names: Vec<&String> = results.chain(check.tables.iter().map(|(name, _)| name)).collect();
    let relations = || check.assumptions.iter().chain(&check.expectations);
    // A generated check without named rows may only ask that its statement runs.
    if check.is_guard()
        && check.assumptions.is_empty()
        && (check.source.is_none() || !names.is_empty())
    {
        let example = match names[..] {
            [first, second, ..] => format!("{first} = {second}"),
            _ => "a = b".into(),
        };
        return Some(format!(
            "this check states no relation: add a line such as -EXPECT {example}"
        ));
    }
    if is_generated || check.source.is_some() {
        return None;
    }
    if let Some(relation) = check.expectations.iter().find(|relation| always_holds(relation)) {
        return Some(format!("in this check, -EXPECT {relation} holds for any rows"));
    }
    let terms =
        relations().flat_map(Relation::terms).chain(check.witnesses.iter().flat_map(Term::terms));
    let used: HashSet<&String> = terms
        .filter_map(|term| if let Term::Named(name) = term { Some(name) } else { None })
        .collect();
    let unused = names.into_iter().find(|name| !used.contains(name))?;
    Some(format!("no -EXPECT in this check compares the rows named {unused}"))
}

fn always_holds(relation: &Relation) -> bool {
    match relation {
        Relation::Sorted(_, keys) => keys.is_empty(),
        _ => matches!(relation.sides(), (left, Some(right)) if left == right),
    }
}
