use super::{ParseErrorKind, Parsed, Parser, SUBQUERY_LEVELS};
use crate::ast::*;

/// Words that start a statement or clause in some engine, and that the tree has no place for.
const FOREIGN: &[&str] = &[
    "ALTER",
    "CHECKPOINT",
    "CYPHER",
    "DROP",
    "EXPLAIN",
    "GRAPH",
    "INSERT",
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
            if parser.sees("WHEN") {
                return Ok(Query::of(vec![parser.when()?]));
            }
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
            // NEXT binds more loosely than UNION, which the tree cannot say.
            if query.branches.len() > 1
                && query.branches.iter().flatten().any(|it| it.spelling() == Spelling::Next)
            {
                return Err(parser.unsupported("NEXT beside UNION"));
            }
            Ok(query)
        })
    }

    fn when(&mut self) -> Parsed<Clause> {
        let mut arms = Vec::new();
        while self.eat("WHEN") {
            let test = self.expr()?;
            self.expect("THEN")?;
            arms.push((test, self.arm()?));
        }
        Ok(Clause::When { arms, otherwise: self.after("ELSE", Self::arm)? })
    }

    fn arm(&mut self) -> Parsed<Query> {
        if !self.eat("{") {
            return self.nested(SUBQUERY_LEVELS, Self::clauses).map(Query::of);
        }
        let body = self.query()?;
        self.expect("}").map(|()| body)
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
            self.returning()
        } else if self.eat("LET") {
            self.definitions()
        } else if self.eat("FILTER") {
            self.filter()
        } else if self.eat("FINISH") {
            Ok(Clause::Finish)
        } else if self.eat_all(&["LOAD", "CSV"]) {
            self.load_csv()
        } else if self.eat("CALL") {
            if self.is_name(self.position) {
                self.procedure_call()
            } else {
                self.call_subquery(CallMode::Plain)
            }
        } else if self.eat_all(&["OPTIONAL", "CALL"]) {
            self.call_subquery(CallMode::Optional)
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
        let mode = self.match_mode();
        let patterns = self.several(Self::pattern)?;
        let mut hints = Vec::new();
        while self.eat("USING") {
            hints.push(self.hint()?);
        }
        let filter = self.after("WHERE", Self::expr)?;
        Ok(Clause::Match(Match { optional, mode, patterns, hints, filter }))
    }

    fn match_mode(&mut self) -> Option<MatchMode> {
        if self.eat_all(&["DIFFERENT", "RELATIONSHIPS"]) {
            return Some(MatchMode::DifferentRelationships);
        }
        self.eat_all(&["REPEATABLE", "ELEMENTS"]).then_some(MatchMode::RepeatableElements)
    }

    fn returning(&mut self) -> Parsed<Clause> {
        let projection = self.projection()?;
        if !self.eat("NEXT") {
            return Ok(Clause::Return(projection));
        } else if self.sees("WHEN") || self.sees("{") {
            return Err(self.unsupported("this query after NEXT"));
        }
        Ok(Clause::With {
            projection: Projection { spelling: Spelling::Next, ..projection },
            filter: None,
        })
    }

    fn definitions(&mut self) -> Parsed<Clause> {
        let items = self.several(|parser| {
            let alias = Some(parser.name()?);
            parser.expect("=")?;
            Ok(Item { alias, expr: parser.expr()? })
        })?;
        Ok(Clause::letting(items))
    }

    fn filter(&mut self) -> Parsed<Clause> {
        self.eat("WHERE");
        let projection = Projection { spelling: Spelling::Filter, ..Projection::star() };
        Ok(Clause::With { projection, filter: Some(self.expr()?) })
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
        Ok(Projection { distinct, star, items, order, skip, limit, spelling: Spelling::With })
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

    fn call_subquery(&mut self, mut mode: CallMode) -> Parsed<Clause> {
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
        if mode == CallMode::Plain && self.eat_all(&["IN", "TRANSACTIONS"]) {
            let rows = self.after("OF", Self::bound)?;
            if rows.is_some_and(|rows| rows.is_none() || !(self.eat("ROWS") || self.eat("ROW"))) {
                return Err(self.unsupported("this size of a batch"));
            }
            mode = CallMode::InTransactions { rows: rows.flatten() };
        }
        if ["IN", "ON", "REPORT"].iter().any(|word| self.sees(word)) {
            return Err(self.unsupported("this kind of CALL IN TRANSACTIONS"));
        }
        Ok(Clause::Call { imports, body, mode })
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

    /// `n:$(names)`, if that comes next.
    fn dynamic_labels(&mut self) -> Parsed<Option<(String, Expr)>> {
        if !self.is(self.position + 1, ":") || !self.is(self.position + 2, "$") {
            return Ok(None);
        }
        let variable = self.name()?;
        self.position += 1;
        match self.element_labels()? {
            LabelExpr::Dynamic { any: false, names } => Ok(Some((variable, *names))),
            _ => Err(self.unsupported("$any in a write")),
        }
    }

    fn set_item(&mut self) -> Parsed<SetItem> {
        if let Some((variable, names)) = self.dynamic_labels()? {
            return Ok(SetItem::DynamicLabels { variable, names });
        }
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
        if let Some((variable, names)) = self.dynamic_labels()? {
            return Ok(RemoveItem::DynamicLabels { variable, names });
        }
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
