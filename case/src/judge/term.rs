//! The rows that a term stands for.

use std::collections::BTreeSet;

use gdbfuzz_graph::{Row, Value};

use super::{Likeness, Mismatch, Results, Void};
use crate::{Term, Tolerance};

#[derive(Clone, Copy)]
pub struct Bags<'a> {
    pub results: &'a Results,
    pub tables: &'a [(String, Vec<Row>)],
}

impl Bags<'_> {
    pub fn rows(self, term: &Term) -> Result<Vec<Row>, Void> {
        match term {
            Term::Named(name) => {
                let table = || self.tables.iter().find(|(each, _)| each == name);
                let rows = self.results.get(name).or_else(|| table().map(|(_, rows)| rows));
                rows.cloned().ok_or_else(|| Void::UnknownName(name.clone()))
            }
            Term::Sum(parts) => parts.iter().try_fold(Vec::new(), |mut rows, part| {
                rows.extend(self.rows(part)?);
                Ok(rows)
            }),
            Term::Distinct(inner) => {
                let likeness =
                    Likeness::new(Tolerance { number_form: true, ..Tolerance::default() });
                let mut seen = BTreeSet::new();
                let mut rows = self.rows(inner)?;
                rows.retain(|row| seen.insert(likeness.canonical_row(row).into_owned()));
                Ok(rows)
            }
            Term::Count(inner) => Ok(vec![vec![Value::Integer(self.rows(inner)?.len() as i64)]]),
            Term::True(inner) => self.by_last_column(inner, true),
            Term::NotTrue(inner) => self.by_last_column(inner, false),
            Term::Columns(inner, columns) => {
                let pick = |row: &Row| {
                    let cell = |column: &usize| row.get(*column).cloned();
                    columns.iter().map(cell).collect::<Option<Row>>().ok_or(Void::MissingColumn)
                };
                self.rows(inner)?.iter().map(pick).collect()
            }
        }
    }

    fn by_last_column(self, term: &Term, wanted: bool) -> Result<Vec<Row>, Void> {
        let mut kept = Vec::new();
        for mut row in self.rows(term)? {
            if (row.pop().ok_or(Void::MissingColumn)? == Value::Boolean(true)) == wanted {
                kept.push(row);
            }
        }
        Ok(kept)
    }

    /// Whether the mismatch may come from `Distinct` merging rows that the engine can tell apart:
    /// floats that the protocol rounds, lists in another order, or like elements without a key.
    pub fn may_be_indistinct(self, mismatch: &Mismatch, likeness: &Likeness) -> Result<bool, Void> {
        let is_blurred = |row: &Row| row.iter().any(|value| likeness.is_blurred(value));
        let mut merges_blurred_rows = false;
        for term in mismatch.relation.terms() {
            if let Term::Distinct(inner) = term {
                merges_blurred_rows |= self.rows(inner)?.iter().any(is_blurred);
            }
        }
        if !merges_blurred_rows {
            return Ok(false);
        }
        let repeats = |extra: &[Row], others: &[Row]| {
            let occurs = |row: &Row| others.iter().any(|other| likeness.rows(row, other));
            extra.iter().all(|row| is_blurred(row) && occurs(row))
        };
        Ok(mismatch.relation.terms().any(|term| matches!(term, Term::Count(_)))
            || (repeats(&mismatch.only_left, &mismatch.right)
                && repeats(&mismatch.only_right, &mismatch.left)))
    }
}
