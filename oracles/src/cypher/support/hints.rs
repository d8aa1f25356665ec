//! The hints that a planner can follow in a query.

use gdbfuzz_cypher::Store;
use gdbfuzz_cypher::ast::*;
use gdbfuzz_graph::{Entity, IndexKind};
use itertools::Itertools;

use super::edits::scope_of;

/// The query with each such hint in turn. Joins come first, since no small graph leads to one.
pub fn hints_for(query: &Query, store: &Store) -> Vec<Query> {
    let [clauses] = &query.branches[..] else { return Vec::new() };
    let mut hints = Vec::new();
    for (at, clause) in clauses.iter().enumerate() {
        let (Clause::Match(matching), Some(scope)) = (clause, scope_of(&clauses[..at])) else {
            continue;
        };
        let is_new = |name: &String| !scope.contains_key(name);
        if is_plain(matching) {
            let of_clause = joins(matching, &is_new).chain(starts(matching, store, &is_new));
            hints.extend(of_clause.map(|hint| (at, hint)));
        }
    }
    hints.sort_by_key(|(_, hint)| !matches!(hint, Hint::Join { .. }));
    let hinted = |(at, hint): (usize, Hint)| {
        let mut clauses = clauses.clone();
        if let Clause::Match(matching) = &mut clauses[at] {
            matching.hints.push(hint);
        }
        Query::of(clauses)
    };
    hints.into_iter().map(hinted).collect()
}

/// A planner decides by itself where a shortest or a quantified path begins.
fn is_plain(matching: &Match) -> bool {
    let is_quantified = |hop: &Hop| matches!(hop.segment, Segment::Quantified { .. });
    let is_plain = |it: &Pattern| it.shortest.is_none() && !it.hops.iter().any(is_quantified);
    matching.mode.is_none() && matching.patterns.iter().all(is_plain)
}

fn nodes(pattern: &Pattern) -> impl Iterator<Item = &NodePattern> {
    [&pattern.start].into_iter().chain(pattern.hops.iter().map(|hop| &hop.node))
}

/// Two halves can meet at a new node between them, if nothing else ties them together.
fn joins(matching: &Match, is_new: &impl Fn(&String) -> bool) -> impl Iterator<Item = Hint> {
    let names = || matching.patterns.iter().flat_map(nodes).flat_map(|node| &node.variable);
    let is_free = names().all(is_new) && names().all_unique();
    let inner = matching.patterns.iter().flat_map(|it| nodes(it).take(it.hops.len()).skip(1));
    let variables = inner.flat_map(|node| &node.variable).filter(move |_| is_free);
    variables.map(|variable| Hint::Join { variable: variable.clone() })
}

/// A new element can be found first by its label or type, or by an index on a key that is tested.
fn starts(matching: &Match, store: &Store, is_new: &impl Fn(&String) -> bool) -> Vec<Hint> {
    let mut hints = Vec::new();
    for pattern in &matching.patterns {
        let links = pattern.hops.iter().filter_map(|hop| match &hop.segment {
            Segment::Relationship(link) if link.length.is_none() => Some(link),
            _ => None,
        });
        let of_links = links.map(|it| (Entity::Relationship, &it.variable, &it.types));
        let of_nodes = nodes(pattern).map(|it| (Entity::Node, &it.variable, &it.labels));
        for element in of_links.chain(of_nodes) {
            let (entity, Some(variable), Some(LabelExpr::Name(label))) = element else { continue };
            if !is_new(variable) {
                continue;
            }
            for index in &store.indexes {
                if (index.kind, index.entity, &index.label) == (IndexKind::Range, entity, label)
                    && index.keys.iter().all(|key| is_sought(matching, variable, key))
                {
                    let (variable, label) = (variable.clone(), label.clone());
                    hints.push(Hint::Index { variable, label, keys: index.keys.clone() });
                }
            }
            hints.push(Hint::Scan { variable: variable.clone(), label: label.clone() });
        }
    }
    hints
}

/// Whether every row of the clause must pass a comparison of this property with a constant.
fn is_sought(matching: &Match, variable: &str, key: &str) -> bool {
    use BinaryOp::*;
    let property = Expr::variable(variable).property(key);
    let mut tests = Vec::from_iter(&matching.filter);
    while let Some(test) = tests.pop() {
        match test {
            Expr::Binary(And, left, right) => tests.extend([&**left, &**right]),
            Expr::Binary(Equal | Less | LessOrEqual | Greater | GreaterOrEqual, left, right)
                if **left == property
                    && matches!(**right, Expr::Literal(_) | Expr::Parameter(_)) =>
            {
                return true;
            }
            _ => {}
        }
    }
    false
}
