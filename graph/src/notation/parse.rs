//! Reads the exact notation.

use std::collections::BTreeSet;
use std::str::FromStr;
use std::sync::Arc;

use winnow::ascii::space0;
use winnow::combinator::{alt, cut_err, eof, fail, opt, preceded, repeat, separated, terminated};
use winnow::error::{ContextError, ErrMode};
use winnow::token::{any, take_till, take_while};
use winnow::{ModalResult, Parser};

use super::temporal;
use crate::{Node, Path, Point, Properties, Relationship, Row, Value};

/// How deep lists, maps and elements may nest.
pub const MAX_DEPTH: usize = 100;

type Cause = ContextError<&'static str>;
type Parsed<T> = ModalResult<T, Cause>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected {expected} {}", match found.as_str() {
    "" => "at the end of the line".to_string(),
    found => format!("at {}", super::Quoted(found)),
})]
pub struct NotationError {
    expected: &'static str,
    /// The start of the text that could not be read.
    found: String,
}

impl FromStr for Value {
    type Err = NotationError;

    fn from_str(mut text: &str) -> Result<Value, NotationError> {
        run(&mut text, terminated(value(0), (space0, eof).context("the end of the value")))
    }
}

/// Values parted by `|`.
pub fn parse_row(mut text: &str) -> Result<Row, NotationError> {
    let end = (space0, eof).context("'|' or the end of the row (strings go in single quotes)");
    run(&mut text, terminated(separated(1.., value(0), token("|")), end))
}

/// Reads the quoted string that `text` starts with, and moves `text` past it.
pub fn parse_quoted(text: &mut &str) -> Result<String, NotationError> {
    run(text, quoted.context("a string in single quotes"))
}

fn run<'a, T>(
    text: &mut &'a str,
    mut parser: impl Parser<&'a str, T, ErrMode<Cause>>,
) -> Result<T, NotationError> {
    parser.parse_next(text).map_err(|error| {
        let innermost = error.into_inner().ok().and_then(|cause| cause.context().next().copied());
        let found = text.trim_start().chars().take(20).collect();
        NotationError { expected: innermost.unwrap_or("a value"), found }
    })
}

fn token<'a>(text: &'static str) -> impl Parser<&'a str, &'a str, ErrMode<Cause>> {
    preceded(space0, text)
}

fn require<'a>(
    text: &'static str,
    expected: &'static str,
) -> impl Parser<&'a str, &'a str, ErrMode<Cause>> {
    cut_err(token(text)).context(expected)
}

fn refuse<T>(input: &mut &str, expected: &'static str) -> Parsed<T> {
    cut_err(fail).context(expected).parse_next(input)
}

fn value(depth: usize) -> impl Fn(&mut &str) -> Parsed<Value> {
    move |input| {
        if depth > MAX_DEPTH {
            return refuse(input, "at most 100 levels of nesting");
        }
        *input = input.trim_start();
        let inner = depth + 1;
        match input.chars().next() {
            Some('\'') => quoted(input).map(Value::from),
            Some('{') => map(input, inner).map(|entries| Value::Map(Arc::new(entries))),
            Some('(') => node(input, inner).map(|node| Value::Node(Arc::new(node))),
            Some('<') => path(input, inner).map(|path| Value::Path(Arc::new(path))),
            Some('[') if input[1..].trim_start().starts_with(':') => {
                relationship(input, inner).map(|each| Value::Relationship(Arc::new(each)))
            }
            Some('[') => list(input, inner),
            _ => word_or_number(input, inner),
        }
    }
}

fn word_or_number(input: &mut &str, depth: usize) -> Parsed<Value> {
    let start = *input;
    let is_part = |each: char| each.is_ascii_alphanumeric() || "+-.".contains(each);
    let word = take_while(0.., is_part).parse_next(input)?.to_ascii_lowercase();
    let is_integer = word.trim_start_matches(['-', '+']).bytes().all(|each| each.is_ascii_digit());
    let (read, expected) = match word.as_str() {
        "null" => return Ok(Value::Null),
        "true" => return Ok(true.into()),
        "false" => return Ok(false.into()),
        "point" => {
            let entries = argument(input, |input| map(input, depth))?;
            (
                point(&entries).map(Value::Point),
                "a point such as point({srid: 7203, x: 1.0, y: 2.0})",
            )
        }
        "vector" => {
            (argument(input, value(depth + 1))?.to_vector(), "a vector such as vector([1.0, 2.0])")
        }
        "opaque" => return argument(input, quoted).map(|text| Value::Opaque(text.into())),
        _ if word.is_empty() => (None, "a value"),
        _ if is_integer => (word.parse().ok().map(Value::Integer), "an integer of 64 bits"),
        _ => match temporal::reader(&word) {
            Some((read, expected)) => (read(&argument(input, quoted)?), expected),
            None => (word.parse().ok().map(Value::Float), "a value (strings go in single quotes)"),
        },
    };
    read.map_or_else(
        || {
            *input = start;
            refuse(input, expected)
        },
        Ok,
    )
}

