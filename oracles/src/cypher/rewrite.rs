//! Most of these put a clause in that passes every row on, but that a planner has to work around.

use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Cypher, Feature, Restriction, Scope};

use super::support::{
    CLAUSES, PARTS, filters_rows, fresh_name, items, scope_of, shows_every_variable, spliced,
};
use crate::draft::{Draft, Subject};
use crate::rewrite;
use crate::rule::{Rule, RuleSet, Sites};

pub const RULES: RuleSet<Cypher> = RuleSet::new(
    &rewrite::ORACLE,
    &[
        Rule::new("with-star", CLAUSES, |draft, site| insert(draft, site, with_star)),
        Rule::new("unwind-one", CLAUSES, |draft, site| insert(draft, site, unwind_one)),
        Rule::new("barrier", CLAUSES, |draft, site| insert(draft, site, barrier)),
        Rule::new("order-by", CLAUSES, |draft, site| insert(draft, site, order_by)),
        Rule::new("skip-none", CLAUSES, |draft, site| insert(draft, site, skip_none)),
        Rule::new("dead-optional", CLAUSES, |draft, site| insert(draft, site, dead_optional)),
        Rule::new("where-true", CLAUSES, |draft, site| insert(draft, site, where_true)),
        Rule::new("swapped-clauses", CLAUSES, swapped),
        Rule::new("later-filter", CLAUSES, later_filter),
        Rule::new("call", CLAUSES, call),
        Rule::new("dead-union", Sites::Whole, dead_union),
        Rule::new("case", PARTS, case),
        Rule::new("de-morgan", PARTS, de_morgan),
        Rule::new("counting", Sites::Whole, counting),
        Rule::new("no-hints", Sites::Whole, |draft, _| draft.same_rows(draft.subject.query)),
    ],
);

/// Makes clauses that pass every row on.
pub(super) type Filler = fn(Subject<Cypher>, &Scope) -> Option<Vec<Clause>>;

/// The subject with the filler's clauses before clause `site`.
pub(super) fn with_inserted(
    subject: Subject<Cypher>,
    site: usize,
    filler: Filler,
) -> Option<Query> {
    let clauses = subject.clauses()?;
    Some(spliced(clauses, site..site, &filler(subject, &scope_of(clauses.get(..site)?)?)?))
}

fn insert(draft: &mut Draft<Cypher>, site: usize, filler: Filler) -> Option<()> {
    draft.same_rows(&with_inserted(draft.subject, site, filler)?)
}

pub(super) fn where_true(_: Subject<Cypher>, scope: &Scope) -> Option<Vec<Clause>> {
    (!scope.is_empty()).then(|| {
        vec![Clause::With { projection: Projection::star(), filter: Some(Expr::of(true)) }]
    })
}

/// Two sources of rows make a join, in either order. A pattern inside an expression would bind a
/// variable of its own on one side only.
fn swapped(draft: &mut Draft<Cypher>, site: usize) -> Option<()> {
    let clauses = draft.subject.clauses()?;
    let [first, second] = clauses.get(site..site + 2)? else { return None };
    let joins = |clause: &Clause| {
        (matches!(clause, Clause::Unwind { .. })
            || matches!(clause, Clause::Match(_)) && filters_rows(clause))
            && !clause.any(|part| {
                matches!(part, Part::Expr(Expr::Subquery(..) | Expr::PatternComprehension { .. }))
            })
    };
    if !joins(first) || !joins(second) || shows_every_variable(draft.subject.query) {
        return None;
    }
    draft.same_rows(&spliced(clauses, site..site + 2, &[second.clone(), first.clone()]))
}

fn with(projection: Projection) -> Clause {
    Clause::With { projection, filter: None }
}

/// This is sound wherever there is a variable for `*` to stand for.
fn with_star(_: Subject<Cypher>, scope: &Scope) -> Option<Vec<Clause>> {
    (!scope.is_empty()).then(|| vec![with(Projection::star())])
}

/// Only a list of one item keeps each row once. The new variable must not reach a result.
fn unwind_one(subject: Subject<Cypher>, _: &Scope) -> Option<Vec<Clause>> {
    let (list, variable) = (Expr::List(vec![Expr::of(1)]), fresh_name(subject.query, "once"));
    (!shows_every_variable(subject.query)).then(|| vec![Clause::Unwind { list, variable }])
}

