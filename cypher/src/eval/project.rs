//! WITH and RETURN: items, DISTINCT, ORDER BY, SKIP and LIMIT.

use std::cmp::Ordering;
use std::ops::Range;

use itertools::Itertools;

use super::compare::{firmly_ordered_all, identical, order};
use super::val::{Doubt, Val};
use super::{ErrorKind, Eval, Row, Run, failure, get};
use crate::ast::{Expr, Projection, SortItem};
use crate::check::{Reuse, reused_items};

pub(super) struct Output<'q> {
    pub rows: Vec<Row<'q>>,
    /// Whether ORDER BY fixes their order.
    pub ordered: bool,
    /// Where SKIP or LIMIT cut through ties: all the rows that could have come, and which did.
    pub uncut: Option<(Vec<Row<'q>>, Range<usize>)>,
}

impl<'q> Output<'q> {
    pub fn of(rows: Vec<Row<'q>>) -> Output<'q> {
        Output { rows, ordered: false, uncut: None }
    }
}

/// A row on its way through a projection. Its columns come last, after the earlier variables
/// that ORDER BY and WHERE can see.
struct Sorted<'q> {
    keys: Vec<Val>,
    row: Row<'q>,
}

impl<'q> Run<'q> {
    pub(super) fn project(
        &mut self,
        projection: &'q Projection,
        filter: Option<&'q Expr>,
        rows: Vec<Row<'q>>,
        kept: &Row<'q>,
    ) -> Eval<Output<'q>> {
        let starred = starred(projection, rows.first(), kept);
        let width = starred.len() + projection.items.len();
        let aggregates = projection.aggregates();
        let narrows = aggregates || projection.distinct;
        let mut rows = match aggregates {
            true => self.aggregate_rows(projection, &starred, rows, kept)?,
            false => self.plain_rows(projection, &starred, rows)?,
        };
        if narrows {
            rows.iter_mut().for_each(|row| keep_last(row, width));
            if projection.distinct {
                rows = self.distinct(rows)?;
            }
            rows.iter_mut().for_each(|row| drop(row.splice(..0, kept.iter().cloned())));
        }
        let later = projection.order.iter().map(|key| &key.expr).chain(filter);
        let reused =
            later.filter(|_| narrows).flat_map(|expr| reused_items(expr, &projection.items, true));
        let reused = reused.collect_vec();
        let mut output = match projection.order.is_empty() && !projection.cuts() {
            true => Output::of(rows),
            false => self.sort_and_cut(projection, &reused, rows, width)?,
        };
        if filter.is_some() {
            for mut row in std::mem::take(&mut output.rows) {
                if self
                    .reusing(projection, &reused, &mut row, |run, row| run.passes(filter, row))?
                {
                    output.rows.push(row);
                }
            }
        }
        output.rows.iter_mut().for_each(|row| keep_last(row, width));
        Ok(output)
    }

    fn plain_rows(
        &mut self,
        projection: &'q Projection,
        starred: &[&'q str],
        mut rows: Vec<Row<'q>>,
    ) -> Eval<Vec<Row<'q>>> {
        let mut columns = Row::new();
        for row in &mut rows {
            columns
                .extend(starred.iter().filter_map(|name| Some((*name, get(row, name)?.clone()))));
            for item in &projection.items {
                // Passing a variable on does not read it.
                let passed =
                    if let Expr::Variable(name) = &item.expr { get(row, name) } else { None };
                let value = passed.cloned().map_or_else(|| self.eval(&item.expr, row), Ok)?;
                columns.push((item.name().unwrap_or_default(), value));
            }
            self.spend(columns.len() / 4)?;
            row.append(&mut columns);
        }
        Ok(rows)
    }

    /// Runs `work` with the parts that repeat an item standing for that item's value in `row`.
    fn reusing<T>(
        &mut self,
        projection: &Projection,
        reused: &[Reuse<'q>],
        row: &mut Row<'q>,
        work: impl FnOnce(&mut Self, &mut Row<'q>) -> T,
    ) -> T {
        let (outer, first) = (self.known.len(), row.len() - projection.items.len());
        self.known.extend(reused.iter().map(|&(part, index)| (part, row[first + index].1.clone())));
        let result = work(self, row);
        self.known.truncate(outer);
        result
    }

    fn sort_and_cut(
        &mut self,
        projection: &'q Projection,
        reused: &[Reuse<'q>],
        rows: Vec<Row<'q>>,
        width: usize,
    ) -> Eval<Output<'q>> {
        let mut sorted = Vec::with_capacity(rows.len());
        for mut row in rows {
            let keys = self.reusing(projection, reused, &mut row, |run, row| {
                projection.order.iter().map(|key| run.eval(&key.expr, row)).collect::<Eval<_>>()
            })?;
            sorted.push(Sorted { keys, row });
        }
        // Rows that pass one by one are in any order already, or in that of a search.
        if projection.distinct || projection.aggregates() {
            self.shuffle(&mut sorted);
        }
        sorted.sort_by(|left, right| compare(&projection.order, left, right));
        let ties = ties(&projection.order, &sorted);
        let skip = self.row_count(projection.skip.as_ref())?.unwrap_or(0).min(sorted.len());
        let limit = self.row_count(projection.limit.as_ref())?.unwrap_or(usize::MAX);
        let window = skip..skip.saturating_add(limit).min(sorted.len());
        let mut rows = sorted.into_iter().map(|each| each.row).collect_vec();
        let (mut ordered, mut is_open) = (!projection.order.is_empty(), false);
        let (mut reach, mut doubted) = (window.clone(), Vec::new());
        let overlaps = |tie: &Range<usize>| tie.start.max(window.start) < tie.end.min(window.end);
        for tie in ties.into_iter().filter(|tie| tie.len() > 1 && overlaps(tie)) {
            let differing = differing_slots(&rows[tie.clone()]);
            let shows = differing.last().is_some_and(|slot| slot + width >= rows[tie.start].len());
            ordered &= !shows;
            if tie.start < window.start || tie.end > window.end {
                is_open |= shows;
                reach = reach.start.min(tie.start)..reach.end.max(tie.end);
                doubted.extend(tie.cartesian_product(differing));
            }
        }
        let uncut = is_open.then(|| {
            let mut uncut = rows[reach.clone()].to_vec();
            uncut.iter_mut().for_each(|row| keep_last(row, width));
            (uncut, window.start - reach.start..window.end - reach.start)
        });
        for (index, slot) in doubted {
            rows[index][slot].1 = rows[index][slot]
                .1
                .clone()
                .doubted(Doubt::Choice("SKIP or LIMIT cuts through tied rows"));
        }
        Ok(Output { rows: rows.drain(window).collect(), ordered, uncut })
    }

    pub(super) fn row_count(&mut self, count: Option<&'q Expr>) -> Eval<Option<usize>> {
        let Some(count) = count else { return Ok(None) };
        let count = self.eval(count, &mut Row::new())?;
        match self.observed(&count) {
            Val::Int(count @ 0..) => Ok(Some(usize::try_from(*count).unwrap_or(usize::MAX))),
            _ => failure(
                ErrorKind::SyntaxError,
                "SKIP and LIMIT take an integer that is not negative",
            ),
        }
    }
}

/// The variables that `*` stands for, in the order of their columns.
fn starred<'q>(projection: &Projection, row: Option<&Row<'q>>, kept: &Row) -> Vec<&'q str> {
    let Some(row) = row.filter(|_| projection.star) else { return Vec::new() };
    let is_named = |name: &str| projection.items.iter().any(|item| item.name() == Some(name));
    let names = row.iter().map(|(name, _)| *name);
    names.filter(|name| get(kept, name).is_none() && !is_named(name)).sorted().dedup().collect()
}

