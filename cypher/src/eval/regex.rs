//! `=~`, for the part of Java's regular expressions that the regex crate reads alike.

use std::cell::RefCell;
use std::collections::HashMap;

use regex::Regex;

use super::{Eval, Run, unsupported};
use crate::Departure;

const MOST_CACHED: usize = 512;

thread_local! {
    // Compiling costs as much as a whole query.
    static COMPILED: RefCell<HashMap<String, Option<Regex>>> = RefCell::default();
}

fn compile(pattern: &str) -> Option<Regex> {
    // Possessive quantifiers, class operators and these escapes mean something else in Java.
    let differing =
        ["*+", "++", "?+", "}+", "--", "~~", "[:", "\\<", "\\>", "\\v", "\\U", "(?x", "(?U"];
    if differing.iter().any(|mark| pattern.contains(mark)) {
        return None;
    }
    // Alone first, or `a)(b` would pass.
    Regex::new(pattern).and_then(|_| Regex::new(&format!(r"\A(?:{pattern})\z"))).ok()
}

impl Run<'_> {
    pub(super) fn matches(&mut self, text: &str, pattern: &str) -> Eval<bool> {
        let has_classes = pattern.contains("(?")
            || pattern.split('\\').skip(1).any(|rest| rest.starts_with(char::is_alphabetic));
        let has_odd_line_end = text.contains(['\r', '\u{85}', '\u{2028}', '\u{2029}'])
            || (text.ends_with('\n') && pattern.contains('$'));
        if has_odd_line_end || (has_classes && !(text.is_ascii() && pattern.is_ascii())) {
            self.undetermined("regular expressions differ on such text");
        }
        self.spend(text.len() / 16)?;
        // A group that is not closed must stay an error.
        let is_search = self.departs(Departure::RegexIsNotAnchored) && compile(pattern).is_some();
        let pattern = if is_search { &format!("(?s:.*)(?:{pattern})(?s:.*)") } else { pattern };
        let found = COMPILED.with_borrow_mut(|compiled| {
            if compiled.len() >= MOST_CACHED {
                compiled.clear();
            }
            let regex = compiled.entry(pattern.into()).or_insert_with(|| compile(pattern));
            regex.as_ref().map(|regex| regex.is_match(text))
        });
        found.map_or_else(|| unsupported("this regular expression"), Ok)
    }
}
