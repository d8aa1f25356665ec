//! The one printer of a mismatch. It lays out the same two sides in full, in brief, or as a diff.

use gdbfuzz_case::{Mismatch, Relation, RowText, Step, Term};
use gdbfuzz_graph::{Row, Value};
use itertools::Itertools;

use crate::text::{clip, count};

pub const LINE_CHARACTERS: usize = 600;
const ROWS_IN_FULL: usize = 8;
const ROWS_IN_BRIEF: usize = 10;
const ROWS_IN_DIFF: usize = 20;

/// A mismatch, as it is shown for the step that raised it.
pub struct MismatchView<'a> {
    mismatch: &'a Mismatch,
    step: &'a Step,
}

/// One side of a relation that does not hold.
#[derive(Clone, Copy)]
pub(crate) struct Side<'a> {
    pub term: &'a Term,
    pub rows: &'a [Row],
    /// The rows that have no partner on the other side.
    pub unmatched: &'a [Row],
}

impl<'a> MismatchView<'a> {
    pub fn new(mismatch: &'a Mismatch, step: &'a Step) -> MismatchView<'a> {
        MismatchView { mismatch, step }
    }

    /// The left side and the right. A relation that only asks for an order has no right side.
    pub(crate) fn sides(&self) -> Vec<Side<'a>> {
        let Mismatch { relation, left, right, only_left, only_right } = self.mismatch;
        let (term, right_term) = relation.sides();
        let mut sides = vec![Side { term, rows: left, unmatched: only_left }];
        sides.extend(right_term.map(|term| Side { term, rows: right, unmatched: only_right }));
        sides
    }

    /// The expected side and the actual one, where just one of them was known beforehand.
    pub(crate) fn expected_and_actual(&self) -> Option<[Side<'a>; 2]> {
        let (Step::Check(check), &[left, right]) = (self.step, &self.sides()[..]) else {
            return None;
        };
        let is_known =
            |side: Side| check.tables.iter().any(|(table, _)| is_named(side.term, table));
        match (is_known(left), is_known(right)) {
            _ if matches!(self.mismatch.relation, Relation::Within(..)) => None,
            (true, false) => Some([left, right]),
            (false, true) => Some([right, left]),
            _ => None,
        }
    }

    fn is_of_graphs(&self) -> bool {
        matches!(self.mismatch.relation, Relation::SameGraph(..))
    }

    /// The relation and each side, with a row on each line.
    pub fn in_full(&self) -> String {
        let noun = if self.is_of_graphs() { "element" } else { "row" };
        let sides = match self.sides()[..] {
            [left, right] => {
                format!("{}\n{}", left.in_full(noun, right), right.in_full(noun, left))
            }
            _ => format!(
                "These rows are out of order:{}",
                row_lines(&self.mismatch.only_left, ROWS_IN_FULL)
            ),
        };
        format!("This must hold: {}\n{sides}", self.mismatch.relation)
    }

    /// What should have been, and then what was, with each side on one line.
    pub(crate) fn in_brief(&self) -> [Vec<String>; 2] {
        let is_long = |side: &Side| side.rows.len() > ROWS_IN_BRIEF;
        let Some(sides) = self.expected_and_actual() else {
            let line = |side @ &Side { term, rows, unmatched }: &Side| {
                if is_long(side) && !unmatched.is_empty() {
                    format!(
                        "{term} has {} rows; it alone has {}",
                        rows.len(),
                        on_one_line(unmatched)
                    )
                } else {
                    format!("{term} has {}", on_one_line(rows))
                }
            };
            return [
                vec![self.mismatch.relation.to_string()],
                self.sides().iter().map(line).collect(),
            ];
        };
        let what = if self.is_of_graphs() { "a graph of " } else { "" };
        sides.map(|Side { rows, unmatched, .. }| match sides.iter().any(is_long) {
            true => vec![format!("{} rows; only here: {}", rows.len(), on_one_line(unmatched))],
            false => vec![format!("{what}{}", on_one_line(rows))],
        })
    }

    /// The rows that differ, if the step is one statement with its result written under it.
    pub fn as_diff(&self) -> Option<String> {
        let ([Step::Statement(statement)], &[actual, expected]) =
            (self.step.parts(), &self.sides()[..])
        else {
            return None;
        };
        let is_written =
            matches!(self.mismatch.relation, Relation::Equal(..) | Relation::Sequence(..))
                && is_named(actual.term, "actual")
                && is_named(expected.term, "expected");
        if !is_written {
            return None;
        }
        let lines = |sign: char, side: Side| {
            lines_after(sign, side.unmatched, ROWS_IN_DIFF, |row| {
                let text = match &row[..] {
                    // A result that was written as text has one opaque value for each line.
                    [Value::Opaque(text)] if statement.expected.is_some() => {
                        clip(text, LINE_CHARACTERS)
                    }
                    _ => row_text(row),
                };
                text.replace('\n', &format!("\n{sign} "))
            })
        };
        let (rows, right_rows) = (actual.rows, expected.rows);
        let note = match rows.iter().zip(right_rows).position(|(a, b)| a != b) {
            Some(first) if rows.iter().sorted().eq(right_rows.iter().sorted()) => {
                format!(": the same rows, in another order from row {}", first + 1)
            }
            _ if rows.len() == 1 && right_rows.len() == 1 => String::new(),
            _ => {
                let alike = rows.len() - actual.unmatched.len();
                format!(": {} and {} rows, {alike} alike", right_rows.len(), rows.len())
            }
        };
        Some(format!("(- expected, + actual{note}){}{}", lines('-', expected), lines('+', actual)))
    }

    /// The names and texts of two files that hold all the rows.
    pub(crate) fn as_files(&self) -> [(&'static str, String); 2] {
        let text = |rows: &[Row]| rows.iter().map(|row| format!("{}\n", RowText(row))).join("");
        match self.expected_and_actual() {
            Some([expected, actual]) => {
                [("expected.txt", text(expected.rows)), ("actual.txt", text(actual.rows))]
            }
            None => {
                [("left.txt", text(&self.mismatch.left)), ("right.txt", text(&self.mismatch.right))]
            }
        }
    }
}

