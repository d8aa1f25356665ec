//! A statement on its way through the engine, and the tools with which faults change it.

use std::borrow::Cow;

use gdbfuzz_case::Failure;
use gdbfuzz_connectors::Crash;
use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Store, parse_query};
use gdbfuzz_graph::Parameters;

use super::engine::History;

pub(super) struct Statement<'a> {
    pub query: Query,
    pub parameters: Parameters,
    /// Those with which the same text was compiled.
    pub first_parameters: Parameters,
    pub prefix: &'a str,
    /// Whether the dialect's one option is set.
    pub has_option: bool,
    /// What this statement sees. Changing it for a read leaves the real one as it is.
    pub store: Cow<'a, Store>,
    pub history: &'a History,
    pub mishap: Option<Mishap>,
}

pub(super) enum Mishap {
    Crash(Crash),
    Fails(Failure),
}

impl Statement<'_> {
    pub fn each_branch(&mut self, mut change: impl FnMut(&mut Vec<Clause>)) {
        self.query.walk_mut(|part| {
            if let PartMut::Clauses(clauses) = part {
                change(clauses);
            }
        });
    }

    pub fn each_clause(&mut self, mut change: impl FnMut(&mut Clause)) {
        self.each_branch(|clauses| clauses.iter_mut().for_each(&mut change));
    }

    /// Each clause, with the one that follows it.
    pub fn each_pair(&mut self, mut change: impl FnMut(&mut Clause, &mut Clause)) {
        self.each_branch(|clauses| {
            for second in 1..clauses.len() {
                let [first, second] = clauses.get_disjoint_mut([second - 1, second]).unwrap();
                change(first, second);
            }
        });
    }

    pub fn each_match(&mut self, mut change: impl FnMut(&mut Match)) {
        self.each_clause(|clause| {
            if let Clause::Match(found) = clause {
                change(found);
            }
        });
    }

    /// Each relationship in a MATCH, with the node that it leads to.
    pub fn each_hop(&mut self, mut change: impl FnMut(&mut RelationshipPattern, &mut NodePattern)) {
        self.each_match(|found| {
            for hop in found.patterns.iter_mut().flat_map(|pattern| &mut pattern.hops) {
                if let Segment::Relationship(relationship) = &mut hop.segment {
                    change(relationship, &mut hop.node);
                }
            }
        });
    }

    pub fn has_clause(&self, test: impl Fn(&Clause) -> bool) -> bool {
        self.query.any(|part| matches!(part, Part::Clause(clause) if test(clause)))
    }

    pub fn has_expr(&self, test: impl Fn(&Expr) -> bool) -> bool {
        self.query.any(|part| matches!(part, Part::Expr(expr) if test(expr)))
    }

    pub fn has_relationship(&self, test: impl Fn(&RelationshipPattern) -> bool) -> bool {
        self.query.any(|part| matches!(part, Part::Relationship(found) if test(found)))
    }
}

/// Children first, so that a replacement is not itself replaced.
pub(super) fn rewrite(tree: &mut impl Walk, replace: &dyn Fn(&Expr) -> Option<Expr>) {
    fn descend(part: PartMut, replace: &dyn Fn(&Expr) -> Option<Expr>) {
        let PartMut::Expr(expr) = part else {
            return part.children(&mut |child| descend(child, replace));
        };
        PartMut::Expr(expr).children(&mut |child| descend(child, replace));
        if let Some(replacement) = replace(expr) {
            *expr = replacement;
        }
    }
    descend(tree.part_mut(), replace);
}

/// An expression from its text, with `$a`, `$b` and `$c` standing for `parts`.
pub(super) fn fill(template: &str, parts: &[&Expr]) -> Expr {
    let query = parse_query(&format!("RETURN {template} AS x")).unwrap();
    let mut expr = query.branches[0][0].projection().unwrap().items[0].expr.clone();
    rewrite(&mut expr, &|expr| match expr {
        Expr::Parameter(name) => Some(parts["abc".find(name.as_str())?].clone()),
        _ => None,
    });
    expr
}

/// The tests that a filter joins with AND.
pub(super) fn conjuncts(filter: &mut Expr) -> Vec<&mut Expr> {
    match filter {
        Expr::Binary(BinaryOp::And, left, right) => {
            conjuncts(left).into_iter().chain(conjuncts(right)).collect()
        }
        test => vec![test],
    }
}

pub(super) fn is_optional(clause: &Clause) -> bool {
    matches!(clause, Clause::Match(Match { optional: true, .. }))
}

pub(super) fn is_false(filter: Option<&Expr>) -> bool {
    filter == Some(&Expr::of(false))
}
