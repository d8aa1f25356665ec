//! Removes one trait from a query, and as little else as it can.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{Context, clauses, constants, edits, fold, is_as_fit, weight};
use crate::ast::Query;
use crate::fingerprint::each_part;
use crate::{Options, evaluate};

/// Only the least changes are evaluated.
const EDITS_COMPARED: usize = 5;

/// `None` if the query lacks the trait, or if no valid query can be made without it.
pub fn without_trait(query: &Query, need: &str, context: Context) -> Option<Query> {
    let mut query = fold(query);
    let mut left = places(&query, need);
    if left.is_empty() {
        return None;
    }
    while let Some(place) = left.last() {
        // A part that cannot lose the trait by itself goes with the one that holds it.
        let mut positions = place.iter().rev();
        query = positions.find_map(|at| least_edit(&query, *at, need, left.len(), context))?;
        left = places(&query, need);
    }
    Some(constants::unfold(&query))
}

fn places(query: &Query, need: &str) -> Vec<Vec<usize>> {
    let mut places = Vec::new();
    each_part(query, |place, traits| {
        places.extend(traits.telling.contains(need).then(|| place.to_vec()))
    });
    places
}

/// An edit after which fewer than `count` parts have the trait. One that keeps the answer is best,
/// and one that loses every row is worst, as no other fault can show then.
fn least_edit(
    query: &Query,
    position: usize,
    need: &str,
    count: usize,
    context: Context,
) -> Option<Query> {
    let Context { store, parameters, dialect } = context;
    let answer = |query: &Query| {
        let answer = evaluate(query, store, parameters, dialect, Options::default()).ok()?;
        Some((answer.table.rows, answer.graph))
    };
    let (before, unfolded) = (answer(query), constants::unfold(query));
    let is_fit = is_as_fit(&unfolded, dialect);
    let candidates = edits(query, position, context)
        .into_iter()
        .filter(clauses::is_complete)
        .map(|candidate| fold(&candidate))
        .filter(|candidate| places(candidate, need).len() < count)
        .sorted_by_cached_key(|candidate| Reverse(weight::of(candidate)))
        .filter(|candidate| is_fit(&constants::unfold(candidate)));
    let mut best = None;
    for candidate in candidates.take(EDITS_COMPARED) {
        let merit = match answer(&candidate) {
            after if after == before => return Some(candidate),
            Some((rows, graph)) => 1 + u8::from(!rows.is_empty() || graph.is_some()),
            None => 0,
        };
        if merit > best.as_ref().map_or(0, |(merit, _)| *merit) {
            best = Some((merit, candidate));
        }
    }
    best.map(|(_, candidate)| candidate)
}
