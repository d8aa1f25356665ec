//! Gremlin as it is typed into its console. A server forgets its variables and commits after each
//! script, so the lines that depend on each other become one statement.

use std::collections::HashMap;

use itertools::Itertools;

use super::scan::{Piece, Semicolons, pieces};
use super::{MAX_STATEMENT_BYTES, PlainStatement, first_word, gdbmeter, has_any_word, too_long};
use crate::ParseError;

const PROMPT: &str = "gremlin>";
const ENDINGS: &str = "commit explain hasNext iterate next rollback toList toSet tryNext";

/// Whether a text that starts with this line is Groovy. No Cypher statement starts like that.
pub fn is_groovy(line: &str) -> bool {
    let line = line.trim_start();
    let word = first_word(line);
    let rest = line[word.len()..].trim_start_matches(|it: char| it.is_alphanumeric() || it == '_');
    let is_command = [":remote", ":>", PROMPT, "[Schema", "[CI:", "[DI:", "import "];
    is_command.iter().any(|command| line.starts_with(command))
        || (!word.is_empty() && rest.starts_with('.'))
        || matches!(line, "g" | "graph")
        || (assigned(line).is_some() && !has_any_word(word, "match merge create"))
}

/// Whether the statement gives the console a new graph.
pub fn opens_a_graph(text: &str) -> bool {
    assigned(text).is_some_and(|(name, value)| name == "graph" && value.contains(".open("))
}

pub fn statements(lines: &[(usize, &str)]) -> Result<Vec<PlainStatement>, ParseError> {
    let typed = typed_lines(lines)?;
    let typed = typed.iter().map(|(line, text)| (*line, text.as_str())).collect_vec();
    let mut parts = parts(pieces(&typed, Semicolons::OutsideBrackets)?)?;
    parts.retain(|part| !is_housekeeping(&part.text));
    if parts.first().is_some_and(|part| opens_a_graph(&part.text)) {
        parts.remove(0);
    }
    let scripts = script_starts(&parts).into_iter().chain([parts.len()]).tuple_windows();
    let scripts = scripts.map(|(start, end)| &parts[start..end]);
    scripts.filter(|parts| !matches!(parts, [only] if only.is_tx("commit"))).map(script).collect()
}

/// Of a transcript, only what follows the prompts.
fn typed_lines(lines: &[(usize, &str)]) -> Result<Vec<(usize, String)>, ParseError> {
    let has_prompts = lines.iter().any(|(_, text)| text.trim_start().starts_with(PROMPT));
    let mut typed = Vec::new();
    for &(line, text) in lines {
        let start = text.trim_start();
        let text = match start.split_once('>') {
            _ if start.starts_with(PROMPT) => &start[PROMPT.len()..],
            Some((_, rest)) if has_prompts && start.starts_with("...") => rest,
            _ if has_prompts || start.starts_with("==>") => continue,
            _ => text,
        };
        let text = text.trim_start().strip_prefix(":>").unwrap_or(text);
        let change = gdbmeter::schema_change(text).transpose();
        let change = change.map_err(|cause| ParseError { line, cause })?;
        typed.push((line, change.unwrap_or_else(|| text.into())));
    }
    Ok(typed)
}

/// What gdbfuzz sees to by itself: connecting, imports, `g`, and the waits of a `repro.groovy`.
fn is_housekeeping(text: &str) -> bool {
    text.starts_with(":remote")
        || text.starts_with("import ")
        || first_word(text) == "awaitIndexes"
        || assigned(text).is_some_and(|(name, value)| name == "g" && !value.contains("Strateg"))
}

/// One statement of Groovy.
struct Part {
    line: usize,
    last_line: usize,
    text: String,
    /// The name of its last call.
    ending: String,
}

impl Part {
    fn is_tx(&self, ending: &str) -> bool {
        self.ending == ending && ["g.tx()", "graph.tx()"].iter().any(|it| self.text.starts_with(it))
    }
}

