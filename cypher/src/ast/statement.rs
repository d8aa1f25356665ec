//! Statements, among them those of engines that keep each label and each relationship type in a table.

use gdbfuzz_graph::{Entity, Index};

use super::{Expr, Query};

#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    Query(Query),
    CreateIndex(Index),
    DropIndex(Index),
    DropIndexNamed(String),
    CreateTable(TableDefinition),
    AlterTable(String, Alteration),
    Copy(CopyFrom),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Alteration {
    Add(ColumnDefinition),
    Drop(String),
    RenameColumn(String, String),
    Rename(String),
    DropTable,
}

/// `CREATE NODE TABLE` or `CREATE REL TABLE`.
#[derive(Clone, Debug, PartialEq)]
pub struct TableDefinition {
    pub name: String,
    pub kind: TableKind,
    pub columns: Vec<ColumnDefinition>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TableKind {
    Nodes {
        primary_key: String,
    },
    Relationships {
        /// The pairs of node tables that it may join, each from the first to the second.
        ends: Vec<(String, String)>,
        /// Whether a node is the end of at most one of them, as in `ONE_MANY`.
        one_source: bool,
        /// Whether a node is the start of at most one of them, as in `MANY_ONE`.
        one_target: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct ColumnDefinition {
    pub name: String,
    /// As the engine spells it: `INT64`, `STRING[]`.
    pub type_name: String,
    pub default: Option<Expr>,
}

/// `COPY table(columns) FROM 'file' (options)`.
#[derive(Clone, Debug, PartialEq)]
pub struct CopyFrom {
    pub table: String,
    /// Empty for all of them. A relationship's row has the keys of its two ends before these.
    pub columns: Vec<String>,
    pub file: String,
    /// Named in lower case.
    pub options: Vec<(String, Expr)>,
}

impl TableDefinition {
    pub fn entity(&self) -> Entity {
        match self.kind {
            TableKind::Nodes { .. } => Entity::Node,
            TableKind::Relationships { .. } => Entity::Relationship,
        }
    }

    pub fn column(&self, name: &str) -> Option<&ColumnDefinition> {
        self.columns.iter().find(|column| column.name == name)
    }

    pub fn primary_key(&self) -> Option<&str> {
        match &self.kind {
            TableKind::Nodes { primary_key } => Some(primary_key),
            TableKind::Relationships { .. } => None,
        }
    }

    /// Empty for a table of nodes.
    pub fn ends(&self) -> &[(String, String)] {
        match &self.kind {
            TableKind::Nodes { .. } => &[],
            TableKind::Relationships { ends, .. } => ends,
        }
    }

    pub fn joins(&self, start: &str, end: &str) -> bool {
        self.ends().iter().any(|(from, to)| from == start && to == end)
    }
}

impl CopyFrom {
    pub fn option(&self, name: &str) -> Option<&Expr> {
        self.options.iter().find(|(own, _)| own == name).map(|(_, value)| value)
    }

    /// The columns of `table` that a row fills, in the row's order.
    pub fn filled<'a>(&self, table: &'a TableDefinition) -> Option<Vec<&'a ColumnDefinition>> {
        if self.columns.is_empty() {
            return Some(table.columns.iter().collect());
        }
        self.columns.iter().map(|name| table.column(name)).collect()
    }
}
