//! The clauses that take rows from a procedure or from a file.

use super::{Parsed, Parser};
use crate::Procedure;
use crate::ast::{Clause, Invocation};

impl Parser<'_> {
    /// Any other procedure may write, so its statement must not pass for a query that reads.
    pub(super) fn procedure_call(&mut self) -> Parsed<Clause> {
        let unknown = self.unsupported("a procedure call");
        let mut name = String::new();
        while self.is_name(self.position) && (name.is_empty() || name.ends_with('.')) {
            name += &self.name()?;
            name += if self.eat(".") { "." } else { "" };
        }
        let Some(procedure) = Procedure::named(&name).filter(|_| self.eat("(")) else {
            return Err(unknown);
        };
        let arguments = self.until(")", Self::expr)?;
        if !self.eat("YIELD") || self.sees("*") {
            return Err(unknown);
        }
        let yields = self.several(|parser| {
            let column = parser.name()?;
            if procedure.column(&column).is_none() {
                return Err(parser.unsupported("this column of a procedure"));
            }
            let variable = parser.after("AS", Self::name)?.unwrap_or_else(|| column.clone());
            Ok((column, variable))
        })?;
        let filter = self.after("WHERE", Self::expr)?;
        Ok(Clause::Procedure { call: Invocation { procedure, arguments, yields }, filter })
    }

    pub(super) fn load_csv(&mut self) -> Parsed<Clause> {
        let has_headers = self.eat_all(&["WITH", "HEADERS"]);
        self.expect("FROM")?;
        let url = self.expr()?;
        self.expect("AS")?;
        let variable = self.name()?;
        if self.sees("FIELDTERMINATOR") {
            return Err(self.unsupported("FIELDTERMINATOR"));
        }
        Ok(Clause::LoadCsv { has_headers, url, variable })
    }
}
