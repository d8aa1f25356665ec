//! The relations about the order of rows.

use std::cmp::Ordering;

use gdbfuzz_graph::{Row, Value};
use itertools::Itertools;

use super::bag::{self, Difference};
use super::{Likeness, Void};
use crate::SortKey;

pub fn sequence_difference(left: &[Row], right: &[Row], likeness: &Likeness) -> Option<Difference> {
    let misplaced = left.iter().zip(right).find(|(left, right)| !likeness.rows(left, right));
    if misplaced.is_none() && left.len() == right.len() {
        return None;
    }
    bag::difference(left, right, likeness).if_any().or_else(|| {
        let (left, right) = misplaced?;
        Some(Difference { only_left: vec![left.clone()], only_right: vec![right.clone()] })
    })
}

pub fn first_unsorted(
    rows: &[Row],
    keys: &[SortKey],
    likeness: &Likeness,
) -> Result<Option<Difference>, Void> {
    for (earlier, later) in rows.iter().tuple_windows() {
        for key in keys {
            let (a, b) =
                earlier.get(key.column).zip(later.get(key.column)).ok_or(Void::MissingColumn)?;
            let (a, b) = if key.descending { (b, a) } else { (a, b) };
            match certain_order(a, b, likeness) {
                Some(Ordering::Equal) => {}
                Some(Ordering::Less) | None => break,
                Some(Ordering::Greater) => {
                    let only_left = vec![earlier.clone(), later.clone()];
                    return Ok(Some(Difference { only_left, only_right: Vec::new() }));
                }
            }
        }
    }
    Ok(None)
}

/// `None` where correct engines may disagree, or where the order cannot be seen from outside.
fn certain_order(left: &Value, right: &Value, likeness: &Likeness) -> Option<Ordering> {
    use Value::*;
    // Values that are level but not identical, like 0.0 and -0.0, may or may not be a tie.
    let unless_level = |order: Ordering| (order.is_ne() || left == right).then_some(order);
    let floats = |a: f64, b: f64| {
        let is_rounded = likeness.is_tolerant() && likeness.values(&Float(a), &Float(b));
        a.partial_cmp(&b).filter(|_| !is_rounded).and_then(unless_level)
    };
    match (left, right) {
        (Null, _) | (_, Null) => Some(left.is_null().cmp(&right.is_null())),
        (Float(a), Float(b)) => floats(*a, *b),
        (Integer(a), Float(b)) => floats(*a as f64, *b),
        (Float(a), Integer(b)) => floats(*a, *b as f64),
        // Beyond the basic plane, the order of code points is not that of UTF-16.
        (String(a), String(b)) => {
            Some(a.cmp(b)).filter(|order| *order == a.encode_utf16().cmp(b.encode_utf16()))
        }
        (Integer(_), Integer(_))
        | (Boolean(_), Boolean(_))
        | (Date(_), Date(_))
        | (LocalTime(_), LocalTime(_))
        | (LocalDateTime(_), LocalDateTime(_)) => Some(left.cmp(right)),
        (Time(a), Time(b)) => {
            let apart = a.local - b.local;
            unless_level(instants(apart, a.offset_seconds, b.offset_seconds))
        }
        (DateTime(a), DateTime(b)) => {
            let apart = a.local - b.local;
            unless_level(instants(apart, a.offset_seconds, b.offset_seconds))
        }
        _ => None,
    }
}

fn instants(clocks_apart: chrono::TimeDelta, left_offset: i32, right_offset: i32) -> Ordering {
    clocks_apart.cmp(&chrono::TimeDelta::seconds(i64::from(left_offset) - i64::from(right_offset)))
}
