//! The kinds of line in a case file, and the small pieces of text on them.

use std::fmt::{self, Display, Formatter};

use gdbfuzz_graph::notation::{Quoted, is_inert, parse_quoted, parse_row};
use gdbfuzz_graph::{Parameters, Row, Value};

use super::directive::Directive;

pub fn is_comment(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with('#') || line.starts_with("//")
}

pub fn is_ignored(line: &str) -> bool {
    line.trim_start().is_empty() || is_comment(line)
}

/// Rows and the later lines of a statement may start with a hyphen too: `-1`, `-inf`, `-[r]->`.
pub fn is_structure(line: &str) -> bool {
    let word = line.split_whitespace().next().unwrap_or_default();
    word.starts_with("----")
        || word.strip_prefix('-').is_some_and(|name| {
            name.len() > 1
                && name.chars().all(|each| each.is_ascii_alphabetic() || each == '_')
                && name.parse::<f64>().is_err()
        })
}

pub fn split_word(line: &str) -> (&str, &str) {
    let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    (word, rest.trim_start())
}

pub fn is_word_part(character: char) -> bool {
    character.is_alphanumeric() || "_-.".contains(character)
}

/// Takes a word or a quoted string off the front.
pub fn take_name(text: &mut &str) -> Result<String, String> {
    *text = text.trim_start();
    if text.starts_with('\'') {
        return parse_quoted(text).map_err(|error| error.to_string());
    }
    let (word, rest) = text.split_at(text.find(|each| !is_word_part(each)).unwrap_or(text.len()));
    if word.is_empty() {
        return Err(expected("a name", text));
    }
    *text = rest;
    Ok(word.into())
}

/// Takes `token` off the front, if it is there in any letter case.
pub fn take(text: &mut &str, token: &str) -> bool {
    let Some((start, rest)) = text.trim_start().split_at_checked(token.len()) else { return false };
    let runs_on = token.ends_with(is_word_part) && rest.starts_with(is_word_part);
    let is_there = start.eq_ignore_ascii_case(token) && !runs_on;
    if is_there {
        *text = rest;
    }
    is_there
}

/// Reads a whole argument with `read`.
pub fn whole<T>(
    mut text: &str,
    read: impl FnOnce(&mut &str) -> Result<T, String>,
) -> Result<T, String> {
    let value = read(&mut text)?;
    if text.trim().is_empty() { Ok(value) } else { Err(expected("the end of the line", text)) }
}

/// A whole argument: as it stands, or a quoted string.
pub fn text(argument: &str) -> Result<String, String> {
    match argument.chars().next() {
        Some('\'') => whole(argument, take_name),
        Some(_) => Ok(argument.into()),
        None => Err("this directive needs a value".into()),
    }
}

/// Items parted by commas.
pub fn take_list<T>(
    text: &mut &str,
    mut item: impl FnMut(&mut &str) -> Result<T, String>,
) -> Result<Vec<T>, String> {
    let mut items = Vec::new();
    if text.trim_start().is_empty() || text.trim_start().starts_with(')') {
        return Ok(items);
    }
    loop {
        items.push(item(text)?);
        if !take(text, ",") {
            return Ok(items);
        }
    }
}

pub fn names(argument: &str) -> Result<Vec<String>, String> {
    whole(argument, |text| take_list(text, take_name))
}

pub fn parameters(argument: &str) -> Result<Parameters, String> {
    match argument.parse::<Value>().map_err(|error| error.to_string())? {
        Value::Map(entries) => Ok(Parameters::clone(&entries)),
        _ => Err(expected("a map such as {p: 1}", argument)),
    }
}

pub fn number<T: std::str::FromStr>(word: &str) -> Result<T, String> {
    word.parse().map_err(|_| expected("a whole number in range", word))
}

pub fn expected(what: &str, found: &str) -> String {
    match found.trim().chars().take(30).collect::<String>().as_str() {
        "" => format!("expected {what} at the end of the line"),
        found => format!("expected {what} at {}", Quoted(found)),
    }
}

/// Whether a line can stand among rows in Kuzu's notation.
pub fn can_be_a_row(line: &str) -> bool {
    let word = split_word(line.trim_start()).0;
    let is_directive = Directive::of_line(word).is_some() && !word.contains(char::is_lowercase);
    word != "----" && !is_directive
}

pub fn exact_row(line: &str) -> Result<Row, String> {
    match line.trim() {
        "|" => Ok(Row::new()),
        line => parse_row(line).map_err(|error| error.to_string()),
    }
}

/// Kuzu's files have both spellings.
pub fn file_name(line: &str) -> Option<&str> {
    ["<FILE>:", "<FILE:>"].iter().find_map(|mark| line.strip_prefix(mark)).map(str::trim)
}

/// Bare if it is one word.
pub struct Name<'a>(pub &'a str);

impl Display for Name<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let is_word = !self.0.is_empty() && self.0.is_ascii() && self.0.chars().all(is_word_part);
        if is_word { f.write_str(self.0) } else { Quoted(self.0).fmt(f) }
    }
}

/// The rest of a line: bare if it reads back as it is.
pub struct Text<'a>(pub &'a str);

pub fn is_bare(text: &str) -> bool {
    !text.is_empty() && text.trim() == text && !text.starts_with('\'') && text.chars().all(is_inert)
}

impl Display for Text<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if is_bare(self.0) { f.write_str(self.0) } else { Quoted(self.0).fmt(f) }
    }
}
