//! Text to tree, by recursive descent with no backtracking.

mod clause;
mod expr;
mod index;
mod pattern;
mod recursion;
mod source;
mod table;

use gdbfuzz_case::lexer::{self, literal};
use gdbfuzz_language::MAX_STATEMENT_BYTES;
pub(crate) use lexer::{Lexeme, Token, lex};
pub(crate) use literal::string as string_value;

use crate::ast::{Expr, Query, Statement};

/// The deepest tree. Every pass over a tree recurses, so this is what bounds their stacks.
/// Each operator of a chain such as `a + b + c` counts as a level, and a subquery as four.
pub const MAX_NESTING: usize = 200;
const SUBQUERY_LEVELS: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message} (line {line}, column {column})")]
pub struct ParseError {
    pub kind: ParseErrorKind,
    pub message: String,
    /// Counted from 1, as is the column.
    pub line: usize,
    pub column: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParseErrorKind {
    Syntax,
    /// Cypher that the tree has no place for, such as the call of an unknown procedure.
    Unsupported,
    /// Past `MAX_STATEMENT_BYTES` or `MAX_NESTING`.
    Limit,
}

type Parsed<T> = Result<T, Box<ParseError>>;

pub fn parse(text: &str) -> Result<Statement, ParseError> {
    whole(text, |parser| {
        if let Some(statement) = parser.table_statement()? {
            return Ok(statement);
        }
        match parser.index_statement()? {
            Some(statement) => Ok(statement),
            None => parser.query().map(Statement::Query),
        }
    })
}

pub(crate) fn parse_expr(text: &str) -> Result<Expr, ParseError> {
    whole(text, Parser::expr)
}

pub fn parse_query(text: &str) -> Result<Query, ParseError> {
    whole(text, |parser| match parser.table_statement()? {
        None => parser.query(),
        Some(Statement::Query(query)) => Ok(query),
        Some(_) => Err(parser.unsupported("this statement as a query")),
    })
}

fn whole<'a, T>(
    text: &'a str,
    read: impl FnOnce(&mut Parser<'a>) -> Parsed<T>,
) -> Result<T, ParseError> {
    let attempt = || {
        let mut parser = Parser::new(text.trim_start_matches('\u{feff}'))?;
        // The version says which clauses an engine takes, and changes the meaning of none.
        parser.eat_all(&["CYPHER", "25"]);
        let tree = read(&mut parser)?;
        while parser.eat(";") {}
        match parser.peek(0).token {
            Token::End => Ok(tree),
            _ => Err(parser.expected("the end of the statement")),
        }
    };
    attempt().map_err(|error| *error)
}

fn error_at(text: &str, offset: usize, kind: ParseErrorKind, message: String) -> Box<ParseError> {
    let before = &text[..offset];
    let line = before.matches('\n').count() + 1;
    let column = before.chars().rev().take_while(|&character| character != '\n').count() + 1;
    Box::new(ParseError { kind, message, line, column })
}

struct Parser<'a> {
    text: &'a str,
    lexemes: Vec<Lexeme<'a>>,
    position: usize,
    /// The level of the part being read, and the lowest level that it reaches so far.
    depth: usize,
    deepest: usize,
    /// The index of the `|` that belongs to the enclosing comprehension, and so to no label.
    bar: Option<usize>,
    /// How many parts chained comparisons have repeated.
    repeated: usize,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str) -> Parsed<Parser<'a>> {
        if text.len() > MAX_STATEMENT_BYTES {
            let message = format!("the statement is longer than {MAX_STATEMENT_BYTES} bytes");
            return Err(error_at(text, 0, ParseErrorKind::Limit, message));
        }
        let lexemes = lexer::lex(text).map_err(|(offset, cause)| {
            error_at(text, offset, ParseErrorKind::Syntax, cause.into())
        })?;
        Ok(Parser { text, lexemes, position: 0, depth: 0, deepest: 0, bar: None, repeated: 0 })
    }

    fn at_index(&self, index: usize) -> &Lexeme<'a> {
        &self.lexemes[index.min(self.lexemes.len() - 1)]
    }

    fn peek(&self, ahead: usize) -> &Lexeme<'a> {
        self.at_index(self.position + ahead)
    }

    /// Whether a token is this symbol or keyword. Strings and quoted names still have their quotes.
    fn is(&self, index: usize, text: &str) -> bool {
        self.at_index(index).text.eq_ignore_ascii_case(text)
    }

    fn is_name(&self, index: usize) -> bool {
        matches!(self.at_index(index).token, Token::Word | Token::QuotedName)
    }

    fn sees(&self, text: &str) -> bool {
        self.is(self.position, text)
    }

    fn sees_all(&self, texts: &[&str]) -> bool {
        texts.iter().enumerate().all(|(ahead, text)| self.is(self.position + ahead, text))
    }

    fn eat(&mut self, text: &str) -> bool {
        let seen = self.sees(text);
        self.position += usize::from(seen);
        seen
    }

    fn eat_all(&mut self, texts: &[&str]) -> bool {
        let seen = self.sees_all(texts);
        self.position += if seen { texts.len() } else { 0 };
        seen
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    fn name(&mut self) -> Parsed<String> {
        let Lexeme { token, text, .. } = *self.peek(0);
        let name = match token {
            Token::Word => text.into(),
            Token::QuotedName => text[1..text.len() - 1].replace("``", "`"),
            _ => return Err(self.expected("a name")),
        };
        self.position += 1;
        Ok(name)
    }

    /// What `read` gives, if `text` comes first.
    fn after<T>(
        &mut self,
        text: &str,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        if self.eat(text) { read(self).map(Some) } else { Ok(None) }
    }

    /// One or more, parted by commas.
    fn several<T>(&mut self, mut read: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![read(self)?];
        while self.eat(",") {
            items.push(read(self)?);
        }
        Ok(items)
    }

    /// None or more, parted by commas, and then `close`.
    fn until<T>(
        &mut self,
        close: &str,
        read: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let items = if self.sees(close) { Vec::new() } else { self.several(read)? };
        self.expect(close)?;
        Ok(items)
    }

    fn nested<T>(&mut self, levels: usize, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = std::mem::replace(&mut self.deepest, self.depth);
        self.depth += levels;
        self.deepen(levels)?;
        let part = read(self);
        self.depth -= levels;
        self.deepest = self.deepest.max(outer);
        part
    }

    /// Notes that all that was read at this level has become the child of a new part.
    fn deepen(&mut self, levels: usize) -> Parsed<()> {
        self.deepest += levels;
        if self.deepest <= MAX_NESTING {
            return Ok(());
        }
        let message = format!("the statement is nested more than {MAX_NESTING} levels deep");
        Err(self.error(ParseErrorKind::Limit, message))
    }

    fn error(&self, kind: ParseErrorKind, message: impl Into<String>) -> Box<ParseError> {
        error_at(self.text, self.peek(0).offset, kind, message.into())
    }

    fn unsupported(&self, what: &str) -> Box<ParseError> {
        self.error(ParseErrorKind::Unsupported, format!("{what} is outside gdbfuzz's grammar"))
    }

    fn expected(&self, what: &str) -> Box<ParseError> {
        let found = match self.peek(0) {
            Lexeme { token: Token::End, .. } => "the end".into(),
            Lexeme { text, .. } => format!("{:?}", text.chars().take(30).collect::<String>()),
        };
        self.error(ParseErrorKind::Syntax, format!("expected {what}, found {found}"))
    }
}
