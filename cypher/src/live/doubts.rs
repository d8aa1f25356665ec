//! Which values in a query depend on more than the graph, and on what.

use std::collections::{BTreeMap, BTreeSet};

use gdbfuzz_graph::Value;
use gdbfuzz_language::live::cause::*;
use gdbfuzz_language::live::words::{self, Words, pattern};

use crate::FUNCTIONS;
use crate::ast::*;

static VOLATILE: [(Words, &str); 3] = [
    (Words::new(|| pattern(r"\b(rand\w*|\w*uuid\w*|[\w.]+\.(random\w*|shuffle))\s*\(")), CHANCE),
    (
        Words::new(|| {
            pattern(
                r"\b(timestamp|(local)?(date)?(time)?\.(realtime|statement|transaction)|current_?(date|timestamp))\s*\(|\b(date|(local)?(date)?time)\s*\(\s*(\)|\{\s*timezone\s*:[^,]*\})",
            )
        }),
        CLOCK,
    ),
    (Words::new(|| pattern(r"(^|[^.\w])(id|elementId|offset|rowid)\s*\(")), IDS),
];

pub fn volatile(text: &str) -> Option<&'static str> {
    VOLATILE.iter().find(|(words, _)| words.is_match(text)).map(|(_, cause)| *cause)
}

/// The variables whose values are not fixed.
pub(super) struct Doubts<'a> {
    open_keys: &'a BTreeSet<String>,
    pub open: BTreeMap<String, &'static str>,
    /// The variables that hold lists in no promised order.
    unordered: BTreeSet<String>,
    /// The paths of which not even the length is fixed.
    of_any_length: BTreeSet<String>,
}

impl<'a> Doubts<'a> {
    pub fn new(open_keys: &'a BTreeSet<String>) -> Doubts<'a> {
        Doubts {
            open_keys,
            open: BTreeMap::new(),
            unordered: BTreeSet::new(),
            of_any_length: BTreeSet::new(),
        }
    }

    /// What the part depends on, beside the graph.
    pub fn cause(&self, part: Part) -> Option<&'static str> {
        let is_path = |expr: &Expr| match expr {
            Expr::Variable(name) => {
                self.open.get(name) == Some(&PATH) && !self.of_any_length.contains(name)
            }
            other => matches!(other, Expr::Pattern(_)),
        };
        let own = match part {
            // All the shortest paths have one length.
            Part::Expr(Expr::Call { name, arguments, .. })
                if name == "length" && arguments.iter().all(is_path) =>
            {
                return None;
            }
            Part::Expr(Expr::Unary(UnaryOp::IsNull | UnaryOp::IsNotNull, it)) if is_path(it) => {
                return None;
            }
            Part::Expr(expr) => self.own_cause(expr),
            Part::Node(NodePattern { variable: Some(name), .. })
            | Part::Relationship(RelationshipPattern { variable: Some(name), .. }) => {
                self.open.get(name).copied()
            }
            Part::Clause(clause) if clause.searches_vectors() => Some(APPROXIMATION),
            Part::Clause(clause) => clause.projection().filter(|it| it.cuts()).map(|_| CUT),
            _ => None,
        };
        let mut cause = own;
        part.children(&mut |child| cause = cause.or_else(|| self.cause(child)));
        cause
    }

