//! Cuts text into lines of tokens. A line ends at a line break outside brackets, or at a semicolon.

use logos::Logos;

use super::{Excerpt, check_length, error};
use crate::ParseError;
use crate::lexer::Token;

const MAX_NESTING: u16 = 500;

#[derive(Clone, Copy, Debug)]
pub struct Lexeme<'a> {
    /// A character that Cypher has no use for is a symbol here. The engine is the one to refuse it.
    pub token: Token,
    pub text: &'a str,
    /// The white space and comments before it.
    gap: &'a str,
    /// The number of brackets round it. A bracket is not inside itself.
    pub depth: u16,
}

pub struct Line<'a> {
    pub number: usize,
    /// Empty if a semicolon stands alone.
    pub tokens: Vec<Lexeme<'a>>,
    pub has_semicolon: bool,
    pub follows_a_blank_line: bool,
    pub bytes: usize,
}

/// What a semicolon inside brackets is.
#[derive(Clone, Copy, PartialEq)]
pub enum InnerSemicolon {
    Mistake,
    Symbol,
}

pub struct Lines<'a> {
    text: &'a str,
    at: usize,
    number: usize,
    inner_semicolon: InnerSemicolon,
}

impl<'a> Lines<'a> {
    pub fn new(excerpt: Excerpt<'a>, inner_semicolon: InnerSemicolon) -> Lines<'a> {
        Lines { text: excerpt.text, at: 0, number: excerpt.line, inner_semicolon }
    }

    pub fn next(&mut self) -> Result<Option<Line<'a>>, ParseError> {
        let mut gap = self.gap()?;
        self.pass(gap);
        if self.rest().is_empty() {
            return Ok(None);
        }
        let (start, number) = (self.at, self.number);
        let follows_a_blank_line =
            gap.split_inclusive('\n').skip(1).any(|it| it.ends_with('\n') && it.trim().is_empty());
        let (mut tokens, mut depth, mut has_semicolon) = (Vec::new(), 0_u16, false);
        while !self.rest().is_empty() {
            let (token, text) = self.token()?;
            self.pass(text);
            check_length(number, self.at - start)?;
            if text == ";" && (depth == 0 || self.inner_semicolon == InnerSemicolon::Mistake) {
                has_semicolon = true;
                break;
            }
            depth = depth.saturating_sub(matches!(text, ")" | "]" | "}").into());
            tokens.push(Lexeme { token, text, gap, depth });
            depth += u16::from(matches!(text, "(" | "[" | "{"));
            if depth > MAX_NESTING {
                let cause = format!("brackets nest deeper than the limit of {MAX_NESTING}");
                return Err(error(self.number, cause));
            }
            gap = self.gap()?;
            if depth == 0 && gap.contains('\n') {
                break;
            }
            self.pass(gap);
        }
        if depth > 0 {
            return Err(error(
                number,
                "a bracket in the statement that starts here is never closed",
            ));
        }
        let bytes = self.at - start;
        Ok(Some(Line { number, tokens, has_semicolon, follows_a_blank_line, bytes }))
    }

    /// The number of the line on which the last token ended.
    pub fn number(&self) -> usize {
        self.number
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn pass(&mut self, text: &str) {
        self.at += text.len();
        self.number += text.bytes().filter(|byte| *byte == b'\n').count();
    }

    /// The white space and comments that come next.
    fn gap(&self) -> Result<&'a str, ParseError> {
        if self.rest().starts_with(|first: char| {
            first.is_ascii_graphic() && !matches!(first, '/' | '#' | '`')
        }) {
            return Ok("");
        }
        // Files that were joined keep their byte order marks, and DOS ends a file with Ctrl-Z.
        let is_space = |each: char| each.is_whitespace() || matches!(each, '\u{feff}' | '\u{1a}');
        let mut starts_a_line = self.at == 0;
        let mut rest = self.rest();
        loop {
            let code = rest.trim_start_matches(is_space);
            starts_a_line |= rest[..rest.len() - code.len()].contains('\n');
            let gap = &self.rest()[..self.rest().len() - code.len()];
            // Markdown's fence comes along when a query is copied from a page.
            let is_remark = starts_a_line && (code.starts_with('#') || code.starts_with("```"));
            if is_remark || code.starts_with("//") {
                rest = &code[code.find('\n').unwrap_or(code.len())..];
            } else if let Some(comment) = code.strip_prefix("/*") {
                let Some((_, after)) = comment.split_once("*/") else {
                    let line = self.number + gap.matches('\n').count();
                    return Err(error(line, "the comment that starts here is never closed"));
                };
                rest = after;
            } else {
                return Ok(gap);
            }
        }
    }

    fn token(&self) -> Result<(Token, &'a str), ParseError> {
        let rest = self.rest();
        let mut lexer = Token::lexer(rest);
        if let Some(Ok(token)) = lexer.next() {
            return Ok((token, lexer.slice()));
        }
        match rest.chars().next().unwrap_or_default() {
            '\'' | '"' | '`' => Err(error(self.number, "a quote on this line is never closed")),
            '\u{1b}' => Err(error(self.number, "there is a terminal's colour code: remove it")),
            other => Ok((Token::Symbol, &rest[..other.len_utf8()])),
        }
    }
}

impl Lexeme<'_> {
    /// Whether it is this word in any letter case, or this symbol.
    pub fn is(&self, text: &str) -> bool {
        self.text.eq_ignore_ascii_case(text)
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }

    pub fn is_name(&self) -> bool {
        matches!(self.token, Token::Word | Token::QuotedName)
    }

    /// A name without its backticks.
    pub fn name(&self) -> String {
        match self.token {
            Token::QuotedName => self.text[1..self.text.len() - 1].replace("``", "`"),
            _ => self.text.into(),
        }
    }
}

/// The text of the token at `at`, and nothing past either end.
pub fn text_at<'a>(tokens: &[Lexeme<'a>], at: usize) -> &'a str {
    tokens.get(at).map_or("", |it| it.text)
}

/// Whether the tokens start with these words and symbols, in any letter case.
pub fn starts_with(tokens: &[Lexeme], texts: &[&str]) -> bool {
    tokens.len() >= texts.len() && tokens.iter().zip(texts).all(|(token, text)| token.is(text))
}

/// The tokens as they were typed, without comments and blank lines.
pub fn text_of(tokens: &[Lexeme]) -> String {
    let is_plain = |gap: &str| gap.bytes().all(|byte| matches!(byte, b' ' | b'\t'));
    let mut text = String::new();
    for (at, token) in tokens.iter().enumerate() {
        match token.gap.rsplit_once('\n') {
            _ if at == 0 => {}
            Some((_, indentation)) => {
                text.push('\n');
                text.push_str(if is_plain(indentation) { indentation } else { "" });
            }
            None => text.push_str(if is_plain(token.gap) { token.gap } else { " " }),
        }
        text.push_str(token.text);
    }
    text
}

/// All the tokens of one Cypher statement, without a final semicolon.
pub fn tokens_of(statement: Excerpt<'_>) -> Result<Vec<Lexeme<'_>>, ParseError> {
    let mut lines = Lines::new(statement, InnerSemicolon::Mistake);
    let (mut tokens, mut has_ended) = (Vec::new(), false);
    while let Some(line) = lines.next()? {
        if has_ended && !line.tokens.is_empty() {
            return Err(error(statement.line, "this query holds more than one statement"));
        }
        has_ended |= line.has_semicolon;
        tokens.extend(line.tokens);
    }
    Ok(tokens)
}
