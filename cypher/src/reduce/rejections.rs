//! Which rejections of a statement are wrong, given what ran before it.

use gdbfuzz_case::{Failure, FailureKind, Side, Statement, Step};
use gdbfuzz_language::LONGEST_HISTORY;

use crate::{Dialect, Store, ast, store_after};

pub fn rules_out(
    kind: FailureKind,
    Statement { text, parameters, .. }: &Statement,
    history: Option<&[Step]>,
    dialect: &Dialect,
) -> bool {
    let is_query = |text: &str| matches!(dialect.read(text), Ok(ast::Statement::Query(_)));
    let follow = |data_from: usize| {
        let matters = |(at, step): &(usize, &Step)| {
            *at >= data_from || !matches!(step, Step::Statement(it) if is_query(&it.text))
        };
        let steps = history?.iter().enumerate().filter(matters).map(|(_, step)| on_main(step));
        store_after(&Vec::from_iter(steps), dialect)
    };
    let steps = history.unwrap_or_default();
    if kind == FailureKind::Refused && is_query(text) {
        let schema =
            follow(steps.len()).or_else(|| (!dialect.declares_tables()).then(Store::default));
        return schema.is_some_and(|schema| schema.must_take(text, parameters, dialect));
    }
    let cleared = steps.iter().rposition(|step| *step == Step::Clear).unwrap_or(0);
    steps.len() - cleared <= LONGEST_HISTORY
        && follow(cleared).is_some_and(|store| store.must_answer(text, parameters, dialect))
}

/// The history is that of one engine, whichever side it is on.
fn on_main(step: &Step) -> Step {
    match step {
        Step::Statement(it) => Statement { side: Side::Main, ..it.clone() }.into(),
        other => other.clone(),
    }
}

/// The database after a history, unless that is too long to follow.
fn followed(history: &[Step], dialect: &Dialect) -> Option<Store> {
    if history.iter().rev().take_while(|it| **it != Step::Clear).count() > LONGEST_HISTORY {
        return None;
    }
    store_after(&Vec::from_iter(history.iter().map(on_main)), dialect)
}

/// Whether an error that the dialect does not expect is one of those that the statement's input
/// may lawfully cause.
pub fn excuses(
    failure: &Failure,
    Statement { text, parameters, .. }: &Statement,
    history: Option<&[Step]>,
    dialect: &Dialect,
) -> bool {
    if !dialect.input_errors.iter().any(|rule| rule.matches(&failure.code, &failure.message)) {
        return false;
    }
    let Ok(ast::Statement::Query(query)) = dialect.read(text) else { return false };
    let store = || followed(history?, dialect);
    dialect.has_foreign_call(&query)
        || store().is_some_and(|it| it.may_be_given_bad_input(&query, parameters, dialect))
}

pub fn may_be_slow(
    Statement { text, parameters, .. }: &Statement,
    history: &[Step],
    dialect: &Dialect,
) -> bool {
    let Ok(ast::Statement::Query(query)) = dialect.read(text) else { return false };
    followed(history, dialect).is_some_and(|it| it.hides_its_cost(&query, parameters, dialect))
}
