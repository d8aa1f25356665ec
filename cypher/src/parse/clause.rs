use super::{ParseErrorKind, Parsed, Parser, SUBQUERY_LEVELS};
use crate::ast::*;

/// Words that start a statement or clause in some engine, and that the tree has no place for.
const FOREIGN: &[&str] = &[
    "ALTER",
    "CHECKPOINT",
    "CYPHER",
    "DROP",
    "EXPLAIN",
    "FILTER",
    "FINISH",
    "GRAPH",
    "INSERT",
    "LET",
    "LOAD",
    "NEXT",
    "PROFILE",
    "SHOW",
    "USE",
    "YIELD",
];

impl Parser<'_> {
    pub(super) fn query(&mut self) -> Parsed<Query> {
        self.nested(SUBQUERY_LEVELS, |parser| {
            let mut query = Query::of(parser.clauses()?);
            while parser.eat("UNION") {
                let all = parser.eat("ALL");
                if query.branches.len() > 1 && all != query.union_all {
                    let message = "UNION and UNION ALL cannot be mixed";
                    return Err(parser.error(ParseErrorKind::Syntax, message));
                }
                query.union_all = all;
                query.branches.push(parser.clauses()?);
            }
            Ok(query)
        })
    }

    fn clauses(&mut self) -> Parsed<Vec<Clause>> {
        let mut clauses = Vec::new();
        while let Some(clause) = self.clause()? {
            clauses.push(clause);
        }
        if let Some(word) = FOREIGN.iter().find(|word| self.sees(word)) {
            return Err(self.unsupported(word));
        }
        if clauses.is_empty() { Err(self.expected("a clause")) } else { Ok(clauses) }
    }

    fn clause(&mut self) -> Parsed<Option<Clause>> {
        let clause = if self.eat("MATCH") {
            self.match_body(false)
        } else if self.eat_all(&["OPTIONAL", "MATCH"]) {
            self.match_body(true)
        } else if self.eat("UNWIND") {
            self.unwind()
        } else if self.eat("WITH") {
            self.with()
        } else if self.eat("RETURN") {
            self.projection().map(Clause::Return)
        } else if self.eat("CALL") {
            self.call_subquery()
        } else if self.eat("CREATE") {
            self.several(Self::pattern).map(Clause::Create)
        } else if self.eat("MERGE") {
            self.merge()
        } else if self.eat("SET") {
            self.several(Self::set_item).map(Clause::Set)
        } else if self.eat("REMOVE") {
            self.several(Self::remove_item).map(Clause::Remove)
        } else if self.eat_all(&["DETACH", "DELETE"]) {
            self.several(Self::expr).map(|targets| Clause::Delete { detach: true, targets })
        } else if self.eat("DELETE") || self.eat_all(&["NODETACH", "DELETE"]) {
            self.several(Self::expr).map(|targets| Clause::Delete { detach: false, targets })
        } else if self.eat("FOREACH") {
            self.nested(SUBQUERY_LEVELS, Self::foreach)
        } else {
            return Ok(None);
        };
        clause.map(Some)
    }

    pub(super) fn match_body(&mut self, optional: bool) -> Parsed<Clause> {
        let patterns = self.several(Self::pattern)?;
        let mut hints = Vec::new();
        while self.eat("USING") {
            hints.push(self.hint()?);
        }
        let filter = self.after("WHERE", Self::expr)?;
        Ok(Clause::Match(Match { optional, patterns, hints, filter }))
    }

    fn hint(&mut self) -> Parsed<Hint> {
        if self.eat_all(&["JOIN", "ON"]) {
            return Ok(Hint::Join { variable: self.name()? });
        }
        let scan = self.eat("SCAN");
        if !scan && (!self.eat("INDEX") || self.sees("SEEK")) {
            return Err(self.unsupported("this hint"));
        }
        let variable = self.name()?;
        self.expect(":")?;
        let label = self.name()?;
        if scan {
            return Ok(Hint::Scan { variable, label });
        }
        self.expect("(")?;
        Ok(Hint::Index { variable, label, keys: self.until(")", Self::name)? })
    }

    fn unwind(&mut self) -> Parsed<Clause> {
        let list = self.expr()?;
        self.expect("AS")?;
        Ok(Clause::Unwind { list, variable: self.name()? })
    }

    fn with(&mut self) -> Parsed<Clause> {
        let projection = self.projection()?;
        Ok(Clause::With { projection, filter: self.after("WHERE", Self::expr)? })
    }

    fn projection(&mut self) -> Parsed<Projection> {
        let distinct = self.eat("DISTINCT");
        let star = self.eat("*");
        let items = if !star || self.eat(",") { self.several(Self::item)? } else { Vec::new() };
        let sorted = self.eat_all(&["ORDER", "BY"]);
        let order = if sorted { self.several(Self::sort_item)? } else { Vec::new() };
        let skip = self.after("SKIP", Self::expr)?;
        let limit = self.after("LIMIT", Self::expr)?;
        Ok(Projection { distinct, star, items, order, skip, limit })
    }

    fn item(&mut self) -> Parsed<Item> {
        Ok(Item { expr: self.expr()?, alias: self.after("AS", Self::name)? })
    }

    fn sort_item(&mut self) -> Parsed<SortItem> {
        let expr = self.expr()?;
        let ascending = self.eat("ASC") || self.eat("ASCENDING");
        let descending = !ascending && (self.eat("DESC") || self.eat("DESCENDING"));
        Ok(SortItem { expr, descending })
    }

    fn call_subquery(&mut self) -> Parsed<Clause> {
        let imports = if self.eat_all(&["(", "*", ")"]) {
            Some(Imports::All)
        } else {
            self.after("(", |parser| parser.until(")", Self::name))?.map(Imports::Named)
        };
        if !self.eat("{") {
            return Err(self.unsupported("a procedure call"));
        }
        let body = self.query()?;
        self.expect("}")?;
        if self.sees("IN") {
            return Err(self.unsupported("CALL IN TRANSACTIONS"));
        }
        Ok(Clause::Call { imports, body })
    }

    fn merge(&mut self) -> Parsed<Clause> {
        let pattern = self.pattern()?;
        let (mut on_create, mut on_match) = (Vec::new(), Vec::new());
        loop {
            if self.eat_all(&["ON", "CREATE", "SET"]) {
                on_create.extend(self.several(Self::set_item)?);
            } else if self.eat_all(&["ON", "MATCH", "SET"]) {
                on_match.extend(self.several(Self::set_item)?);
            } else {
                return Ok(Clause::Merge { pattern, on_create, on_match });
            }
        }
    }

    fn set_item(&mut self) -> Parsed<SetItem> {
        match self.nested(1, Self::postfix)? {
            Expr::Property(target, key) => {
                self.expect("=")?;
                Ok(SetItem::Property { target: *target, key, value: self.expr()? })
            }
            Expr::Variable(variable) if self.eat("+=") => {
                Ok(SetItem::Update { variable, value: self.expr()? })
            }
            Expr::Variable(variable) => {
                self.expect("=")?;
                Ok(SetItem::Replace { variable, value: self.expr()? })
            }
            other => {
                self.labelled(other).map(|(variable, labels)| SetItem::Labels { variable, labels })
            }
        }
    }

    fn remove_item(&mut self) -> Parsed<RemoveItem> {
        match self.nested(1, Self::postfix)? {
            Expr::Property(target, key) => Ok(RemoveItem::Property { target: *target, key }),
            other => self
                .labelled(other)
                .map(|(variable, labels)| RemoveItem::Labels { variable, labels }),
        }
    }

    /// Takes `n:A:B` apart.
    fn labelled(&self, expr: Expr) -> Parsed<(String, Vec<String>)> {
        if let Expr::HasLabels(target, labels) = expr
            && let Expr::Variable(variable) = *target
            && let Some(labels) = labels.conjunction()
        {
            return Ok((variable, labels.into_iter().map(String::from).collect()));
        }
        Err(self.error(ParseErrorKind::Syntax, "expected a property or labels before this"))
    }

    fn foreach(&mut self) -> Parsed<Clause> {
        self.expect("(")?;
        let (variable, list) = self.iteration()?;
        self.expect("|")?;
        let body = self.clauses()?;
        self.expect(")")?;
        Ok(Clause::Foreach { variable, list: *list, body })
    }
}
