//! Which variables a run of Cypher tokens brings in, and which it takes from before.

use std::collections::HashSet;

use super::cypher::is_keyword;
use super::lines::{Lexeme, text_at};

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// As in `(a:Person)` or `AS a`.
    Declared,
    /// As in `(a)-->()`: the variable from before if there is one, and a new one if not.
    Mentioned,
    /// As in `a.name`: there must be one from before.
    Used,
}

/// Each name with the role in which it first stands. Keywords come out as used names.
pub fn roles<'a>(tokens: &[Lexeme<'a>]) -> Vec<(&'a str, Role)> {
    let mut seen = HashSet::new();
    let mut roles = Vec::new();
    let mut brackets = Vec::new();
    let mut is_yielding = false;
    for (at, token) in tokens.iter().enumerate() {
        brackets.truncate(token.depth.into());
        if matches!(token.text, "(" | "[" | "{") {
            brackets.push(token.text);
        }
        if !token.is_name() {
            continue;
        }
        let (before, after) = (text_at(tokens, at.wrapping_sub(1)), text_at(tokens, at + 1));
        let is_yielded = (at > 0 && tokens[at - 1].is("yield")) || (is_yielding && before == ",");
        is_yielding = is_yielded || (is_yielding && (token.is("as") || tokens[at - 1].is("as")));
        let is_in_a_map = brackets.last() == Some(&"{");
        let is_label_or_key = if is_in_a_map { after == ":" } else { before == ":" };
        let name = token.text.trim_matches('`');
        if !is_label_or_key && !matches!(before, "." | "$") && after != "(" && seen.insert(name) {
            roles.push((name, if is_yielded { Role::Declared } else { role(tokens, at) }));
        }
    }
    roles
}

fn role(tokens: &[Lexeme], at: usize) -> Role {
    let back = |steps: usize| text_at(tokens, at.wrapping_sub(steps));
    let follows = |steps: usize, words| at >= steps && is_keyword(tokens, at - steps, words);
    let after = text_at(tokens, at + 1);
    let starts_a_pattern = follows(1, &["create", "match", "merge", "insert"]) || back(1) == ",";
    if follows(1, &["as"]) || (after == "=" && starts_a_pattern && tokens[at].depth == 0) {
        return Role::Declared;
    }
    match (back(1), after) {
        ("(", ":" | "{") => Role::Declared,
        ("(", "=") if follows(2, &["reduce", "allreduce"]) => Role::Declared,
        ("[", ":" | "{" | "*" | "]") if back(2) == "-" => Role::Declared,
        ("(" | "[", word) if word.eq_ignore_ascii_case("in") => Role::Declared,
        ("(", ")") if matches!(back(2), "-" | ">") => Role::Mentioned,
        ("(", ")") if matches!(text_at(tokens, at + 2), "-" | "<") => Role::Mentioned,
        // A node that stands alone in a CREATE or a MERGE is always a new one.
        ("(", ")") if follows(2, &["create", "merge", "insert"]) => Role::Declared,
        ("(", ")") if back(2) == "," && tokens[at].depth == 1 => Role::Declared,
        ("(", ")") if follows(2, &["match"]) => Role::Mentioned,
        ("(", word) if word.eq_ignore_ascii_case("where") => Role::Mentioned,
        _ => Role::Used,
    }
}
