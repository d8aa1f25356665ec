//! How two right answers to a statement may differ, going by its text alone.

use std::collections::BTreeSet;

use gdbfuzz_case::{Statement, Tolerance};
use gdbfuzz_language::live::cause::{CUT, IDS, LIST_ORDER, PATH, SERVER, STORED};
use gdbfuzz_language::live::words::{self, Words, pattern};
use gdbfuzz_language::live::{Latitude, Rows, mentions};

use super::doubts::{Doubts, volatile};
use super::ranking::{self, Context};
use crate::ast::*;
use crate::{Dialect, parse_query};

/// The evaluator trusts so many digits of a float that was rounded on the way.
const TRUSTED_DIGITS: u8 = 10;

static ABOUT_THE_SERVER: Words =
    Words::new(|| pattern(r"^\s*show\b|\b(dbms\.|db\.(info|stats|ping)\b)"));
static CUTS: Words = Words::new(|| pattern(r"(^|[^.$\w])(limit|skip|offset)\s+[\w$(]"));
static SORTS: Words = Words::new(|| pattern(r"\border\s+by\b"));
static UNORDERED: Words = Words::new(|| pattern(r"\b(collect|labels|keys)\s*[({]"));
static INEXACT: Words = Words::new(|| {
    pattern(
        r"\^|\b(sum|avg|stdevp?|percentilecont|reduce|exp|log\w*|a?(sin|cos|tan)\w*|cot|haversin|degrees|radians|pow|distance)\s*\(",
    )
});
static MERGES_NUMBERS: Words = Words::new(|| pattern(r"\b(distinct|union)\b|\b(min|max)\s*\("));
static SHORTEST: Words = Words::new(|| pattern(r"\bshortest(path)?\b|\bany\s+\d*\s*\("));
static PICKS_AN_ITEM: Words = Words::new(|| pattern(r"[\w)]\[|\b(head|last|tail)\s*\("));
static UNION: Words = Words::new(|| pattern(r"\bunion\b"));
static RETURN: Words = Words::new(|| pattern(r"(?:^|[^.$\w])(return)\b"));
static YIELDS: Words = Words::new(|| pattern(r"^\s*(call|show)\b"));

pub fn latitude(
    statement: &Statement,
    open_keys: &BTreeSet<String>,
    dialect: &Dialect,
) -> Latitude {
    let text = words::unquoted(&statement.text);
    let uses_open_key = mentions(statement, open_keys);
    let mut latitude = Latitude {
        tolerance: Tolerance {
            list_order: UNORDERED.is_match(&text),
            number_form: MERGES_NUMBERS.is_match(&text),
            float_digits: INEXACT.is_match(&text).then_some(TRUSTED_DIGITS),
        },
        is_volatile: volatile(&text).is_some() || UNORDERED.is_match(&text) || uses_open_key,
        ..Latitude::default()
    };
    let context = Context { head: "", parameters: &statement.parameters, dialect };
    if let Ok(query) = parse_query(&statement.text) {
        add_query(&mut latitude, &query, open_keys, context);
        return latitude;
    }
    // The last RETURN mostly parses, even where what leads up to it does not.
    let last_return = RETURN.captures_iter(&text).last().and_then(|found| found.get(1));
    let tail = last_return.filter(|_| !UNION.is_match(&text)).and_then(|found| {
        Some((found.start(), parse_query(&statement.text[found.start()..]).ok()?))
    });
    let head = &text[..tail.as_ref().map_or(text.len(), |(at, _)| *at)];
    match &tail {
        Some((at, query)) => {
            let context = Context { head: &statement.text[..*at], ..context };
            add_query(&mut latitude, query, open_keys, context);
        }
        None if last_return.is_none() && !YIELDS.is_match(&text) => latitude.rows = Rows::Absent,
        None => latitude.is_sorted = SORTS.is_match(&text),
    }
    let has_open_key = open_keys.iter().any(|key| words::has(head, key));
    let doubts = [
        volatile(head).map(Rows::Open),
        has_open_key.then_some(Rows::Open(STORED)),
        CUTS.is_match(head).then_some(Rows::Open(CUT)),
        (UNORDERED.is_match(head) && PICKS_AN_ITEM.is_match(&text))
            .then_some(Rows::Open(LIST_ORDER)),
        SHORTEST.is_match(head).then_some(Rows::Open(PATH)),
        ABOUT_THE_SERVER.is_match(head).then_some(Rows::Counted(SERVER)),
    ];
    latitude.rows = doubts.into_iter().flatten().fold(latitude.rows, Rows::max);
    latitude
}

