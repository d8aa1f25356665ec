//! Whether a statement answered as its file says that it must.

use gdbfuzz_graph::{Row, Table, Value};
use itertools::Itertools;
use md5::{Digest, Md5};

use super::{Likeness, Mismatch, bag, order};
use crate::expected::{ACTUAL, EXPECTED};
use crate::row_text::{KuzuText, kuzu_line};
use crate::{
    Answer, Comparison, Expected, Failure, FailureKind, Message, Notation, Phase, Relation,
    RowText, Tolerance,
};

/// The digits that a double is sure to keep.
const PRECISE_DIGITS: u8 = 15;

const NO_ERROR: &str = "no error, and ";

impl Mismatch {
    /// Whether a statement that must fail has answered.
    pub fn is_missing_error(&self) -> bool {
        let first = self.left.first().and_then(|row| row.first());
        matches!(first, Some(Value::Opaque(text)) if text.starts_with(NO_ERROR))
    }
}

impl Expected {
    /// What the statement at this place in a list must answer.
    pub fn answer(&self, index: usize) -> &Answer {
        self.answers.get(index).or(self.answers.last()).unwrap_or(&Answer::Ok)
    }

    /// The first result that is not as it must be. A side that is not rows of values, such as a
    /// count or a line in Kuzu's notation, is given as opaque text.
    pub fn mismatch(&self, results: &[Result<&Table, &Failure>]) -> Option<Mismatch> {
        let mut each = results.iter().enumerate();
        each.find_map(|(index, result)| self.comparison.mismatch(self.answer(index), *result))
            .or_else(|| {
                let is_short =
                    results.len() < self.answers.len() && results.iter().all(Result::is_ok);
                let size = |count: usize| format!("results: {count}");
                is_short.then(|| unlike(&size(results.len()), &size(self.answers.len())))
            })
    }
}

impl Comparison {
    pub(crate) fn mismatch(
        self,
        answer: &Answer,
        result: Result<&Table, &Failure>,
    ) -> Option<Mismatch> {
        let differs = |actual: String, expected: String| {
            (actual != expected).then(|| unlike(&actual, &expected))
        };
        let size = |count: usize| format!("rows: {count}");
        match (answer, result) {
            (Answer::Error { phase, message }, Err(failure))
                if phase.is_none_or(|it| it == Phase::of(failure))
                    && message.fits(&failure.message) =>
            {
                None
            }
            (Answer::Error { phase, message }, result) => {
                let actual = result.map_or_else(
                    |failure| error_text(phase.map(|_| Phase::of(failure)), &failure.message),
                    |table| format!("{NO_ERROR}{}", size(table.rows.len())),
                );
                let message = match message {
                    Message::Any => "with any message",
                    Message::Exact(text) | Message::Pattern(text) => text,
                };
                Some(unlike(&actual, &error_text(*phase, message)))
            }
            (_, Err(failure)) => Some(unlike(&error_text(None, &failure.message), "no error")),
            (Answer::Ok, Ok(_)) => None,
            (Answer::Count(count), Ok(table)) => differs(size(table.rows.len()), size(*count)),
            (Answer::Hash { count, digest }, Ok(table)) => {
                differs(hash_text(table.rows.len(), &self.digest(table)), hash_text(*count, digest))
            }
            (Answer::Cells(rows), Ok(table)) => {
                let actual = self.typed_rows(table).into_iter().map(|row| {
                    as_in_a_spreadsheet(&row.iter().map(|value| self.cell(value)).join("|"))
                });
                let cell = |text: &String| match (self.notation, text.parse()) {
                    (Notation::Exact, Ok(value)) => self.cell(&value),
                    _ => text.clone(),
                };
                let expected =
                    rows.iter().map(|row| as_in_a_spreadsheet(&row.iter().map(cell).join("|")));
                self.difference(actual.collect(), expected.collect())
            }
            (Answer::Rows(rows), Ok(table)) if self.notation == Notation::Exact => {
                self.difference(self.typed_rows(table), rows.clone())
            }
            (Answer::Rows(rows), Ok(table)) => {
                let expected = rows.iter().map(|row| kuzu_line(row)).collect_vec();
                let actual = self.lines_beside(table, &expected);
                let rows = |lines: Vec<String>| lines.iter().map(|line| opaque(line)).collect();
                self.difference(rows(actual), rows(expected))
            }
        }
    }

    pub(crate) fn typed_rows(self, table: &Table) -> Vec<Row> {
        let names = table.columns.iter().map(|name| Value::from(name.as_str())).collect();
        self.column_names.then_some(names).into_iter().chain(table.rows.iter().cloned()).collect()
    }

    /// The rows as the notation spells them, in the order in which they came.
    pub fn lines(self, table: &Table) -> Vec<String> {
        let line = |row: &Row| match self.notation {
            Notation::Exact => RowText(row).to_string(),
            Notation::Kuzu => kuzu_line(row),
        };
        self.typed_rows(table).iter().map(line).collect()
    }

    /// With a check of precision, a row takes the spelling of an expected one that is close to it.
    fn lines_beside(self, table: &Table, expected: &[String]) -> Vec<String> {
        let mut lines = self.lines(table);
        if self.precision {
            let mut unpaired = expected.iter().collect_vec();
            for (row, line) in self.typed_rows(table).iter().zip(&mut lines) {
                *line = match unpaired.iter().position(|line| is_close(row, line)) {
                    Some(place) => unpaired.remove(place).clone(),
                    None => precise_line(row),
                };
            }
        }
        lines
    }

