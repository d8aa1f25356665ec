//! The part of Groovy that Gremlin is written in: assignments, literals, lists, maps and calls.

use std::collections::BTreeMap;
use std::ops::Range;

use gdbfuzz_graph::notation::Quoted;
use logos::Logos;

use super::term::{Member, Statement, Term};
use super::{MAX_NESTING, ParseError, Parsed, literal};
use crate::Scalar;

#[derive(Clone, Copy, Debug, PartialEq, Logos)]
#[logos(skip r"[ \t\r\f\u{feff}]+|//[^\n]*")]
enum Token {
    #[regex(r"[A-Za-z_][A-Za-z0-9_]*")]
    Word,
    #[regex(r"-?[0-9][0-9_]*(\.[0-9]+)?([eE][+-]?[0-9]+)?[a-zA-Z]?")]
    Number,
    #[regex(r#"'([^'\\\n]|\\.)*'|"([^"\\\n]|\\.)*""#)]
    Text,
    #[regex(r"[.,:;=()\[\]]")]
    Mark,
    #[token("\n")]
    LineEnd,
    #[token("/*", |lexer| lexer.remainder().find("*/").map(|end| lexer.bump(end + 2)))]
    Comment,
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token, Range<usize>)>,
    at: usize,
    /// Variables that hold a literal. They are replaced by it.
    constants: BTreeMap<String, Scalar>,
}

pub fn statements(text: &str) -> Parsed<Vec<Statement>> {
    let mut parser = Parser { text, tokens: tokens(text)?, at: 0, constants: BTreeMap::new() };
    let mut statements = Vec::new();
    while parser.at < parser.tokens.len() {
        if parser.eat(";") || parser.eat("\n") {
            continue;
        }
        match parser.statement()? {
            Statement { variable: Some(name), term: Term::Literal(value) } => {
                parser.constants.insert(name, value);
            }
            statement => {
                statement.variable.iter().for_each(|name| drop(parser.constants.remove(name)));
                statements.push(statement);
            }
        }
        if !matches!(parser.peek(0), "" | ";" | "\n") {
            return parser.unexpected();
        }
    }
    Ok(statements)
}

/// Without the line ends that a statement goes on past: in brackets, and beside a dot.
fn tokens(text: &str) -> Parsed<Vec<(Token, Range<usize>)>> {
    let mut tokens: Vec<(Token, Range<usize>)> = Vec::new();
    let mut depth = 0usize;
    for (token, span) in Token::lexer(text).spanned() {
        let token = token.map_err(|()| unexpected(text, span.start))?;
        let last = tokens.last().map_or("", |(_, span)| &text[span.clone()]);
        match &text[span.clone()] {
            _ if token == Token::Comment => continue,
            "(" | "[" => depth += 1,
            ")" | "]" => depth = depth.saturating_sub(1),
            "\n" if depth > 0 || matches!(last, "." | "=" | "\n") => continue,
            "." if last == "\n" => drop(tokens.pop()),
            _ => {}
        }
        tokens.push((token, span));
    }
    Ok(tokens)
}

