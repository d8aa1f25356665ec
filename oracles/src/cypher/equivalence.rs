//! Two writes that mean the same, each sent to the same graph, leave the same graph.
//!
//! This is sound where the outcome does not depend on the order of rows. The evaluator tells that,
//! except where the write calls a function of the engine. Each row must then touch only its own node.

use gdbfuzz_case::{Relation, Statement, Step, Term};
use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Cypher, Feature, dump};
use gdbfuzz_generators::Form;
use gdbfuzz_language::Openness;

use super::rewrite::{self, Filler};
use super::support::{
    CLAUSES, fresh_name, items, load_again, may_show_sign_of_nan, scope_of, spliced,
};
use crate::draft::{Draft, Subject};
use crate::oracle::{Need, Oracle, PLAIN, Stage};
use crate::rule::{Rule, RuleSet};

/// This is equivalent query rewriting, for writes.
pub const ORACLE: Oracle = Oracle {
    name: "equivalence",
    summary: "A write with a barrier, an empty FOREACH or a subquery in it leaves the same graph",
    needs: Some(Need::Dump),
    form: Form::Rewritable,
    stage: Stage::ChangesData,
    ..PLAIN
};

pub const RULES: RuleSet<Cypher> = RuleSet::new(
    &ORACLE,
    &[
        Rule::new("barrier", CLAUSES, |draft, site| insert(draft, site, rewrite::barrier)),
        Rule::new("where-true", CLAUSES, |draft, site| insert(draft, site, rewrite::where_true)),
        Rule::new("order-by", CLAUSES, |draft, site| insert(draft, site, rewrite::order_by)),
        Rule::new("empty-foreach", CLAUSES, |draft, site| insert(draft, site, empty_foreach)),
        Rule::new("call", CLAUSES, call),
    ],
);

fn insert(draft: &mut Draft<Cypher>, site: usize, filler: Filler) -> Option<()> {
    rewritten(draft, &rewrite::with_inserted(draft.subject, site, filler)?)
}

/// It writes nothing, but a planner must keep the reads before it apart from those after it.
fn empty_foreach(subject: Subject<Cypher>, scope: &gdbfuzz_cypher::Scope) -> Option<Vec<Clause>> {
    let (variable, list) = (fresh_name(subject.query, "never"), Expr::List(Vec::new()));
    let foreach =
        Clause::Foreach { variable, list, body: vec![Clause::Create(vec![Pattern::default()])] };
    (!scope.is_empty())
        .then(|| vec![foreach, Clause::With { projection: Projection::star(), filter: None }])
}

/// Moves the last clause, if it is a write, into a subquery.
fn call(draft: &mut Draft<Cypher>, site: usize) -> Option<()> {
    let clauses = draft.subject.clauses()?;
    let last = clauses.last().filter(|last| last.is_update() && site + 1 == clauses.len())?;
    let scope = scope_of(&clauses[..site]).filter(|scope| !scope.is_empty())?;
    let all = Clause::With { projection: items(scope.keys()), filter: None };
    let is_scoped = !draft.subject.dialect().has(Feature::CallSubquery);
    let body =
        Query::of((!is_scoped).then(|| all.clone()).into_iter().chain([last.clone()]).collect());
    let wrapped =
        Clause::Call { imports: is_scoped.then_some(Imports::All), body, mode: CallMode::Plain };
    rewritten(draft, &spliced(clauses, site..site + 1, &[all, wrapped]))
}

fn rewritten(draft: &mut Draft<Cypher>, variant: &Query) -> Option<()> {
    let Subject { original, parameters, .. } = draft.subject;
    let sides = [original, variant].map(|query| {
        vec![Statement { name: None, ..draft.statement("", query, parameters) }.into()]
    });
    same_graph(draft, variant, sides)
}

/// Expects both `sides` to leave the same graph. The first sends the subject, and the second `variant`.
pub(super) fn same_graph(
    draft: &mut Draft<Cypher>,
    variant: &Query,
    sides: [Vec<Step>; 2],
) -> Option<()> {
    let Subject { original, parameters, store, .. } = draft.subject;
    if !draft.subject.dialect().takes(variant) || may_show_sign_of_nan(draft.subject) {
        return None;
    }
    let first = draft.evaluate(original, parameters)?.ok()?;
    let second = draft.evaluate(variant, parameters)?.ok()?;
    let is_foreign =
        first.open.undetermined == Some(Openness::STAND_IN) && touches_own_node(original);
    if first.open.undetermined != second.open.undetermined
        || (first.open.undetermined.is_some() && !is_foreign)
    {
        return None;
    }
    draft.may_fail |= first.open.may_fail || second.open.may_fail;

    let mut graphs = Vec::new();
    for (side, steps) in ["original", "rewritten"].into_iter().zip(sides) {
        draft.check.steps.extend(steps);
        graphs.push(read_graph(draft, side));
        // Only the engine knows what such a write has left.
        if side == "original" || is_foreign {
            load_again(draft)?;
        }
    }
    let [left, right] = graphs.try_into().ok()?;
    draft.expect(Relation::SameGraph(left, right));
    let (before, after) = (&store?.graph, &second.store.as_ref()?.graph);
    let has_changed =
        (&after.nodes, &after.relationships) != (&before.nodes, &before.relationships);
    let changed = draft.table("changed", Vec::from_iter(has_changed.then(|| vec![true.into()])));
    draft.witness(changed);
    if !is_foreign {
        draft.store = second.store.map(std::borrow::Cow::Owned);
    }
    Some(())
}

fn read_graph(draft: &mut Draft<Cypher>, side: &str) -> Term {
    let mut terms = Vec::new();
    for step in dump::reading(draft.subject.dialect()).0 {
        if let Step::Statement(read) = step {
            let name = format!("{side}_{}", read.name.as_deref().unwrap_or_default());
            terms.push(Term::Named(name.clone()));
            draft.step(Statement { name: Some(name), ..read });
        }
    }
    Term::Sum(terms)
}

/// Whether it scans nodes, and sets one property of each or makes a node from it.
fn touches_own_node(query: &Query) -> bool {
    let [clauses] = &query.branches[..] else { return false };
    let [Clause::Match(scan), update] = &clauses[..] else { return false };
    let looks_around =
        query.any(|part| matches!(part, Part::Relationship(_) | Part::Expr(Expr::Subquery(..))));
    let is_local = match update {
        Clause::Set(items) => matches!(items[..], [SetItem::Property { .. }]),
        other => matches!(other, Clause::Create(_)),
    };
    is_local && scan.patterns.len() == 1 && !looks_around
}