impl Side<'_> {
    /// A short side shows all its rows, and a long one only those without a partner.
    fn in_full(self, noun: &str, Side { term: other, .. }: Side) -> String {
        let Side { term, rows, unmatched } = self;
        let mut text = format!("{term} has {}", count(rows.len(), noun));
        if (1..=ROWS_IN_FULL).contains(&rows.len()) {
            let mut unmarked = unmatched.iter().collect_vec();
            text += ":";
            for row in rows {
                text += &format!("\n  {}", row_text(row));
                if let Some(place) = unmarked.iter().position(|each| *each == row) {
                    unmarked.swap_remove(place);
                    text += &format!("    <- unmatched in {other}");
                }
            }
        } else if !rows.is_empty() && !unmatched.is_empty() {
            let lines = row_lines(unmatched, ROWS_IN_FULL);
            text += &format!(", with {} unmatched in {other}:{lines}", unmatched.len());
        }
        text
    }
}

fn is_named(term: &Term, name: &str) -> bool {
    matches!(term, Term::Named(own) if own == name)
}

fn row_text(row: &Row) -> String {
    clip(&RowText(row).to_string(), LINE_CHARACTERS)
}

/// The first rows, each indented on a new line, and then the number of the rest.
pub fn row_lines(rows: &[Row], most: usize) -> String {
    lines_after(' ', rows, most, row_text)
}

fn lines_after(sign: char, rows: &[Row], most: usize, text: impl Fn(&Row) -> String) -> String {
    let rest = (rows.len() > most).then(|| format!("(and {} more)", rows.len() - most));
    rows.iter().take(most).map(text).chain(rest).map(|line| format!("\n{sign} {line}")).collect()
}

fn on_one_line(rows: &[Row]) -> String {
    let shown = rows.iter().take(ROWS_IN_BRIEF).map(|row| RowText(row)).join("; ");
    match rows.len() {
        0 => "no rows".into(),
        1 => format!("1 row: {shown}"),
        count @ ..=ROWS_IN_BRIEF => format!("{count} rows: {shown}"),
        count => format!("{count} rows: {shown}; ..."),
    }
}
