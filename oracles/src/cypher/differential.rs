//! Two engines, two versions, or two runtimes of one server return the same rows.
//!
//! This is sound where both dialects take the query and fix the same answer to it.

use gdbfuzz_case::{Side, Statement};
use gdbfuzz_cypher::{Cypher, Feature, dump, features_of};
use gdbfuzz_graph::Row;
use gdbfuzz_language::Dialects;

use crate::draft::{Draft, Subject};
use crate::rule::{Rule, RuleSet, Sites};

pub const RULES: RuleSet<Cypher> = RuleSet::new(
    &crate::differential::ORACLE,
    &[Rule::new("engine", Sites::Whole, engine), Rule::new("runtime", Sites::Choices(8), runtime)],
);

fn engine(draft: &mut Draft<Cypher>, _: usize) -> Option<()> {
    let subject = draft.subject;
    let other = subject.dialects.against.clone().filter(|other| other.takes(subject.query))?;
    let dialects = Dialects { main: other, against: None };
    let there = Draft::new(Subject { dialects: &dialects, ..subject }).predict(subject.query)?;
    let here = draft.predict(subject.query)?;
    if there.open.uncut.is_some() || sorted(here.table.rows) != sorted(there.table.rows) {
        return None;
    }
    draft.allow(there.open.tolerance);
    draft.allow(dump::tolerance(&dialects.main));
    draft.may_fail |= there.open.may_fail;
    second_opinion(draft, dialects.main.spell(subject.query), Side::Against)
}

fn runtime(draft: &mut Draft<Cypher>, site: usize) -> Option<()> {
    let (dialect, query) = (draft.subject.dialect(), draft.subject.query);
    // A planner that is told to try every order of a long join may take as long as it likes.
    if features_of(query).contains(&Feature::ManyPatterns) {
        return None;
    }
    let prefix = dialect.runtimes.get(site)?.trim_end();
    let text = Some(dialect.spell(query)).filter(|text| !text.starts_with(prefix))?;
    second_opinion(draft, format!("{prefix} {text}"), Side::Main)
}

fn second_opinion(draft: &mut Draft<Cypher>, text: String, side: Side) -> Option<()> {
    let Subject { query, parameters, .. } = draft.subject;
    let first = draft.read("first", query)?;
    let second = Statement::read("second", text, query.used_parameters(parameters));
    draft.step(Statement { side, ..second });
    draft.expect_equal(first, "second".into());
    Some(())
}

fn sorted(mut rows: Vec<Row>) -> Vec<Row> {
    rows.sort();
    rows
}
