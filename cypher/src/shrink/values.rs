//! Simpler values. Values that engines often get wrong (null, '', [], NaN) weigh more than plain
//! ones and are never offered, so a reduced case holds one only if its fault needs it.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::discriminant;

use chrono::{NaiveDate, NaiveTime};
use gdbfuzz_graph::{DateTime, Duration, Point, Time, Value};

use super::variants::{shorter, shorter_but_some};

pub(super) fn weight(value: &Value) -> usize {
    let length = || value.to_string().len();
    match value {
        Value::Integer(1) => 1,
        Value::Integer(2) => 2,
        Value::Integer(integer) => {
            let bits = (u64::BITS - integer.unsigned_abs().leading_zeros()) as usize;
            3 + 2 * bits + usize::from(*integer < 0)
        }
        Value::Boolean(boolean) => 140 + usize::from(!boolean),
        Value::String(string) if string.is_empty() => 260,
        Value::String(string) => {
            let letter = |each: char| match each {
                'a'..='c' => each as usize - 'a' as usize + 1,
                _ if each.is_ascii_alphanumeric() => 5,
                _ if each.is_ascii() => 9,
                'é' => 30,
                _ => 31,
            };
            150 + string.chars().map(|each| 4 + letter(each)).sum::<usize>()
        }
        Value::Float(float) if !float.is_finite() => 290 + usize::from(*float < 0.0),
        Value::Float(float) if *float == 0.0 => 280 + usize::from(float.is_sign_negative()),
        Value::Float(float) => {
            let rank = SIMPLE_FLOATS.iter().position(|simple| simple == float);
            200 + rank.unwrap_or_else(|| SIMPLE_FLOATS.len() + length())
        }
        Value::Null => 300,
        Value::List(items) if items.is_empty() => 700,
        Value::List(items) => 300 + items.iter().map(|item| 10 + weight(item)).sum::<usize>(),
        Value::Map(entries) => 400 + entries.values().map(|item| 10 + weight(item)).sum::<usize>(),
        other => {
            let rank = plain_values().iter().position(|plain| plain == other);
            310 + rank.unwrap_or_else(|| 100 + length())
        }
    }
}

const SIMPLE_FLOATS: [f64; 4] = [1.0, 2.0, 1.5, 0.5];

/// The plainest values of the temporal and spatial types, two of each so that they can differ.
fn plain_values() -> Vec<Value> {
    let plain = |number: u32| {
        let date = NaiveDate::from_ymd_opt(2000, 1, number).unwrap_or_default();
        let time = NaiveTime::from_hms_opt(number, 0, 0).unwrap_or_default();
        let local = date.and_time(time);
        let point = |srid| Value::Point(Point { srid, x: number.into(), y: 1.0, z: None });
        [
            Value::Date(date),
            Value::Duration(Duration { days: number.into(), ..Duration::default() }),
            Value::LocalTime(time),
            Value::LocalDateTime(local),
            Value::Time(Time { local: time, offset_seconds: 0 }),
            Value::DateTime(DateTime { local, offset_seconds: 0, zone: None }),
            point(Point::CARTESIAN),
            point(Point::WGS84),
        ]
    };
    itertools::interleave(plain(1), plain(2)).collect()
}

