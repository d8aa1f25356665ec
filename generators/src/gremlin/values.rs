//! The few values that one key takes throughout an iteration.

use gdbfuzz_gremlin::{Scalar, Type};

use super::W;
use crate::Random;

/// Every tokeniser splits these alike.
const WORDS: [&str; 10] =
    ["ab", "abc", "Ab", "bc", "cd", "ab cd", "cd ab", "abc BC de", "b2", "zz"];
const ODD_TEXTS: [&str; 12] =
    ["", " ", "a", "ab ", "a'b", "a\\b", "$a", "a*", "a\nb", "é", "日本", "😀"];

/// Graphs and traversals both draw from these values, so that a traversal says something on each
/// graph.
pub fn pool(random: &mut Random, of: Type, has_boundaries: bool) -> Vec<Scalar> {
    let count = random.count(3, 5);
    let value = |_| {
        if has_boundaries && random.chance(W::BoundaryValueInPool) {
            boundary(random, of)
        } else {
            plain(random, of)
        }
    };
    (0..count).map(value).collect()
}

fn plain(random: &mut Random, of: Type) -> Scalar {
    let small = random.between(-2, 6);
    match of {
        Type::Byte => Scalar::Byte(small as i8),
        Type::Short => Scalar::Short(small as i16),
        Type::Integer => Scalar::Integer(small as i32),
        Type::Long => Scalar::Long(small),
        Type::Float => Scalar::Float(small as f32 / 2.0),
        Type::Double => Scalar::Double(small as f64 / 4.0),
        Type::String => random.pick(&WORDS).into(),
        Type::Character => Scalar::Character(random.pick(&['a', 'b', 'c', 'A', '1'])),
        Type::Boolean => Scalar::Boolean(random.chance(W::TrueValue)),
        Type::Date => Scalar::Date(1_600_000_000_000 + small * 86_400_001),
        Type::Uuid => Scalar::Uuid(u128::from(small.unsigned_abs()) * (1 << 100 | 1 << 40 | 1)),
    }
}

/// Adds tenths to some floats, which no binary fraction holds exactly.
pub fn make_some_inexact(random: &mut Random, pool: &mut [Scalar]) {
    for value in pool {
        let Some(number) = value.float().filter(|_| random.chance(W::InexactFloat)) else {
            continue;
        };
        let inexact = (number * 100.0 + random.between(1, 4) as f64 * 10.0) / 100.0;
        if let Some(stored) = value.type_of().and_then(|of| Scalar::Double(inexact).rounded(of)) {
            *value = stored;
        }
    }
}

/// The number as one who does not mind its type writes it: `0.1` for `0.1f`, and `1` for `1L`.
pub fn in_another_type(random: &mut Random, value: &Scalar) -> Option<Scalar> {
    let is_finite = value.float().is_some_and(f64::is_finite);
    match *value {
        Scalar::Float(number) if is_finite => {
            let digits = number.to_string().parse().ok()?;
            let is_decimal = random.chance(W::DecimalRatherThanDouble);
            Some(if is_decimal { Scalar::Decimal(digits) } else { Scalar::Double(digits) })
        }
        Scalar::Double(number) if is_finite => Some(Scalar::Decimal(number)),
        Scalar::Integer(number) => Some(Scalar::Long(number.into())),
        _ => Type::Integer.number(value.integer()?),
    }
}

pub fn boundary(random: &mut Random, of: Type) -> Scalar {
    let value = match (of, of.limits()) {
        (Type::Long, _) if random.chance(W::LongAtFloatPrecision) => {
            Some(Scalar::Long((1 << 53) + random.between(0, 1)))
        }
        (_, Some((least, greatest))) => {
            of.number(random.pick(&[least, least + 1, greatest - 1, greatest]))
        }
        (Type::Float, _) => {
            let floats =
                [f32::MAX, f32::MIN, f32::MIN_POSITIVE, f32::INFINITY, -f32::INFINITY, 0.1];
            Some(Scalar::Float(random.pick(&floats)))
        }
        (Type::Double, _) => {
            let floats =
                [f64::MAX, f64::MIN, f64::MIN_POSITIVE, f64::INFINITY, -f64::INFINITY, 0.1];
            Some(Scalar::Double(random.pick(&floats)))
        }
        (Type::String, _) => Some(random.pick(&ODD_TEXTS).into()),
        (Type::Character, _) => {
            Some(Scalar::Character(random.pick(&[' ', '\'', 'é', '日', '\u{1}'])))
        }
        (Type::Date, _) => Some(Scalar::Date(random.pick(&[0, -1, 1, i64::MAX, i64::MIN]))),
        (Type::Uuid, _) => Some(Scalar::Uuid(random.pick(&[0, 1 << 63, 1 << 127, u128::MAX]))),
        _ => None,
    };
    value.unwrap_or_else(|| plain(random, of))
}

/// A value of the same type beside `value`, which the data may well lack.
pub fn neighbour(random: &mut Random, value: &Scalar) -> Option<Scalar> {
    let step = random.pick(&[-1, 1]);
    match value {
        Scalar::Date(millis) => millis.checked_add(step).map(Scalar::Date),
        Scalar::Float(number) => Some(Scalar::Float(number + step as f32 / 8.0)),
        Scalar::Double(number) => Some(Scalar::Double(number + step as f64 / 8.0)),
        Scalar::String(text) if step < 0 => Some(text.to_uppercase().as_str().into()),
        Scalar::String(text) => Some(format!("{text}a").as_str().into()),
        _ => value.type_of()?.number(value.integer()?.checked_add(step)?),
    }
}
