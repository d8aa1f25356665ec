//! The statements that declare, change and fill tables.

use gdbfuzz_graph::Value;

use super::lexer::Token;
use super::{Parsed, Parser};
use crate::ast::*;

/// Each with whether there is one source, and whether there is one target.
const MULTIPLICITIES: [(&str, bool, bool); 4] = [
    ("MANY_MANY", false, false),
    ("MANY_ONE", false, true),
    ("ONE_MANY", true, false),
    ("ONE_ONE", true, true),
];

/// What stands between the parentheses of a table's definition.
#[derive(Default)]
struct Entries {
    columns: Vec<ColumnDefinition>,
    primary_key: Option<String>,
    ends: Vec<(String, String)>,
    multiplicity: (bool, bool),
}

impl Parser<'_> {
    pub(super) fn table_statement(&mut self) -> Parsed<Option<Statement>> {
        if self.eat("COPY") {
            return self.copy().map(Some);
        } else if self.eat_all(&["ALTER", "TABLE"]) {
            return Ok(Some(Statement::AlterTable(self.name()?, self.alteration()?)));
        } else if self.is_name(self.position + 2)
            && !self.is(self.position + 2, "IF")
            && self.eat_all(&["DROP", "TABLE"])
        {
            return Ok(Some(Statement::AlterTable(self.name()?, Alteration::DropTable)));
        }
        let holds_nodes = self.eat_all(&["CREATE", "NODE", "TABLE"]);
        if !holds_nodes && !self.eat_all(&["CREATE", "REL", "TABLE"]) {
            return Ok(None);
        }
        if !holds_nodes && self.is_name(self.position + 1) {
            self.eat("GROUP");
        }
        self.eat_all(&["IF", "NOT", "EXISTS"]);
        let (name, mut entries) = (self.name()?, Entries::default());
        self.expect("(")?;
        self.several(|parser| parser.table_entry(&mut entries))?;
        let Entries { columns, primary_key, ends, multiplicity: (one_source, one_target) } =
            entries;
        let kind = match primary_key {
            Some(primary_key) if holds_nodes && ends.is_empty() => TableKind::Nodes { primary_key },
            None if !holds_nodes && !ends.is_empty() => {
                TableKind::Relationships { ends, one_source, one_target }
            }
            _ if holds_nodes => return Err(self.expected("a primary key, and no FROM")),
            _ => return Err(self.expected("FROM and TO, and no primary key")),
        };
        self.expect(")")?;
        Ok(Some(Statement::CreateTable(TableDefinition { name, kind, columns })))
    }

    fn table_entry(&mut self, entries: &mut Entries) -> Parsed<()> {
        if self.eat_all(&["PRIMARY", "KEY", "("]) {
            entries.primary_key = Some(self.name()?);
            return self.expect(")");
        }
        if self.sees("FROM") && self.is(self.position + 2, "TO") {
            self.position += 1;
            let start = self.name()?;
            self.position += 1;
            entries.ends.push((start, self.name()?));
            return Ok(());
        }
        if let Some(&(_, source, target)) = MULTIPLICITIES.iter().find(|it| self.eat(it.0)) {
            entries.multiplicity = (source, target);
            return Ok(());
        }
        let column = self.column()?;
        if self.eat_all(&["PRIMARY", "KEY"]) {
            entries.primary_key = Some(column.name.clone());
        }
        entries.columns.push(column);
        Ok(())
    }

    fn column(&mut self) -> Parsed<ColumnDefinition> {
        let (name, type_name) = (self.name()?, self.column_type()?);
        Ok(ColumnDefinition { name, type_name, default: self.after("DEFAULT", Self::expr)? })
    }

    fn alteration(&mut self) -> Parsed<Alteration> {
        let is_plain = !["IF", "FROM"].iter().any(|word| self.is(self.position + 1, word));
        if is_plain && self.eat("ADD") {
            self.column().map(Alteration::Add)
        } else if is_plain && self.eat("DROP") {
            self.name().map(Alteration::Drop)
        } else if self.eat_all(&["RENAME", "TO"]) {
            self.name().map(Alteration::Rename)
        } else if self.eat("RENAME") {
            let old = self.name()?;
            self.expect("TO")?;
            Ok(Alteration::RenameColumn(old, self.name()?))
        } else {
            Err(self.unsupported("this kind of ALTER"))
        }
    }

    /// A word with whatever brackets follow it, as it is written.
    fn column_type(&mut self) -> Parsed<String> {
        if self.peek(0).token != Token::Word {
            return Err(self.expected("a type"));
        }
        let start = self.peek(0).offset;
        self.position += 1;
        while self.sees("(") || self.sees("[") {
            self.position = self.peek(0).last + 1;
        }
        let last = self.at_index(self.position - 1);
        Ok(self.text[start..last.offset + last.text.len()].into())
    }

    /// `COPY A(k) FROM (... RETURN x)` is held as `... CREATE (:A {k: x})`.
    fn copy_from_query(&mut self, table: String, columns: Vec<String>) -> Parsed<Query> {
        let Query { mut branches, .. } = self.query()?;
        self.expect(")")?;
        let other = self.unsupported("COPY from this subquery");
        let mut clauses = branches.pop().unwrap_or_default();
        let Some(Clause::Return(returned)) = clauses.pop() else { return Err(other) };
        let is_plain = returned == Projection::of(returned.items.clone()) && !returned.aggregates();
        if !is_plain
            || !branches.is_empty()
            || returned.items.len() != columns.len()
            || self.sees("(")
        {
            return Err(other);
        }
        let values = returned.items.into_iter().map(|item| item.expr);
        let node = NodePattern {
            labels: Some(LabelExpr::Name(table)),
            properties: Some(Expr::Map(columns.into_iter().zip(values).collect())),
            ..NodePattern::default()
        };
        clauses.push(Clause::Create(vec![Pattern { is_copied: true, ..Pattern::of(node) }]));
        Some(Query::of(clauses)).filter(|query| query.as_copy().is_some()).ok_or(other)
    }

    fn copy(&mut self) -> Parsed<Statement> {
        if !self.is_name(self.position) {
            return Err(self.unsupported("this kind of COPY"));
        }
        let table = self.name()?;
        let columns = self.after("(", |parser| parser.until(")", Self::name))?.unwrap_or_default();
        self.expect("FROM")?;
        if self.eat("(") {
            return self.copy_from_query(table, columns).map(Statement::Query);
        }
        let file = match self.peek(0).token {
            Token::String => super::literal::string(self.peek(0).text).ok(),
            _ => None,
        };
        let Some(Value::String(file)) = file else {
            return Err(self.unsupported("COPY from anything but one file"));
        };
        self.position += 1;
        let options = self.after("(", |parser| parser.until(")", Self::copy_option))?;
        Ok(Statement::Copy(CopyFrom {
            table,
            columns,
            file: file.to_string(),
            options: options.unwrap_or_default(),
        }))
    }

    fn copy_option(&mut self) -> Parsed<(String, Expr)> {
        let name = self.name()?.to_lowercase();
        if self.sees(",") || self.sees(")") {
            return Ok((name, Expr::of(true)));
        }
        self.eat("=");
        Ok((name, self.expr()?))
    }
}
