//! Two engines or two versions give the same results.
//!
//! Sound where both dialects have the script's features, and fix the same answer to it.

use gdbfuzz_case::{Side, Statement};
use gdbfuzz_generators::Form;
use gdbfuzz_graph::Parameters;
use gdbfuzz_gremlin::{evaluate, features_of};

use super::oracle::{Oracle, Rule, Sites};
use super::support::draft::Draft;
use crate::oracle::Stage;

pub const ORACLE: Oracle = Oracle {
    name: "differential",
    summary: "Two versions or engines agree where their dialects do",
    uses_evaluator: false,
    form: Form::Read,
    stage: Stage::Reads,
    rules: &[Rule::new("engine", Sites::Whole, engine)],
};

fn engine(draft: &mut Draft, _: usize) -> Option<()> {
    let subject = draft.subject;
    let script = subject.varied(None, subject.steps()?);
    let other = subject.dialects.against.as_ref()?;
    let there = evaluate(&script, subject.store, other, subject.options).ok()?;
    let is_alike = there.is_settled() && there.table == draft.predict(&script)?.table;
    (is_alike && features_of(&script).is_subset(&other.features)).then_some(())?;

    let first = draft.read_script("first", &script)?;
    let second = Statement::read("second", script.to_string(), Parameters::new());
    let second = draft.send(Statement { side: Side::Against, ..second }, &there);
    draft.expect_same(first, second);
    Some(())
}
