//! A file of Cypher, with the commands of Neo4j's shells between its statements.

use std::sync::LazyLock;

use gdbfuzz_graph::{Parameters, Value};
use regex::Regex;

use super::lines::{InnerSemicolon, Lexeme, Line, Lines, starts_with, text_of, tokens_of};
use super::script::Script;
use super::split::Splitter;
use super::statement::Action;
use super::value::key;
use super::{Excerpt, PlainStatement, check_length, error, pattern};
use crate::{ParseError, Transaction};

const PARAM: &[&str] = &["param", "params"];
const EXIT: &[&str] = &["exit", "quit"];
/// These only change what a person sees.
const IGNORED: &[&str] = &["clear", "help", "history", "schema", "sysinfo"];
const OTHERS: &[&str] = &["auto", "begin", "commit", "rollback", "source", "use"];
/// The old neo4j-shell's commands have no colon. APOC still exports them.
const BARE: &[&[&str]] = &[&["begin"], &["commit"], &["rollback"], &["schema", "await"]];

pub fn statements(text: Excerpt, script: Script) -> Result<Vec<PlainStatement>, ParseError> {
    let typed = typed_lines(text.text);
    let text = Excerpt { text: typed.as_deref().unwrap_or(text.text), ..text };
    let mut lines = Lines::new(text, InnerSemicolon::Mistake);
    let mut splitter = Splitter::default();
    while let Some(mut line) = lines.next()? {
        if !is_command(&line, &splitter) {
            splitter.add(line)?;
        } else if starts_with(&line.tokens, &[":", "auto"]) {
            // Neo4j's Browser needs this to send a statement outside a transaction, as gdbfuzz does.
            splitter.end_statement()?;
            line.tokens.drain(..2);
            splitter.add(line)?;
        } else if line.tokens.get(1).is_some_and(|name| name.is_any(EXIT)) {
            break;
        } else {
            // The value may stand on the line after its arrow.
            if line.tokens.last().is_some_and(|last| last.is(">")) && !line.has_semicolon {
                line.tokens.extend(lines.next()?.into_iter().flat_map(|next| next.tokens));
            }
            let text = text_of(&line.tokens);
            check_length(line.number, text.len())?;
            splitter.add_command(line.number, text)?;
        }
    }
    let mut shell = Shell { script, database: None, has_begun: false };
    for piece in splitter.finish()? {
        let tokens = tokens_of(Excerpt { text: &piece.text, line: piece.line })?;
        match piece.is_command {
            true => shell.obey(piece.line, &tokens)?,
            false => shell.script.add(piece.line, &tokens)?,
        }
    }
    match shell.script.begun_at.filter(|_| shell.has_begun) {
        Some(line) => {
            Err(error(line, "the transaction that begins here has no :commit or :rollback"))
        }
        None => Ok(shell.script.statements),
    }
}

