//! Which rejections of a statement are wrong, given what ran before it.

use gdbfuzz_case::{FailureKind, Side, Statement, Step};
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
        let tables =
            if dialect.declares_tables() { follow(steps.len()) } else { Some(Store::default()) };
        return tables.is_some_and(|tables| tables.must_take(text, parameters, dialect));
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
