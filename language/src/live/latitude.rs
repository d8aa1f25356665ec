//! How two right answers to a statement may differ, going by its text alone.

use std::collections::BTreeMap;

use gdbfuzz_case::{Statement, Tolerance};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Latitude {
    pub rows: Rows,
    /// The columns whose values are open, each with what they depend on.
    pub open_columns: BTreeMap<usize, &'static str>,
    pub tolerance: Tolerance,
    pub is_sorted: bool,
    pub is_cut: bool,
    /// The ranking of the rows that are returned, if they are sorted or limited.
    pub ranking: Option<Ranking>,
    /// The limits before the last clause, each with what stays fixed if it cuts through ties.
    pub inner_cuts: Vec<(Option<Ranking>, Rows)>,
    /// Whether it may store values that differ from run to run.
    pub is_volatile: bool,
}

/// How much of the rows is fixed. The text names what the rest depends on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rows {
    #[default]
    Fixed,
    Counted(&'static str),
    Open(&'static str),
    /// The statement returns nothing, and engines answer as they like.
    Absent,
}

/// A projection's rows with what they are sorted by, before any SKIP or LIMIT. They show which rows
/// tie, and so which answers an ORDER BY and a LIMIT allow.
#[derive(Clone, Debug, PartialEq)]
pub struct Ranking {
    /// It gives up to `MOST_ROWS` rows, in order.
    pub query: Statement,
    /// How many columns at the end are sort keys.
    pub keys: usize,
    pub skip: usize,
    pub limit: Option<usize>,
}

impl Latitude {
    pub fn loosen(&mut self, rows: Rows) {
        self.rows = self.rows.max(rows);
    }

    /// What the choice of the elements that a write changes may depend on.
    pub fn open_writes(&self) -> Option<&'static str> {
        let cuts = self.inner_cuts.iter().map(|(_, rows)| *rows);
        let own = matches!(self.rows, Rows::Open(_)).then_some(self.rows);
        own.into_iter().chain(cuts).find_map(|rows| match rows {
            Rows::Counted(cause) | Rows::Open(cause) => Some(cause),
            Rows::Fixed | Rows::Absent => None,
        })
    }
}