fn add_query(
    latitude: &mut Latitude,
    query: &Query,
    open_keys: &BTreeSet<String>,
    context: Context,
) {
    latitude.tolerance.list_order |= query.has_unordered_list();
    for clauses in &query.branches {
        add_branch(latitude, clauses, open_keys, context);
    }
    if query.branches.len() > 1 {
        let cuts = |clauses: &Vec<Clause>| clauses.last()?.projection().map(Projection::cuts);
        if query.branches.iter().any(|clauses| cuts(clauses) == Some(true)) {
            latitude.loosen(if query.union_all { Rows::Counted(CUT) } else { Rows::Open(CUT) });
        }
        (latitude.is_sorted, latitude.is_cut, latitude.ranking) = (false, false, None);
    }
}

fn add_branch(
    latitude: &mut Latitude,
    clauses: &[Clause],
    open_keys: &BTreeSet<String>,
    context: Context,
) {
    let mut doubts = Doubts::new(open_keys);
    for (at, clause) in clauses.iter().enumerate() {
        let Some(projection) = clause.projection() else {
            // What a write stores shows in the graph, and not in the number of rows.
            let is_store = matches!(clause, Clause::Create(_) | Clause::Set(_));
            match doubts.cause(clause.part()) {
                Some(_) if is_store => latitude.loosen(Rows::Counted(STORED)),
                Some(cause) => latitude.loosen(Rows::Open(cause)),
                None => {}
            }
            doubts.bind(clause);
            continue;
        };
        let causes = Vec::from_iter(projection.items.iter().map(|it| doubts.cause(it.expr.part())));
        for (item, cause) in projection.items.iter().zip(&causes) {
            let groups = projection.distinct || projection.aggregates();
            // Whatever the ids are, each stands for one element.
            if let Some(cause) = cause.filter(|it| groups && *it != IDS && !item.expr.aggregates())
            {
                latitude.loosen(Rows::Open(cause));
            }
        }
        doubts.project(projection, &causes);
        let sorts_by = projection.order.iter().find_map(|it| doubts.sort_cause(&it.expr));
        if let Some(cause) = clause.filter().and_then(|test| doubts.cause(test.part())) {
            latitude.loosen(Rows::Open(cause));
        }
        let ranking =
            || ranking::of(&clauses[..at], projection, context).filter(|_| sorts_by.is_none());
        if matches!(clause, Clause::With { .. }) {
            let keeps_count = clause.filter().is_none()
                && clauses[at + 1..].iter().all(|later| {
                    later.projection().is_some() && later.distributes() && later.filter().is_none()
                });
            let rows = if keeps_count { Rows::Counted(CUT) } else { Rows::Open(CUT) };
            latitude.inner_cuts.extend(projection.cuts().then(|| (ranking(), rows)));
            continue;
        }
        let open = causes.iter().enumerate().filter_map(|(place, it)| Some((place, (*it)?)));
        match (projection.star, doubts.open.values().next()) {
            (true, Some(cause)) => latitude.loosen(Rows::Counted(cause)),
            _ => latitude.open_columns.extend(open),
        }
        if let Some(cause) = sorts_by.filter(|_| projection.cuts()) {
            latitude.loosen(Rows::Counted(cause));
        }
        latitude.is_sorted = !projection.order.is_empty() && sorts_by.is_none();
        latitude.is_cut = projection.cuts();
        latitude.ranking = ranking().filter(|_| latitude.is_sorted || latitude.is_cut);
    }
    if !matches!(clauses.last(), Some(Clause::Return(_))) {
        loosen_for_a_write(latitude);
    }
}

/// A write returns no rows, but the graph then depends on whatever its rows depended on.
fn loosen_for_a_write(latitude: &mut Latitude) {
    if let Rows::Open(cause) = latitude.rows {
        latitude.inner_cuts.push((None, Rows::Open(cause)));
    }
    latitude.rows = Rows::Absent;
}
