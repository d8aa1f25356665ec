//! Smaller queries, for the reducer.
//!
//! Every candidate is strictly lighter than the query that it came from, so a reduction ends. The
//! weights also rank the ways of saying one thing, so the failures of one fault end up alike.

mod clauses;
mod expressions;
mod patterns;
mod repair;
mod values;
mod variants;
mod weight;
mod zoom;

use std::mem::discriminant;

use gdbfuzz_graph::{Parameters, Value};
use itertools::Itertools;

pub use crate::constants::{fold, inline_parameters, map_scalars, scalars};
pub use repair::without_trait;
pub use values::{by_rank, simpler_values};

use crate::ast::{Clause, Expr, Part, PartMut, Query, Walk};
use crate::{Dialect, Store, constants, validate};

/// What a query runs on. Its expressions are replaced with the values that they take there.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub store: &'a Store,
    pub parameters: &'a Parameters,
    pub dialect: &'a Dialect,
}

/// A part of a query that can be made smaller.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    position: usize,
    pub is_expression: bool,
}

/// Clauses and patterns come first, from last to first, since a later clause holds on to the
/// variables of earlier ones. Then expressions, outermost first.
pub fn sites(query: &Query) -> Vec<Site> {
    let query = fold(query);
    let parts = query.parts().into_iter().enumerate();
    let mut sites: Vec<_> = parts
        .map(|(position, part)| {
            let order = match part {
                Part::Query(_) | Part::Clauses(_) => (0, position),
                Part::Expr(_) => (2, position),
                _ => (1, usize::MAX - position),
            };
            (order, Site { position, is_expression: matches!(part, Part::Expr(_)) })
        })
        .collect();
    sites.sort_by_key(|(order, _)| *order);
    sites.into_iter().map(|(_, site)| site).collect()
}

/// The queries that are one change smaller at `site`, the lightest first. If `query` is valid and
/// the dialect takes it, the same holds for them.
pub fn smaller(query: &Query, site: Site, context: Context) -> Vec<Query> {
    let is_fit = is_as_fit(query, context.dialect);
    let query = fold(query);
    let limit = weight::of(&query);
    edits(&query, site.position, context)
        .into_iter()
        .filter(clauses::is_complete)
        .map(|candidate| fold(&candidate))
        .map(|candidate| (weight::of(&candidate), candidate))
        .filter(|(weight, _)| *weight < limit)
        .sorted_by(|(left, _), (right, _)| left.cmp(right))
        .map(|(_, candidate)| constants::unfold(&candidate))
        .dedup()
        .filter(is_fit)
        .collect()
}

/// Tests that a candidate is valid if `query` is, and that the dialect takes it if it takes `query`.
fn is_as_fit(query: &Query, dialect: &Dialect) -> impl Fn(&Query) -> bool {
    let (is_valid, is_taken) = (validate(query).is_ok(), dialect.takes(query));
    move |candidate| {
        (!is_valid || validate(candidate).is_ok()) && (!is_taken || dialect.takes(candidate))
    }
}

fn edits(query: &Query, position: usize, context: Context) -> Vec<Query> {
    macro_rules! in_place {
        ($Kind:ident, $replacements:expr) => {
            Vec::from_iter($replacements.into_iter().filter_map(|replacement| {
                query.edit(position, |part| match part {
                    PartMut::$Kind(slot) => Some(*slot = replacement),
                    _ => None,
                })
            }))
        };
    }
    let parts = query.parts();
    let mut edits = match parts[position] {
        Part::Query(inner) => in_place!(Query, clauses::of_query(inner)),
        Part::Clauses(list) => in_place!(Clauses, clauses::of_list(list)),
        Part::Clause(clause) => in_place!(Clause, clauses::of_clause(clause)),
        Part::Pattern(pattern) => in_place!(Pattern, patterns::of_pattern(pattern)),
        Part::Node(node) => in_place!(Node, patterns::of_node(node)),
        Part::Relationship(link) => in_place!(Relationship, patterns::of_relationship(link)),
        Part::Expr(expr) => {
            let mut constants = zoom::constants_for(query, position, context);
            let is_list = |expr: &Expr| {
                matches!(expr, Expr::List(_) | Expr::Literal(Value::List(_) | Value::Null))
            };
            let mut simpler = expressions::of_expr(expr);
            // UNWIND takes anything, but an engine may have faults of its own with what is no list.
            if matches!(
                parts[position - 1],
                Part::Clause(Clause::Unwind { .. } | Clause::Foreach { .. })
            ) {
                simpler.retain(|simpler| {
                    is_list(simpler)
                        || discriminant(simpler) == discriminant(expr)
                            && !matches!(expr, Expr::Literal(_))
                });
                constants.retain(is_list);
            }
            simpler.extend(zoom::pinned(query, position, context));
            simpler.extend(zoom::pickers(query, position, context));
            let mut edits = in_place!(Expr, simpler);
            for constant in constants {
                edits.extend(in_place!(Expr, [constant.clone()]));
                let everywhere = |query: &Query| expressions::replaced(query, expr, &constant);
                edits.push(clauses::keeping_names(query, everywhere));
            }
            edits
        }
    };
    edits.extend(zoom::onto(query, position));
    edits
}

#[cfg(test)]
mod tests;
