//! A whole graph as rows, in the layout that `Relation::SameGraph` compares.

use gdbfuzz_case::{Check, Relation, Statement, Term};
use gdbfuzz_graph::Parameters;
use gdbfuzz_gremlin::ast::Script;
use gdbfuzz_gremlin::{Store, evaluate, parse};

use super::draft::{Draft, Subject};
use crate::gremlin::oracle::Dialects;
use crate::support::draft::GENEROUS;

const READINGS: [(&str, &str); 2] = [
    (
        "vertices",
        "g.V().project('c0','c1','c2','c3').by(T.id).by(__.label().fold()).by(__.valueMap()).by(__.constant(null))",
    ),
    (
        "edges",
        "g.E().project('c0','c1','c2','c3').by(__.outV().id()).by(T.label).by(__.valueMap()).by(__.inV().id())",
    ),
];

/// Reads the engine's graph, and gives the relation that says it is the draft's.
pub fn compare(draft: &mut Draft, name: &str) -> Option<Relation> {
    let (mut actual, mut rows) = (Vec::new(), Vec::new());
    for (name, text) in READINGS {
        // The ids in these rows are open, and the relation does not look at them.
        let answer =
            evaluate(&parse(text).ok()?, &draft.store, draft.subject.dialect(), GENEROUS).ok()?;
        actual.push(draft.send(Statement::read(name, text.into(), Parameters::new()), &answer));
        rows.extend(answer.table.rows);
    }
    Some(Relation::SameGraph(Term::Sum(actual), draft.table(name, rows)))
}

/// Holds back the checks after it unless the engine has this graph. They were all made for it.
pub fn guard(dialects: &Dialects, store: &Store) -> Option<Check> {
    let script = &Script::default();
    let mut draft = Draft::new(Subject { dialects, store, script, options: GENEROUS });
    let assumptions = vec![compare(&mut draft, "loaded")?];
    Some(Check { oracle: "guard".into(), assumptions, ..draft.check })
}