fn argument<T>(input: &mut &str, inner: impl FnMut(&mut &str) -> Parsed<T>) -> Parsed<T> {
    (require("(", "'('"), space0).parse_next(input)?;
    let inner = cut_err(inner).context("a string in single quotes");
    terminated(inner, require(")", "')'")).parse_next(input)
}

fn point(entries: &Properties) -> Option<Point> {
    let coordinate = |key: &str| match entries.get(key)? {
        Value::Float(float) => Some(*float),
        Value::Integer(integer) => Some(*integer as f64),
        _ => None,
    };
    let Value::Integer(srid) = entries.get("srid")? else { return None };
    let (x, y, z) = (coordinate("x")?, coordinate("y")?, coordinate("z"));
    let point = Point { srid: u16::try_from(*srid).ok()?, x, y, z };
    (entries.len() == 3 + usize::from(z.is_some())).then_some(point)
}

fn quoted(input: &mut &str) -> Parsed<String> {
    "'".parse_next(input)?;
    let mut text = String::new();
    loop {
        text.push_str(take_till(0.., ['\'', '\\']).parse_next(input)?);
        if cut_err(any).context("a closing quote").parse_next(input)? == '\'' {
            return Ok(text);
        }
        let code = ("u{", take_while(1..=6, |each: char| each.is_ascii_hexdigit()), '}')
            .verify_map(|(_, digits, _)| char::from_u32(u32::from_str_radix(digits, 16).ok()?));
        let letter = any.verify_map(|letter| match letter {
            'n' => Some('\n'),
            'r' => Some('\r'),
            't' => Some('\t'),
            '0' => Some('\0'),
            '\\' | '\'' | '"' => Some(letter),
            _ => None,
        });
        let mut escape =
            cut_err(alt((code, letter))).context(r"one of \\ \' \n \r \t \0 and \u{hex}");
        text.push(escape.parse_next(input)?);
    }
}

fn name(input: &mut &str) -> Parsed<String> {
    let word = take_while(1.., |each: char| each.is_alphanumeric() || each == '_');
    preceded(space0, cut_err(alt((quoted, word.map(String::from)))).context("a name"))
        .parse_next(input)
}

fn list(input: &mut &str, depth: usize) -> Parsed<Value> {
    token("[").parse_next(input)?;
    if opt(token("]")).parse_next(input)?.is_some() {
        return Ok(Value::list([]));
    }
    let items: Vec<Value> = separated(1.., value(depth), token(",")).parse_next(input)?;
    require("]", "',' or ']'").parse_next(input)?;
    Ok(Value::list(items))
}

fn map(input: &mut &str, depth: usize) -> Parsed<Properties> {
    require("{", "'{'").parse_next(input)?;
    let mut entries = Properties::new();
    if opt(token("}")).parse_next(input)?.is_some() {
        return Ok(entries);
    }
    loop {
        let start = *input;
        let (key, _, value) = (name, require(":", "':'"), value(depth)).parse_next(input)?;
        if entries.insert(key, value).is_some() {
            *input = start;
            return refuse(input, "each key only once");
        }
        if opt(token(",")).parse_next(input)?.is_none() {
            return require("}", "',' or '}'").parse_next(input).map(|_| entries);
        }
    }
}

fn properties(input: &mut &str, depth: usize) -> Parsed<Properties> {
    if input.trim_start().starts_with('{') { map(input, depth) } else { Ok(Properties::new()) }
}

fn node(input: &mut &str, depth: usize) -> Parsed<Node> {
    require("(", "a node").parse_next(input)?;
    let labels: BTreeSet<String> = repeat(0.., preceded(token(":"), name)).parse_next(input)?;
    let properties = properties(input, depth)?;
    require(")", "')'").parse_next(input)?;
    Ok(Node { id: 0, labels, properties })
}

fn relationship(input: &mut &str, depth: usize) -> Parsed<Relationship> {
    let (_, _, kind) = (require("[", "'['"), require(":", "':'"), name).parse_next(input)?;
    let properties = properties(input, depth)?;
    require("]", "']'").parse_next(input)?;
    Ok(Relationship { kind, properties, ..Relationship::default() })
}

/// The notation has no ids, so nodes are numbered along the path to keep each hop's direction.
fn path(input: &mut &str, depth: usize) -> Parsed<Path> {
    token("<").parse_next(input)?;
    let mut path = Path { nodes: vec![Arc::new(node(input, depth)?)], relationships: Vec::new() };
    while let Some(arrow) = opt(alt((token("<-"), token("-")))).parse_next(input)? {
        let forward = arrow == "-";
        let via = relationship(input, depth)?;
        if forward { require("->", "'->'") } else { require("-", "'-'") }.parse_next(input)?;
        let id = path.nodes.len() as i64;
        let (start, end) = if forward { (id - 1, id) } else { (id, id - 1) };
        path.relationships.push(Arc::new(Relationship { id, start, end, ..via }));
        path.nodes.push(Arc::new(Node { id, ..node(input, depth)? }));
    }
    require(">", "'>'").parse_next(input)?;
    Ok(path)
}
