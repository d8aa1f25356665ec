//! Plain statements: one a line as in a GDBMeter log, or ended by `;` as in a `.cypher` file.

use gdbfuzz_graph::{Parameters, Value};

use crate::{ParseError, Statement, Step};

const MAX_STATEMENT_BYTES: usize = 1 << 20;
const MAX_NESTING: usize = 500;
/// What GDBMeter logs between two iterations.
const ITERATION_END: &str = "Finished iteration, closing database";
/// Sets parameters for the statements after it, as in Neo4j's shell.
const PARAMETER_COMMANDS: [&str; 2] = [":params", ":param"];
/// No statement starts with one of these words, or ends with one of the next.
const CONTINUING_WORDS: &str = "and delete detach else end limit on or order remove set skip then \
    union using when where xor yield";
const UNFINISHED_WORDS: &str = "and by create delete distinct match merge or remove return set \
    union unwind where with xor";
const WRITING_WORDS: &str = "call create delete insert merge remove set";

#[derive(Clone, Debug, PartialEq)]
pub struct PlainStatement {
    /// Where it starts, counted from 1.
    pub line: usize,
    /// Without its comments and its final semicolon.
    pub text: String,
    pub parameters: Parameters,
}

impl PlainStatement {
    /// The statement, and after one that may make an index, a wait until that is online.
    pub fn steps(&self) -> Vec<Step> {
        let mut steps = vec![Statement::write(self.text.clone(), self.parameters.clone()).into()];
        if has_any_word(&self.text, "index constraint") {
            steps.push(Step::AwaitIndexes);
        }
        steps
    }

    /// Whether its words alone show that it changes nothing.
    pub fn surely_only_reads(&self) -> bool {
        let first = self.text.split(|each: char| !each.is_alphabetic()).next().unwrap_or_default();
        has_any_word(first, "match optional unwind with return show")
            && !has_any_word(&self.text, WRITING_WORDS)
    }
}

/// `words` are parted by spaces. Letter case makes no difference.
fn has_any_word(text: &str, words: &str) -> bool {
    text.split(|each: char| !each.is_alphanumeric() && each != '_')
        .any(|word| words.split(' ').any(|each| each.eq_ignore_ascii_case(word)))
}

/// A line without its comments, or the part of one up to a semicolon.
struct Piece {
    line: usize,
    text: String,
    has_semicolon: bool,
    /// Whether a bracket is still open at its end.
    is_open: bool,
}

pub fn parse(text: &str) -> Result<Vec<PlainStatement>, ParseError> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    let lines: Vec<(usize, &str)> = (1..).zip(text.lines()).collect();
    for iteration in lines.rsplit(|(_, line)| line.trim() == ITERATION_END) {
        let end = stack_trace_start(iteration).unwrap_or(iteration.len());
        let statements = statements(pieces(&iteration[..end])?)?;
        if !statements.is_empty() {
            return Ok(statements);
        }
    }
    Err(ParseError { line: lines.len().max(1), cause: "the file holds no statement".into() })
}

/// A trace starts with the name of a Java exception, and its message may run over several lines.
fn stack_trace_start(lines: &[(usize, &str)]) -> Option<usize> {
    let is_class = |name: &str| {
        name.contains('.')
            && name.chars().all(|each| each.is_alphanumeric() || "._$".contains(each))
    };
    let is_frame =
        |line: &str| line.trim_start().starts_with("at ") && line.trim_end().ends_with(')');
    let first_frame = lines.iter().position(|(_, line)| is_frame(line));
    lines.iter().enumerate().position(|(place, (_, line))| {
        let name = line.split(':').next().unwrap_or_default().trim_end();
        let is_exception = name.ends_with("Exception") || name.ends_with("Error");
        line.starts_with("Exception in thread ")
            || (is_class(name) && (is_exception || first_frame.is_some_and(|at| at > place)))
    })
}