fn parts(pieces: Vec<Piece>) -> Result<Vec<Part>, ParseError> {
    let mut parts = Vec::new();
    let mut pieces = pieces.into_iter().peekable();
    while let Some(mut last) = pieces.next() {
        let (line, mut text) = (last.line, last.text.trim_start().to_string());
        while let Some(next) = pieces.next_if(|next| {
            let is_unfinished = last.text.ends_with(['.', '=', ',', '+']);
            let is_continued = next.text.trim_start().starts_with('.');
            last.is_open || (!last.has_semicolon && (is_unfinished || is_continued))
        }) {
            text.push('\n');
            text.push_str(&next.text);
            last = next;
        }
        if last.is_open {
            let cause = "a bracket in the statement that starts here is never closed".into();
            return Err(ParseError { line, cause });
        }
        let ending = first_word(last.outline.rsplit('.').next().unwrap_or_default()).into();
        parts.push(Part { line, last_line: last.line, text, ending });
    }
    Ok(parts)
}

/// A part stays with those on its line, with those whose variables it uses, and if it is a rollback
/// on a line of its own, with all that it takes back.
fn script_starts(parts: &[Part]) -> Vec<usize> {
    let mut starts = Vec::new();
    let mut definitions: HashMap<&str, usize> = HashMap::new();
    let mut transaction_start = 0;
    for (at, part) in parts.iter().enumerate() {
        let assignment = assigned(&part.text);
        let code = assignment.map_or(part.text.as_str(), |(_, value)| value);
        let used = free_names(code).into_iter().filter_map(|name| definitions.get(name).copied());
        let start = match at.checked_sub(1) {
            Some(before) if parts[before].last_line == part.line => before,
            _ if part.is_tx("rollback") => transaction_start,
            _ => at,
        };
        starts.push(at);
        let start = used.fold(start, usize::min);
        starts.truncate(starts.partition_point(|each| *each <= start));
        definitions.extend(assignment.filter(|it| it.0 != "graph").map(|(name, _)| (name, at)));
        if matches!(part.ending.as_str(), "commit" | "rollback") {
            transaction_start = at + 1;
        }
    }
    starts
}

fn script(parts: &[Part]) -> Result<PlainStatement, ParseError> {
    let mut text = String::new();
    for (part, next) in parts.iter().tuple_windows() {
        // The console runs a traversal that ends a line, and a script only its last one.
        let is_lazy = part.text.starts_with("g.") && !ENDINGS.split(' ').contains(&&*part.ending);
        text += &part.text;
        text += if is_lazy && part.last_line < next.line { ".iterate();" } else { ";" };
    }
    text.extend(parts.last().map(|last| last.text.as_str()));
    let line = parts[0].line;
    if text.len() > MAX_STATEMENT_BYTES {
        return Err(ParseError { line, cause: too_long() });
    }
    Ok(PlainStatement { line, text, parameters: Default::default() })
}

/// The name and the value in `x = ...`, `def x = ...` or `Vertex x = ...`.
fn assigned(text: &str) -> Option<(&str, &str)> {
    let (left, value) = text.split_once('=')?;
    let is_declaration = left.chars().all(|it| it.is_alphanumeric() || "_ \t".contains(it))
        && left.split_whitespace().count() <= 2
        && !value.starts_with(['=', '~']);
    Some((left.split_whitespace().next_back()?, value)).filter(|_| is_declaration)
}

/// The words that are neither in quotes, nor after a dot, nor called.
fn free_names(code: &str) -> Vec<&str> {
    let is_letter = |each: char| each.is_alphanumeric() || each == '_';
    let mut names = Vec::new();
    let mut characters = code.char_indices().peekable();
    while let Some((start, character)) = characters.next() {
        if matches!(character, '\'' | '"') {
            while let Some((_, each)) = characters.next().filter(|(_, each)| *each != character) {
                characters.next_if(|_| each == '\\');
            }
        } else if is_letter(character) {
            while characters.next_if(|(_, each)| is_letter(*each)).is_some() {}
            let end = characters.peek().map_or(code.len(), |(at, _)| *at);
            if !code[..start].ends_with('.') && !code[end..].starts_with('(') {
                names.push(&code[start..end]);
            }
        }
    }
    names
}
