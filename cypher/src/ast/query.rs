//! Queries, clauses, patterns and expressions. Each of them can hold the others.

use gdbfuzz_graph::Value;

use crate::{Procedure, Type};

/// One list of clauses, or several joined by UNION.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    pub branches: Vec<Vec<Clause>>,
    /// UNION ALL. False where there is one branch.
    pub union_all: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Clause {
    Match(Match),
    Unwind {
        list: Expr,
        variable: String,
    },
    With {
        projection: Projection,
        filter: Option<Expr>,
    },
    Return(Projection),
    /// `CALL { ... }`, or with `imports` the newer `CALL (a, b) { ... }`.
    Call {
        imports: Option<Imports>,
        body: Query,
        mode: CallMode,
    },
    /// `WHEN test THEN { ... } ELSE { ... }`, which is the only clause of its query.
    When {
        arms: Vec<(Expr, Query)>,
        otherwise: Option<Query>,
    },
    /// `CALL name(...) YIELD column AS variable WHERE ...`
    Procedure {
        call: Invocation,
        filter: Option<Expr>,
    },
    LoadCsv {
        has_headers: bool,
        url: Expr,
        variable: String,
    },
    /// Ends a query that returns nothing.
    Finish,
    Create(Vec<Pattern>),
    Merge {
        pattern: Pattern,
        on_create: Vec<SetItem>,
        on_match: Vec<SetItem>,
    },
    Set(Vec<SetItem>),
    Remove(Vec<RemoveItem>),
    Delete {
        detach: bool,
        targets: Vec<Expr>,
    },
    Foreach {
        variable: String,
        list: Expr,
        body: Vec<Clause>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Invocation {
    pub procedure: &'static Procedure,
    pub arguments: Vec<Expr>,
    /// Each column with its variable.
    pub yields: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CallMode {
    #[default]
    Plain,
    /// `OPTIONAL CALL`
    Optional,
    /// `IN TRANSACTIONS OF 2 ROWS`
    InTransactions { rows: Option<u32> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatchMode {
    DifferentRelationships,
    RepeatableElements,
}

/// The clauses that mean what some WITH does, and are held as that WITH.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Spelling {
    #[default]
    With,
    /// `LET x = 1` is `WITH *, 1 AS x`.
    Let,
    /// `FILTER test` is `WITH * WHERE test`.
    Filter,
    /// `RETURN x NEXT` is `WITH x`.
    Next,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Imports {
    All,
    Named(Vec<String>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Match {
    pub optional: bool,
    pub mode: Option<MatchMode>,
    pub patterns: Vec<Pattern>,
    pub hints: Vec<Hint>,
    pub filter: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Hint {
    /// `USING INDEX n:Label(key, ...)`
    Index { variable: String, label: String, keys: Vec<String> },
    /// `USING SCAN n:Label`
    Scan { variable: String, label: String },
    /// `USING JOIN ON n`
    Join { variable: String },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Projection {
    pub distinct: bool,
    pub star: bool,
    pub items: Vec<Item>,
    pub order: Vec<SortItem>,
    pub skip: Option<Expr>,
    pub limit: Option<Expr>,
    /// That of its WITH, for as long as the clause fits it. See `Clause::spelling`.
    pub spelling: Spelling,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub expr: Expr,
    pub alias: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SortItem {
    pub expr: Expr,
    pub descending: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SetItem {
    Property {
        target: Expr,
        key: String,
        value: Expr,
    },
    /// `n = map`
    Replace {
        variable: String,
        value: Expr,
    },
    /// `n += map`
    Update {
        variable: String,
        value: Expr,
    },
    Labels {
        variable: String,
        labels: Vec<String>,
    },
    /// `n:$(names)`
    DynamicLabels {
        variable: String,
        names: Expr,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum RemoveItem {
    Property { target: Expr, key: String },
    Labels { variable: String, labels: Vec<String> },
    DynamicLabels { variable: String, names: Expr },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pattern {
    /// The variable of a named path.
    pub variable: Option<String>,
    pub shortest: Option<Shortest>,
    pub start: NodePattern,
    pub hops: Vec<Hop>,
    /// Whether its CREATE is written as a COPY, for as long as the query fits. See `Query::as_copy`.
    pub is_copied: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortest {
    /// `shortestPath(...)`
    One,
    /// `allShortestPaths(...)`
    All,
    /// `ANY SHORTEST ...`
    AnySelector,
    /// `ALL SHORTEST ...`
    AllSelector,
    /// `SHORTEST 2 ...`
    Paths(u32),
    /// `SHORTEST 2 GROUPS ...`
    Groups(u32),
    /// `ANY 2 ...`
    Any(u32),
    /// `ALL ...`
    Every,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Hop {
    pub segment: Segment,
    pub node: NodePattern,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Segment {
    Relationship(RelationshipPattern),
    /// `((a)-[r]->(b) WHERE ...){1,3}`. Outside it, its variables are lists. The parser reads
    /// `-[r]->{1,3}` as this too, and puts in an empty node where there is none beside it.
    Quantified {
        pattern: Box<Pattern>,
        filter: Option<Expr>,
        times: Range,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodePattern {
    pub variable: Option<String>,
    pub labels: Option<LabelExpr>,
    /// A map or a parameter.
    pub properties: Option<Expr>,
    /// `(n WHERE ...)`
    pub filter: Option<Expr>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RelationshipPattern {
    pub variable: Option<String>,
    pub direction: Direction,
    pub types: Option<LabelExpr>,
    /// `*1..3`
    pub length: Option<Range>,
    /// It counts only where there is a length.
    pub recursion: Recursion,
    pub properties: Option<Expr>,
    pub filter: Option<Expr>,
}

/// The rest of `[* TRAIL 1..3 (r, n | WHERE r.p > 1 AND n.p > 1)]`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recursion {
    pub mode: RecursionMode,
    pub tests: Vec<StepTest>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum RecursionMode {
    #[default]
    Walk,
    Trail,
    Acyclic,
    Shortest,
    AllShortest,
}

/// A test of each relationship of a walk, or of each node between its ends. It sees only its own
/// variable, which all the tests of one kind share.
#[derive(Clone, Debug, PartialEq)]
pub struct StepTest {
    pub on_node: bool,
    pub variable: String,
    pub test: Expr,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Direction {
    #[default]
    Right,
    Left,
    Either,
}

/// Both ends are included. The parser fills in an omitted lower end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub min: u32,
    pub max: Option<u32>,
}

/// Printed as `:A:B` where it is only names joined by `And`, since every dialect reads that.
#[derive(Clone, Debug, PartialEq)]
pub enum LabelExpr {
    Name(String),
    /// `%`
    Any,
    Not(Box<LabelExpr>),
    And(Box<LabelExpr>, Box<LabelExpr>),
    Or(Box<LabelExpr>, Box<LabelExpr>),
    /// `$(names)` or `$any(names)`. It is never a part of another label expression.
    Dynamic {
        any: bool,
        names: Box<Expr>,
    },
}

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
    /// `||`
    Concatenate,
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