fn pieces(lines: &[(usize, &str)]) -> Result<Vec<Piece>, ParseError> {
    let mut scanner = Scanner::default();
    for &(line, text) in lines {
        scanner.scan(line, text).map_err(|cause| ParseError { line, cause })?;
    }
    let never_closed =
        |line, what| Err(ParseError { line, cause: format!("{what} is never closed") });
    match scanner.inside {
        Some((line, Inside::Comment)) => never_closed(line, "the comment that starts here"),
        Some((line, Inside::Quotes(_))) => never_closed(line, "a quote on this line"),
        None => Ok(scanner.pieces),
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Inside {
    Quotes(char),
    Comment,
}

#[derive(Default)]
struct Scanner {
    pieces: Vec<Piece>,
    text: String,
    first_line: usize,
    /// With the line on which it began.
    inside: Option<(usize, Inside)>,
    depth: usize,
}

impl Scanner {
    fn scan(&mut self, line: usize, text: &str) -> Result<(), String> {
        if self.inside.is_none() && text.trim_start().starts_with('#') {
            return Ok(());
        }
        let mut characters = text.chars().peekable();
        while let Some(character) = characters.next() {
            if self.text.is_empty() {
                self.first_line = line;
            }
            match (self.inside.map(|(_, inside)| inside), character) {
                (Some(Inside::Comment), '*') if characters.next_if_eq(&'/').is_some() => {
                    self.inside = None;
                    self.text.push_str(if self.text.is_empty() { "" } else { " " });
                }
                (Some(Inside::Comment), _) => {}
                (Some(Inside::Quotes(quote)), _) => {
                    self.text.push(character);
                    if character == quote {
                        self.inside = None;
                    } else if character == '\\' && quote != '`' {
                        self.text.extend(characters.next());
                    }
                }
                (None, '/') if characters.peek() == Some(&'/') => break,
                (None, '/') if characters.next_if_eq(&'*').is_some() => {
                    self.inside = Some((line, Inside::Comment));
                }
                (None, ';') => self.cut(true),
                (None, _) => self.code(line, character)?,
            }
            if self.text.len() > MAX_STATEMENT_BYTES {
                return Err(too_long());
            }
        }
        match self.inside {
            Some((_, Inside::Quotes(_))) => self.text.push('\n'),
            _ => self.cut(false),
        }
        Ok(())
    }

    fn code(&mut self, line: usize, character: char) -> Result<(), String> {
        match character {
            '\'' | '"' | '`' => self.inside = Some((line, Inside::Quotes(character))),
            '(' | '[' | '{' => self.depth += 1,
            ')' | ']' | '}' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        self.text.push(character);
        if self.depth > MAX_NESTING {
            return Err(format!("brackets nest deeper than the limit of {MAX_NESTING}"));
        }
        Ok(())
    }

    fn cut(&mut self, has_semicolon: bool) {
        let text = std::mem::take(&mut self.text).trim_end().to_string();
        let is_open = self.depth > 0;
        if has_semicolon {
            self.depth = 0;
        }
        if !text.is_empty() {
            self.pieces.push(Piece { line: self.first_line, text, has_semicolon, is_open });
        } else if let Some(last) = self.pieces.last_mut() {
            last.has_semicolon |= has_semicolon;
        }
    }
}

fn too_long() -> String {
    format!("the statement is longer than the limit of {} MiB", MAX_STATEMENT_BYTES >> 20)
}

fn statements(pieces: Vec<Piece>) -> Result<Vec<PlainStatement>, ParseError> {
    let by_semicolons = pieces.iter().rev().skip(1).any(|piece| piece.has_semicolon);
    let mut statements = Vec::new();
    let mut parameters = Parameters::new();
    let mut pieces = pieces.into_iter().peekable();
    while let Some(mut last) = pieces.next() {
        let (line, mut text) = (last.line, last.text.trim_start().to_string());
        let error = |cause| ParseError { line, cause };
        let is_command = text.starts_with(':');
        while let Some(next) = pieces.next_if(|next| {
            !last.has_semicolon
                && (last.is_open || (!is_command && runs_on(&last.text, &next.text, by_semicolons)))
        }) {
            text.push('\n');
            text.push_str(&next.text);
            if text.len() > MAX_STATEMENT_BYTES {
                return Err(error(too_long()));
            }
            last = next;
        }
        if last.is_open {
            return Err(error(
                "a bracket in the statement that starts here is never closed".into(),
            ));
        }
        if is_command {
            parameters.extend(parameter_command(&text).map_err(error)?);
        } else {
            statements.push(PlainStatement { line, text, parameters: parameters.clone() });
        }
    }
    Ok(statements)
}

/// Whether two lines with no semicolon between them are one statement.
fn runs_on(line: &str, next: &str, by_semicolons: bool) -> bool {
    let is_among = |words: &str, word: Option<&str>| {
        word.is_some_and(|word| words.split(' ').any(|each| each.eq_ignore_ascii_case(word)))
    };
    let words = || line.split_whitespace();
    // A line that only reads and returns nothing cannot be a whole statement.
    let only_reads = is_among("match optional unwind with", words().next())
        && !has_any_word(line, "return finish")
        && !has_any_word(line, WRITING_WORDS);
    by_semicolons
        || only_reads
        || line.ends_with(',')
        || is_among(UNFINISHED_WORDS, words().next_back())
        || is_among(CONTINUING_WORDS, next.split_whitespace().next())
}

fn parameter_command(text: &str) -> Result<Parameters, String> {
    const USAGE: &str = "the only command here is :param {name: value} or :param name => value";
    let argument = PARAMETER_COMMANDS.iter().find_map(|command| text.strip_prefix(command));
    let argument = argument.ok_or(USAGE)?.trim().replace('\n', " ");
    let map = match argument.split_once("=>").filter(|_| !argument.starts_with('{')) {
        Some((name, value)) => format!("{{{name}: {value}}}"),
        None => argument,
    };
    match map.parse::<Value>().map_err(|error| error.to_string())? {
        Value::Map(entries) => Ok(Parameters::clone(&entries)),
        _ => Err(USAGE.into()),
    }
}