fn unexpected(text: &str, at: usize) -> ParseError {
    let rest: String = text.get(at..).unwrap_or_default().chars().take(12).collect();
    let found = if rest.is_empty() { "end".into() } else { Quoted(&rest).to_string() };
    ParseError::Unexpected { found, at }
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> &'a str {
        self.tokens.get(self.at + ahead).map_or("", |(_, span)| &self.text[span.clone()])
    }

    fn is(&self, ahead: usize, wanted: Token) -> bool {
        self.tokens.get(self.at + ahead).is_some_and(|(token, _)| *token == wanted)
    }

    fn eat(&mut self, wanted: &str) -> bool {
        let is_there = self.peek(0) == wanted;
        self.at += usize::from(is_there);
        is_there
    }

    fn take(&mut self, wanted: Token) -> Parsed<&'a str> {
        if !self.is(0, wanted) {
            return self.unexpected();
        }
        let text = self.peek(0);
        self.at += 1;
        Ok(text)
    }

    fn unexpected<T>(&self) -> Parsed<T> {
        let at = self.tokens.get(self.at).map_or(self.text.len(), |(_, span)| span.start);
        Err(unexpected(self.text, at))
    }

    fn statement(&mut self) -> Parsed<Statement> {
        // `def`, or the name of a type.
        self.at += usize::from(self.is(0, Token::Word) && self.peek(2) == "=");
        let mut variable = None;
        if self.peek(1) == "=" {
            variable = Some(self.take(Token::Word)?.to_string());
            self.at += 1;
        }
        Ok(Statement { variable, term: self.term(0)? })
    }

    fn term(&mut self, depth: usize) -> Parsed<Term> {
        if depth > MAX_NESTING {
            return Err(ParseError::TooDeep);
        }
        let term = if self.is(0, Token::Number) {
            Term::Literal(literal::number(self.take(Token::Number)?)?)
        } else if self.is(0, Token::Text) {
            Term::Literal(literal::text(self.take(Token::Text)?)?)
        } else if self.eat("[") {
            self.list_or_map(depth)?
        } else if self.eat("(") {
            let class = self.take(Token::Word)?;
            if !self.eat(")") {
                return self.unexpected();
            }
            literal::cast(class, &self.term(depth + 1)?)?
        } else {
            let is_new = self.eat("new");
            self.chain(is_new, depth)?
        };
        if self.eat("as") { literal::cast(self.take(Token::Word)?, &term) } else { Ok(term) }
    }

    fn chain(&mut self, is_new: bool, depth: usize) -> Parsed<Term> {
        let mut members = Vec::new();
        while members.is_empty() || self.eat(".") {
            let name = self.take(Token::Word)?.to_string();
            let arguments = if self.eat("(") { Some(self.terms(")", depth)?) } else { None };
            members.push(Member { name, arguments });
        }
        let value = literal::named(&members, is_new)?;
        let chain = Term::Chain(members);
        let constant = || self.constants.get(chain.variable()?).cloned();
        let value = value.or_else(constant);
        Ok(value.map_or(chain, Term::Literal))
    }

    /// What follows an opening square bracket.
    fn list_or_map(&mut self, depth: usize) -> Parsed<Term> {
        if self.eat(":") {
            return if self.eat("]") { Ok(Term::Map(Vec::new())) } else { self.unexpected() };
        }
        if !self.is_at_map_key() {
            return Ok(Term::List(self.terms("]", depth)?));
        }
        let mut entries = Vec::new();
        while !self.eat("]") {
            if !entries.is_empty() && !self.eat(",") {
                return self.unexpected();
            }
            let key = self.map_key(depth)?;
            if !self.eat(":") {
                return self.unexpected();
            }
            entries.push((key, self.term(depth + 1)?));
        }
        Ok(Term::Map(entries))
    }

    fn is_at_map_key(&self) -> bool {
        let mut length = 1;
        if self.peek(0) == "(" {
            while self.is(length, Token::Word) || self.peek(length) == "." {
                length += 1;
            }
            length += 1;
        }
        self.peek(length) == ":"
    }

    /// A bare word is a string here, and only one in parentheses is a constant.
    fn map_key(&mut self, depth: usize) -> Parsed<Term> {
        if self.is(0, Token::Word) {
            return Ok(Term::Literal(self.take(Token::Word)?.into()));
        }
        if !self.eat("(") {
            return Ok(Term::Literal(literal::text(self.take(Token::Text)?)?));
        }
        let key = self.chain(false, depth + 1)?;
        if self.eat(")") { Ok(key) } else { self.unexpected() }
    }

    fn terms(&mut self, closing: &str, depth: usize) -> Parsed<Vec<Term>> {
        let mut terms = Vec::new();
        while !self.eat(closing) {
            if !terms.is_empty() && !self.eat(",") {
                return self.unexpected();
            }
            terms.push(self.term(depth + 1)?);
        }
        Ok(terms)
    }
}
