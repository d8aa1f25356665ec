//! The constructs of a query: its features, and the finer parts that an engine may lack.
//!
//! Dialect files hold these names, so a name must keep its meaning.

use std::collections::BTreeSet;

use gdbfuzz_graph::Value;
use itertools::Itertools;

use crate::ast::*;
use crate::operator::BINARY_OPERATORS;
use crate::{features_of, is_aggregate};

pub const SEVERAL_LABELS: &str = "several labels in CREATE";
const INNER_SCOPE: &str = "a subquery or a loop";

pub fn constructs_of(query: &Query) -> BTreeSet<String> {
    let mut found = Found::default();
    found.part(query.part(), Place::default());
    found.names.extend(features_of(query).iter().map(ToString::to_string));
    found.names
}

#[derive(Default)]
struct Found<'a> {
    names: BTreeSet<String>,
    /// The variables that patterns have had so far, each with the labels or types it came with.
    bound: Vec<(&'a str, Option<&'a LabelExpr>)>,
    /// The names that UNWIND and AS have given so far.
    given: Vec<&'a str>,
    /// The variables of the named paths so far.
    paths: Vec<&'a str>,
}

#[derive(Clone, Copy, Default)]
struct Place {
    /// The clause or expression whose subquery this is in.
    owner: Option<&'static str>,
    /// The clause, or the part of it, such as WHERE.
    slot: &'static str,
    /// The expression straight above.
    parent: Option<&'static str>,
}

impl<'a> Found<'a> {
    fn add(&mut self, name: impl Into<String>) {
        self.names.insert(name.into());
    }

    fn when(&mut self, condition: bool, what: &str, slot: &str) {
        if condition {
            self.add(format!("{what} in {slot}"));
        }
    }

    fn part(&mut self, part: Part<'a>, place: Place) {
        match part {
            Part::Query(query) if query.branches.len() > 1 => {
                let union = if query.union_all { "UNION ALL" } else { "UNION" };
                self.add(place.owner.map_or(union.into(), |owner| format!("{union} in {owner}")));
                self.when(query.writes(), "a write", "UNION");
            }
            Part::Query(_) => {}
            Part::Clauses(clauses) => self.clauses(clauses, place),
            Part::Clause(clause) => self.clause(clause),
            Part::Pattern(pattern) => {
                self.paths.extend(pattern.variable.as_deref());
                self.when(pattern.variable.is_some(), "a named path", place.slot);
                self.when(pattern.hops.len() > 1, "several hops", place.slot);
                if let Some(shortest) = pattern.shortest {
                    self.when(true, shortest_name(shortest), place.slot);
                }
            }
            Part::Node(node) => {
                self.node(node, place.slot);
                self.element(node.variable.as_deref(), node.labels.as_ref(), place);
            }
            Part::Relationship(link) => {
                self.relationship(link, place.slot);
                self.element(link.variable.as_deref(), link.types.as_ref(), place);
            }
            Part::Expr(expr) => self.expr(expr, place),
        }
        part.children(&mut |child| self.part(child, place.below(part, child)));
    }

    fn clauses(&mut self, clauses: &[Clause], place: Place) {
        let names = clauses.iter().map(clause_name).collect_vec();
        for (before, name) in names.iter().tuple_windows() {
            self.add(format!("{name} after {before}"));
        }
        let whole = place.owner.unwrap_or("a query");
        self.names.extend(names.iter().map(|name| format!("{name} in {whole}")));
        self.names.extend(names.first().map(|name| format!("{name} at the start of {whole}")));
        self.names.extend(names.last().map(|name| format!("{name} at the end of {whole}")));
        let after_a_write = clauses.iter().skip_while(|clause| !clause.is_update());
        for clause in after_a_write.filter(|clause| !clause.is_update()) {
            self.add(format!("{} later than a write", clause_name(clause)));
        }
    }

