//! The values that a literal or a property holds, with their Java types.

use std::sync::Arc;

use chrono::Datelike;
use gdbfuzz_graph::{DateTime, Value};
use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumString};

/// Prints as the simple name of its Java class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
#[derive(Display, EnumIter, EnumString)]
pub enum Type {
    Integer,
    Long,
    Short,
    Byte,
    Double,
    Float,
    String,
    Character,
    Boolean,
    Date,
    #[strum(serialize = "UUID")]
    Uuid,
}

/// `==` is exact here, unlike Gremlin's: 1 is not 1L, 0.0 is not -0.0, and NaN is NaN.
#[derive(Clone, Debug)]
pub enum Scalar {
    Null,
    Boolean(bool),
    Byte(i8),
    Short(i16),
    Integer(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    /// A literal with no suffix, which Groovy reads as a BigDecimal.
    Decimal(f64),
    Character(char),
    String(Arc<str>),
    /// Milliseconds since 1970.
    Date(i64),
    Uuid(u128),
}

impl Type {
    /// The least and the greatest value of an integer type.
    pub fn limits(self) -> Option<(i64, i64)> {
        match self {
            Type::Byte => Some((i8::MIN.into(), i8::MAX.into())),
            Type::Short => Some((i16::MIN.into(), i16::MAX.into())),
            Type::Integer => Some((i32::MIN.into(), i32::MAX.into())),
            Type::Long => Some((i64::MIN, i64::MAX)),
            _ => None,
        }
    }

    pub fn is_number(self) -> bool {
        self.limits().is_some() || matches!(self, Type::Double | Type::Float)
    }

    /// `number` in this type, if it is a type of number that holds it exactly.
    pub fn number(self, number: i64) -> Option<Scalar> {
        let is_exact = |digits: u32| number.unsigned_abs() <= 1 << digits;
        match self {
            Type::Byte => number.try_into().ok().map(Scalar::Byte),
            Type::Short => number.try_into().ok().map(Scalar::Short),
            Type::Integer => number.try_into().ok().map(Scalar::Integer),
            Type::Long => Some(Scalar::Long(number)),
            Type::Float => is_exact(f32::MANTISSA_DIGITS).then_some(Scalar::Float(number as f32)),
            Type::Double => is_exact(f64::MANTISSA_DIGITS).then_some(Scalar::Double(number as f64)),
            _ => None,
        }
    }
}

impl Scalar {
    /// `None` for null and for a BigDecimal, which no key holds.
    pub fn type_of(&self) -> Option<Type> {
        Some(match self {
            Scalar::Null | Scalar::Decimal(_) => return None,
            Scalar::Boolean(_) => Type::Boolean,
            Scalar::Byte(_) => Type::Byte,
            Scalar::Short(_) => Type::Short,
            Scalar::Integer(_) => Type::Integer,
            Scalar::Long(_) => Type::Long,
            Scalar::Float(_) => Type::Float,
            Scalar::Double(_) => Type::Double,
            Scalar::Character(_) => Type::Character,
            Scalar::String(_) => Type::String,
            Scalar::Date(_) => Type::Date,
            Scalar::Uuid(_) => Type::Uuid,
        })
    }

    pub fn integer(&self) -> Option<i64> {
        match *self {
            Scalar::Byte(number) => Some(number.into()),
            Scalar::Short(number) => Some(number.into()),
            Scalar::Integer(number) => Some(number.into()),
            Scalar::Long(number) => Some(number),
            _ => None,
        }
    }

    pub fn float(&self) -> Option<f64> {
        match *self {
            Scalar::Float(number) => Some(number.into()),
            Scalar::Double(number) | Scalar::Decimal(number) => Some(number),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Scalar::String(text) => Some(text),
            _ => None,
        }
    }

    /// The same value in the type `of`, if nothing is lost on the way.
    pub fn converted(&self, of: Type) -> Option<Scalar> {
        match (self, of) {
            _ if self.type_of() == Some(of) => Some(self.clone()),
            (Scalar::Decimal(number), Type::Double) => Some(Scalar::Double(*number)),
            (_, Type::Double) if self.float().is_some() => self.float().map(Scalar::Double),
            (Scalar::Double(number) | Scalar::Decimal(number), Type::Float) => {
                (f64::from(*number as f32) == *number).then_some(Scalar::Float(*number as f32))
            }
            _ => of.number(self.integer()?),
        }
    }

    /// Like `converted`, but a wider number becomes the nearest Float, if one is near.
    pub fn rounded(&self, of: Type) -> Option<Scalar> {
        match *self {
            Scalar::Double(number) | Scalar::Decimal(number)
                if of == Type::Float && number.abs() <= f32::MAX.into() =>
            {
                Some(Scalar::Float(number as f32))
            }
            _ => self.converted(of),
        }
    }

    fn sort_key(&self) -> (Option<Type>, u128, &str) {
        let bits = match *self {
            Scalar::Null => u128::MAX,
            Scalar::Boolean(boolean) => boolean.into(),
            Scalar::Character(character) => character.into(),
            Scalar::Date(millis) => (i128::from(millis) - i128::from(i64::MIN)) as u128,
            Scalar::Uuid(bits) => bits,
            _ => match (self.integer(), self.float()) {
                (Some(number), _) => (i128::from(number) - i128::from(i64::MIN)) as u128,
                (_, Some(number)) if number < 0.0 || number.to_bits() == 1 << 63 => {
                    (!number.to_bits()).into()
                }
                (_, Some(number)) => (number.to_bits() | 1 << 63).into(),
                _ => 0,
            },
        };
        (self.type_of(), bits, self.text().unwrap_or_default())
    }
}

impl Ord for Scalar {
    fn cmp(&self, other: &Scalar) -> std::cmp::Ordering {
        self.sort_key().cmp(&other.sort_key())
    }
}

impl PartialOrd for Scalar {
    fn partial_cmp(&self, other: &Scalar) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Scalar {
    fn eq(&self, other: &Scalar) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Scalar {}

impl From<&str> for Scalar {
    fn from(text: &str) -> Scalar {
        Scalar::String(text.into())
    }
}

pub(crate) fn uuid_text(bits: u128) -> String {
    let hex = format!("{bits:032x}");
    format!("{}-{}-{}-{}-{}", &hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..])
}

/// Rows keep the value, and not the width of its type.
impl From<&Scalar> for Value {
    fn from(scalar: &Scalar) -> Value {
        match scalar {
            Scalar::Boolean(boolean) => Value::Boolean(*boolean),
            Scalar::Character(character) => character.to_string().into(),
            Scalar::String(text) => Value::String(text.clone()),
            Scalar::Uuid(bits) => Value::Opaque(uuid_text(*bits).into()),
            Scalar::Date(millis) => match chrono::DateTime::from_timestamp_millis(*millis) {
                Some(at) if (1..=9999).contains(&at.year()) => Value::DateTime(DateTime {
                    local: at.naive_utc(),
                    offset_seconds: 0,
                    zone: None,
                }),
                _ => Value::Opaque(format!("Date({millis})").into()),
            },
            _ => scalar.integer().map_or_else(|| scalar.float().into(), Value::Integer),
        }
    }
}
