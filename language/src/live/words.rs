//! What the words of a statement say, where the parser cannot read it.

use std::sync::LazyLock;

use regex::{Captures, Regex};

pub type Words = LazyLock<Regex>;

static QUOTED: Words = Words::new(|| pattern(r#"'(\\.|[^'\\])*'|"(\\.|[^"\\])*"|`[^`]*`"#));

pub fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?is){text}")).expect("a valid pattern")
}

/// The text with spaces in place of its strings and quoted names.
pub fn unquoted(text: &str) -> String {
    QUOTED
        .replace_all(text, |found: &Captures| format!("_{}", " ".repeat(found[0].len() - 1)))
        .into()
}

pub fn has(text: &str, word: &str) -> bool {
    let is_part = |each: char| each.is_alphanumeric() || each == '_';
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(is_part) && !text[at + word.len()..].starts_with(is_part)
    })
}
