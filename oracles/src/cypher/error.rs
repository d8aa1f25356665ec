//! There is one rule for each kind of error that the evaluator knows to be due.

use gdbfuzz_case::Relation;
use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Cypher, Due, due_error, shrink};
use itertools::Itertools;

use crate::draft::{Draft, Subject};
use crate::error;
use crate::rule::{Rule, RuleSet, Sites};

const MOST_LOOKUPS: usize = 3;

pub const RULES: RuleSet<Cypher> = RuleSet::new(
    &error::ORACLE,
    &[
        Rule::new("division-by-zero", Sites::Whole, |draft, _| fails(draft, Due::DivisionByZero)),
        Rule::new("overflow", Sites::Whole, |draft, _| fails(draft, Due::Overflow)),
        Rule::new("impossible-date", Sites::Whole, |draft, _| fails(draft, Due::NoSuchDate)),
        Rule::new("impossible-time", Sites::Whole, |draft, _| fails(draft, Due::NoSuchTime)),
        Rule::new("zero-step", Sites::Whole, |draft, _| fails(draft, Due::ZeroStep)),
        Rule::new("connected-node", Sites::Whole, |draft, _| fails(draft, Due::ConnectedNode)),
        Rule::new("constraint", Sites::Whole, |draft, _| fails(draft, Due::Constraint)),
        Rule::new("out-of-scope", Sites::Whole, |draft, _| fails(draft, Due::OutOfScope)),
    ],
);

fn fails(draft: &mut Draft<Cypher>, due: Due) -> Option<()> {
    let Subject { original, store, parameters, options, .. } = draft.subject;
    if due_error(original, store?, parameters, draft.subject.dialect(), options)? != due {
        return None;
    }
    error::check(draft)?;
    if due == Due::Constraint {
        keys_are_kept(draft)?;
    }
    Some(())
}

/// Undoing a write must not take a key out of its index, which a scan would not show.
fn keys_are_kept(draft: &mut Draft<Cypher>) -> Option<()> {
    let Subject { original, store, parameters, .. } = draft.subject;
    let named = shrink::scalars(original, parameters);
    let lookups = store?.unique_keys().into_iter().cartesian_product(&named).filter(
        |((label, key), value)| {
            store.iter().flat_map(|it| it.graph.nodes.values()).any(|node| {
                node.labels.contains(*label) && node.properties.get(*key) == Some(value)
            })
        },
    );
    for (((label, key), value), at) in lookups.zip(0..MOST_LOOKUPS) {
        let node =
            NodePattern { labels: Some(LabelExpr::Name(label.into())), ..NodePattern::named("n") };
        let held = Expr::variable("n").property(key);
        let test = held.clone().binary(BinaryOp::Equal, Expr::of(value.clone()));
        let query = Query::of(vec![
            Clause::matching([Pattern::of(node)], Some(test)),
            Clause::returning([held]),
        ]);
        if let Some(found) = draft.read(&format!("found{at}"), &query) {
            let holder = draft.table(&format!("holder{at}"), vec![vec![value.clone()]]);
            draft.expect(Relation::Equal(found, holder));
        }
    }
    Some(())
}
