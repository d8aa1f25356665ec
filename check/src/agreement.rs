//! Whether two answers to one statement differ by more than the language allows.

use std::collections::BTreeSet;

use gdbfuzz_case::{Mismatch, Relation, Statement, Tolerance};
use gdbfuzz_graph::{Row, Table, Value};
use gdbfuzz_language::live::{Latitude, MOST_ROWS, Ranking, Rows};
use itertools::Itertools;

use crate::rows::{aligned, holds, masked, mismatch};

pub enum Agreement {
    Same,
    /// They agree in all that is fixed. The text says what is not.
    Lawful(String),
    Different(Box<Mismatch>),
    /// They differ, and may have the right to, for this reason.
    Undecided(String),
}

/// Sends a query to the engine that gave the first answer.
pub type Ask<'a> = &'a mut dyn FnMut(&Statement) -> anyhow::Result<Option<Table>>;

pub struct Comparison<'a> {
    pub latitude: &'a Latitude,
    /// What the protocols do to values.
    pub protocol: Tolerance,
    pub open_keys: &'a BTreeSet<String>,
}

impl Comparison<'_> {
    pub fn of(&self, first: &Table, second: &Table, ask: Ask) -> anyhow::Result<Agreement> {
        let latitude = self.latitude;
        let relation = if latitude.is_sorted { Relation::Sequence } else { Relation::Equal };
        let second = aligned(second, &first.columns);
        if latitude.rows == Rows::Absent || holds(relation, [&first.rows, &second], self.protocol) {
            return Ok(Agreement::Same);
        }
        let mut fixed = latitude.rows;
        for (ranking, if_tied) in &latitude.inner_cuts {
            if *if_tied > fixed && self.may_cut_a_tie(ranking.as_ref(), ask)? {
                fixed = *if_tied;
            }
        }
        match fixed {
            Rows::Open(cause) => {
                return Ok(Agreement::Undecided(format!("the rows depend on {cause}")));
            }
            Rows::Counted(cause) if first.rows.len() == second.len() => {
                let text =
                    format!("Only the number of rows is compared, as they depend on {cause}.");
                return Ok(Agreement::Lawful(text));
            }
            _ => {}
        }
        let (first, second) = (self.fixed_part(&first.rows), self.fixed_part(&second));
        let found = match mismatch(relation, [&first, &second], self.tolerance()) {
            Ok(Some(found)) => Box::new(found),
            Ok(None) => return Ok(Agreement::Lawful(self.what_is_open())),
            Err(void) => return Ok(Agreement::Undecided(void.to_string())),
        };
        let is_reordered = holds(Relation::Equal, [&first, &second], self.tolerance());
        if first.len() != second.len() || !(is_reordered || latitude.is_cut) {
            return Ok(Agreement::Different(found));
        }
        let mut allowed = None;
        if let Some(ranking) = &latitude.ranking
            && let Some(ranked) = ask(&ranking.query)?
        {
            let allows = |rows| self.allows(ranking, &ranked.rows, rows);
            allowed = allows(&first).zip(allows(&second));
        }
        let lawful = |text: &str| Agreement::Lawful(text.into());
        Ok(match allowed {
            Some((true, true)) if is_reordered => lawful("Rows that tie come in another order."),
            Some((true, true)) => lawful(
                "The LIMIT or SKIP has no total order, and each answer is one that it allows.",
            ),
            Some((true, false) | (false, true)) => Agreement::Different(found),
            _ if is_reordered => lawful("The order is not compared, as rows may tie."),
            _ if !latitude.is_sorted => {
                lawful("Only the number of rows is compared, as the LIMIT or SKIP has no order.")
            }
            _ => Agreement::Undecided("the LIMIT or SKIP may part rows that tie".into()),
        })
    }

    fn tolerance(&self) -> Tolerance {
        self.latitude.tolerance.or(self.protocol)
    }

    fn fixed_part(&self, rows: &[Row]) -> Vec<Row> {
        let cell = |(place, value)| match self.latitude.open_columns.contains_key(&place) {
            true => Value::Null,
            false => masked(value, self.open_keys),
        };
        rows.iter().map(|row| row.iter().enumerate().map(cell).collect()).collect()
    }

    fn what_is_open(&self) -> String {
        let Latitude { open_columns, tolerance, .. } = self.latitude;
        let columns = open_columns.iter();
        let columns =
            columns.map(|(at, cause)| format!("column {}, which depends on {cause}", at + 1));
        let keys = self.open_keys.iter().map(|key| format!("the property {key}"));
        let others = [
            (tolerance.list_order, "the order inside lists"),
            (tolerance.float_digits.is_some(), "the last digits of floats"),
            (tolerance.number_form, "whether a number is 1 or 1.0"),
        ];
        let others = others.into_iter().filter(|it| it.0).map(|it| it.1.to_string());
        format!("Left out of the comparison: {}.", columns.chain(keys).chain(others).join("; "))
    }

    /// Whether two rows of a ranking may come in either order.
    fn ties(&self, ranking: &Ranking, rows: [&Row; 2]) -> bool {
        let [first, second] = rows.map(|row| [keys(row, ranking).to_vec()]);
        let tolerance = Tolerance { number_form: true, ..self.tolerance() };
        holds(Relation::Equal, [&first, &second], tolerance)
    }

    fn may_cut_a_tie(&self, ranking: Option<&Ranking>, ask: Ask) -> anyhow::Result<bool> {
        let Some(ranking) = ranking else { return Ok(true) };
        let Some(Table { rows, .. }) = ask(&ranking.query)? else { return Ok(true) };
        let end = ranking.limit.map(|limit| ranking.skip.saturating_add(limit));
        let mut cuts = [ranking.skip].into_iter().chain(end).filter(|at| *at > 0);
        Ok(sorts_by_ids(ranking, &rows)
            || cuts.any(|at| match rows.get(at) {
                Some(next) => self.ties(ranking, [&rows[at - 1], next]),
                None => rows.len() >= MOST_ROWS,
            }))
    }

    /// Whether each row is among those that tie for its place. `None` if the ranking cannot tell.
    fn allows(&self, ranking: &Ranking, ranked: &[Row], rows: &[Row]) -> Option<bool> {
        let width = rows.first()?.len();
        if sorts_by_ids(ranking, ranked)
            || ranked.iter().any(|row| row.len() != width + ranking.keys)
        {
            return None;
        }
        let mut groups = ranked.chunk_by(|a, b| self.ties(ranking, [a, b])).collect_vec();
        let is_whole = ranked.len() < MOST_ROWS;
        if !is_whole {
            groups.pop();
        }
        let (mut end, mut placed) = (0, 0);
        for group in groups {
            end += group.len();
            let own = &rows[placed..end.saturating_sub(ranking.skip).min(rows.len())];
            placed += own.len();
            let group = group.iter().map(|row| row[..width].to_vec()).collect_vec();
            if !own.is_empty()
                && !holds(Relation::Within, [own, &self.fixed_part(&group)], self.tolerance())
            {
                return Some(false);
            }
        }
        (is_whole || placed == rows.len()).then_some(placed == rows.len())
    }
}

fn keys<'r>(row: &'r Row, ranking: &Ranking) -> &'r [Value] {
    &row[row.len().saturating_sub(ranking.keys)..]
}

fn sorts_by_ids(ranking: &Ranking, rows: &[Row]) -> bool {
    let is_element =
        |key: &Value| matches!(key, Value::Node(_) | Value::Relationship(_) | Value::Path(_));
    rows.iter().flat_map(|row| keys(row, ranking)).any(is_element)
}

#[cfg(test)]
mod tests;
