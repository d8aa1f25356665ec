use gdbfuzz_graph::Index;

use super::{CopyFrom, Expr, Pattern, TableDefinition};

#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    Query(Query),
    CreateIndex(Index),
    DropIndex(Index),
    DropIndexNamed(String),
    CreateTable(TableDefinition),
    Copy(CopyFrom),
}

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
    },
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
pub enum Imports {
    All,
    Named(Vec<String>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Match {
    pub optional: bool,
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
}

#[derive(Clone, Debug, PartialEq)]
pub enum RemoveItem {
    Property { target: Expr, key: String },
    Labels { variable: String, labels: Vec<String> },
}
