//! The files that COPY and LOAD CSV read.

use gdbfuzz_graph::Value;
use itertools::Itertools;

use crate::ast::{CopyFrom, Expr};
use crate::{Kind, Type};

const QUOTE: char = '"';

/// How to read a file, with nothing left for an engine to detect.
#[derive(Clone, Debug, PartialEq)]
pub struct CsvFormat {
    pub header: bool,
    /// ASCII, as is the escape.
    pub delimiter: char,
    /// What stands before a quote inside quotes: a backslash, or another quote.
    pub escape: char,
    /// What a field of a string column holds for null. Other columns have nothing.
    pub null: String,
    /// Whether several threads may read the file, which rules out line breaks inside a field.
    pub parallel: bool,
}

/// The ways to write one set of rows that a format leaves open.
#[derive(Clone, Copy, Debug, Default)]
pub struct CsvStyle {
    pub quotes_all: bool,
    pub crlf: bool,
    pub lacks_last_line_end: bool,
}

impl Default for CsvFormat {
    fn default() -> CsvFormat {
        CsvFormat {
            header: false,
            delimiter: ',',
            escape: QUOTE,
            null: String::new(),
            parallel: true,
        }
    }
}

impl CsvFormat {
    /// How LOAD CSV names one of a case's data files.
    pub fn url(name: &str) -> String {
        format!("file:///{name}")
    }

    /// Whether every engine's LOAD CSV reads the field alike.
    pub fn is_read_alike(field: &str) -> bool {
        !field.is_empty() && field.trim() == field && !field.contains(['\\', '\n', '\r'])
    }

    /// `None` if the statement leaves something to detection, or has an option that is not modelled.
    pub fn of(copy: &CopyFrom) -> Option<CsvFormat> {
        let mut format = CsvFormat::default();
        let character = |text: &str| text.chars().exactly_one().ok().filter(char::is_ascii);
        for (name, value) in &copy.options {
            match (name.as_str(), value) {
                ("header", Expr::Literal(Value::Boolean(is_on))) => format.header = *is_on,
                ("parallel", Expr::Literal(Value::Boolean(is_on))) => format.parallel = *is_on,
                ("delim", Expr::Literal(Value::String(text))) => {
                    format.delimiter = character(text)?
                }
                ("escape", Expr::Literal(Value::String(text))) => format.escape = character(text)?,
                ("null_strings", Expr::List(items)) => match items.as_slice() {
                    [Expr::Literal(Value::String(text))] => format.null = text.to_string(),
                    _ => return None,
                },
                ("auto_detect" | "from" | "to", _) => {}
                _ => return None,
            }
        }
        let is_spelt_out =
            copy.option("auto_detect") == Some(&Expr::of(false)) && copy.option("escape").is_some();
        is_spelt_out.then_some(format)
    }

    /// The options of a COPY that reads this format.
    pub fn options(&self) -> Vec<(String, Expr)> {
        let options = [
            Some(("auto_detect", Expr::of(false))),
            Some(("escape", Expr::of(self.escape.to_string()))),
            self.header.then(|| ("header", Expr::of(true))),
            (self.delimiter != ',').then(|| ("delim", Expr::of(self.delimiter.to_string()))),
            (!self.parallel).then(|| ("parallel", Expr::of(false))),
            (!self.null.is_empty())
                .then(|| ("null_strings", Expr::List(vec![Expr::of(self.null.as_str())]))),
        ];
        options.into_iter().flatten().map(|(name, value)| (name.into(), value)).collect()
    }

    /// Every row, the header too. `None` if they differ in length.
    pub fn read(&self, text: &str) -> Option<Vec<Vec<String>>> {
        let reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .delimiter(self.delimiter as u8)
            .double_quote(self.escape == QUOTE)
            .escape((self.escape != QUOTE).then_some(self.escape as u8))
            .from_reader(text.as_bytes());
        reader
            .into_records()
            .map(|row| Some(row.ok()?.iter().map(String::from).collect()))
            .collect()
    }

    /// Written here, as the csv crate does not escape the escape character.
    pub fn write(&self, rows: &[Vec<String>], style: CsvStyle) -> String {
        let is_escaped = |character: char| character == QUOTE || character == self.escape;
        let field = |text: &String| {
            let is_special =
                |it: char| is_escaped(it) || [self.delimiter, '\n', '\r'].contains(&it);
            if *text == self.null
                || !(text.contains(is_special) || style.quotes_all && !text.is_empty())
            {
                return text.clone();
            }
            let inside = text
                .chars()
                .flat_map(|it| is_escaped(it).then_some(self.escape).into_iter().chain([it]));
            format!("{QUOTE}{}{QUOTE}", String::from_iter(inside))
        };
        let line_end = if style.crlf { "\r\n" } else { "\n" };
        let delimiter = self.delimiter.to_string();
        let text = rows.iter().map(|row| row.iter().map(field).join(&delimiter)).join(line_end);
        if style.lacks_last_line_end || rows.is_empty() { text } else { text + line_end }
    }

    /// Whether `text` may have `""` for a field, which is null to some engines and '' to others.
    pub(crate) fn has_quoted_null(&self, text: &str) -> bool {
        self.null.is_empty() && text.split([self.delimiter, '\n', '\r']).contains(&"\"\"")
    }

    /// The field for a value of a column of type `of`, if there is one that `value_of` reads back.
    pub fn field_of(&self, value: &Value, of: Type) -> Option<String> {
        let field = match value {
            Value::Null if of == Type::STRING => self.null.clone(),
            Value::Null => String::new(),
            other => text_of(other),
        };
        (self.value_of(&field, of).as_ref() == Some(value)).then_some(field)
    }

    /// `None` for text that engines may refuse or read in their own ways.
    pub(crate) fn value_of(&self, field: &str, of: Type) -> Option<Value> {
        match of {
            Type::STRING => Some(if field == self.null { Value::Null } else { field.into() }),
            _ if field.is_empty() => Some(Value::Null),
            _ => plain_value(field, of).filter(|value| text_of(value) == field),
        }
    }
}

fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.to_string(),
        Value::Date(date) => date.to_string(),
        Value::List(items) => format!("[{}]", items.iter().map(text_of).join(",")),
        other => other.to_string(),
    }
}

fn plain_value(text: &str, of: Type) -> Option<Value> {
    if let Some(item) = of.item() {
        let items = text.strip_prefix('[')?.strip_suffix(']')?.split_terminator(',');
        return items.map(|text| plain_value(text, item)).collect::<Option<_>>().map(Value::List);
    }
    match of.kind {
        Kind::Boolean => text.parse().ok().map(Value::Boolean),
        Kind::Integer => text.parse().ok().map(Value::Integer),
        Kind::Float => text.parse().ok().map(Value::Float),
        Kind::Date => text.parse().ok().map(Value::Date),
        // The items of a list have no quoting of their own.
        Kind::String => {
            let is_word = !text.is_empty() && text.chars().all(char::is_alphanumeric);
            (is_word && !text.eq_ignore_ascii_case("null")).then(|| text.into())
        }
        _ => None,
    }
}
