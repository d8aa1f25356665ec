use gdbfuzz_graph::Value;

use super::{LabelExpr, Pattern, Query};
use crate::Type;

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    /// Null, a boolean, an integer, a finite float or a string. A minus sign that stands straight
    /// before a number is part of it. `Expr::of` writes any other value.
    Literal(Value),
    Parameter(String),
    Variable(String),
    List(Vec<Expr>),
    Map(Vec<(String, Expr)>),
    Property(Box<Expr>, String),
    Subscript(Box<Expr>, Box<Expr>),
    Slice {
        list: Box<Expr>,
        from: Option<Box<Expr>>,
        to: Option<Box<Expr>>,
    },
    Unary(UnaryOp, Box<Expr>),
    /// The parser reads `a < b < c` as `a < b AND b < c`.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    HasLabels(Box<Expr>, LabelExpr),
    /// `x IS :: INTEGER`, which is true of null.
    IsType(Box<Expr>, Type),
    /// A function or an aggregate. A known one is named as in the function table.
    Call {
        name: String,
        distinct: bool,
        arguments: Vec<Expr>,
    },
    CountStar,
    Case {
        subject: Option<Box<Expr>>,
        arms: Vec<(Expr, Expr)>,
        otherwise: Option<Box<Expr>>,
    },
    Comprehension {
        variable: String,
        list: Box<Expr>,
        filter: Option<Box<Expr>>,
        map: Option<Box<Expr>>,
    },
    Quantified {
        quantifier: Quantifier,
        variable: String,
        list: Box<Expr>,
        test: Box<Expr>,
    },
    Reduce {
        accumulator: String,
        initial: Box<Expr>,
        variable: String,
        list: Box<Expr>,
        step: Box<Expr>,
    },
    MapProjection {
        variable: String,
        items: Vec<MapItem>,
    },
    /// A pattern as a predicate, or `shortestPath(...)` as a value.
    Pattern(Box<Pattern>),
    PatternComprehension {
        pattern: Box<Pattern>,
        filter: Option<Box<Expr>>,
        map: Box<Expr>,
    },
    /// The parser reads the short form, a bare pattern, as one MATCH.
    Subquery(SubqueryKind, Box<Query>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Not,
    Minus,
    Plus,
    IsNull,
    IsNotNull,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Or,
    Xor,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    StartsWith,
    EndsWith,
    Contains,
    Matches,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Power,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    All,
    Any,
    None,
    Single,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubqueryKind {
    Exists,
    Count,
    Collect,
}

#[derive(Clone, Debug, PartialEq)]
pub enum MapItem {
    /// `.key`
    Property(String),
    /// `.*`
    AllProperties,
    /// `key: value`. The parser reads a bare `x` as `x: x`.
    Entry(String, Expr),
}
