//! Words and numbers for people, and others' text made harmless.

use gdbfuzz_case::Statement;
use gdbfuzz_graph::Value;
use gdbfuzz_graph::notation::{inert_line, is_inert};
use indicatif::HumanCount;

/// Spells out control characters, direction marks and the like. Line breaks and tabs stay.
pub fn inert(text: &str) -> String {
    escape_unless_inert(text, |character| character.escape_default().collect())
}

/// Likewise, but as `\u001b`, which means the same inside a string of JSON, Cypher or Groovy.
pub fn inert_code(text: &str) -> String {
    escape_unless_inert(text, |character| {
        character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect()
    })
}

fn escape_unless_inert(text: &str, escape: impl Fn(char) -> String) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        match is_inert(character) || matches!(character, '\n' | '\t') {
            true => safe.push(character),
            false => safe += &escape(character),
        }
    }
    safe
}

/// Makes text inert in Markdown. It also breaks what GitHub would turn into a link.
pub(crate) fn escaped(text: &str) -> String {
    let is_markup = |each| "\\`*_[]<>&#|~@$".contains(each);
    inert_line(text)
        .chars()
        .flat_map(|each| is_markup(each).then_some('\\').into_iter().chain([each]))
        .collect::<String>()
        .replace("://", "\\://")
        .replace("www.", "www\\.")
}

/// "1 row", "12,345 rows".
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", HumanCount(number), if number == 1 { "" } else { "s" })
}

/// The start of a text that may be long.
pub fn clip(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.into(),
    }
}

/// A statement, with its parameters in a comment.
pub fn statement_text(statement: &Statement) -> String {
    if statement.parameters.is_empty() {
        return statement.text.clone();
    }
    format!("{}  // with {}", statement.text, Value::map(statement.parameters.clone()))
}

pub fn indent(text: &str, width: usize) -> String {
    let margin = " ".repeat(width);
    text.lines().map(|line| format!("{margin}{line}")).collect::<Vec<_>>().join("\n")
}

/// "97.5%", or "-" for a share of nothing.
pub(crate) fn percent(part: u64, whole: u64) -> String {
    if whole == 0 { "-".into() } else { format!("{:.1}%", part as f64 * 100.0 / whole as f64) }
}

/// "2.5 s", "3 min 20 s", "8 h".
pub(crate) fn time(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    match (whole / 3600, whole / 60 % 60, whole % 60) {
        (0, 0, ..10) => format!("{} s", (seconds * 100.0).round() / 100.0),
        (0, 0, seconds) => format!("{seconds} s"),
        (0, minutes, 0) => format!("{minutes} min"),
        (0, minutes, seconds) => format!("{minutes} min {seconds} s"),
        (hours, 0, _) => format!("{} h", HumanCount(hours)),
        (hours, minutes, _) => format!("{} h {minutes} min", HumanCount(hours)),
    }
}
