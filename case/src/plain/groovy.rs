//! Gremlin as it is typed into its console. A server forgets its variables and commits after each
//! script, so the lines that depend on each other become one statement.

use std::collections::HashMap;

use itertools::Itertools;

use super::lines::{InnerSemicolon, Lexeme, Lines, text_at, text_of};
use super::statement::{Action, speaks_of_an_index};
use super::{Excerpt, PlainStatement, check_count, check_length, error, gdbmeter};
use crate::ParseError;
use crate::lexer::Token;

const PROMPT: &str = "gremlin>";
const ENDINGS: &str = "commit explain hasNext iterate next rollback toList toSet tryNext";

pub fn statements(text: Excerpt) -> Result<Vec<PlainStatement>, ParseError> {
    let typed = typed_lines(text)?;
    let mut parts = parts(Excerpt { text: &typed, line: text.line })?;
    parts.retain(|part| !is_housekeeping(&part.text));
    if parts.first().is_some_and(|part| opens_a_graph(&part.text)) {
        parts.remove(0);
    }
    let scripts = script_starts(&parts).into_iter().chain([parts.len()]).tuple_windows();
    let scripts = scripts.map(|(start, end)| &parts[start..end]);
    scripts.filter(|parts| !matches!(parts, [only] if only.is_tx("commit"))).map(script).collect()
}

/// Whether the statement gives the console a new graph.
fn opens_a_graph(text: &str) -> bool {
    assigned(text).is_some_and(|(name, value)| name == "graph" && value.contains(".open("))
}

/// Of a transcript, only what follows the prompts. The other lines stay, empty, to be counted.
fn typed_lines(excerpt: Excerpt) -> Result<String, ParseError> {
    let has_prompts = excerpt.text.lines().any(|text| text.trim_start().starts_with(PROMPT));
    let mut typed = String::new();
    for (line, text) in (excerpt.line..).zip(excerpt.text.lines()) {
        let start = text.trim_start();
        let text = match start.split_once('>') {
            _ if start.starts_with(PROMPT) => &start[PROMPT.len()..],
            Some((_, rest)) if has_prompts && start.starts_with("...") => rest,
            _ if has_prompts || start.starts_with("==>") => "",
            _ => text,
        };
        let text = text.trim_start().strip_prefix(":>").unwrap_or(text);
        let change = gdbmeter::schema_change(text).transpose().map_err(|it| error(line, it))?;
        // An import or a command of the console is no Groovy: it may end in `.*` or hold `//`.
        let is_setup = ["import ", ":remote"].iter().any(|it| text.trim_start().starts_with(it));
        let text = if is_setup { text.split_once(';').unwrap_or_default().1 } else { text };
        typed.push_str(change.as_deref().unwrap_or(text));
        typed.push('\n');
    }
    Ok(typed)
}

/// What gdbfuzz sees to by itself: `g`, and the waits of a `repro.groovy`.
fn is_housekeeping(text: &str) -> bool {
    text.split(|each: char| !each.is_alphanumeric()).next() == Some("awaitIndexes")
        || assigned(text).is_some_and(|(name, value)| name == "g" && !value.contains("Strateg"))
}

/// One statement of Groovy.
struct Part<'a> {
    line: usize,
    last_line: usize,
    text: String,
    /// The name of its last call.
    ending: &'a str,
    /// The words that are neither after a dot, nor called, nor assigned to.
    names: Vec<&'a str>,
}

impl Part<'_> {
    fn is_tx(&self, ending: &str) -> bool {
        self.ending == ending && ["g.tx()", "graph.tx()"].iter().any(|it| self.text.starts_with(it))
    }
}

