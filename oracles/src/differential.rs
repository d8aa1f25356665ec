//! Two engines, two versions, or two runtimes of one server return the same rows.
//!
//! Sound where both dialects take the query and their departures make no difference to it.

use gdbfuzz_case::{Side, Statement};
use gdbfuzz_generators::Form;
use gdbfuzz_graph::Row;

use crate::Dialects;
use crate::oracle::{Oracle, Rule, Sites, Stage};
use crate::support::draft::{Draft, Subject};
use crate::support::edits::parameters_of;

pub const ORACLE: Oracle = Oracle {
    name: "differential",
    summary: "Two versions, engines or runtimes agree where their dialects do",
    uses_evaluator: false,
    form: Form::Read,
    stage: Stage::Reads,
    rules: &[
        Rule::new("engine", Sites::Whole, engine),
        Rule::new("runtime", Sites::Choices(8), runtime),
    ],
};

fn engine(draft: &mut Draft, _: usize) -> Option<()> {
    let subject = draft.subject;
    let other = subject.dialects.against.clone().filter(|other| other.takes(subject.query))?;
    let dialects = Dialects { main: other, against: None };
    let there = Draft::new(Subject { dialects: &dialects, ..subject })
        .predict(subject.query, subject.parameters)?;
    let here = draft.predict(subject.query, subject.parameters)?;
    (there.open.uncut.is_none() && sorted(here.table.rows) == sorted(there.table.rows))
        .then_some(())?;
    draft.allow(there.open.leeway);
    draft.allow(gdbfuzz_case::Leeway {
        float_digits: dialects.main.float_digits,
        ..Default::default()
    });
    draft.doubtful |= there.open.may_fail;
    second_opinion(draft, dialects.main.spell(subject.query), Side::Against)
}

fn runtime(draft: &mut Draft, site: usize) -> Option<()> {
    let (dialect, query) = (draft.subject.dialect(), draft.subject.query);
    let prefix = dialect.runtimes.get(site)?.trim_end();
    second_opinion(draft, format!("{prefix} {}", dialect.spell(query)), Side::Main)
}

fn second_opinion(draft: &mut Draft, text: String, side: Side) -> Option<()> {
    let Subject { query, parameters, .. } = draft.subject;
    let first = draft.read("first", query)?;
    let second = Statement::read("second", text, parameters_of(query, parameters));
    draft.step(Statement { side, ..second });
    draft.expect_equal(first, "second".into());
    Some(())
}

fn sorted(mut rows: Vec<Row>) -> Vec<Row> {
    rows.sort();
    rows
}
