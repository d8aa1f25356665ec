//! The way in which an answer is wrong, as a key.

use std::cmp::Ordering;

use gdbfuzz_case::{Mismatch, Relation};
use gdbfuzz_graph::{Row, Value};
use gdbfuzz_replay::Evidence;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::mismatch::MismatchView;

#[derive(Debug, PartialEq)]
pub(crate) enum Difference {
    /// It is so rare that it names its fault, as an error message does.
    Peculiar(String),
    /// Many faults show in this way.
    Common(String, Direction),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Direction {
    TooFew,
    TooMany,
    OtherRows,
}

impl Difference {
    /// `None` unless one side of the relation was known to be right.
    pub fn of(mismatch: &Mismatch, evidence: &Evidence) -> Option<Difference> {
        let [expected, actual] =
            MismatchView::new(mismatch, &evidence.step).expected_and_actual()?;
        let difference = Difference::between(expected.rows, actual.rows);
        Some(match (difference, &mismatch.relation) {
            (Difference::Common(words, direction), Relation::SameGraph(..)) => {
                Difference::Common(format!("graph:{words}"), direction)
            }
            (difference, _) => difference,
        })
    }

    fn between(expected: &[Row], actual: &[Row]) -> Difference {
        let common = |words: &str, direction| Difference::Common(words.into(), direction);
        match actual.len().cmp(&expected.len()) {
            Ordering::Less => return common("too-few", Direction::TooFew),
            Ordering::Greater => return common("too-many", Direction::TooMany),
            Ordering::Equal => {}
        }
        let values = |rows| Vec::from_iter(<[Row]>::iter(rows).sorted().flatten());
        match values(expected).into_iter().zip(values(actual)).find(|(right, got)| right != got) {
            Some((right, got)) => Difference::of_value(right, got),
            None => common("order", Direction::OtherRows),
        }
    }

    fn of_value(right: &Value, got: &Value) -> Difference {
        let is_element = matches!(right, Value::Node(_) | Value::Relationship(_) | Value::Path(_));
        let is_blank = *got == Value::Integer(0) || *got == Value::from("");
        match (kind(right), kind(got)) {
            _ if *got == without_nulls(right) => Difference::Peculiar("null-left-out".into()),
            (_, got @ (NUMBER | STRING)) if is_element => {
                Difference::Peculiar(format!("{got}-for-element"))
            }
            (right, kind) if is_blank && right != kind && right != NULL => {
                Difference::Peculiar(format!("blank-{kind}-for-another-type"))
            }
            (right, got) => Difference::Common(format!("{got}-for-{right}"), Direction::OtherRows),
        }
    }
}

const NULL: &str = "null";
const NUMBER: &str = "number";
const STRING: &str = "string";

fn kind(value: &Value) -> &'static str {
    match value {
        Value::Null => NULL,
        Value::Integer(_) | Value::Float(_) => NUMBER,
        Value::String(_) => STRING,
        Value::Boolean(_) => "boolean",
        Value::List(_) => "list",
        Value::Map(_) => "map",
        Value::Node(_) | Value::Relationship(_) => "element",
        Value::Path(_) => "path",
        _ => "other",
    }
}

fn without_nulls(value: &Value) -> Value {
    match value {
        Value::List(items) => {
            Value::list(items.iter().filter(|item| !item.is_null()).map(without_nulls))
        }
        Value::Map(entries) => {
            let present = entries.iter().filter(|(_, item)| !item.is_null());
            Value::map(present.map(|(key, item)| (key.clone(), without_nulls(item))))
        }
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use gdbfuzz_graph::notation::parse_row;

    use super::*;

    fn difference(expected: &str, actual: &str) -> Difference {
        let rows = |text: &str| {
            Vec::from_iter(text.split_terminator(';').map(|row| parse_row(row).unwrap()))
        };
        Difference::between(&rows(expected), &rows(actual))
    }

    #[test]
    fn a_peculiar_difference_is_the_same_in_any_container_or_column() {
        assert!(matches!(difference("[null]", "[]"), Difference::Peculiar(_)));
        assert_eq!(difference("[null]", "[]"), difference("1 | {a: [1, null]}", "1 | {a: [1]}"));
        assert_eq!(difference("(:A)", "0"), difference("[:T]", "7"));
        assert_eq!(difference("'a' | 1", "0 | 1"), difference("true", "0"));
        assert_ne!(difference("(:A)", "0"), difference("true", "0"));
    }

    #[test]
    fn picking_the_wrong_value_is_nothing_peculiar() {
        for (expected, actual) in [("'a'", "1"), ("1", "0"), ("null", "0"), ("[1, 2]", "[1]")] {
            assert!(
                matches!(difference(expected, actual), Difference::Common(..)),
                "{expected}, {actual}"
            );
        }
        assert_ne!(difference("1", ""), difference("", "1"));
        assert_ne!(difference("1;2", "2;1"), difference("1;2", "1;3"));
    }
}
