//! Predicates on text. JanusGraph leaves it to each index how text is split into words and which
//! patterns it takes, so only what all of them agree on has an answer.

use std::cell::RefCell;
use std::collections::BTreeMap;

use regex::Regex;

use crate::ast::Test;

const PATTERNS_KEPT: usize = 256;

/// A word that no tokeniser splits or drops.
fn is_word(text: &str) -> bool {
    text.len() > 1 && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// Letters, digits, `.`, `|` and repeats of one character mean the same to Java, Lucene and us.
fn is_common_pattern(pattern: &str) -> bool {
    let is_atom = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'.';
    pattern.split('|').all(|branch| {
        let bytes = branch.as_bytes();
        bytes.first().is_some_and(|first| is_atom(*first))
            && (bytes.windows(2))
                .all(|pair| is_atom(pair[1]) || (is_atom(pair[0]) && b"*+?".contains(&pair[1])))
    })
}

pub fn is_clear_term(test: Test, term: &str) -> bool {
    match test.denied().unwrap_or(test) {
        Test::Containing | Test::StartingWith | Test::EndingWith => true,
        Test::Regex | Test::TextRegex => is_common_pattern(term),
        Test::TextContainsRegex => is_common_pattern(term) && term == term.to_lowercase(),
        Test::TextPrefix => {
            !term.is_empty() && !term.starts_with(|it| it <= ' ') && !term.ends_with(|it| it <= ' ')
        }
        Test::TextContains | Test::TextContainsPrefix => is_word(term),
        Test::TextContainsPhrase => term.split(' ').all(is_word),
        // Whether two letters that changed places are one edit or two is up to the index.
        _ => false,
    }
}

pub fn matches(test: Test, text: &str, term: &str) -> Option<bool> {
    if !is_clear_term(test, term) {
        return None;
    }
    let is_printable = || text.bytes().all(|byte| (b' '..=b'~').contains(&byte)).then_some(());
    match test {
        Test::Containing => return Some(text.contains(term)),
        Test::StartingWith | Test::TextPrefix => return Some(text.starts_with(term)),
        Test::EndingWith => return Some(text.ends_with(term)),
        Test::Regex => return is_printable().and_then(|()| finds(term, text)),
        Test::TextRegex => {
            return is_printable().and_then(|()| finds(&format!("^(?:{term})$"), text));
        }
        _ => {}
    }
    let (text, term) = (text.to_ascii_lowercase(), term.to_ascii_lowercase());
    let words: Vec<&str> = text.split(' ').filter(|word| !word.is_empty()).collect();
    if !words.iter().all(|word| is_word(word)) {
        return None;
    }
    Some(match test {
        Test::TextContainsPrefix => words.iter().any(|word| word.starts_with(&term)),
        Test::TextContainsRegex => {
            words.iter().any(|word| finds(&format!("^(?:{term})$"), word) == Some(true))
        }
        _ => {
            let phrase: Vec<&str> = term.split(' ').collect();
            words.windows(phrase.len()).any(|run| run == phrase)
        }
    })
}

fn finds(pattern: &str, text: &str) -> Option<bool> {
    thread_local! {
        static COMPILED: RefCell<BTreeMap<String, Option<Regex>>> = RefCell::default();
    }
    COMPILED.with_borrow_mut(|compiled| {
        if compiled.len() > PATTERNS_KEPT {
            compiled.clear();
        }
        let regex = compiled.entry(pattern.into()).or_insert_with(|| Regex::new(pattern).ok());
        Some(regex.as_ref()?.is_match(text))
    })
}
