//! The exact notation of values in case files: two values print alike only if they are equal.

mod parse;
mod temporal;

use std::fmt::{self, Display, Write};

use itertools::Itertools;

pub use parse::{MAX_DEPTH, NotationError, parse_quoted, parse_row};

use crate::{Node, Properties, Relationship, Value};

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Null => f.write_str("null"),
            Value::Boolean(boolean) => write!(f, "{boolean}"),
            Value::Integer(integer) => write!(f, "{integer}"),
            Value::Float(float) => write!(f, "{float:?}"),
            Value::String(string) => Quoted(string).fmt(f),
            Value::List(items) => write!(f, "[{}]", items.iter().format(", ")),
            Value::Map(entries) => write_map(f, entries),
            Value::Node(node) => node.fmt(f),
            Value::Relationship(relationship) => relationship.fmt(f),
            Value::Path(path) => {
                write!(f, "<{}", path.nodes.iter().take(1).format(""))?;
                for (via, forward, to) in path.hops() {
                    let (before, after) = if forward { ("-", "->") } else { ("<-", "-") };
                    write!(f, "{before}{via}{after}{to}")?;
                }
                f.write_str(">")
            }
            Value::Date(date) => write!(f, "date('{date}')"),
            Value::LocalTime(time) => write!(f, "localtime('{time}')"),
            Value::Time(time) => write!(f, "time('{time}')"),
            Value::LocalDateTime(at) => write!(f, "localdatetime('{}T{}')", at.date(), at.time()),
            Value::DateTime(at) => write!(f, "datetime({})", Quoted(&at.to_string())),
            Value::Duration(duration) => write!(f, "duration('{duration}')"),
            Value::Point(point) => {
                write!(f, "point({{srid: {}, x: {:?}, y: {:?}", point.srid, point.x, point.y)?;
                point.z.iter().try_for_each(|z| write!(f, ", z: {z:?}"))?;
                f.write_str("})")
            }
            Value::Opaque(text) => write!(f, "opaque({})", Quoted(text)),
            Value::Vector(items) => write!(f, "vector({})", Value::floats(items)),
        }
    }
}

impl Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("(")?;
        self.labels.iter().try_for_each(|label| write!(f, ":{}", Name(label)))?;
        if !self.properties.is_empty() {
            f.write_str(if self.labels.is_empty() { "" } else { " " })?;
            write_map(f, &self.properties)?;
        }
        f.write_str(")")
    }
}

impl Display for Relationship {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "[:{}", Name(&self.kind))?;
        if !self.properties.is_empty() {
            f.write_str(" ")?;
            write_map(f, &self.properties)?;
        }
        f.write_str("]")
    }
}

fn write_map(f: &mut fmt::Formatter, entries: &Properties) -> fmt::Result {
    let entries = entries
        .iter()
        .format_with(", ", |(key, value), put| put(&format_args!("{}: {value}", Name(key))));
    write!(f, "{{{entries}}}")
}

/// A label or key: bare if it is a plain word, else quoted like a string.
struct Name<'a>(&'a str);

impl Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_word = self.0.chars().all(|each| each.is_ascii_alphanumeric() || each == '_');
        if is_word && !self.0.is_empty() { f.write_str(self.0) } else { Quoted(self.0).fmt(f) }
    }
}

/// A string on one line, with nothing in it that a terminal or an editor would act on.
pub struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_char('\'')?;
        for character in self.0.chars() {
            match character {
                '"' => f.write_char('"')?,
                _ => write!(f, "{}", character.escape_debug())?,
            }
        }
        f.write_char('\'')
    }
}

/// Whether a character shows as itself, with no effect on a terminal or on the text around it.
pub fn is_inert(character: char) -> bool {
    matches!(character, ' '..='~') || character.escape_debug().len() == 1
}

/// Text from an engine or a user, on one line and with nothing that a terminal would act on.
pub fn inert_line(text: &str) -> String {
    text.chars()
        .map(|each| if is_inert(each) { each.to_string() } else { each.escape_debug().to_string() })
        .collect()
}
