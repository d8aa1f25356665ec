//! How operators and types are spelt and how tightly they bind, for the parser and the printer.

use crate::Kind;
use crate::ast::{BinaryOp, Quantifier, SubqueryKind};

/// From the loosest to the tightest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Or,
    Xor,
    And,
    Not,
    Comparison,
    /// IN, IS NULL, STARTS WITH and the like.
    Predicate,
    Sum,
    Product,
    Power,
    Sign,
    Atom,
}

impl Level {
    pub fn tighter(self) -> Level {
        match self {
            Level::Or => Level::Xor,
            Level::Xor => Level::And,
            Level::And => Level::Not,
            Level::Not => Level::Comparison,
            Level::Comparison => Level::Predicate,
            Level::Predicate => Level::Sum,
            Level::Sum => Level::Product,
            Level::Product => Level::Power,
            Level::Power => Level::Sign,
            Level::Sign | Level::Atom => Level::Atom,
        }
    }
}

/// The first spelling of each is the one that is printed.
pub(crate) const BINARY_OPERATORS: &[(BinaryOp, &[&str])] = &[
    (BinaryOp::Or, &["OR"]),
    (BinaryOp::Xor, &["XOR"]),
    (BinaryOp::And, &["AND"]),
    (BinaryOp::Equal, &["="]),
    (BinaryOp::NotEqual, &["<>"]),
    (BinaryOp::NotEqual, &["!="]),
    (BinaryOp::Less, &["<"]),
    (BinaryOp::LessOrEqual, &["<="]),
    (BinaryOp::Greater, &[">"]),
    (BinaryOp::GreaterOrEqual, &[">="]),
    (BinaryOp::In, &["IN"]),
    (BinaryOp::StartsWith, &["STARTS", "WITH"]),
    (BinaryOp::EndsWith, &["ENDS", "WITH"]),
    (BinaryOp::Contains, &["CONTAINS"]),
    (BinaryOp::Matches, &["=~"]),
    (BinaryOp::Add, &["+"]),
    (BinaryOp::Subtract, &["-"]),
    (BinaryOp::Concatenate, &["||"]),
    (BinaryOp::Multiply, &["*"]),
    (BinaryOp::Divide, &["/"]),
    (BinaryOp::Modulo, &["%"]),
    (BinaryOp::Power, &["^"]),
];

pub(crate) const TYPE_NAMES: &[(Kind, &[&str])] = &[
    (Kind::Any, &["ANY"]),
    (Kind::Boolean, &["BOOLEAN"]),
    (Kind::Boolean, &["BOOL"]),
    (Kind::Number, &["INTEGER", "|", "FLOAT"]),
    (Kind::Integer, &["INTEGER"]),
    (Kind::Integer, &["INT"]),
    (Kind::Float, &["FLOAT"]),
    (Kind::String, &["STRING"]),
    (Kind::Date, &["DATE"]),
    (Kind::LocalTime, &["LOCAL", "TIME"]),
    (Kind::Time, &["ZONED", "TIME"]),
    (Kind::LocalDateTime, &["LOCAL", "DATETIME"]),
    (Kind::DateTime, &["ZONED", "DATETIME"]),
    (Kind::Duration, &["DURATION"]),
    (Kind::Point, &["POINT"]),
    (Kind::Vector, &["VECTOR"]),
    (Kind::Map, &["MAP"]),
    (Kind::Node, &["NODE"]),
    (Kind::Relationship, &["RELATIONSHIP"]),
    (Kind::Path, &["PATH"]),
];

impl BinaryOp {
    pub(crate) fn level(self) -> Level {
        use BinaryOp::*;
        match self {
            Or => Level::Or,
            Xor => Level::Xor,
            And => Level::And,
            Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual => Level::Comparison,
            In | StartsWith | EndsWith | Contains | Matches => Level::Predicate,
            Add | Subtract | Concatenate => Level::Sum,
            Multiply | Divide | Modulo => Level::Product,
            Power => Level::Power,
        }
    }
}

impl Quantifier {
    pub fn name(self) -> &'static str {
        match self {
            Quantifier::All => "all",
            Quantifier::Any => "any",
            Quantifier::None => "none",
            Quantifier::Single => "single",
        }
    }
}

impl SubqueryKind {
    pub fn name(self) -> &'static str {
        match self {
            SubqueryKind::Exists => "EXISTS",
            SubqueryKind::Count => "COUNT",
            SubqueryKind::Collect => "COLLECT",
        }
    }
}
