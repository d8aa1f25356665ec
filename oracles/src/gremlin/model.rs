//! A write is judged here as well, by its results and by the graph that it leaves.

use std::borrow::Cow;

use gdbfuzz_case::Statement;
use gdbfuzz_gremlin::Gremlin;

use crate::draft::{Draft, Drafting};
use crate::model;
use crate::rule::{Rule, RuleSet, Sites};

pub const RULES: RuleSet<Gremlin> =
    RuleSet::new(&model::ORACLE, &[Rule::new("rows", Sites::Whole, rows), WRITE]);

pub const WRITE: Rule<Gremlin> = Rule::new("write", Sites::Whole, write);

fn rows(draft: &mut Draft<Gremlin>, _: usize) -> Option<()> {
    draft.subject.steps()?;
    model::check(draft)
}

fn write(draft: &mut Draft<Gremlin>, _: usize) -> Option<()> {
    let script = draft.subject.query;
    let answer = draft.predict(script).filter(|_| !script.is_schema())?;
    let after = answer.store.clone()?;
    let is_changed = after.graph != draft.subject.store?.graph;
    draft.store = Some(Cow::Owned(after));
    let statement = draft.subject.dialects.writing(script);
    if script.answer().is_some() {
        let actual = draft.record(Statement { name: Some("actual".into()), ..statement }, &answer);
        model::expect_answer(draft, actual, answer);
    } else {
        draft.step(statement);
    }
    let same_graph = Gremlin::compare_graph(draft, "graph")?;
    draft.expect(same_graph);
    if is_changed {
        draft.witness("graph".into());
    }
    Some(())
}
