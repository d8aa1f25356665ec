//! After a write, the whole graph is what the evaluator says, ends of relationships included, and
//! so are the rows that the write returns.
//!
//! This is sound for writes whose outcome does not depend on the order of rows. Graphs are compared
//! up to a renaming of their nodes.
//!
//! A query that writes is judged as it is. A COPY must leave what CREATE would make of its rows.

use gdbfuzz_case::{Check, Relation, Source, Statement};
use gdbfuzz_cypher::ast::{Clause, CopyFrom};
use gdbfuzz_cypher::{Cypher, Dialect, Feature, dump};
use gdbfuzz_generators::Form;
use gdbfuzz_graph::{Graph, Parameters};
use gdbfuzz_language::stable_hash;

use crate::draft::{Draft, Drafting};
use crate::model::expect_answer;
use crate::oracle::{Need, Oracle, Stage};
use crate::rule::{Rule, RuleSet, Sites};

/// This is model-based testing of state.
pub const ORACLE: Oracle = Oracle {
    name: "write",
    summary: "After a write, the whole graph is what the evaluator says",
    uses_evaluator: true,
    needs: Some(Need::Dump),
    form: Form::Write,
    stage: Stage::ChangesData,
};

pub const RULES: RuleSet<Cypher> =
    RuleSet::new(&ORACLE, &[Rule::new("graph", Sites::Whole, graph)]);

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
        tolerance: dump::tolerance(dialect),
        ..Check::default()
    }
}

fn graph(draft: &mut Draft<Cypher>, _: usize) -> Option<()> {
    let subject = draft.subject;
    let answer = draft.predict(subject.original)?;
    let returned = draft.send_predicted("returned", subject.original, &answer)?;
    let is_written = Cypher::compare_graph(draft, "graph")?;
    draft.expect(is_written);

    let (before, after) = (&subject.store?.graph, &draft.store.as_ref()?.graph);
    if (&after.nodes, &after.relationships) != (&before.nodes, &before.relationships) {
        draft.witness("graph".into());
    }
    // Without a RETURN, engines send back whatever they like.
    if matches!(subject.query.branches.first()?.last(), Some(Clause::Return(_))) {
        expect_answer(draft, returned, answer);
    }
    Some(())
}
