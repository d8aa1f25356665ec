//! What a statement must answer, where a relation between rows cannot say it.

use gdbfuzz_graph::Row;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Expected {
    /// One for each statement of a list parted by semicolons. The last also stands for any more.
    pub answers: Vec<Answer>,
    pub comparison: Comparison,
}

/// How rows are compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Comparison {
    pub notation: Notation,
    pub in_order: bool,
    /// The names of the columns count as a first row.
    pub column_names: bool,
    /// Floats compare as numbers, and may differ in their last place.
    pub precision: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Notation {
    /// Typed values, of which two are written alike only if they are equal.
    #[default]
    Exact,
    /// Each row is a line of text, as Kuzu prints it.
    Kuzu,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    Ok,
    /// In Kuzu's notation, each row holds one string: its line.
    Rows(Vec<Row>),
    /// The cells of a CSV file, in which a spreadsheet may have respelt numbers and booleans.
    Cells(Vec<Vec<String>>),
    Count(usize),
    /// The number of rows, and the MD5 of their lines.
    Hash {
        count: usize,
        digest: String,
    },
    Error {
        phase: Option<Phase>,
        message: Message,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Phase {
    /// The engine refused the statement.
    Compile,
    Runtime,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Message {
    Any,
    Exact(String),
    /// A regular expression for the whole message.
    Pattern(String),
}

impl Expected {
    /// The statement must fail, in any phase and with any message.
    pub fn any_error() -> Expected {
        let answers = vec![Answer::Error { phase: None, message: Message::Any }];
        Expected { answers, ..Expected::default() }
    }

    /// Whether the engine should be asked for its own text of each value, and for every result of a
    /// list of statements. Text has lost the digits that a check of precision is about.
    pub fn wants_text(&self) -> bool {
        self.comparison.notation == Notation::Kuzu && !self.comparison.precision
    }

    pub fn has_error(&self) -> bool {
        self.answers.iter().any(|answer| matches!(answer, Answer::Error { .. }))
    }
}

impl Answer {
    pub(crate) fn has_rows(&self) -> bool {
        !matches!(self, Answer::Ok | Answer::Error { .. })
    }
}

/// The names of the two sides when a result is compared with what a file expects.
pub(crate) const ACTUAL: &str = "actual";
pub(crate) const EXPECTED: &str = "expected";
