//! The values of number and string tokens.

use gdbfuzz_graph::Value;

pub fn number(text: &str, negative: bool) -> Result<Value, &'static str> {
    let is_integer = text.bytes().all(|byte| byte.is_ascii_digit());
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'o', ..] => (&text[2..], 8),
        [b'0', _, ..] if is_integer => (&text[1..], 8),
        _ if is_integer => (text, 10),
        _ => {
            let float: f64 = text.parse().map_err(|_| "invalid number")?;
            let float = if negative { -float } else { float };
            return float.is_finite().then_some(float.into()).ok_or("this float is too large");
        }
    };
    if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
        return Err("invalid number");
    }
    let size = u64::from_str_radix(digits, radix).map(i128::from).ok();
    let integer = size.and_then(|size| i64::try_from(if negative { -size } else { size }).ok());
    integer.map(Value::Integer).ok_or("this integer is too large")
}

/// `text` has its quotes.
pub fn string(text: &str) -> Result<Value, &'static str> {
    let mut string = String::with_capacity(text.len());
    let mut rest = &text[1..text.len() - 1];
    while let Some((plain, escaped)) = rest.split_once('\\') {
        let (character, after) = escape(escaped).ok_or("invalid escape in this string")?;
        string.push_str(plain);
        string.push(character);
        rest = after;
    }
    string.push_str(rest);
    Ok(string.into())
}

/// The character that follows a backslash stands for, and the text after it.
fn escape(text: &str) -> Option<(char, &str)> {
    let (mark, rest) = text.split_at_checked(1)?;
    let character = match mark {
        "\\" => '\\',
        "'" => '\'',
        "\"" => '"',
        "b" => '\u{8}',
        "f" => '\u{c}',
        "n" => '\n',
        "r" => '\r',
        "t" => '\t',
        "U" => return hex(rest, 8).and_then(|(code, rest)| Some((char::from_u32(code)?, rest))),
        "u" => {
            let (high, rest) = hex(rest, 4)?;
            if let Some(character) = char::from_u32(high) {
                return Some((character, rest));
            }
            let (low, rest) = hex(rest.strip_prefix("\\u")?, 4)?;
            return Some((char::decode_utf16([high as u16, low as u16]).next()?.ok()?, rest));
        }
        // As in a regular expression's `\d`: the backslash stays.
        _ => return Some(('\\', text)),
    };
    Some((character, rest))
}

fn hex(text: &str, length: usize) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_at_checked(length)?;
    let code = digits.chars().try_fold(0, |code, digit| Some(code * 16 + digit.to_digit(16)?))?;
    Some((code, rest))
}