/// Of a session that starts with a prompt, only what was typed. The other lines stay, empty, to be
/// counted.
fn typed_lines(text: &str) -> Option<String> {
    static PROMPT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(\w*@[\w.-]+|neo4j)[>#]( |$)"));
    if !PROMPT.is_match(text.trim_start()) {
        return None;
    }
    let (mut typed, mut runs_on) = (String::new(), false);
    for line in text.lines() {
        let prompt = PROMPT.find(line.trim_start());
        if prompt.is_some() || runs_on {
            let line = prompt.map_or(line, |prompt| &line.trim_start()[prompt.end()..]);
            let is_command = prompt.is_some() && (line.is_empty() || line.starts_with(':'));
            runs_on = !is_command && !line.trim_end().ends_with(';');
            typed.push_str(line);
        }
        typed.push('\n');
    }
    Some(typed)
}

/// Inside a statement, a line may also start with a colon and a label.
fn is_command(line: &Line, splitter: &Splitter) -> bool {
    let is_known = |name: &Lexeme| [PARAM, EXIT, OTHERS].iter().any(|names| name.is_any(names));
    match &line.tokens[..] {
        [colon, rest @ ..] if colon.is(":") => {
            splitter.is_between_statements() || rest.first().is_some_and(is_known)
        }
        tokens => {
            !splitter.is_unfinished()
                && BARE
                    .iter()
                    .any(|words| tokens.len() == words.len() && starts_with(tokens, words))
        }
    }
}

struct Shell {
    script: Script,
    /// As `:use` named it.
    database: Option<String>,
    /// Whether a command began the open transaction. A statement may leave one open on purpose.
    has_begun: bool,
}

impl Shell {
    fn obey(&mut self, line: usize, tokens: &[Lexeme]) -> Result<(), ParseError> {
        let has_colon = starts_with(tokens, &[":"]);
        let Some((name, argument)) = tokens[usize::from(has_colon)..].split_first() else {
            return Err(error(line, "a command is missing after the colon"));
        };
        match (name.text.to_ascii_lowercase().as_str(), argument) {
            ("begin", []) => self.transact(line, Transaction::Begin, has_colon),
            ("commit", []) => self.transact(line, Transaction::Commit, has_colon),
            ("rollback", []) => self.transact(line, Transaction::Rollback, has_colon),
            ("begin" | "commit" | "rollback", _) => {
                Err(error(line, format!(":{} stands alone on its line", name.text)))
            }
            ("schema", [_]) if !has_colon => {
                self.script.push(PlainStatement::new(line, text_of(tokens), Action::Wait))
            }
            ("use", _) => self.use_database(text_of(argument)).map_err(|cause| error(line, cause)),
            ("source", _) => {
                Err(error(line, ":source is not followed: name that file on the command line"))
            }
            _ if name.is_any(PARAM) => self.set(argument).map_err(|cause| error(line, cause)),
            _ if name.is_any(IGNORED) => Ok(()),
            _ => {
                let known = ":param, :begin, :commit, :rollback, :use and :exit";
                Err(error(line, format!("the command :{} is not one of {known}", name.text)))
            }
        }
    }

    fn transact(
        &mut self,
        line: usize,
        step: Transaction,
        has_colon: bool,
    ) -> Result<(), ParseError> {
        match (step, self.script.begun_at) {
            (Transaction::Begin, Some(open)) => {
                return Err(error(line, format!("the transaction from line {open} is still open")));
            }
            (Transaction::Commit | Transaction::Rollback, None) if has_colon => {
                return Err(error(line, "no transaction is open here"));
            }
            _ => self.has_begun = step == Transaction::Begin,
        }
        self.script.push(PlainStatement::new(line, step.statement().into(), Action::Send))
    }

    fn use_database(&mut self, name: String) -> Result<(), String> {
        match self.database.replace(name.clone()) {
            Some(first) if !first.eq_ignore_ascii_case(&name) => Err(format!(
                "the file uses {first} and now {name}, but a file runs on one database"
            )),
            _ => Ok(()),
        }
    }

    fn set(&mut self, argument: &[Lexeme]) -> Result<(), String> {
        const USAGE: &str = "expected :param {name: value} or :param name => value";
        let values = self.script.values();
        let (name, value) = match argument {
            [word] if word.is("clear") => {
                self.script.parameters.clear();
                return Ok(());
            }
            [] => return Ok(()),
            [word] if word.is("list") => return Ok(()),
            [brace, ..] if brace.is("{") => {
                let Value::Map(entries) = values.value(argument)? else { return Err(USAGE.into()) };
                self.script.parameters.extend(Parameters::clone(&entries));
                return Ok(());
            }
            [name, equals, arrow, value @ ..] if equals.is("=") && arrow.is(">") => (name, value),
            [name, colon, value @ ..] if colon.is(":") => (name, value),
            [_, symbol, ..] if symbol.is("=") => return Err(USAGE.into()),
            [_] => return Err(USAGE.into()),
            [name, value @ ..] => (name, value),
        };
        let (name, value) = (key(name).map_err(|_| USAGE)?, values.value(value)?);
        self.script.parameters.insert(name, value);
        Ok(())
    }
}