fn keep_last(row: &mut Row, width: usize) {
    row.drain(..row.len() - width);
}

fn compare(keys: &[SortItem], left: &Sorted, right: &Sorted) -> Ordering {
    let mut orderings = keys
        .iter()
        .zip(left.keys.iter().zip(&right.keys))
        .map(|(key, (a, b))| if key.descending { order(b, a) } else { order(a, b) });
    orderings.find(|ordering| ordering.is_ne()).unwrap_or(Ordering::Equal)
}

/// The runs of rows whose order among themselves is open. If some keys have no firm order, that
/// is all of them.
fn ties(keys: &[SortItem], sorted: &[Sorted]) -> Vec<Range<usize>> {
    let is_firm =
        (sorted.windows(2)).all(|pair| firmly_ordered_all(pair[0].keys.iter().zip(&pair[1].keys)));
    let runs = sorted.chunk_by(|left, right| !is_firm || compare(keys, left, right).is_eq());
    let range = |end: &mut usize, run: &[Sorted]| {
        *end += run.len();
        Some(*end - run.len()..*end)
    };
    runs.scan(0, range).collect()
}

/// The places in which rows of one shape do not all hold the same value.
pub(super) fn differing_slots(rows: &[Row]) -> Vec<usize> {
    let differs =
        |&slot: &usize| !rows[1..].iter().all(|row| identical(&row[slot].1, &rows[0][slot].1));
    (0..rows[0].len()).filter(differs).collect()
}
