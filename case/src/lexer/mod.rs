//! Cypher text to tokens, for the parser and for the reader of plain files. Keywords are plain
//! words here, since nearly all of them are also valid names.

pub mod literal;

use logos::{FilterResult, Lexer, Logos};

// Anything of unbounded length is scanned by a callback: the generated matcher may recurse.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"\s")]
pub enum Token {
    #[regex(r"[\p{XID_Start}_]", word)]
    Word,
    #[token("`", quoted_name)]
    QuotedName,
    #[token("'", |lexer| string(lexer, '\''))]
    #[token("\"", |lexer| string(lexer, '"'))]
    String,
    #[regex(r"\.?[0-9]", number)]
    Number,
    #[token("//", line_comment)]
    #[token("/*", block_comment)]
    #[regex(r"<>|!=|<=|>=|=~|\+=|\.\.|::|\|\||[-+*/%^=<>()\[\]{}.,:;|&!$]")]
    Symbol,
    End,
}

fn is_word_part(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn span_of(text: &str, test: impl Fn(char) -> bool) -> usize {
    text.find(|character| !test(character)).unwrap_or(text.len())
}

fn word(lexer: &mut Lexer<Token>) {
    lexer.bump(span_of(lexer.remainder(), is_word_part));
}

/// Takes trailing letters too, so that `12x` is one bad number.
fn number(lexer: &mut Lexer<Token>) {
    let goes_on_after = |lexer: &Lexer<Token>, marks: &[char]| {
        let digits = lexer.remainder().strip_prefix(marks);
        digits.is_some_and(|digits| digits.starts_with(|next: char| next.is_ascii_digit()))
    };
    word(lexer);
    if lexer.slice().bytes().all(|byte| byte.is_ascii_digit()) && goes_on_after(lexer, &['.']) {
        lexer.bump(1);
        word(lexer);
    }
    let in_exponent = lexer.slice().ends_with(['e', 'E']) && !lexer.slice().contains(['x', 'X']);
    if in_exponent && goes_on_after(lexer, &['+', '-']) {
        lexer.bump(1);
        word(lexer);
    }
}

fn quoted_name(lexer: &mut Lexer<Token>) -> bool {
    while let Some(end) = lexer.remainder().find('`') {
        lexer.bump(end + 1);
        if !lexer.remainder().starts_with('`') {
            return true;
        }
        lexer.bump(1);
    }
    false
}

fn string(lexer: &mut Lexer<Token>, quote: char) -> bool {
    let mut characters = lexer.remainder().char_indices();
    while let Some((offset, character)) = characters.next() {
        if character == quote {
            lexer.bump(offset + 1);
            return true;
        }
        if character == '\\' {
            characters.next();
        }
    }
    false
}

fn line_comment(lexer: &mut Lexer<Token>) -> FilterResult<(), ()> {
    lexer.bump(span_of(lexer.remainder(), |character| !matches!(character, '\n' | '\r')));
    FilterResult::Skip
}

fn block_comment(lexer: &mut Lexer<Token>) -> FilterResult<(), ()> {
    let Some(end) = lexer.remainder().find("*/") else { return FilterResult::Error(()) };
    lexer.bump(end + 2);
    FilterResult::Skip
}

#[derive(Clone, Copy, Debug)]
pub struct Lexeme<'a> {
    pub token: Token,
    pub text: &'a str,
    pub offset: usize,
    /// For an opening bracket, the index of the one that closes it. Otherwise its own index.
    pub last: usize,
}

/// The tokens, ended by `Token::End`, or the offset and cause of an error.
pub fn lex(text: &str) -> Result<Vec<Lexeme<'_>>, (usize, &'static str)> {
    let mut lexemes: Vec<Lexeme> = Vec::with_capacity(text.len() / 2);
    let mut open = Vec::new();
    for (token, span) in Token::lexer(text).spanned() {
        let (offset, index) = (span.start, lexemes.len());
        let token = token.map_err(|()| match text.as_bytes()[offset] {
            b'\'' | b'"' | b'`' => (offset, "this quote is never closed"),
            b'/' => (offset, "this comment is never closed"),
            _ => (offset, "unexpected character"),
        })?;
        let text = &text[span];
        match text {
            "(" | "[" | "{" => open.push(index),
            ")" | "]" | "}" => {
                let opener = open.pop().ok_or((offset, "this bracket closes nothing"))?;
                lexemes[opener].last = index;
            }
            _ => {}
        }
        lexemes.push(Lexeme { token, text, offset, last: index });
    }
    if let Some(opener) = open.pop() {
        return Err((lexemes[opener].offset, "this bracket is never closed"));
    }
    lexemes.push(Lexeme { token: Token::End, text: "", offset: text.len(), last: lexemes.len() });
    Ok(lexemes)
}
