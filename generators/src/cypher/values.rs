//! Values of each kind: everyday ones from small domains, so that they meet, and boundary values.

use chrono::{NaiveDate, NaiveTime};
use gdbfuzz_cypher::{Kind, Type};
use gdbfuzz_graph::{DateTime, Duration, Point, Time, Value};

use super::W;
use crate::Random;

const TWO_TO_31: i64 = 1 << 31;
const TWO_TO_53: i64 = 1 << 53;

const BOUNDARY_INTEGERS: &[i64] = &[
    0,
    -1,
    128,
    32_768,
    TWO_TO_31 - 1,
    TWO_TO_31,
    -TWO_TO_31 - 1,
    TWO_TO_31 * 2,
    TWO_TO_53,
    TWO_TO_53 + 1,
    -TWO_TO_53 - 1,
    i64::MAX,
    i64::MAX - 1,
    i64::MIN,
    i64::MIN + 1,
];

const BOUNDARY_FLOATS: &[f64] = &[
    f64::NAN,
    f64::NAN,
    -0.0,
    -0.0,
    0.0,
    f64::INFINITY,
    f64::NEG_INFINITY,
    0.1,
    1e-9,
    1e300,
    -1e300,
    TWO_TO_31 as f64,
    TWO_TO_53 as f64,
    i64::MAX as f64,
];

const WORDS: &[&str] =
    &["a", "b", "c", "ab", "abc", "ba", "B", "Ab", "z", "a b", "1", "12", "true"];

/// These are empty, not ASCII, or what quoting, tokenisers and search syntaxes trip over.
const BOUNDARY_STRINGS: &[&str] = &[
    "", "", "", " ", " a ", "é", "ß", "añb", "日本", "𝄞", "a𝄞", "a-b", "a,b", "a_b", "a.b", "a*",
    "%", "'", "\"", "\\", "a\nb", "\t", "{a}", "$a", "a|b", "-1", "1.5", "null",
];

/// The kinds that meet under a key of mixed types.
const MIXED: [Kind; 4] = [Kind::Integer, Kind::Float, Kind::String, Kind::Boolean];

/// A value that a property of this type can hold. `chance` in a hundred are boundary values.
pub fn value(random: &mut Random, of: Type, chance: u32) -> Value {
    if let Some(mut item) = of.item() {
        // A stored list holds one kind of value.
        item.kind = concrete(random, item.kind);
        let length = random.count(0, 3);
        return Value::list((0..length).map(|_| value(random, item, chance)));
    }
    let is_boundary = chance > 0 && random.percent(chance);
    match concrete(random, of.kind) {
        Kind::Boolean => random.chance(W::TrueValue).into(),
        Kind::Integer if is_boundary => random.pick(BOUNDARY_INTEGERS).into(),
        Kind::Integer => random.between(-3, 9).into(),
        Kind::Float if is_boundary => random.pick(BOUNDARY_FLOATS).into(),
        Kind::Float => quarters(random, 5).into(),
        Kind::String => random.pick(if is_boundary { BOUNDARY_STRINGS } else { WORDS }).into(),
        Kind::Date => Value::Date(date(random, is_boundary)),
        Kind::LocalTime => Value::LocalTime(time(random)),
        Kind::Time => Value::Time(Time { local: time(random), offset_seconds: offset(random) }),
        Kind::LocalDateTime => {
            Value::LocalDateTime(date(random, is_boundary).and_time(time(random)))
        }
        Kind::DateTime => Value::DateTime(DateTime {
            local: date(random, is_boundary).and_time(time(random)),
            offset_seconds: offset(random),
            zone: None,
        }),
        Kind::Duration => Value::Duration(duration(random, is_boundary)),
        Kind::Point => Value::Point(point(random, is_boundary)),
        _ => Value::Null,
    }
}

/// A number that equals `value` and is stored differently: 1 and 1.0, or 0.0 and -0.0.
pub fn twin(value: &Value) -> Option<Value> {
    match *value {
        Value::Integer(integer) => Some((integer as f64).into()),
        Value::Float(float) if float == 0.0 => Some((-float).into()),
        Value::Float(float) if float.fract() == 0.0 => Some((float as i64).into()),
        _ => None,
    }
}

/// The next integer, or the bound between the signs of floats.
pub fn neighbour(random: &mut Random, value: &Value) -> Option<Value> {
    match value {
        Value::Integer(integer) => Some(integer.checked_add(random.pick(&[-1, 1]))?.into()),
        Value::Float(_) => Some(random.pick(&[Value::Integer(0), Value::Float(0.0)])),
        _ => None,
    }
}

fn concrete(random: &mut Random, kind: Kind) -> Kind {
    match kind {
        Kind::Any => random.pick(&MIXED),
        Kind::Number => random.pick(&[Kind::Integer, Kind::Float]),
        _ => kind,
    }
}

/// Quarters add up exactly in any order, and survive single precision.
fn quarters(random: &mut Random, bound: i64) -> f64 {
    random.between(-4 * bound, 4 * bound) as f64 / 4.0
}

fn date(random: &mut Random, is_boundary: bool) -> NaiveDate {
    let boundaries = [(1970, 1, 1), (1969, 12, 31), (2000, 2, 29), (2038, 1, 20), (9999, 12, 31)];
    let (year, month, day) = if is_boundary {
        random.pick(&boundaries)
    } else {
        (random.pick(&[1999, 2020, 2021]), random.pick(&[1, 3, 12]), random.pick(&[1, 15, 31]))
    };
    NaiveDate::from_ymd_opt(year, month, day).unwrap_or_default()
}

fn time(random: &mut Random) -> NaiveTime {
    let (hour, rest) = (random.pick(&[0, 1, 11, 12, 23]), random.pick(&[0, 0, 30, 59]));
    NaiveTime::from_hms_opt(hour, rest, rest).unwrap_or_default()
}

fn offset(random: &mut Random) -> i32 {
    random.pick(&[0, 0, 60, -60, 330, -720]) * 60
}

fn duration(random: &mut Random, is_boundary: bool) -> Duration {
    let sign = if is_boundary { -1 } else { 1 };
    Duration {
        months: sign * random.pick(&[0, 0, 1, 12]),
        days: sign * random.pick(&[0, 1, 30]),
        seconds: sign * random.pick(&[0, 0, 90, 86_400]),
        nanos: 0,
    }
}

/// A geographic point, the one kind that every engine with points has.
fn point(random: &mut Random, is_boundary: bool) -> Point {
    let (x, y) = if is_boundary {
        random.pick(&[(180.0, 0.0), (-179.75, 0.0), (0.0, 90.0), (0.0, -90.0), (0.0, 0.0)])
    } else {
        (quarters(random, 10), quarters(random, 10))
    };
    Point { srid: Point::WGS84, x, y, z: None }
}
