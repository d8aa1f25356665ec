use std::fmt::{self, Display, Formatter};

use gdbfuzz_graph::{Entity, Index, IndexKind};
use itertools::Itertools;

use super::expr::{BeforeBar, Operand};
use super::pattern::match_body;
use super::{Name, names, optional};
use crate::ast::*;
use crate::operator::Level;

impl Display for Statement {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Statement::Query(query) => query.fmt(f),
            Statement::CreateIndex(index) => index_statement(f, "CREATE", index),
            Statement::DropIndex(index) => index_statement(f, "DROP", index),
            Statement::DropIndexNamed(name) => write!(f, "DROP INDEX {}", Name(name)),
            Statement::CreateTable(table) => table.fmt(f),
            Statement::AlterTable(table, change) => super::table::alteration(f, table, change),
            Statement::Copy(copy) => copy.fmt(f),
        }
    }
}

fn index_statement(f: &mut Formatter, verb: &str, index: &Index) -> fmt::Result {
    let (noun, before, after) = match index.kind {
        IndexKind::Range => ("INDEX", "ON", ""),
        IndexKind::Text => ("TEXT INDEX", "ON", ""),
        IndexKind::Point => ("POINT INDEX", "ON", ""),
        IndexKind::FullText => ("FULLTEXT INDEX", "ON", ""),
        IndexKind::Vector => ("VECTOR INDEX", "ON", ""),
        IndexKind::Unique => ("CONSTRAINT", "REQUIRE", " IS UNIQUE"),
    };
    write!(f, "{verb} {noun}")?;
    optional(f, " ", index.name.as_deref().map(Name))?;
    match index.entity {
        Entity::Node => write!(f, " FOR (x:{})", Name(&index.label))?,
        Entity::Relationship => write!(f, " FOR ()-[x:{}]-()", Name(&index.label))?,
    }
    write!(f, " {before} (x.{}){after}", names(&index.keys).format(", x."))
}

impl Display for Query {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if let Some((table, columns, source)) = self.as_copy() {
            return write!(
                f,
                "COPY {}({}) FROM ({source})",
                Name(table),
                columns.into_iter().map(Name).format(", ")
            );
        }
        let union = if self.union_all { " UNION ALL " } else { " UNION " };
        write!(f, "{}", self.branches.iter().map(|branch| branch.iter().format(" ")).format(union))
    }
}

impl Display for Clause {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Clause::Match(clause) => {
                f.write_str(if clause.optional { "OPTIONAL MATCH " } else { "MATCH " })?;
                match_body(f, clause)
            }
            Clause::Unwind { list, variable } => write!(f, "UNWIND {list} AS {}", Name(variable)),
            Clause::With { projection, filter } => match self.spelling() {
                Spelling::With => {
                    write!(f, "WITH {projection}")?;
                    optional(f, " WHERE ", filter.as_ref())
                }
                Spelling::Let => {
                    let items = projection.items.iter().format_with(", ", |item, put| {
                        put(&format_args!(
                            "{} = {}",
                            Name(item.name().unwrap_or_default()),
                            item.expr
                        ))
                    });
                    write!(f, "LET {items}")
                }
                Spelling::Filter => optional(f, "FILTER ", filter.as_ref()),
                Spelling::Next => write!(f, "RETURN {projection} NEXT"),
            },
            Clause::Return(projection) => write!(f, "RETURN {projection}"),
            Clause::Call { imports, body, mode } => call(f, imports.as_ref(), body, *mode),
            Clause::When { arms, otherwise } => {
                let arms = arms.iter().format_with(" ", |(test, body), put| {
                    put(&format_args!("WHEN {test} THEN {{ {body} }}"))
                });
                write!(f, "{arms}")?;
                otherwise.iter().try_for_each(|body| write!(f, " ELSE {{ {body} }}"))
            }
            Clause::Finish => f.write_str("FINISH"),
            Clause::Procedure { call, filter } => {
                call.fmt(f)?;
                optional(f, " WHERE ", filter.as_ref())
            }
            Clause::LoadCsv { has_headers, url, variable } => {
                let headers = if *has_headers { "WITH HEADERS " } else { "" };
                write!(f, "LOAD CSV {headers}FROM {url} AS {}", Name(variable))
            }
            Clause::Create(patterns) => write!(f, "CREATE {}", patterns.iter().format(", ")),
            Clause::Merge { pattern, on_create, on_match } => {
                write!(f, "MERGE {pattern}")?;
                for (event, items) in [("CREATE", on_create), ("MATCH", on_match)] {
                    if !items.is_empty() {
                        write!(f, " ON {event} SET {}", items.iter().format(", "))?;
                    }
                }
                Ok(())
            }
            Clause::Set(items) => write!(f, "SET {}", items.iter().format(", ")),
            Clause::Remove(items) => write!(f, "REMOVE {}", items.iter().format(", ")),
            Clause::Delete { detach, targets } => {
                let verb = if *detach { "DETACH DELETE" } else { "DELETE" };
                write!(f, "{verb} {}", targets.iter().format(", "))
            }
            Clause::Foreach { variable, list, body } => {
                let (variable, body) = (Name(variable), body.iter().format(" "));
                write!(f, "FOREACH ({variable} IN {} | {body})", BeforeBar(list))
            }
        }
    }
}

