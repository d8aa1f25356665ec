//! After a write, the whole graph is what the evaluator says, ends of relationships included, and
//! so are the rows that the write returns.
//!
//! Sound for writes whose outcome does not depend on the order of rows. Graphs are compared up to
//! a renaming of their nodes. A COPY must leave the graph that CREATE would make of its rows.

use gdbfuzz_case::{Check, Relation, Source, Statement};
use gdbfuzz_cypher::ast::{Clause, CopyFrom};
use gdbfuzz_cypher::{Dialect, Feature, stable_hash};
use gdbfuzz_generators::Form;
use gdbfuzz_graph::{Graph, Parameters};

use crate::model::expect_answer;
use crate::oracle::{Oracle, Rule, Sites, Stage};
use crate::support::draft::Draft;
use crate::support::dump;

pub const ORACLE: Oracle = Oracle {
    name: "write",
    summary: "After a write, the whole graph is what the evaluator says",
    uses_evaluator: true,
    form: Form::Write,
    stage: Stage::ChangesData,
    rules: &[Rule::new("graph", Sites::Whole, write)],
};

/// Expects `copy` to leave the graph `after`.
pub fn copy_check(copy: &CopyFrom, after: &Graph, dialect: &Dialect) -> Check {
    let (text, (reading, actual)) = (dialect.spell(copy), dump::reading(dialect));
    let options = String::from_iter(copy.options.iter().map(|(name, _)| name.as_str()));
    let source = Source {
        rule: "copy".into(),
        query: text.clone(),
        features: vec![Feature::Copy.to_string()],
        shape: stable_hash(&options),
        ..Source::default()
    };
    Check {
        oracle: ORACLE.name.into(),
        source: Some(source),
        steps: [Statement::write(text, Parameters::new()).into()]
            .into_iter()
            .chain(reading)
            .collect(),
        tables: vec![("graph".into(), dump::rows(after, dialect))],
        expectations: vec![Relation::SameGraph(actual, "graph".into())],
        witnesses: vec!["graph".into()],
        leeway: dump::leeway(dialect),
        ..Check::default()
    }
}

fn write(draft: &mut Draft, _: usize) -> Option<()> {
    let subject = draft.subject;
    let answer = draft.predict(subject.original, subject.parameters)?;
    let before = &subject.store?.graph;
    let after = answer.graph.clone().unwrap_or_else(|| before.clone());

    let returned = draft.send("returned", subject.original, subject.parameters, &answer)?;
    let (steps, actual) = dump::reading(subject.dialect());
    steps.into_iter().for_each(|step| draft.step(step));

    let expected = draft.table("graph", dump::rows(&after, subject.dialect()));
    if (&after.nodes, &after.relationships) != (&before.nodes, &before.relationships) {
        draft.witness(expected.clone());
    }
    draft.expect(Relation::SameGraph(actual, expected));
    // Without a RETURN, engines send back whatever they like.
    if matches!(subject.query.branches.first()?.last(), Some(Clause::Return(_))) {
        expect_answer(draft, returned, answer);
    }
    Some(())
}