    fn clause(&mut self, clause: &'a Clause) {
        let name = clause_name(clause);
        if let Some(projection) = clause.projection() {
            self.when(projection.star, "*", name);
            self.when(projection.distinct, "DISTINCT", name);
            self.when(!projection.order.is_empty(), "ORDER BY", name);
            self.when(projection.skip.is_some(), "SKIP", name);
            self.when(projection.limit.is_some(), "LIMIT", name);
            self.projection(projection, clause.filter());
        }
        match clause {
            Clause::Unwind { variable, .. } => self.given.push(variable),
            Clause::Set(items) => self.set(items),
            Clause::Merge { on_create, on_match, .. } => {
                self.when(!on_create.is_empty(), "ON CREATE", name);
                self.when(!on_match.is_empty(), "ON MATCH", name);
                self.set(on_create);
                self.set(on_match);
            }
            Clause::Remove(items) => self.names.extend(items.iter().map(|item| match item {
                RemoveItem::Property { .. } => "REMOVE of a property".into(),
                _ => "REMOVE of a label".into(),
            })),
            Clause::Delete { targets, .. } => {
                let is_worked_out = |it: &Expr| !matches!(it, Expr::Variable(_));
                self.when(targets.iter().any(is_worked_out), "an expression", "DELETE");
                let is_path =
                    |it: &Expr| matches!(it, Expr::Variable(name) if self.paths.contains(&&**name));
                self.when(targets.iter().any(is_path), "a path", "DELETE");
            }
            Clause::Match(Match { patterns, .. }) | Clause::Create(patterns) => {
                self.when(patterns.len() > 1, "several patterns", name);
            }
            Clause::Procedure { call, .. } => self.add(format!("CALL {}", call.procedure.name)),
            _ => {}
        }
    }

    fn set(&mut self, items: &[SetItem]) {
        for item in items {
            self.add(set_name(item));
            if let SetItem::Replace { value, .. } | SetItem::Update { value, .. } = item {
                self.add(format!("SET of properties from {}", expr_name(value)));
            }
        }
    }

    fn projection(&mut self, projection: &'a Projection, filter: Option<&Expr>) {
        let Projection { items, order, skip, limit, .. } = projection;
        let aliases = items.iter().filter(|it| !it.is_bare_variable()).filter_map(Item::name);
        let aliases = aliases.filter(|name| !self.has_met(name)).collect_vec();
        for SortItem { expr, .. } in order {
            let is_worked_out = !matches!(expr, Expr::Variable(_));
            let reads_alias = is_worked_out && expr.mentions(|name| aliases.contains(&name));
            self.when(reads_alias, "an expression of an alias", "ORDER BY");
            let is_no_column = is_worked_out && items.iter().all(|item| item.expr != *expr);
            self.when(
                is_no_column && projection.distinct,
                "a sort key that is no column",
                "DISTINCT",
            );
            self.when(has_inner_scope(expr), INNER_SCOPE, "ORDER BY");
        }
        self.when(skip.iter().chain(limit).any(has_inner_scope), INNER_SCOPE, "SKIP or LIMIT");
        let mut keys = items.iter().map(|item| &item.expr).filter(|expr| !expr.aggregates());
        self.when(
            projection.aggregates() && keys.any(has_inner_scope),
            INNER_SCOPE,
            "a grouping key",
        );
        let is_dropped = |name: &str| {
            !projection.star && self.has_met(name) && items.iter().all(|it| it.name() != Some(name))
        };
        let reads_dropped = filter.is_some_and(|it| it.mentions(is_dropped));
        self.when(reads_dropped, "a dropped variable", "the WHERE of a WITH");
        self.given.extend(aliases);
    }

    fn has_met(&self, name: &str) -> bool {
        self.given.contains(&name) || self.first_labels(Some(name)).is_some()
    }

