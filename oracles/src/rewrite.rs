//! Rewrites that change how a query is planned and nothing of what it returns.

use gdbfuzz_case::{Relation, Term};
use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Feature, Restriction, Scope};
use gdbfuzz_generators::Form;

use crate::oracle::{Oracle, Rule, Sites, Stage};
use crate::support::draft::{Draft, Subject};
use crate::support::edits::{fresh_name, items, scope_of, spliced};
use crate::support::soundness::{distributes, filters_rows, shows_every_variable};

pub const ORACLE: Oracle = Oracle {
    name: "rewrite",
    summary: "Rewrites that change nothing: barriers, wrappers, dead branches, counting",
    uses_evaluator: false,
    form: Form::Read,
    stage: Stage::Reads,
    rules: &[
        Rule::new("with-star", Sites::Clauses, |draft, site| insert(draft, site, with_star)),
        Rule::new("unwind-one", Sites::Clauses, |draft, site| insert(draft, site, unwind_one)),
        Rule::new("barrier", Sites::Clauses, |draft, site| insert(draft, site, barrier)),
        Rule::new("order-by", Sites::Clauses, |draft, site| insert(draft, site, order_by)),
        Rule::new("skip-none", Sites::Clauses, |draft, site| insert(draft, site, skip_none)),
        Rule::new("dead-optional", Sites::Clauses, |draft, site| {
            insert(draft, site, dead_optional)
        }),
        Rule::new("later-filter", Sites::Clauses, later_filter),
        Rule::new("call", Sites::Clauses, call),
        Rule::new("dead-union", Sites::Whole, dead_union),
        Rule::new("case", Sites::Parts, case),
        Rule::new("de-morgan", Sites::Parts, de_morgan),
        Rule::new("counting", Sites::Whole, counting),
        Rule::new("no-hints", Sites::Whole, |draft, _| draft.same_rows(draft.subject.query)),
    ],
};

/// Puts clauses that pass every row on before clause `site`.
fn insert(
    draft: &mut Draft,
    site: usize,
    make: fn(Subject, &Scope) -> Option<Vec<Clause>>,
) -> Option<()> {
    let clauses = draft.subject.clauses()?;
    let new = make(draft.subject, &scope_of(clauses.get(..site)?)?)?;
    draft.same_rows(&spliced(clauses, site..site, &new))
}

fn with(projection: Projection) -> Clause {
    Clause::With { projection, filter: None }
}

/// Sound wherever there is a variable for `*` to stand for.
fn with_star(_: Subject, scope: &Scope) -> Option<Vec<Clause>> {
    (!scope.is_empty()).then(|| vec![with(Projection::star())])
}

/// Only a list of one item keeps each row once. The new variable must not reach a result.
fn unwind_one(subject: Subject, _: &Scope) -> Option<Vec<Clause>> {
    let (list, variable) = (Expr::List(vec![Expr::of(1)]), fresh_name(subject.query, "once"));
    (!shows_every_variable(subject.query)).then(|| vec![Clause::Unwind { list, variable }])
}

/// Packs every variable into one map. A grouping key would lose the rows of an empty group, and
/// a bare `collect(x)` would lose the nulls.
fn barrier(subject: Subject, scope: &Scope) -> Option<Vec<Clause>> {
    let [all, one] = ["packed", "single"].map(|stem| fresh_name(subject.query, stem));
    let packed = Expr::Map(scope.keys().map(|name| (name.clone(), Expr::variable(name))).collect());
    let unpacked = scope.keys().map(|name| Expr::variable(&one).property(name).aliased(name));
    (!scope.is_empty()).then(|| {
        vec![
            with(Projection::of([Expr::call("collect", [packed]).aliased(&all)])),
            Clause::Unwind { list: Expr::variable(&all), variable: one.clone() },
            with(Projection::of(unpacked)),
        ]
    })
}

/// Every value can be sorted, and rows are compared as bags.
fn order_by(subject: Subject, scope: &Scope) -> Option<Vec<Clause>> {
    let skip = subject.dialect().restricts(Restriction::OrderInWithNeedsCut).then(|| Expr::of(0));
    let order = vec![SortItem { expr: Expr::variable(scope.keys().next()?), descending: true }];
    Some(vec![with(Projection { order, skip, ..items(scope.keys()) })])
}

/// A cut that takes nothing away, but that filters cannot be moved across.
fn skip_none(_: Subject, scope: &Scope) -> Option<Vec<Clause>> {
    (!scope.is_empty())
        .then(|| vec![with(Projection { skip: Some(Expr::of(0)), ..items(scope.keys()) })])
}

/// An OPTIONAL MATCH that finds nothing keeps each row once. The WITH drops its variable again.
fn dead_optional(subject: Subject, scope: &Scope) -> Option<Vec<Clause>> {
    let patterns = vec![Pattern::of(NodePattern::named(&fresh_name(subject.query, "nothing")))];
    let dead = Match { optional: true, patterns, filter: Some(Expr::of(false)), hints: Vec::new() };
    (!scope.is_empty()).then(|| vec![Clause::Match(dead), with(items(scope.keys()))])
}

