//! Shorter text, for a statement that does not parse.

use std::sync::LazyLock;

use gdbfuzz_language::without_runs;
use regex::Regex;

/// A string, a word or any other character, with the space after it.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)('(\\.|[^'\\])*'|"(\\.|[^"\\])*"|\w+|\S)\s*"#).expect("a valid pattern")
});

/// The longest run of tokens that is tried at every place, enough for `, key: 1` or `AND a.b`.
const LONGEST_PHRASE: usize = 6;
/// In longer text only the runs of delta debugging are tried.
const SHORT_TEXT: usize = 64;

/// The sites are the levels of delta debugging, and then each token as the start of a phrase.
pub fn shorter(text: &str, site: usize) -> Option<Vec<String>> {
    let tokens: Vec<&str> = TOKEN.find_iter(text).map(|token| token.as_str()).collect();
    let levels = (1..).map_while(|level| without_runs(&tokens, level));
    let phrases = (0..tokens.len()).filter(|_| tokens.len() <= SHORT_TEXT).map(|start| {
        let ends = (start + 2..=tokens.len().min(start + LONGEST_PHRASE)).rev();
        ends.map(|end| [&tokens[..start], &tokens[end..]].concat()).collect()
    });
    let texts = levels
        .chain(phrases)
        .nth(site)?
        .into_iter()
        .map(|tokens| tokens.concat().trim_end().to_string());
    Some(texts.filter(|text| !text.is_empty()).collect())
}
