//! What the words of a Cypher statement show, in any dialect and without a parser.

use super::lines::{Lexeme, starts_with, text_at};
use crate::lexer::Token;

/// The clauses that can start a statement, and can also go on with one.
pub const CLAUSES: &[&str] = &[
    "call", "create", "foreach", "insert", "load", "match", "merge", "optional", "return",
    "unwind", "with",
];
/// Cypher wants a WITH between a write and one of these.
pub const READING_CLAUSES: &[&str] = &["call", "load", "match", "optional", "unwind"];
pub const WRITING_CLAUSES: &[&str] =
    &["create", "delete", "foreach", "insert", "merge", "remove", "set"];
pub const PREFIXES: &[&str] = &["cypher", "explain", "profile"];
/// No statement starts with one of these.
const CONTINUING_WORDS: &[&str] = &[
    "all",
    "and",
    "as",
    "asc",
    "ascending",
    "assert",
    "by",
    "case",
    "contains",
    "delete",
    "desc",
    "descending",
    "detach",
    "distinct",
    "else",
    "end",
    "ends",
    "fieldterminator",
    "filter",
    "finish",
    "for",
    "from",
    "group",
    "having",
    "hint",
    "if",
    "in",
    "is",
    "let",
    "limit",
    "next",
    "nodetach",
    "not",
    "of",
    "offset",
    "on",
    "options",
    "or",
    "order",
    "remove",
    "require",
    "set",
    "skip",
    "starts",
    "then",
    "to",
    "union",
    "using",
    "when",
    "where",
    "xor",
    "yield",
];
/// No statement ends with one of these.
const UNFINISHED_WORDS: &[&str] = &[
    "and", "as", "by", "call", "case", "contains", "create", "delete", "detach", "distinct",
    "else", "ends", "for", "in", "is", "limit", "match", "merge", "not", "on", "or", "remove",
    "require", "return", "set", "skip", "starts", "then", "when", "where", "with", "xor", "yield",
];

/// Whether the token at `at` is one of these keywords, and no key, label, parameter or alias.
pub fn is_keyword(tokens: &[Lexeme], at: usize, words: &[&str]) -> bool {
    let is_a_name = at > 0 && tokens[at - 1].is_any(&[".", ":", "$", "as"]);
    let is_a_key = tokens[at].depth > 0 && text_at(tokens, at + 1) == ":";
    tokens[at].token == Token::Word && !is_a_name && !is_a_key && tokens[at].is_any(words)
}

/// Whether one of these clauses starts at `at`, unlike in ON CREATE or STARTS WITH.
pub fn is_clause(tokens: &[Lexeme], at: usize, words: &[&str]) -> bool {
    is_keyword(tokens, at, words)
        && !(at > 0 && is_keyword(tokens, at - 1, &["on", "starts", "ends"]))
}

pub fn has_clause(tokens: &[Lexeme], words: &[&str]) -> bool {
    (0..tokens.len()).any(|at| is_clause(tokens, at, words))
}

/// Whether a statement could end with the last of these tokens.
pub fn can_end(tokens: &[Lexeme]) -> bool {
    let Some(at) = tokens.len().checked_sub(1) else { return true };
    match tokens[at].text {
        ")" | "]" | "}" => true,
        "*" => {
            at > 0
                && tokens[at - 1].is_any(&["return", "distinct", "yield", "database", "graph", ","])
        }
        symbol if tokens[at].token == Token::Symbol => !symbol.is_ascii(),
        // The name of what is made or dropped is still to come.
        _ if tokens[0].is_any(&["create", "drop"])
            && at < 6
            && tokens[at].is_any(&["index", "constraint", "table", "exists"]) =>
        {
            tokens[0].is("drop") && tokens[at].is("exists")
        }
        _ => !is_keyword(tokens, at, UNFINISHED_WORDS),
    }
}

pub fn can_start(first: &Lexeme) -> bool {
    first.token == Token::Word && !first.is_any(CONTINUING_WORDS)
}

/// As in CREATE TEXT INDEX, DROP CONSTRAINT, or FalkorDB's GRAPH.CONSTRAINT.
pub fn changes_an_index(tokens: &[Lexeme]) -> bool {
    let words = tokens.iter().take(5).take_while(|it| it.token == Token::Word);
    let is_named = |(at, word): (usize, &Lexeme)| {
        word.is_any(&["index", "constraint"]) && text_at(tokens, at + 1) != "="
    };
    starts_with(tokens, &["graph", ".", "constraint"])
        || (tokens.first().is_some_and(|it| it.is_any(&["create", "drop"]))
            && words.enumerate().any(is_named))
}

/// Whether it starts with a clause, unlike CREATE NODE TABLE, LOAD EXTENSION or SHOW INDEXES.
pub fn is_query(tokens: &[Lexeme]) -> bool {
    match tokens {
        [first, second, ..] if first.is("create") => {
            second.token != Token::Word || text_at(tokens, 2) == "="
        }
        [first, second, ..] if first.is("load") => second.is_any(&["csv", "from", "with"]),
        [first, ..] => first.is_any(CLAUSES),
        [] => false,
    }
}