/// Lighter values to try in the place of `value`, the lightest first.
pub fn simpler_values(value: &Value) -> Vec<Value> {
    let mut values = vec![Value::Integer(1)];
    match value {
        Value::Integer(integer) => {
            let thresholds = [2, 0, -1, 1 << 31, (1 << 53) + 1, i64::MAX];
            values.extend(thresholds.map(Value::from));
            values.extend(integer.checked_abs().map(Value::from));
            values.extend((integer.unsigned_abs() < 1 << 16).then_some(Value::from(integer / 2)));
        }
        Value::Boolean(_) => values.push(true.into()),
        Value::Null => values.extend([true.into(), false.into(), "a".into()]),
        Value::Float(float) => {
            values.extend(SIMPLE_FLOATS.map(Value::from));
            values.push((-1.0).into());
            values.extend(float.is_finite().then_some(Value::from(*float as i64)));
            values.extend((*float != 0.0).then_some(Value::from(float.abs())));
        }
        Value::String(string) => {
            let letters: Vec<char> = string.chars().collect();
            values.extend(["a", "b", "ab"].map(Value::from));
            values.extend([" ", "é"].map(Value::from).into_iter().filter(|_| !string.is_ascii()));
            let shorter = shorter_but_some(&letters).into_iter();
            values.extend(shorter.map(|letters| String::from_iter(letters).into()));
        }
        Value::List(items) => {
            // Where a list is wanted, an engine may have faults of its own with anything else.
            values = vec![Value::list([Value::Integer(1)])];
            values.extend(shorter_but_some(items).into_iter().map(Value::list));
            values.extend(without_each_key(items));
            for (at, item) in items.iter().enumerate().take(4) {
                values.extend(simpler_values(item).into_iter().map(|simpler| {
                    let mut items = items.to_vec();
                    items[at] = simpler;
                    Value::list(items)
                }));
            }
        }
        Value::Map(entries) => {
            let entries = Vec::from_iter((**entries).clone());
            values.extend(shorter(&entries).into_iter().map(Value::map));
            for (at, (_, item)) in entries.iter().enumerate().take(4) {
                values.extend(simpler_values(item).into_iter().map(|simpler| {
                    let mut entries = entries.clone();
                    entries[at].1 = simpler;
                    Value::map(entries)
                }));
            }
        }
        other => {
            let plain = plain_values();
            values.extend(["a".into(), plain[0].clone()]);
            values
                .extend(plain.into_iter().filter(|each| discriminant(each) == discriminant(other)));
        }
    }
    values.retain(|simpler| weight(simpler) < weight(value));
    values.sort_by_cached_key(|simpler| (weight(simpler), simpler.clone()));
    values.dedup();
    values
}

/// An engine with types may take only a list whose maps all have the same keys.
fn without_each_key(items: &[Value]) -> Vec<Value> {
    let Some(Value::Map(first)) = items.first() else { return Vec::new() };
    let without = |key: &String| {
        Value::list(items.iter().map(|item| match item {
            Value::Map(entries) => {
                Value::map((**entries).clone().into_iter().filter(|it| it.0 != *key))
            }
            other => other.clone(),
        }))
    };
    first.keys().map(without).collect()
}

/// Ways to replace all the values of one type at once and keep their order: with 1, 2, 3, with
/// 'a', 'b', 'c', or with dates. An integer and its equal float become 1 and 1.0. A comparison needs both of its sides changed together.
pub fn by_rank(values: &BTreeSet<Value>) -> Vec<BTreeMap<Value, Value>> {
    let sorted = Vec::from_iter(values);
    let twins = |value: &Value| match value {
        Value::Integer(integer)
            if *integer != 1 && values.contains(&Value::Float(*integer as f64)) =>
        {
            Some([(value.clone(), 1.into()), ((*integer as f64).into(), 1.0.into())].into())
        }
        _ => None,
    };
    let mut replacements: Vec<BTreeMap<Value, Value>> = values.iter().filter_map(twins).collect();
    replacements.extend(doubled(values));
    for of_a_type in sorted.chunk_by(|left, right| discriminant(*left) == discriminant(*right)) {
        let ladders: [&dyn Fn(u8) -> Option<Value>; 3] = [
            &|rank| Some(Value::Integer(i64::from(rank) + 1)),
            &|rank| Some(char::from(b'a' + rank).to_string().into()),
            &|rank| NaiveDate::from_ymd_opt(2000, 1, u32::from(rank) + 1).map(Value::Date),
        ];
        for ladder in ladders {
            let ranked = of_a_type.iter().zip(0..26);
            let replacement: BTreeMap<_, _> = ranked
                .filter_map(|(value, rank)| Some(((*value).clone(), ladder(rank)?)))
                .collect();
            let [before, after] = [
                replacement.keys().map(weight).sum::<usize>(),
                replacement.values().map(weight).sum(),
            ];
            if after < before {
                replacements.push(replacement);
            }
        }
    }
    replacements
}

/// All the numbers times two, if that makes small integers of the floats among them.
fn doubled(values: &BTreeSet<Value>) -> Option<BTreeMap<Value, Value>> {
    const SMALL: f64 = 1000.0;
    let mut replacement = BTreeMap::new();
    for value in values {
        let twice = match value {
            Value::Integer(integer) => *integer as f64 * 2.0,
            Value::Float(float) => float * 2.0,
            _ => continue,
        };
        if twice.fract() != 0.0 || twice.abs() > SMALL {
            return None;
        }
        replacement.insert(value.clone(), Value::Integer(twice as i64));
    }
    replacement.keys().any(|value| matches!(value, Value::Float(_))).then_some(replacement)
}