/// Sound where the WHERE only drops rows.
fn later_filter(draft: &mut Draft, site: usize) -> Option<()> {
    let clauses = draft.subject.clauses()?;
    let clause = clauses.get(site).filter(|clause| filters_rows(clause))?;
    let later =
        Clause::With { projection: Projection::star(), filter: Some(clause.filter()?.clone()) };
    draft.same_rows(&spliced(clauses, site..site + 1, &[clause.filtered(None), later]))
}

/// MATCH and UNWIND work row by row, as a CALL does. It must have a new variable to return.
fn call(draft: &mut Draft, site: usize) -> Option<()> {
    let clauses = draft.subject.clauses()?;
    let clause =
        clauses.get(site).filter(|it| matches!(it, Clause::Match(_) | Clause::Unwind { .. }))?;
    let (before, after) = (scope_of(&clauses[..site])?, scope_of(&clauses[..=site])?);
    let returned = items(after.keys().filter(|name| !before.contains_key(*name)));
    (!returned.items.is_empty()).then_some(())?;
    let scoped = !draft.subject.dialect().has(Feature::CallSubquery);
    let opening = (!scoped && !before.is_empty()).then(|| with(items(before.keys())));
    let body =
        Query::of(opening.into_iter().chain([clause.clone(), Clause::Return(returned)]).collect());
    let wrapped = Clause::Call { imports: scoped.then_some(Imports::All), body };
    draft.same_rows(&spliced(clauses, site..site + 1, &[wrapped]))
}

/// UNION ALL with a branch that has no rows. The branch has no aggregate, which would make one.
fn dead_union(draft: &mut Draft, _: usize) -> Option<()> {
    let clauses = draft.subject.clauses()?;
    let returned = clauses.last()?.projection().filter(|projection| !projection.star)?;
    let nulls = returned.items.iter().map(|item| Some(Expr::NULL.aliased(item.name()?)));
    let dead = vec![
        Clause::Unwind { list: Expr::List(Vec::new()), variable: "nothing".into() },
        Clause::Return(Projection::of(nulls.collect::<Option<Vec<_>>>()?)),
    ];
    draft.same_rows(&Query { branches: vec![dead, clauses.to_vec()], union_all: true })
}

/// Puts a clause's filter or list, or an operand, in the live branch of a CASE. Aggregates and
/// sort keys must match the projection to the letter, so queries that have them are left alone.
fn case(draft: &mut Draft, site: usize) -> Option<()> {
    let query = draft.subject.query;
    let must_match = query.any(|part| {
        matches!(part, Part::Clause(clause) if clause.projection().is_some_and(|it| {
            !distributes(clause) && it.order.iter().any(|key| !matches!(key.expr, Expr::Variable(_)))
        }))
    });
    let wrapped = query.edit(site, |part| {
        let expr = match part {
            PartMut::Clause(Clause::Match(Match { filter, .. }) | Clause::With { filter, .. }) => {
                filter.as_mut()?
            }
            PartMut::Clause(Clause::Unwind { list, .. }) => list,
            PartMut::Expr(Expr::Binary(_, operand, _)) if !must_match && !operand.aggregates() => {
                operand
            }
            _ => return None,
        };
        (!matches!(expr, Expr::Pattern(_))).then_some(())?;
        let arms = vec![(Expr::of(false), Expr::NULL)];
        *expr = Expr::Case { subject: None, arms, otherwise: Some(Box::new(expr.clone())) };
        Some(())
    })?;
    // Inside a CASE, the test beside a shortest path no longer keeps equal ends from it.
    (!query.any(|part| matches!(part, Part::Pattern(it) if it.shortest.is_some()))).then_some(())?;
    draft.same_rows(&wrapped)
}

/// De Morgan's laws hold with null too.
fn de_morgan(draft: &mut Draft, site: usize) -> Option<()> {
    let not = |expr: &Expr| expr.clone().unary(UnaryOp::Not);
    let turned = draft.subject.query.edit(site, |part| {
        let PartMut::Expr(expr) = part else { return None };
        *expr = match expr {
            Expr::Binary(BinaryOp::And, left, right) => {
                not(&not(left).binary(BinaryOp::Or, not(right)))
            }
            Expr::Binary(BinaryOp::Or, left, right) => {
                not(&not(left).binary(BinaryOp::And, not(right)))
            }
            _ => return None,
        };
        Some(())
    })?;
    draft.same_rows(&turned)
}

/// Sound if the RETURN lists its rows one for one. `count(*)` alone always gives one row.
fn counting(draft: &mut Draft, _: usize) -> Option<()> {
    let (last, before) = draft.subject.clauses()?.split_last()?;
    (matches!(last, Clause::Return(_)) && distributes(last)).then_some(())?;
    let listed = draft.read("listed", draft.subject.original)?;
    let counted = draft
        .read("counted", &Query::of([before, &[Clause::returning([Expr::CountStar])]].concat()))?;
    draft.witness(listed.clone());
    draft.expect(Relation::Equal(counted, Term::Count(Box::new(listed))));
    Some(())
}