/// Packs every variable into one map. A grouping key would lose the rows of an empty group, and
/// a bare `collect(x)` would lose the nulls.
pub(super) fn barrier(subject: Subject<Cypher>, scope: &Scope) -> Option<Vec<Clause>> {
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
pub(super) fn order_by(subject: Subject<Cypher>, scope: &Scope) -> Option<Vec<Clause>> {
    let skip = subject.dialect().restricts(Restriction::OrderInWithNeedsCut).then(|| Expr::of(0));
    let order = vec![SortItem { expr: Expr::variable(scope.keys().next()?), descending: true }];
    Some(vec![with(Projection { order, skip, ..items(scope.keys()) })])
}

/// SKIP 0 takes nothing away, but a planner cannot move filters across it.
fn skip_none(_: Subject<Cypher>, scope: &Scope) -> Option<Vec<Clause>> {
    (!scope.is_empty())
        .then(|| vec![with(Projection { skip: Some(Expr::of(0)), ..items(scope.keys()) })])
}

/// An OPTIONAL MATCH that finds nothing keeps each row once. The WITH drops its variable again.
fn dead_optional(subject: Subject<Cypher>, scope: &Scope) -> Option<Vec<Clause>> {
    let patterns = vec![Pattern::of(NodePattern::named(&fresh_name(subject.query, "nothing")))];
    let dead =
        Match { optional: true, patterns, filter: Some(Expr::of(false)), ..Match::default() };
    (!scope.is_empty()).then(|| vec![Clause::Match(dead), with(items(scope.keys()))])
}

/// This is sound where the WHERE only drops rows.
fn later_filter(draft: &mut Draft<Cypher>, site: usize) -> Option<()> {
    let clauses = draft.subject.clauses()?;
    let clause = clauses.get(site).filter(|clause| filters_rows(clause))?;
    let later =
        Clause::With { projection: Projection::star(), filter: Some(clause.filter()?.clone()) };
    draft.same_rows(&spliced(clauses, site..site + 1, &[clause.filtered(None), later]))
}

/// MATCH and UNWIND work row by row, as a CALL does. It must have a new variable to return.
fn call(draft: &mut Draft<Cypher>, site: usize) -> Option<()> {
    let clauses = draft.subject.clauses()?;
    let clause =
        clauses.get(site).filter(|it| matches!(it, Clause::Match(_) | Clause::Unwind { .. }))?;
    let (before, after) = (scope_of(&clauses[..site])?, scope_of(&clauses[..=site])?);
    let returned = items(after.keys().filter(|name| !before.contains_key(*name)));
    if returned.items.is_empty() {
        return None;
    }
    let scoped = !draft.subject.dialect().has(Feature::CallSubquery);
    let opening = (!scoped && !before.is_empty()).then(|| with(items(before.keys())));
    let body =
        Query::of(opening.into_iter().chain([clause.clone(), Clause::Return(returned)]).collect());
    let wrapped =
        Clause::Call { imports: scoped.then_some(Imports::All), body, mode: CallMode::Plain };
    draft.same_rows(&spliced(clauses, site..site + 1, &[wrapped]))
}

/// UNION ALL with a branch that has no rows. The branch has no aggregate, which would make one.
fn dead_union(draft: &mut Draft<Cypher>, _: usize) -> Option<()> {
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
fn case(draft: &mut Draft<Cypher>, site: usize) -> Option<()> {
    let query = draft.subject.query;
    let must_match = query.any(|part| {
        matches!(part, Part::Clause(clause) if clause.projection().is_some_and(|it| {
            !clause.distributes() && it.order.iter().any(|key| !matches!(key.expr, Expr::Variable(_)))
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
        if matches!(expr, Expr::Pattern(_)) {
            return None;
        }
        let arms = vec![(Expr::of(false), Expr::NULL)];
        *expr = Expr::Case { subject: None, arms, otherwise: Some(Box::new(expr.clone())) };
        Some(())
    })?;
    // Inside a CASE, the test beside a shortest path no longer keeps equal ends from it.
    if query.any(|part| matches!(part, Part::Pattern(it) if it.shortest.is_some())) {
        return None;
    }
    draft.same_rows(&wrapped)
}

/// De Morgan's laws hold with null too.
fn de_morgan(draft: &mut Draft<Cypher>, site: usize) -> Option<()> {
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

/// This is sound if the RETURN lists its rows one for one. `count(*)` alone always gives one row.
fn counting(draft: &mut Draft<Cypher>, _: usize) -> Option<()> {
    let (last, before) = draft.subject.clauses()?.split_last()?;
    if !matches!(last, Clause::Return(_)) || !last.distributes() {
        return None;
    }
    let counted = Query::of([before, &[Clause::returning([Expr::CountStar])]].concat());
    rewrite::check_count(draft, draft.subject.original, &counted)
}
