//! The few places in which an engine needs other text than the printer's, or reads text in its own
//! way. The parser reads every spelling that is made here.

use std::borrow::Cow;
use std::fmt::Display;

use gdbfuzz_graph::Value;

use super::{Departure, Dialect, Prefixed, Restriction};
use crate::ast::{Expr, PartMut, Query, Walk};
use crate::features_of;
use crate::parse::{Lexeme, Token, lex, parse_query, string_value};

/// How the printer writes -0.0.
const NEGATIVE_ZERO: [&str; 4] = ["toFloat", "(", "'-0.0'", ")"];
/// The tree has no parentheses, so a call of this function stands for a pair until it is printed.
const GROUP: &str = "gdbfuzz_parentheses";

impl Dialect {
    /// The text of a printed statement for this engine.
    pub fn spell(&self, statement: impl Display) -> String {
        let text = self.with_prefix(statement.to_string());
        let cannot_divide = self.departs(Departure::FloatDivisionByZeroFails);
        let text = cannot_divide.then(|| with_floats_converted(&text)).flatten().unwrap_or(text);
        let has_raw_strings = self.departs(Departure::EscapesAreLetters);
        let has_rules = !self.reserved_words.is_empty() || !self.restrictions.is_empty();
        if !self.declares_tables() && !has_raw_strings && !has_rules {
            return text;
        }
        let groups = self.restricts(Restriction::SubscriptsNeedParentheses);
        let text = groups.then(|| with_subscripts_grouped(&text)).flatten().unwrap_or(text);
        let lacks_conversion = !self.functions.contains(NEGATIVE_ZERO[0]);
        replaced(&text, |rest| {
            let is = |at: usize, word: &str| rest.get(at).is_some_and(|it| it.text == word);
            if lacks_conversion && NEGATIVE_ZERO.iter().enumerate().all(|(at, word)| is(at, word)) {
                return Some((NEGATIVE_ZERO.len(), "(-0.0)".into()));
            }
            if is(0, GROUP) && is(1, "(") {
                return Some((1, String::new()));
            }
            if self.reserved_words.contains(rest[0].text) && !is(1, "(") {
                return Some((1, format!("`{}`", rest[0].text)));
            }
            let counts_bare_pattern = is(0, "COUNT") && is(1, "{") && (is(2, "(") || is(3, "="));
            if counts_bare_pattern && self.restricts(Restriction::CountNeedsMatch) {
                return Some((2, "COUNT { MATCH".into()));
            }
            if !has_raw_strings || rest[0].token != Token::String {
                return None;
            }
            let Ok(Value::String(string)) = string_value(rest[0].text) else { return None };
            Some((1, format!("'{}'", string.replace('\\', "\\\\").replace('\'', "\\'"))))
        })
    }

    fn with_prefix(&self, text: String) -> String {
        let Prefixed { words, features } = &self.prefixed;
        let needs_it = !features.is_empty()
            && !text.starts_with(words)
            && parse_query(&text).is_ok_and(|it| self.needs_prefix(&it));
        if needs_it { format!("{words} {text}") } else { text }
    }

    pub fn needs_prefix(&self, query: &Query) -> bool {
        !features_of(query).is_disjoint(&self.prefixed.features)
    }

    /// Text that means in the language what `text` means to this engine.
    pub(crate) fn understood<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if !self.departs(Departure::EscapesAreLetters) || !text.contains('\\') {
            return text.into();
        }
        let without_escapes = |string: &str| {
            let pieces = string.split("\\\\").map(|piece| {
                let escapes = piece.split('\\').enumerate();
                escapes.fold(String::new(), |kept, (at, after)| {
                    let is_quote = at > 0 && after.starts_with(['\'', '"']);
                    kept + if is_quote { "\\" } else { "" } + after
                })
            });
            Vec::from_iter(pieces).join("\\\\")
        };
        replaced(text, |rest| {
            (rest[0].token == Token::String).then(|| (1, without_escapes(rest[0].text)))
        })
        .into()
    }
}

/// The printer writes NaN and the infinities as divisions by zero. `None` if the text has none.
fn with_floats_converted(text: &str) -> Option<String> {
    let mut query = parse_query(Some(text).filter(|it| it.contains("/ 0.0"))?).ok()?;
    let floats = [(f64::NAN, "NaN"), (f64::INFINITY, "Infinity"), (-f64::INFINITY, "-Infinity")];
    query.walk_mut(|part| {
        if let PartMut::Expr(expr) = part
            && let Some((_, name)) = floats.iter().find(|(float, _)| *expr == Expr::of(*float))
        {
            *expr = Expr::call("toFloat", [Expr::of(*name)]);
        }
    });
    Some(query.to_string())
}

/// `None` if the text has no subscript or slice as an operand.
fn with_subscripts_grouped(text: &str) -> Option<String> {
    let (mut query, mut has_any) = (parse_query(text).ok()?, false);
    query.walk_mut(|part| {
        if let PartMut::Expr(Expr::Unary(..) | Expr::Binary(..) | Expr::Property(..)) = part {
            part.children(&mut |child| {
                if let PartMut::Expr(operand @ (Expr::Subscript(..) | Expr::Slice { .. })) = child {
                    (*operand, has_any) = (Expr::call(GROUP, [operand.clone()]), true);
                }
            });
        }
    });
    has_any.then(|| query.to_string())
}

/// `replace` is shown the tokens from each one on, and may say how many give way to what text.
fn replaced(text: &str, replace: impl Fn(&[Lexeme]) -> Option<(usize, String)>) -> String {
    let Ok(lexemes) = lex(text) else { return text.into() };
    let (mut result, mut copied, mut rest) = (String::new(), 0, lexemes.as_slice());
    while let Some(first) = rest.first() {
        let Some((count, new)) = replace(rest) else {
            rest = &rest[1..];
            continue;
        };
        result = result + &text[copied..first.offset] + &new;
        copied = rest[count - 1].offset + rest[count - 1].text.len();
        rest = &rest[count..];
    }
    result + &text[copied..]
}
