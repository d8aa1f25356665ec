//! Commands for `redis-cli`: a script that is piped into it, or a session with prompts and replies.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::cypher::{WRITING_CLAUSES, has_clause};
use super::lines::tokens_of;
use super::script::Script;
use super::statement::Action;
use super::{Excerpt, PlainStatement, check_length, error, pattern};
use crate::ParseError;

/// As in `127.0.0.1:6379[1]> `, `redis> ` or `> `.
static PROMPT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(\S+:\d+|(redis|falkordb|valkey)\S*( \S+:\d+)?)?(\[\d+\])?(\(TX\))?>([ \t]+|$)")
});
/// `redis-cli` with its options, in a shell.
static PROGRAM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^(\S*[$%] +)?((sudo|docker|podman|kubectl) [^"]*?)?(\S*/)?(redis|valkey)-cli(\s|$)"#)
});
/// No reply looks like this, so it is a command after any prompt, or none.
static COMMAND: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"^(?:[^"\s]*[>$] *)?((?i:GRAPH\.)[A-Za-z_]+\s)"#));
static REPLY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^(\d+[)#~] |\((integer|error|nil|empty|double)|"|(OK|PONG|QUEUED)\s*$)"#)
});

/// These change no graph.
const IGNORED: &[&str] = &[
    "AUTH",
    "BGSAVE",
    "CLEAR",
    "DBSIZE",
    "ECHO",
    "EXEC",
    "EXISTS",
    "EXIT",
    "GRAPH.INFO",
    "GRAPH.LIST",
    "GRAPH.MEMORY",
    "GRAPH.SLOWLOG",
    "HELLO",
    "INFO",
    "KEYS",
    "MULTI",
    "PING",
    "QUIT",
    "SAVE",
    "SELECT",
    "TYPE",
];
const FLUSHES: &[&str] = &["FLUSHALL", "FLUSHDB"];

/// By its first line. FalkorDB's GRAPH.CONSTRAINT and GRAPH.COPY also stand among plain statements,
/// so those do not count.
pub fn is_transcript(text: &str) -> bool {
    let command = |line: &str| line.split_whitespace().next().unwrap_or_default().to_uppercase();
    let mut lines = text.lines().map(str::trim).filter(|line| !is_remark(line));
    let first = lines.find(|line| !["GRAPH.CONSTRAINT", "GRAPH.COPY"].contains(&&*command(line)));
    first.is_some_and(|line| {
        let command = command(line);
        PROMPT.is_match(line)
            || PROGRAM.is_match(line)
            || COMMAND.is_match(line)
            || command.starts_with("GRAPH.")
            || [IGNORED, FLUSHES, &["DEL"]].iter().any(|names| names.contains(&&*command))
    })
}

fn is_remark(line: &str) -> bool {
    line.is_empty() || line.starts_with('#') || line.starts_with("//")
}

pub fn statements(text: Excerpt, script: Script) -> Result<Vec<PlainStatement>, ParseError> {
    let mut session = Session { script, graph: None };
    let (mut rest, mut line) = (text.text, text.line);
    // After a prompt, every line without one is a reply.
    let mut has_prompts = false;
    while !rest.is_empty() {
        let start = rest;
        rest = rest.trim_start_matches([' ', '\t']);
        let first = &rest[..rest.find('\n').unwrap_or(rest.len())];
        let words = if let Some(prompt) = PROMPT.find(first) {
            has_prompts = true;
            rest = &rest[prompt.end()..];
            take_words(&mut rest, Quoting::Redis)
        } else if PROGRAM.is_match(first) {
            has_prompts |= first.split(' ').next().is_some_and(|it| it.ends_with(['$', '%']));
            take_words(&mut rest, Quoting::Shell).map(after_options)
        } else if let Some(command) = COMMAND.captures(first).and_then(|it| it.get(1)) {
            rest = &rest[command.start()..];
            take_words(&mut rest, Quoting::Redis)
        } else if has_prompts || is_remark(first.trim_end()) || REPLY.is_match(first) {
            rest = &rest[first.len()..];
            Ok(Vec::new())
        } else {
            take_words(&mut rest, Quoting::Redis)
        };
        rest = rest.strip_prefix('\n').unwrap_or(rest);
        let taken = &start[..start.len() - rest.len()];
        check_length(line, taken.len())?;
        session.obey(line, &words.map_err(|cause| error(line, cause))?)?;
        line += taken.matches('\n').count();
    }
    Ok(session.script.statements)
}

/// The command on a shell's line, if there is one.
fn after_options(words: Vec<String>) -> Vec<String> {
    let is_command =
        |word: &str| word.starts_with("GRAPH.") || word == "DEL" || FLUSHES.contains(&word);
    words.into_iter().skip_while(|word| !is_command(&word.to_uppercase())).collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    Redis,
    Shell,
}