fn parts(text: Excerpt<'_>) -> Result<Vec<Part<'_>>, ParseError> {
    let mut lines = Lines::new(text, InnerSemicolon::Symbol);
    let mut parts = Vec::new();
    let mut next = lines.next()?;
    while let Some(mut line) = next {
        let mut last_line = lines.number();
        next = lines.next()?;
        let runs_on = |last: Option<&Lexeme>, first: Option<&Lexeme>| {
            last.is_some_and(|it| it.is_any(&[".", "=", ",", "+"]))
                || first.is_none_or(|it| it.is("."))
        };
        while let Some(more) = next
            .take_if(|more| !line.has_semicolon && runs_on(line.tokens.last(), more.tokens.first()))
        {
            (line.has_semicolon, line.bytes) = (more.has_semicolon, line.bytes + more.bytes);
            check_length(line.number, line.bytes)?;
            line.tokens.extend(more.tokens);
            last_line = lines.number();
            next = lines.next()?;
        }
        if !line.tokens.is_empty() {
            parts.push(part(&line.tokens, line.number, last_line));
            check_count(line.number, parts.len())?;
        }
    }
    Ok(parts)
}

fn part<'a>(tokens: &[Lexeme<'a>], line: usize, last_line: usize) -> Part<'a> {
    let last_dot = tokens.iter().rposition(|it| it.depth == 0 && it.is("."));
    let is_free = |at: &usize| {
        tokens[*at].token == Token::Word
            && text_at(tokens, at.wrapping_sub(1)) != "."
            && text_at(tokens, at + 1) != "("
            && (text_at(tokens, at + 1) != "=" || text_at(tokens, at + 2) == "=")
    };
    Part {
        line,
        last_line,
        text: text_of(tokens),
        ending: text_at(tokens, last_dot.map_or(0, |at| at + 1)),
        names: (0..tokens.len()).filter(is_free).map(|at| tokens[at].text).collect(),
    }
}

/// A part stays with those on its line, with those whose variables it uses, and if it is a rollback
/// on a line of its own, with all that it takes back.
fn script_starts(parts: &[Part]) -> Vec<usize> {
    let mut starts = Vec::new();
    let mut definitions: HashMap<&str, usize> = HashMap::new();
    let mut transaction_start = 0;
    for (at, part) in parts.iter().enumerate() {
        let assignment = assigned(&part.text);
        let used = part.names.iter().filter_map(|name| definitions.get(name).copied());
        let start = match at.checked_sub(1) {
            Some(before) if parts[before].last_line == part.line => before,
            _ if part.is_tx("rollback") => transaction_start,
            _ => at,
        };
        starts.push(at);
        let start = used.fold(start, usize::min);
        starts.truncate(starts.partition_point(|each| *each <= start));
        definitions.extend(assignment.filter(|it| it.0 != "graph").map(|(name, _)| (name, at)));
        if matches!(part.ending, "commit" | "rollback") {
            transaction_start = at + 1;
        }
    }
    starts
}

fn script(parts: &[Part]) -> Result<PlainStatement, ParseError> {
    let mut text = String::new();
    for (part, next) in parts.iter().tuple_windows() {
        // The console runs a traversal that ends a line, and a script only its last one.
        let is_lazy = part.text.starts_with("g.") && !ENDINGS.split(' ').contains(&part.ending);
        text += &part.text;
        text += if is_lazy && part.last_line < next.line { ".iterate();" } else { ";" };
    }
    text.extend(parts.last().map(|last| last.text.as_str()));
    let line = parts[0].line;
    check_length(line, text.len())?;
    let action = if opens_a_graph(&text) {
        Action::Reset
    } else if speaks_of_an_index(&text) {
        Action::SendAndWait
    } else {
        Action::Send
    };
    Ok(PlainStatement::new(line, text, action))
}

/// The name and the value in `x = ...`, `def x = ...` or `Vertex x = ...`.
fn assigned(text: &str) -> Option<(&str, &str)> {
    let (left, value) = text.split_once('=')?;
    let is_declaration = left.chars().all(|it| it.is_alphanumeric() || "_ \t".contains(it))
        && left.split_whitespace().count() <= 2
        && !value.starts_with(['=', '~']);
    Some((left.split_whitespace().next_back()?, value)).filter(|_| is_declaration)
}
