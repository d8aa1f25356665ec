//! Cuts text at line ends and semicolons, minding strings and comments.

use super::{MAX_STATEMENT_BYTES, too_long};
use crate::ParseError;

const MAX_NESTING: usize = 500;

/// A line without its comments, or the part of one up to a semicolon.
pub struct Piece {
    pub line: usize,
    pub text: String,
    /// The text without what is in quotes or brackets.
    pub outline: String,
    pub has_semicolon: bool,
    /// Whether a bracket is still open at its end.
    pub is_open: bool,
}

/// Which semicolons end a piece.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Semicolons {
    #[default]
    All,
    OutsideBrackets,
}

pub fn pieces(lines: &[(usize, &str)], semicolons: Semicolons) -> Result<Vec<Piece>, ParseError> {
    let mut scanner = Scanner { semicolons, ..Scanner::default() };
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
    semicolons: Semicolons,
    pieces: Vec<Piece>,
    text: String,
    outline: String,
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
                (None, ';') if self.depth == 0 || self.semicolons == Semicolons::All => {
                    self.cut(true)
                }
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
            '\u{1b}' => return Err("there is a terminal's colour code: remove it".into()),
            '(' | '[' | '{' => self.depth += 1,
            ')' | ']' | '}' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        self.text.push(character);
        if self.depth == 0 {
            self.outline.push(character);
        }
        if self.depth > MAX_NESTING {
            return Err(format!("brackets nest deeper than the limit of {MAX_NESTING}"));
        }
        Ok(())
    }

    fn cut(&mut self, has_semicolon: bool) {
        let text = std::mem::take(&mut self.text).trim_end().to_string();
        let outline = std::mem::take(&mut self.outline);
        let is_open = self.depth > 0;
        if has_semicolon {
            self.depth = 0;
        }
        if !text.is_empty() {
            self.pieces.push(Piece {
                line: self.first_line,
                text,
                outline,
                has_semicolon,
                is_open,
            });
        } else if let Some(last) = self.pieces.last_mut() {
            last.has_semicolon |= has_semicolon;
        }
    }
}
