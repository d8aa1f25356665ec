use super::Expr;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pattern {
    /// The variable of a named path.
    pub variable: Option<String>,
    pub shortest: Option<Shortest>,
    pub start: NodePattern,
    pub hops: Vec<Hop>,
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
}

#[derive(Clone, Debug, PartialEq)]
pub struct Hop {
    pub link: Link,
    pub node: NodePattern,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Link {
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
    pub properties: Option<Expr>,
    pub filter: Option<Expr>,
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
}