    /// `None` if no pattern has had the variable.
    fn first_labels(&self, variable: Option<&str>) -> Option<Option<&'a LabelExpr>> {
        self.bound.iter().find(|(name, _)| Some(*name) == variable).map(|(_, labels)| *labels)
    }

    fn element(&mut self, variable: Option<&'a str>, labels: Option<&'a LabelExpr>, place: Place) {
        let Some(name) = variable else { return };
        let is_given = place.owner.is_none() && self.given.contains(&name);
        self.when(is_given, "an element from UNWIND or AS", place.slot);
        if let Some(first) = self.first_labels(variable) {
            let is_new = labels.is_some() && labels != first;
            return self.when(is_new, "a new label or type on a bound variable", place.slot);
        }

        self.bound.push((name, labels));
    }

    fn node(&mut self, node: &NodePattern, slot: &str) {
        let labels = node.labels.as_ref().and_then(LabelExpr::conjunction);
        self.when(labels.is_some_and(|it| it.len() > 1), "several labels", slot);
        self.when(node.properties.is_some(), "properties of a node", slot);
        let has_label = node.labels.is_some();
        match self.first_labels(node.variable.as_deref()) {
            Some(first) => {
                self.when(true, "a bound node", slot);
                self.when(has_label, "a label on a bound node", "a pattern");
                self.when(
                    has_label && first.is_none(),
                    "a first label on a bound node",
                    "a pattern",
                );
            }
            None => self.when(!has_label, "a node with no label", slot),
        }
    }

    fn relationship(&mut self, relationship: &RelationshipPattern, slot: &str) {
        let RelationshipPattern { variable, direction, types, length, properties, .. } =
            relationship;
        self.when(*direction == Direction::Either, "an undirected relationship", slot);
        self.when(properties.is_some(), "properties of a relationship", slot);
        self.when(types.is_none() && length.is_none(), "a single hop with no type", slot);
        let Some(length) = length else { return };
        const RANGE: &str = "a length range";
        self.when(true, RANGE, slot);
        self.when(variable.is_some(), "a variable", RANGE);
        self.when(properties.is_some(), "properties", RANGE);
        self.when(matches!(types, Some(LabelExpr::Or(..))), "several types", RANGE);
        self.when(length.max.is_none(), "no upper end", RANGE);
    }

    fn expr(&mut self, expr: &Expr, place: Place) {
        match expr {
            Expr::Call { name, distinct: true, .. } => self.add(format!("{name}(DISTINCT)")),
            Expr::Call { name, arguments, .. } => self.add(format!("{name}/{}", arguments.len())),
            Expr::Quantified { quantifier, .. } => self.add(format!("{}()", quantifier.name())),
            Expr::Case { subject: Some(_), .. } => self.add("CASE with a subject"),
            Expr::Slice { from, to, .. } => {
                self.when(from.is_none() || to.is_none(), "an open end", "a slice");
                self.when(from.is_none() && to.is_none(), "two open ends", "a slice");
            }
            Expr::MapProjection { items, .. } => {
                self.when(items.contains(&MapItem::AllProperties), ".*", "a map projection");
            }
            Expr::Property(target, _) if !matches!(**target, Expr::Variable(_)) => {
                self.add(format!("a property of {}", expr_name(target)));
            }
            _ => {}
        }
        let name = expr_name(expr);
        self.add(name);
        if is_often_limited(expr) {
            self.when(true, name, place.slot);
            self.names.extend(place.parent.map(|parent| format!("{name} under {parent}")));
        }
    }
}

impl Place {
    fn below(self, parent: Part, child: Part) -> Place {
        let within = |slot| Place { slot, parent: None, ..self };
        match (parent, child) {
            (Part::Clause(clause), Part::Query(_) | Part::Clauses(_)) => {
                Place { owner: Some(clause_name(clause)), ..Place::default() }
            }
            (Part::Expr(expr), Part::Query(_)) => {
                Place { owner: Some(expr_name(expr)), ..Place::default() }
            }
            (Part::Clause(clause), Part::Expr(expr)) => within(slot_of(clause, expr)),
            (Part::Clause(clause), _) => within(clause_name(clause)),
            (Part::Node(_) | Part::Relationship(_), _) if self.slot == "MERGE" => self,
            (Part::Node(_) | Part::Relationship(_), _) => within("an element of a pattern"),
            (Part::Expr(expr), Part::Pattern(_)) => within(expr_name(expr)),
            (Part::Expr(expr), Part::Expr(_)) if binds_a_variable(expr) => {
                Place { slot: expr_name(expr), parent: None, ..self }
            }
            (Part::Expr(expr), _) => Place { parent: Some(expr_name(expr)), ..self },
            _ => self,
        }
    }
}