fn call(f: &mut Formatter, imports: Option<&Imports>, body: &Query, mode: CallMode) -> fmt::Result {
    f.write_str(if mode == CallMode::Optional { "OPTIONAL CALL " } else { "CALL " })?;
    match imports {
        None => {}
        Some(Imports::All) => f.write_str("(*) ")?,
        Some(Imports::Named(imports)) => write!(f, "({}) ", names(imports).format(", "))?,
    }
    write!(f, "{{ {body} }}")?;
    match mode {
        CallMode::InTransactions { rows: None } => f.write_str(" IN TRANSACTIONS"),
        CallMode::InTransactions { rows: Some(rows) } => {
            write!(f, " IN TRANSACTIONS OF {rows} ROWS")
        }
        CallMode::Plain | CallMode::Optional => Ok(()),
    }
}

impl Display for Invocation {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let yields =
            self.yields.iter().map(|(column, variable)| Expr::variable(column).aliased(variable));
        let arguments = self.arguments.iter().format(", ");
        write!(f, "CALL {}({arguments}) YIELD {}", self.procedure.name, yields.format(", "))
    }
}

impl Display for Projection {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(if self.distinct { "DISTINCT " } else { "" })?;
        if self.star {
            f.write_str(if self.items.is_empty() { "*" } else { "*, " })?;
        }
        write!(f, "{}", self.items.iter().format(", "))?;
        if !self.order.is_empty() {
            write!(f, " ORDER BY {}", self.order.iter().format(", "))?;
        }
        optional(f, " SKIP ", self.skip.as_ref())?;
        optional(f, " LIMIT ", self.limit.as_ref())
    }
}

impl Display for Item {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.expr.fmt(f)?;
        optional(f, " AS ", self.alias.as_deref().map(Name))
    }
}

impl Display for SortItem {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}{}", self.expr, if self.descending { " DESC" } else { "" })
    }
}

impl Display for SetItem {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            SetItem::Property { target, key, value } => {
                write!(f, "{}.{} = {value}", Operand(target, Level::Atom), Name(key))
            }
            SetItem::Replace { variable, value } => write!(f, "{} = {value}", Name(variable)),
            SetItem::Update { variable, value } => write!(f, "{} += {value}", Name(variable)),
            SetItem::DynamicLabels { variable, names } => {
                write!(f, "{}:$({names})", Name(variable))
            }
            SetItem::Labels { variable, labels } => {
                write!(f, "{}:{}", Name(variable), names(labels).format(":"))
            }
        }
    }
}

impl Display for RemoveItem {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            RemoveItem::Property { target, key } => {
                write!(f, "{}.{}", Operand(target, Level::Atom), Name(key))
            }
            RemoveItem::DynamicLabels { variable, names } => {
                write!(f, "{}:$({names})", Name(variable))
            }
            RemoveItem::Labels { variable, labels } => {
                write!(f, "{}:{}", Name(variable), names(labels).format(":"))
            }
        }
    }
}