/// Takes the words up to the end of the line. A word in quotes may run over several lines.
fn take_words(text: &mut &str, quoting: Quoting) -> Result<Vec<String>, String> {
    let mut words = Vec::new();
    let mut word: Option<Vec<u8>> = None;
    let mut quote = None;
    let mut rest = text.as_bytes();
    loop {
        let (byte, length) = match (quote, rest) {
            (None, [] | [b'\n', ..]) => break,
            (Some(_), []) => return Err("a quote on this line is never closed".into()),
            (None, [b' ' | b'\t', ..]) => {
                words.extend(word.take());
                (None, 1)
            }
            (None | Some(b'"'), [b'\\', b'\n', ..]) => (None, 2),
            (None, [opener @ (b'"' | b'\''), ..]) => {
                quote = Some(*opener);
                word.get_or_insert_default();
                (None, 1)
            }
            (Some(opener), [closer, ..]) if *closer == opener => {
                quote = None;
                (None, 1)
            }
            (_, [b'\\', escaped @ ..]) => escape(quoting, quote, escaped)
                .map_or((Some(b'\\'), 1), |it| (Some(it.0), 1 + it.1)),
            (_, [byte, ..]) => (Some(*byte), 1),
        };
        if let Some(byte) = byte {
            word.get_or_insert_default().push(byte);
        }
        rest = &rest[length..];
    }
    words.extend(word);
    *text = &text[text.len() - rest.len()..];
    let words: Result<_, _> = words.into_iter().map(String::from_utf8).collect();
    words.map_err(|_| "the \\x escapes on this line are not UTF-8".into())
}

/// The byte that the text after a backslash stands for, and the length of that text.
fn escape(quoting: Quoting, quote: Option<u8>, text: &[u8]) -> Option<(u8, usize)> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16).and_then(|it| u8::try_from(it).ok());
    let byte = match (quoting, quote, text) {
        (Quoting::Redis, Some(b'"'), [b'x', high, low, ..])
            if digit(high).and(digit(low)).is_some() =>
        {
            return Some((digit(high)? * 16 + digit(low)?, 3));
        }
        (Quoting::Redis, Some(b'"'), [letter, ..]) => match letter {
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            b'b' => 8,
            b'a' => 7,
            other => *other,
        },
        (Quoting::Redis, Some(b'\''), [byte @ b'\'', ..])
        | (Quoting::Shell, Some(b'"'), [byte @ (b'"' | b'\\' | b'$' | b'`'), ..])
        | (Quoting::Shell, None, [byte, ..]) => *byte,
        _ => return None,
    };
    Some((byte, 1))
}

struct Session {
    script: Script,
    /// The key of the graph that the queries go to.
    graph: Option<String>,
}

impl Session {
    fn obey(&mut self, line: usize, words: &[String]) -> Result<(), ParseError> {
        let Some((command, arguments)) = words.split_first() else { return Ok(()) };
        let command = command.to_uppercase();
        let (text, action) = match (command.as_str(), arguments) {
            ("GRAPH.QUERY" | "GRAPH.RO_QUERY" | "GRAPH.PROFILE" | "GRAPH.EXPLAIN", _) => {
                return self.query(line, &command, arguments);
            }
            // The connector takes these two as statements, on a graph of its own.
            ("GRAPH.CONSTRAINT", [action, graph, rest @ ..]) => {
                self.turn_to(line, graph)?;
                (format!("{command} {action} g {}", rest.join(" ")), Action::SendAndWait)
            }
            ("GRAPH.COPY", [graph, copy]) => {
                self.turn_to(line, graph)?;
                self.graph = Some(copy.clone());
                (format!("{command} g copy"), Action::Send)
            }
            ("RENAME", [old, new]) => {
                if self.graph.as_ref() == Some(old) {
                    self.graph = Some(new.clone());
                }
                return Ok(());
            }
            ("GRAPH.DELETE" | "DEL" | "UNLINK", keys)
                if self.graph.as_ref().is_some_and(|graph| !keys.contains(graph)) =>
            {
                return Ok(());
            }
            ("GRAPH.DELETE" | "DEL" | "UNLINK" | "FLUSHALL" | "FLUSHDB", _) => {
                self.graph = None;
                (words.join(" "), Action::Reset)
            }
            ("GRAPH.CONFIG" | "CONFIG" | "MODULE", [action, ..])
                if ["GET", "LIST"].contains(&&*action.to_uppercase()) =>
            {
                return Ok(());
            }
            (name, _) if IGNORED.contains(&name) => return Ok(()),
            _ => {
                let start: String = command.chars().take(30).collect();
                let cause = format!(
                    "this file holds commands for redis-cli, and {start} is none that gdbfuzz can send"
                );
                return Err(error(line, cause));
            }
        };
        self.script.push(PlainStatement::new(line, text, action))
    }

    fn query(
        &mut self,
        line: usize,
        command: &str,
        arguments: &[String],
    ) -> Result<(), ParseError> {
        let usage = || {
            error(
                line,
                format!("expected {command} GRAPH \"QUERY\", with the query in one pair of quotes"),
            )
        };
        let [graph, query, options @ ..] = arguments else { return Err(usage()) };
        let is_option = |word: &String| {
            word.parse::<u64>().is_ok()
                || ["--compact", "timeout", "version"].iter().contains(&&*word.to_lowercase())
        };
        if !options.iter().all(is_option) {
            return Err(usage());
        }
        self.turn_to(line, graph)?;
        let explain = if command == "GRAPH.EXPLAIN" { "EXPLAIN " } else { "" };
        let query = format!("{explain}{query}");
        let tokens =
            tokens_of(Excerpt { text: &query, line }).map_err(|it| error(line, it.cause))?;
        if command == "GRAPH.RO_QUERY" && has_clause(&tokens, WRITING_CLAUSES) {
            return Err(error(
                line,
                "GRAPH.RO_QUERY does not run a write: use GRAPH.QUERY, or remove the line",
            ));
        }
        self.script.add(line, &tokens)
    }

    fn turn_to(&mut self, line: usize, graph: &str) -> Result<(), ParseError> {
        match self.graph.replace(graph.into()) {
            Some(first) if first != graph => Err(error(
                line,
                format!(
                    "the file uses the graph {first} and now {graph}, but a file runs on one graph"
                ),
            )),
            _ => Ok(()),
        }
    }
}
