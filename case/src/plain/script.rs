//! The Cypher statements of a file as they are read, with the parameters and the transaction that
//! hold at that point.

use gdbfuzz_graph::Parameters;

use super::cypher::changes_an_index;
use super::lines::{Lexeme, starts_with, text_at, text_of};
use super::statement::Action;
use super::value::{Values, key};
use super::{Evaluate, PlainStatement, check_count, error};
use crate::lexer::Token;
use crate::{ParseError, Transaction};

pub struct Script {
    takes_options: bool,
    evaluate: Evaluate,
    pub parameters: Parameters,
    pub statements: Vec<PlainStatement>,
    /// The line on which the open transaction began.
    pub begun_at: Option<usize>,
    /// An index cannot come online before its transaction commits.
    owes_a_wait: bool,
}

/// What stands before a statement.
#[derive(Default)]
struct Prefixes {
    options: Vec<String>,
    parameters: Parameters,
    is_explained: bool,
}

impl Script {
    pub fn new(takes_options: bool, evaluate: Evaluate) -> Script {
        let (parameters, statements) = Default::default();
        Script {
            takes_options,
            evaluate,
            parameters,
            statements,
            begun_at: None,
            owes_a_wait: false,
        }
    }

    pub fn values(&self) -> Values<'_> {
        Values { evaluate: self.evaluate, parameters: &self.parameters }
    }

    pub fn add(&mut self, line: usize, mut tokens: &[Lexeme]) -> Result<(), ParseError> {
        let prefixes = self.take_prefixes(&mut tokens).map_err(|cause| error(line, cause))?;
        if tokens.is_empty() {
            return Err(error(line, "a statement is missing here"));
        }
        let action = match prefixes.is_explained {
            false if changes_an_index(tokens) => Action::SendAndWait,
            false if starts_with(tokens, &["call", "db", ".", "awaitIndexes"]) => Action::Wait,
            false if calls_for_an_index(tokens) => Action::SendAndWait,
            _ => Action::Send,
        };
        let mut statement = PlainStatement::new(line, text_of(tokens), action);
        for pair in tokens.windows(2).filter(|pair| pair[0].is("$")) {
            let name = pair[1].name();
            if let Some(value) = prefixes.parameters.get(&name).or(self.parameters.get(&name)) {
                statement.parameters.insert(name, value.clone());
            }
        }
        if self.takes_options && !prefixes.options.is_empty() {
            statement.options = format!("CYPHER {} ", prefixes.options.join(" "));
        }
        statement.is_explained = prefixes.is_explained;
        // Only Neo4j, the one engine with options, is trusted to run nothing after EXPLAIN.
        if statement.is_explained && !self.takes_options && !statement.surely_only_reads() {
            statement.action = Action::Withhold;
        }
        self.push(statement)
    }

    pub fn push(&mut self, mut statement: PlainStatement) -> Result<(), ParseError> {
        match statement.transaction() {
            Some(Transaction::Begin | Transaction::BeginReadOnly) => {
                self.begun_at = Some(statement.line);
            }
            Some(end) => {
                if self.owes_a_wait && end == Transaction::Commit {
                    statement.action = Action::SendAndWait;
                }
                (self.begun_at, self.owes_a_wait) = (None, false);
            }
            None if self.begun_at.is_some() && statement.action == Action::SendAndWait => {
                (statement.action, self.owes_a_wait) = (Action::Send, true);
            }
            None => {}
        }
        check_count(statement.line, self.statements.len() + 1)?;
        self.statements.push(statement);
        Ok(())
    }

    /// PROFILE runs its statement, so nothing is kept of it.
    fn take_prefixes(&self, tokens: &mut &[Lexeme]) -> Result<Prefixes, String> {
        let mut prefixes = Prefixes::default();
        let mut is_after_cypher = false;
        loop {
            *tokens = match *tokens {
                [name, equals, rest @ ..] if is_after_cypher && equals.is("=") => {
                    let (value, rest) = rest.split_at(length_of_value(rest));
                    match value {
                        [word]
                            if word.token == Token::Word
                                && !word.is_any(&["true", "false", "null"]) =>
                        {
                            prefixes.options.push(format!("{}={}", name.text, word.text));
                        }
                        _ => {
                            prefixes.parameters.insert(key(name)?, self.values().value(value)?);
                        }
                    }
                    rest
                }
                [version, rest @ ..] if is_after_cypher && version.token == Token::Number => {
                    prefixes.options.insert(0, version.text.into());
                    rest
                }
                [word, rest @ ..] if word.is_any(super::cypher::PREFIXES) => {
                    is_after_cypher |= word.is("cypher");
                    prefixes.is_explained |= word.is("explain");
                    rest
                }
                _ => return Ok(prefixes),
            }
        }
    }
}

/// The number of tokens in a literal or a call, such as `-1`, `[1, 2]` or `vecf32([1.0])`.
fn length_of_value(tokens: &[Lexeme]) -> usize {
    let is_signed = matches!(text_at(tokens, 0), "-" | "+");
    let is_call = tokens.first().is_some_and(Lexeme::is_name) && text_at(tokens, 1) == "(";
    let start = usize::from(is_signed || is_call);
    let inner = tokens.iter().skip(start + 1).take_while(|token| token.depth > 0).count();
    let closer = usize::from(matches!(text_at(tokens, start), "(" | "[" | "{"));
    tokens.len().min(start + 1 + inner + closer)
}

/// As in `CALL db.idx.fulltext.createNodeIndex(...)` or `CALL CREATE_FTS_INDEX(...)`.
fn calls_for_an_index(tokens: &[Lexeme]) -> bool {
    let name = tokens.iter().take_while(|token| !token.is_any(&["(", "{"])).last();
    let name = name.map(|it| it.text.to_ascii_lowercase()).unwrap_or_default();
    starts_with(tokens, &["call"]) && name.contains("create") && name.contains("index")
}
