//! The values of parameters, as `:param` and FalkorDB's `CYPHER` prefix give them.

use gdbfuzz_graph::{Parameters, Value};

use super::Evaluate;
use super::lines::{Lexeme, text_of};
use crate::lexer::{Token, literal};

/// As deep as the notation of a case file goes.
const MAX_DEPTH: u16 = 99;

pub struct Values<'a> {
    pub evaluate: Evaluate,
    /// Those that were set before, which an expression may use.
    pub parameters: &'a Parameters,
}

impl Values<'_> {
    /// Lists and maps are taken apart here, so a batch of rows has no limit but its statement's.
    pub fn value(&self, tokens: &[Lexeme]) -> Result<Value, String> {
        if tokens.first().is_some_and(|first| first.depth > MAX_DEPTH) {
            return Err(format!("a value nests deeper than the limit of {MAX_DEPTH}"));
        }
        if let Some(entries) = inside(tokens, "{") {
            return self.entries(entries).map(Value::map);
        }
        // `[x IN list | x]` is an expression.
        let items = inside(tokens, "[").filter(|items| !items.get(1).is_some_and(|it| it.is("in")));
        if let Some(items) = items {
            let items: Result<Vec<_>, _> = parts(items).map(|item| self.value(item)).collect();
            return items.map(Value::list);
        }
        let text = text_of(tokens);
        match (text.parse::<Value>(), tokens) {
            (_, []) => Err("a value is missing".into()),
            (Ok(value), _) => Ok(value),
            (_, [only]) if only.token == Token::String => Ok(literal::string(only.text)?),
            _ => (self.evaluate)(&text, self.parameters).map_err(|why| {
                let start: String = text.chars().take(40).collect();
                format!("cannot work out the value of {start}: {why}")
            }),
        }
    }

    fn entries(&self, tokens: &[Lexeme]) -> Result<Parameters, String> {
        let entry = |tokens: &[Lexeme]| match tokens {
            [name, colon, value @ ..] if colon.is(":") => Ok((key(name)?, self.value(value)?)),
            _ => Err("expected a map such as {name: value}".to_string()),
        };
        parts(tokens).map(entry).collect()
    }
}

/// Neo4j's Browser also takes keys in quotes, as in JSON.
pub fn key(token: &Lexeme) -> Result<String, String> {
    match token.token {
        Token::Word | Token::QuotedName | Token::Number => Ok(token.name()),
        Token::String => match literal::string(token.text)? {
            Value::String(key) => Ok(key.to_string()),
            other => Ok(other.to_string()),
        },
        Token::Symbol | Token::End => Err(format!("expected a name at {}", token.text)),
    }
}

/// What is between the brackets, if the tokens are one bracket of this kind.
fn inside<'t, 'a>(tokens: &'t [Lexeme<'a>], opener: &str) -> Option<&'t [Lexeme<'a>]> {
    let [first, inner @ .., last] = tokens else { return None };
    let is_one = first.is(opener)
        && last.is(if opener == "{" { "}" } else { "]" })
        && inner.iter().all(|token| token.depth > first.depth);
    is_one.then_some(inner)
}

/// The items between commas.
fn parts<'t, 'a>(tokens: &'t [Lexeme<'a>]) -> impl Iterator<Item = &'t [Lexeme<'a>]> {
    let depth = tokens.first().map(|first| first.depth);
    tokens.split(move |it| it.is(",") && Some(it.depth) == depth).filter(move |_| depth.is_some())
}
