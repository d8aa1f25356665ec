//! Literals, with the types that Groovy gives them.

use super::term::{Member, Term};
use super::{Parsed, outside};
use crate::{Scalar, Type};

pub fn number(token: &str) -> Parsed<Scalar> {
    let digits = token.trim_end_matches(|each: char| each.is_ascii_alphabetic());
    let suffix = token[digits.len()..].to_ascii_lowercase();
    let digits = digits.replace('_', "");
    let is_whole = !digits.contains(['.', 'e', 'E']);
    let unsigned = digits.trim_start_matches('-');
    let is_octal = is_whole && unsigned.len() > 1 && unsigned.starts_with('0');
    let long = || digits.parse().ok().map(Scalar::Long);
    let value = match suffix.as_str() {
        _ if is_octal => None,
        "" if is_whole => digits.parse().ok().map(Scalar::Integer).or_else(long),
        "" => digits.parse().ok().map(Scalar::Decimal),
        "i" => digits.parse().ok().map(Scalar::Integer),
        "l" => long(),
        "f" => digits.parse().ok().map(Scalar::Float),
        "d" => digits.parse().ok().map(Scalar::Double),
        _ => None,
    };
    match value {
        Some(value) if value.float().is_none_or(f64::is_finite) => Ok(value),
        _ => outside(format!("the number {token:.40}")),
    }
}

pub fn text(token: &str) -> Parsed<Scalar> {
    let mut units: Vec<u16> = Vec::new();
    let mut characters = token[1..token.len() - 1].chars();
    while let Some(character) = characters.next() {
        let character = match character {
            '$' if token.starts_with('"') => return outside("a string that interpolates with $"),
            '\\' => match characters.next() {
                Some('n') => '\n',
                Some('r') => '\r',
                Some('t') => '\t',
                Some('b') => '\u{8}',
                Some('f') => '\u{c}',
                Some(itself @ ('\\' | '\'' | '"' | '$')) => itself,
                Some('u') => {
                    units.push(code_unit(&String::from_iter(characters.by_ref().take(4)))?);
                    continue;
                }
                _ => return outside("this escape in a string"),
            },
            other => other,
        };
        units.extend_from_slice(character.encode_utf16(&mut [0; 2]));
    }
    String::from_utf16(&units).map_or(outside("half a surrogate pair"), |it| Ok(it.as_str().into()))
}

/// Groovy reads these escapes before it looks for strings, so an escaped quote would end one.
fn code_unit(digits: &str) -> Parsed<u16> {
    let is_hex = digits.len() == 4 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    match u16::from_str_radix(digits, 16) {
        Ok(unit) if is_hex && !b"'\"\\$\n\r".map(u16::from).contains(&unit) => Ok(unit),
        _ => outside("this \\u escape"),
    }
}

fn type_named(class: &str) -> Option<Type> {
    Some(match class {
        "byte" => Type::Byte,
        "short" => Type::Short,
        "int" => Type::Integer,
        "long" => Type::Long,
        "float" => Type::Float,
        "double" => Type::Double,
        "char" => Type::Character,
        class => class.parse().ok()?,
    })
}

/// `(byte) 1` and `1 as byte`.
pub fn cast(class: &str, term: &Term) -> Parsed<Term> {
    let value = match (type_named(class), term) {
        (Some(Type::Character), Term::Literal(value)) => character(value),
        (Some(Type::Float), Term::Literal(Scalar::Decimal(number) | Scalar::Double(number))) => {
            Some(Scalar::Float(*number as f32))
        }
        (Some(of), Term::Literal(value)) => value.converted(of),
        _ => None,
    };
    value.map_or_else(|| outside(format!("this cast to {class}")), |it| Ok(Term::Literal(it)))
}

fn character(value: &Scalar) -> Option<Scalar> {
    let code = match value.text() {
        Some(text) => u32::from(text.parse::<char>().ok()?),
        None => value.integer()?.try_into().ok()?,
    };
    char::from_u32(code).filter(|_| code <= u16::MAX.into()).map(Scalar::Character)
}

/// The literal that a chain spells, if it is one: a keyword, a limit, a date or a UUID.
pub fn named(members: &[Member], is_new: bool) -> Parsed<Option<Scalar>> {
    let calls: Vec<_> = members.iter().map(Member::call).collect();
    let calls = match calls.as_slice() {
        [("java", []), ("util" | "lang", []), rest @ ..] => rest,
        all => all,
    };
    Ok(match calls {
        [("Date", [Term::Literal(millis)])] if is_new && millis.integer().is_some() => {
            millis.integer().map(Scalar::Date)
        }
        [("UUID", [Term::Literal(high), Term::Literal(low)])] if is_new => {
            let Some((high, low)) = high.integer().zip(low.integer()) else {
                return outside("this new UUID");
            };
            Some(Scalar::Uuid(u128::from(high as u64) << 64 | u128::from(low as u64)))
        }
        _ if is_new => return outside(format!("this new {}", members[members.len() - 1].name)),
        [("null", [])] => Some(Scalar::Null),
        [("true", [])] => Some(Scalar::Boolean(true)),
        [("false", [])] => Some(Scalar::Boolean(false)),
        [("UUID", []), ("fromString", [text])] => text.text().and_then(uuid),
        [(class, []), (name, [])] => class.parse().ok().and_then(|of| limit(of, name)),
        _ => None,
    })
}

fn uuid(text: &str) -> Option<Scalar> {
    let is_laid_out = text.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && !text.contains('+');
    u128::from_str_radix(&text.replace('-', ""), 16).ok().filter(|_| is_laid_out).map(Scalar::Uuid)
}

fn limit(of: Type, name: &str) -> Option<Scalar> {
    let (double, float) = match (name, of.limits()) {
        ("MIN_VALUE", Some((least, _))) => return of.number(least),
        ("MAX_VALUE", Some((_, greatest))) => return of.number(greatest),
        ("MIN_VALUE", None) => (f64::from_bits(1), f32::from_bits(1)),
        ("MAX_VALUE", None) => (f64::MAX, f32::MAX),
        ("POSITIVE_INFINITY", _) => (f64::INFINITY, f32::INFINITY),
        ("NEGATIVE_INFINITY", _) => (f64::NEG_INFINITY, f32::NEG_INFINITY),
        ("NaN", _) => (f64::NAN, f32::NAN),
        _ => return None,
    };
    match of {
        Type::Double => Some(Scalar::Double(double)),
        Type::Float => Some(Scalar::Float(float)),
        _ => None,
    }
}