    fn own_cause(&self, expr: &Expr) -> Option<&'static str> {
        let by_order = |list: &Expr| self.is_unordered(list).then_some(LIST_ORDER);
        match expr {
            _ if magnifies_rounding(expr) => Some(ROUNDING),
            Expr::Variable(name) => self.open.get(name).copied(),
            Expr::MapProjection { variable, items } => {
                let is_open = |it: &MapItem| match it {
                    MapItem::Property(key) => self.open_keys.contains(key),
                    _ => false,
                };
                self.open.get(variable).copied().or(items.iter().any(is_open).then_some(STORED))
            }
            Expr::Property(_, key) => self.open_keys.contains(key).then_some(STORED),
            Expr::Map(entries) => {
                entries.iter().any(|(key, _)| self.open_keys.contains(key)).then_some(STORED)
            }
            Expr::Call { name, arguments, .. } => match (name.as_str(), &arguments[..]) {
                ("head" | "last" | "tail" | "toString", [list]) => by_order(list),
                (_, [] | [Expr::Map(_)]) => volatile(&words::unquoted(&expr.to_string())),
                _ => volatile(&format!("{name}(_)")),
            },
            Expr::Subscript(list, _) | Expr::Slice { list, .. } => by_order(list),
            Expr::Reduce { accumulator, initial, list, step, .. } => {
                let is_total = |it: &Expr| *it == Expr::variable(accumulator);
                let has_total =
                    |it: &Expr| it.any(|part| matches!(part, Part::Expr(it) if is_total(it)));
                // A sum of numbers is the same in any order.
                let is_sum = matches!(&**initial, Expr::Literal(it) if is_number(it))
                    && matches!(&**step, Expr::Binary(BinaryOp::Add, left, right) if is_total(left) && !has_total(right));
                by_order(list).filter(|_| !is_sum)
            }
            Expr::Binary(BinaryOp::Equal | BinaryOp::NotEqual, left, right) => {
                let is_list = |it: &Expr| !matches!(it, Expr::Literal(_));
                by_order(left).or(by_order(right)).filter(|_| is_list(left) && is_list(right))
            }
            Expr::Pattern(pattern) => picks_a_path(pattern).then_some(PATH),
            _ => None,
        }
    }

    /// Lists sort by their first items.
    pub fn sort_cause(&self, key: &Expr) -> Option<&'static str> {
        self.cause(key.part()).or(self.is_unordered(key).then_some(LIST_ORDER))
    }

    fn is_unordered(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Variable(name) => self.unordered.contains(name),
            Expr::Call { name, .. } if matches!(name.as_str(), "collect" | "labels" | "keys") => {
                true
            }
            Expr::Call { name, .. } if matches!(name.as_str(), "size" | "count") => false,
            Expr::Binary(BinaryOp::In, ..) | Expr::Quantified { .. } => false,
            Expr::PatternComprehension { .. } | Expr::Subquery(SubqueryKind::Collect, _) => true,
            _ => {
                let mut found = false;
                expr.part().children(&mut |child| {
                    found |= matches!(child, Part::Expr(inner) if self.is_unordered(inner));
                });
                found
            }
        }
    }

    pub fn project(&mut self, projection: &Projection, causes: &[Option<&'static str>]) {
        let unordered =
            Vec::from_iter(projection.items.iter().map(|it| self.is_unordered(&it.expr)));
        for ((item, cause), is_unordered) in projection.items.iter().zip(causes).zip(unordered) {
            let Some(name) = item.name() else { continue };
            match cause {
                Some(cause) => self.open.insert(name.into(), cause),
                None => self.open.remove(name),
            };
            if matches!(&item.expr, Expr::Variable(old) if self.of_any_length.contains(old)) {
                self.of_any_length.insert(name.into());
            }
            if is_unordered {
                self.unordered.insert(name.into());
            }
        }
    }

    fn bind_column(&mut self, column: &str, variable: &str) {
        match column {
            "score" | "componentId" | "communityId" => {
                self.open.insert(variable.into(), SCORE);
            }
            "path" | "pathCost" => {
                self.open.insert(variable.into(), PATH);
                self.of_any_length.insert(variable.into());
            }
            "nodes" => {
                self.unordered.insert(variable.into());
            }
            _ => {}
        }
    }

    pub fn bind(&mut self, clause: &Clause) {
        match clause {
            Clause::Match(matching) => {
                for pattern in matching.patterns.iter().filter(|it| picks_a_path(it)) {
                    let links = pattern.hops.iter().filter_map(|hop| match &hop.segment {
                        Segment::Relationship(link) => link.variable.as_ref(),
                        Segment::Quantified { .. } => None,
                    });
                    if matches!(pattern.shortest, Some(Shortest::Any(_))) {
                        self.of_any_length.extend(pattern.variable.clone());
                    }
                    let names = pattern.variable.iter().chain(links);
                    self.open.extend(names.map(|name| (name.clone(), PATH)));
                }
            }
            Clause::Procedure { call, .. } => {
                call.yields.iter().for_each(|(column, variable)| self.bind_column(column, variable))
            }
            Clause::Call { body, .. } if body.has_unordered_list() => {
                let returned = body.branches.iter().filter_map(|it| it.last()?.projection());
                let names = returned.flat_map(|it| &it.items).filter_map(Item::name);
                self.unordered.extend(names.map(String::from));
            }
            _ => {}
        }
    }
}

/// Whether the last digit of a library function's result can change the value by much.
fn magnifies_rounding(expr: &Expr) -> bool {
    let is_inexact = |part: Part| {
        matches!(part, Part::Expr(Expr::Call { name, .. })
            if FUNCTIONS.iter().any(|function| function.inexact && function.name == name))
    };
    let jumps = match expr {
        Expr::Binary(operator, ..) => {
            matches!(operator, BinaryOp::Modulo | BinaryOp::Equal | BinaryOp::NotEqual)
        }
        Expr::Call { name, .. } => {
            matches!(name.as_str(), "ceil" | "floor" | "round" | "toInteger" | "toString")
        }
        _ => false,
    };
    jumps && expr.any(is_inexact)
}

fn picks_a_path(pattern: &Pattern) -> bool {
    pattern.selector().is_some_and(Shortest::picks)
}

fn is_number(value: &Value) -> bool {
    matches!(value, Value::Integer(_) | Value::Float(_))
}
