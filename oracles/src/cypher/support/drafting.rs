//! What is particular to a draft in Cypher.

use std::collections::BTreeSet;

use gdbfuzz_case::{Relation, Side, Statement, Step, Tolerance};
use gdbfuzz_cypher::ast::{Clause, Query, Walk};
use gdbfuzz_cypher::{Cypher, Dialect, Store, dump, load, validate};
use gdbfuzz_graph::{KEY, Parameters, Value};
use gdbfuzz_language::Dialects;

use super::soundness::hints_can_be_followed;
use crate::draft::{Draft, Drafting, Subject};
use crate::rule::Sites;

/// A clause of a query without UNION.
pub const CLAUSES: Sites<Cypher> =
    Sites::Places(|it: &Query| it.branches.first().map_or(0, Vec::len));
/// A position in the walk of the tree.
pub const PARTS: Sites<Cypher> = Sites::Places(|query: &Query| query.parts().len());

impl Drafting for Cypher {
    const COMPARES_ORDER: bool = false;
    const SCAN: &str = "MATCH (n) RETURN n AS c0";

    /// The checks that write come last on each graph, so a second engine can do without them.
    fn side_of_writes(_: &Dialects<Cypher>) -> Side {
        Side::Main
    }

    fn can_read_graph(dialect: &Dialect) -> bool {
        dump::can_read(dialect)
    }

    fn compare_graph(draft: &mut Draft<Cypher>, table: &str) -> Option<Relation> {
        let (steps, actual) = dump::reading(draft.subject.dialect());
        draft.check.steps.extend(steps);
        let rows = dump::rows(&draft.store.as_ref()?.graph, draft.subject.dialect());
        Some(Relation::SameGraph(actual, draft.table(table, rows)))
    }

    fn tolerance(subject: Subject<Cypher>) -> Tolerance {
        let list_order = subject.query.has_unordered_list();
        Tolerance { list_order, ..dump::tolerance(subject.dialect()) }
    }

    fn has_departures(dialect: &Dialect) -> bool {
        !dialect.departures.is_empty()
    }

    fn is_in_dialect(query: &Query, dialect: &Dialect) -> bool {
        dialect.takes(query)
    }

    fn can_follow_hints(query: &Query, store: &Store) -> bool {
        hints_can_be_followed(query, store)
    }

    fn is_deterministic(query: &Query, dialect: &Dialect) -> bool {
        validate(query).is_ok() && query.is_deterministic(dialect)
    }
}

impl<'a> Subject<'a, Cypher> {
    /// The clauses of a query without UNION.
    pub(crate) fn clauses(&self) -> Option<&'a [Clause]> {
        match self.query.branches.as_slice() {
            [only] => Some(only),
            _ => None,
        }
    }
}

impl Draft<'_, Cypher> {
    /// Expects `variant` to return the rows of the subject.
    pub(crate) fn same_rows(&mut self, variant: &Query) -> Option<()> {
        if variant == self.subject.original {
            return None;
        }
        let rewritten = self.read("rewritten", variant)?;
        let original = self.read("original", self.subject.original)?;
        self.expect_equal(original, rewritten);
        Some(())
    }
}

/// Empties the database, and gives it the subject's graph again.
pub fn load_again(draft: &mut Draft<Cypher>) -> Option<()> {
    let (store, dialect) = (draft.subject.store?, draft.subject.dialect());
    let keys = store
        .graph
        .nodes
        .values()
        .map(|node| node.properties.get(KEY).filter(|it| matches!(it, Value::Integer(_))));
    let statements = if dialect.iteration.load_by_parameters
        && keys.clone().all(|key| key.is_some())
        && BTreeSet::from_iter(keys).len() == store.graph.nodes.len()
    {
        load::by_parameters(&store.graph)
    } else {
        Vec::from_iter(load::literal_of(store).map(|query| (query, Parameters::new())))
    };
    draft.step(Step::Clear);
    for (query, parameters) in statements {
        draft.step(Statement::write(dialect.spell(query), parameters));
    }
    Some(())
}
