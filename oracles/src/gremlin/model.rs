//! The engine returns what the reference evaluator computes, and a write leaves the graph that the
//! evaluator has.
//!
//! Sound as far as the language fixes the answer. Order counts only where a sort fixes it. Where a
//! last range or dedup could have kept other results, only their number is fixed, and which results
//! they are drawn from.

use gdbfuzz_case::{Statement, Term};
use gdbfuzz_generators::Form;
use gdbfuzz_graph::Parameters;
use gdbfuzz_gremlin::Answer;

use super::oracle::{Oracle, Rule, Sites};
use super::support::draft::Draft;
use super::support::dump;
use crate::oracle::Stage;

pub const ORACLE: Oracle = Oracle {
    name: "model",
    summary: "The engine returns what the reference evaluator computes",
    uses_evaluator: true,
    form: Form::Read,
    stage: Stage::Reads,
    rules: &[ROWS, WRITE],
};

pub const ROWS: Rule = Rule::new("rows", Sites::Whole, rows);
pub const WRITE: Rule = Rule::new("write", Sites::Whole, write);

fn rows(draft: &mut Draft, _: usize) -> Option<()> {
    let script = draft.subject.steps().map(|_| draft.subject.script)?;
    let answer = draft.predict(script)?;
    let actual =
        draft.send(Statement::read("actual", script.to_string(), Parameters::new()), &answer);
    let expected = expect_answer(draft, actual, answer);
    draft.witness(expected);
    Some(())
}

fn write(draft: &mut Draft, _: usize) -> Option<()> {
    let script = draft.subject.script;
    let answer = draft.predict(script).filter(|_| !script.is_schema())?;
    draft.store = answer.store.clone()?;
    let statement = draft.subject.dialects.writing(script);
    if script.answer().is_some() {
        let actual = draft.send(Statement { name: Some("actual".into()), ..statement }, &answer);
        expect_answer(draft, actual, answer);
    } else {
        draft.check.steps.push(statement.into());
    }
    let same_graph = dump::compare(draft, "graph")?;
    draft.expect(same_graph);
    if draft.store.graph != draft.subject.store.graph {
        draft.witness("graph".into());
    }
    Some(())
}

/// Gives the expected rows.
fn expect_answer(draft: &mut Draft, actual: Term, Answer { table, open, .. }: Answer) -> Term {
    let expected = draft.table("expected", table.rows);
    let candidates = open.uncut.map(|rows| draft.table("candidates", rows));
    let relations = crate::model::allowed(actual, expected.clone(), candidates, open.ordered);
    relations.into_iter().for_each(|relation| draft.expect(relation));
    expected
}