fn slot_of(clause: &Clause, expr: &Expr) -> &'static str {
    let is_it = |other: &Expr| std::ptr::eq(other, expr);
    match clause.projection() {
        _ if clause.filter().is_some_and(is_it) => "WHERE",
        Some(it) if it.order.iter().any(|key| is_it(&key.expr)) => "ORDER BY",
        Some(it) if it.skip.iter().chain(&it.limit).any(is_it) => "SKIP or LIMIT",
        _ => clause_name(clause),
    }
}

fn binds_a_variable(expr: &Expr) -> bool {
    use Expr::{Comprehension, PatternComprehension, Quantified, Reduce};
    matches!(
        expr,
        Comprehension { .. } | Quantified { .. } | Reduce { .. } | PatternComprehension { .. }
    )
}

fn has_inner_scope(expr: &Expr) -> bool {
    expr.any(|part| matches!(part, Part::Expr(it) if it.searches_graph() || binds_a_variable(it)))
}

/// Whether engines tend to take it in some places and not in others.
fn is_often_limited(expr: &Expr) -> bool {
    match expr {
        Expr::Pattern(_) | Expr::Subquery(..) | Expr::HasLabels(..) | Expr::CountStar => true,
        Expr::Call { name, .. } => is_aggregate(name),
        Expr::Parameter(_) | Expr::MapProjection { .. } => true,
        other => binds_a_variable(other),
    }
}

fn clause_name(clause: &Clause) -> &'static str {
    match clause {
        Clause::Match(Match { optional: false, .. }) => "MATCH",
        Clause::Match(_) => "OPTIONAL MATCH",
        Clause::Unwind { .. } => "UNWIND",
        Clause::With { .. } => match clause.spelling() {
            Spelling::With => "WITH",
            Spelling::Let => "LET",
            Spelling::Filter => "FILTER",
            Spelling::Next => "NEXT",
        },
        Clause::Return(_) => "RETURN",
        Clause::Call { .. } => "CALL {}",
        Clause::When { .. } => "WHEN",
        Clause::Procedure { .. } => "CALL",
        Clause::LoadCsv { .. } => "LOAD CSV",
        Clause::Finish => "FINISH",
        Clause::Create(_) => "CREATE",
        Clause::Merge { .. } => "MERGE",
        Clause::Set(_) => "SET",
        Clause::Remove(_) => "REMOVE",
        Clause::Delete { detach: false, .. } => "DELETE",
        Clause::Delete { .. } => "DETACH DELETE",
        Clause::Foreach { .. } => "FOREACH",
    }
}

fn set_name(item: &SetItem) -> String {
    let what = match item {
        SetItem::Property { target: Expr::Variable(_), .. } => "a property",
        SetItem::Property { .. } => "a property of an expression",
        SetItem::Replace { .. } => "all properties",
        SetItem::Update { .. } => "further properties",
        SetItem::Labels { .. } | SetItem::DynamicLabels { .. } => "a label",
    };
    format!("SET of {what}")
}

fn shortest_name(shortest: Shortest) -> &'static str {
    match shortest {
        Shortest::One => "shortestPath",
        Shortest::All => "allShortestPaths",
        _ => "a path selector",
    }
}