    pub fn digest(self, table: &Table) -> String {
        let mut lines = self.lines(table);
        if !self.in_order {
            lines.sort();
        }
        let hasher =
            lines.iter().fold(Md5::new(), |md5, line| md5.chain_update(line).chain_update("\n"));
        format!("{:x}", hasher.finalize())
    }

    fn cell(self, value: &Value) -> String {
        match (self.notation, value) {
            (Notation::Kuzu, _) | (_, Value::Null | Value::String(_) | Value::Date(_)) => {
                KuzuText(value).to_string()
            }
            (Notation::Exact, _) => value.to_string(),
        }
    }

    fn difference(self, left: Vec<Row>, right: Vec<Row>) -> Option<Mismatch> {
        let float_digits = self.precision.then_some(PRECISE_DIGITS);
        let likeness = Likeness::new(Tolerance { float_digits, ..Tolerance::default() });
        let (difference, relation): (_, fn(_, _) -> _) = match self.in_order {
            true => (order::sequence_difference(&left, &right, &likeness), Relation::Sequence),
            false => (bag::difference(&left, &right, &likeness).if_any(), Relation::Equal),
        };
        let bag::Difference { only_left, only_right } = difference?;
        let relation = relation(ACTUAL.into(), EXPECTED.into());
        Some(Mismatch { relation, left, right, only_left, only_right })
    }
}

impl Phase {
    pub fn of(failure: &Failure) -> Phase {
        if failure.kind == FailureKind::Refused { Phase::Compile } else { Phase::Runtime }
    }
}

impl Message {
    pub(crate) fn fits(&self, actual: &str) -> bool {
        match self {
            Message::Any => true,
            Message::Exact(text) => {
                let unquoted = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
                [text.as_str()].into_iter().chain(unquoted).any(|it| tidy(it) == tidy(actual))
            }
            Message::Pattern(pattern) => {
                Message::compile(pattern).is_ok_and(|pattern| pattern.is_match(actual.trim_end()))
            }
        }
    }

    pub(crate) fn compile(pattern: &str) -> Result<regex::Regex, regex::Error> {
        // By itself first, as a stray bracket could close the group around it.
        regex::Regex::new(pattern)?;
        regex::Regex::new(&format!(r"\A(?:{pattern})\z"))
    }
}

/// Editors add and strip white space at the end of a line, and a blank line ends a message.
pub(crate) fn tidy(message: &str) -> String {
    message.lines().map(str::trim_end).filter(|line| !line.is_empty()).join("\n")
}

pub(crate) fn hash_text(count: usize, digest: &str) -> String {
    format!("{count} tuples hashed to {digest}")
}

fn error_text(phase: Option<Phase>, message: &str) -> String {
    let phase = phase.map(|phase| format!(" ({phase})")).unwrap_or_default();
    format!("error{phase}: {}", tidy(message))
}

fn opaque(line: &str) -> Row {
    vec![Value::Opaque(line.trim_end().into())]
}

fn unlike(actual: &str, expected: &str) -> Mismatch {
    let (left, right) = (vec![opaque(actual)], vec![opaque(expected)]);
    let relation = Relation::Equal(ACTUAL.into(), EXPECTED.into());
    Mismatch { relation, only_left: left.clone(), only_right: right.clone(), left, right }
}

/// A spreadsheet saves `True` as `TRUE` and `1.500000` as `1.5`, `1,5` or `1.5E+00`, and may add
/// empty cells at the end of a row.
fn as_in_a_spreadsheet(line: &str) -> Row {
    let cell = |text: &str| {
        let text = text.trim();
        let is_fraction = text.contains(['.', ',', 'e', 'E']);
        match text.replacen(',', ".", 1).parse::<f64>() {
            Ok(number) if is_fraction && number.is_finite() => number.to_string(),
            _ if ["true", "false"].iter().any(|word| word.eq_ignore_ascii_case(text)) => {
                text.to_uppercase()
            }
            _ => text.to_string(),
        }
    };
    opaque(line.split('|').map(cell).join("|").trim_end_matches('|'))
}

/// Writes a row as Kuzu does, but with every digit of each float.
pub(crate) fn precise_line(row: &[Value]) -> String {
    let cell = |value: &Value| match value {
        Value::Float(float) if float.is_finite() => value.to_string(),
        _ => KuzuText(value).to_string(),
    };
    row.iter().map(cell).join("|")
}

fn is_close(row: &[Value], line: &str) -> bool {
    let cells = line.split('|').collect_vec();
    let is_close = |(value, cell): (&Value, &&str)| match (value, cell.trim().parse()) {
        (Value::Float(actual), Ok(expected)) => are_neighbours(*actual, expected),
        _ => KuzuText(value).to_string().trim_end() == cell.trim_end(),
    };
    row.len() == cells.len() && row.iter().zip(&cells).all(is_close)
}

/// A value that a 32-bit float can hold may have come from one, and is judged as one.
fn are_neighbours(actual: f64, expected: f64) -> bool {
    let (narrow, wanted) = (actual as f32, expected as f32);
    if actual.is_nan() {
        expected.is_nan()
    } else if f64::from(narrow) == actual {
        (narrow.next_down()..=narrow.next_up()).contains(&wanted)
    } else {
        (actual.next_down()..=actual.next_up()).contains(&expected)
    }
}
