//! Tree to text: one line, in forms that every supported engine reads alike.

mod clause;
mod expr;
mod pattern;
mod table;

use std::fmt::{self, Display, Formatter, Write};

/// Words that some engine does not take as a bare name. Sorted, in lower case.
const RESERVED: &[&str] = &[
    "all",
    "and",
    "any",
    "as",
    "asc",
    "ascending",
    "by",
    "call",
    "case",
    "collect",
    "contains",
    "count",
    "create",
    "delete",
    "desc",
    "descending",
    "detach",
    "distinct",
    "else",
    "end",
    "ends",
    "exists",
    "false",
    "for",
    "foreach",
    "if",
    "in",
    "is",
    "limit",
    "match",
    "merge",
    "not",
    "null",
    "on",
    "optional",
    "or",
    "order",
    "remove",
    "return",
    "seek",
    "set",
    "shortest",
    "skip",
    "starts",
    "then",
    "true",
    "union",
    "unwind",
    "when",
    "where",
    "with",
    "xor",
    "yield",
];

/// A variable, label or key, in backticks if it needs them.
struct Name<'a>(&'a str);

impl Display for Name<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let lower = self.0.bytes().map(|byte| byte.to_ascii_lowercase());
        let is_plain = is_word(self.0)
            && (self.0.len() == 1
                || RESERVED.binary_search_by(|word| word.bytes().cmp(lower.clone())).is_err());
        if is_plain { f.write_str(self.0) } else { write!(f, "`{}`", self.0.replace('`', "``")) }
    }
}

fn is_word(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn names(names: &[String]) -> impl Iterator<Item = Name<'_>> {
    names.iter().map(|name| Name(name))
}

/// Writes `prefix` and the part, if there is one.
fn optional(f: &mut Formatter, prefix: &str, part: Option<impl Display>) -> fmt::Result {
    part.map_or(Ok(()), |part| write!(f, "{prefix}{part}"))
}

/// Not every engine reads `\u`, so it is kept for what would break the line or act on a terminal.
fn string(f: &mut Formatter, text: &str) -> fmt::Result {
    f.write_char('\'')?;
    for character in text.chars() {
        match character {
            '\'' => f.write_str("\\'"),
            '\\' => f.write_str("\\\\"),
            '\n' => f.write_str("\\n"),
            '\r' => f.write_str("\\r"),
            '\t' => f.write_str("\\t"),
            _ if character.is_control() => write!(f, "\\u{:04X}", u32::from(character)),
            _ => f.write_char(character),
        }?;
    }
    f.write_char('\'')
}

/// The shortest digits that read back exactly, always with a decimal point.
fn float(f: &mut Formatter, float: f64) -> fmt::Result {
    let text = format!("{float:?}");
    match text.split_once('e') {
        Some((digits, exponent)) if !digits.contains('.') => write!(f, "{digits}.0e{exponent}"),
        _ => f.write_str(&text),
    }
}