fn expr_name(expr: &Expr) -> &'static str {
    match expr {
        Expr::Literal(Value::Null) => "null",
        Expr::Literal(_) => "a literal",
        Expr::Parameter(_) => "a parameter",
        Expr::Variable(_) => "a variable",
        Expr::List(_) => "a list",
        Expr::Map(_) => "a map",
        Expr::Property(..) => "a property",
        Expr::Subscript(..) => "a subscript",
        Expr::Slice { .. } => "a slice",
        Expr::Unary(UnaryOp::Not, _) => "NOT",
        Expr::Unary(UnaryOp::Minus, _) => "unary -",
        Expr::Unary(UnaryOp::Plus, _) => "unary +",
        Expr::Unary(UnaryOp::IsNull | UnaryOp::IsNotNull, _) => "IS NULL",
        Expr::Binary(operator, ..) => {
            let spelt = BINARY_OPERATORS.iter().find(|(other, _)| other == operator);
            spelt.map_or("an operator", |(_, words)| words[0])
        }
        Expr::HasLabels(..) => "a label test",
        Expr::IsType(..) => "IS ::",
        Expr::CountStar => "an aggregate",
        Expr::Call { name, .. } if is_aggregate(name) => "an aggregate",
        Expr::Call { .. } => "a function",
        Expr::Case { .. } => "CASE",
        Expr::Comprehension { .. } => "a list comprehension",
        Expr::Quantified { .. } => "a quantifier",
        Expr::Reduce { .. } => "reduce()",
        Expr::MapProjection { .. } => "a map projection",
        Expr::Pattern(_) => "a pattern test",
        Expr::PatternComprehension { .. } => "a pattern comprehension",
        Expr::Subquery(SubqueryKind::Exists, _) => "EXISTS {}",
        Expr::Subquery(SubqueryKind::Count, _) => "COUNT {}",
        Expr::Subquery(SubqueryKind::Collect, _) => "COLLECT {}",
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parse_query;

    /// Otherwise one that is refused only beside another construct could be switched off.
    #[test]
    fn a_probe_tries_every_operator() {
        let samples = crate::samples::sample_queries();
        let tried =
            samples.iter().flat_map(|it| constructs_of(&parse_query(it).unwrap())).collect_vec();
        for (_, words) in BINARY_OPERATORS.iter().filter(|(_, words)| words[0] != "!=") {
            assert!(tried.iter().any(|it| it == words[0]), "{words:?}");
        }
    }

    #[test]
    fn a_construct_is_found_only_where_it_stands() {
        for (construct, with, without) in [
            (SEVERAL_LABELS, "CREATE (:A:B)", "MATCH (:A:B) CREATE (:A)"),
            ("SET of a label", "MERGE (n) ON MATCH SET n:A", "MATCH (n:A) SET n.p = 1"),
            ("substring/2", "RETURN substring('a', 1)", "RETURN substring('a', 1, 1)"),
            ("MATCH after CREATE", "CREATE () MATCH (n) RETURN n", "MATCH (n) CREATE ()"),
            (
                "a pattern test in RETURN",
                "MATCH (n) RETURN NOT (n)-->()",
                "MATCH (n) WHERE NOT (n)-->() RETURN n",
            ),
            (
                "UNWIND in EXISTS {}",
                "RETURN EXISTS { UNWIND [1] AS x RETURN x }",
                "UNWIND [1] AS x RETURN EXISTS { MATCH (n) }",
            ),
            (
                "a new label or type on a bound variable in MATCH",
                "MATCH (n:A), (n:B) RETURN n",
                "MATCH (n:A), (n:A) RETURN n",
            ),
            (
                "an element from UNWIND or AS in MATCH",
                "MATCH (n) WITH n AS m MATCH (m) RETURN m",
                "MATCH (n) WITH n MATCH (n) RETURN n AS m",
            ),
            (
                "an element from UNWIND or AS in MATCH",
                "UNWIND [] AS m WITH m WHERE EXISTS { MATCH (m) } MATCH (m) RETURN m",
                "UNWIND [] AS m WITH m WHERE EXISTS { MATCH (m) } RETURN m",
            ),
            (
                "an expression of an alias in ORDER BY",
                "MATCH (n) RETURN n AS m ORDER BY m.p",
                "MATCH (n) RETURN n AS m ORDER BY m, n.p",
            ),
        ] {
            let has = |text| constructs_of(&parse_query(text).unwrap()).contains(construct);
            assert!(has(with) && !has(without), "{construct}");
        }
    }
}
