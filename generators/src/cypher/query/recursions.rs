//! The modes and tests that Kuzu and Ladybug take in a variable-length relationship.

use gdbfuzz_cypher::Type;
use gdbfuzz_cypher::ast::*;

use super::Builder;
use crate::cypher::W;

impl Builder<'_> {
    /// One of the modes, and often some tests.
    pub(super) fn recursion(&mut self, modes: &[RecursionMode]) -> Recursion {
        let mut tests = Vec::new();
        for (on_node, of) in [(false, Type::RELATIONSHIP), (true, Type::NODE)] {
            if !self.random.chance(W::TestInRecursion) {
                continue;
            }
            let variable = self.fresh(of);
            let test = self.scoped(|it| {
                it.scope = vec![variable.clone()];
                it.plain_test()
            });
            tests.extend(test.map(|test| StepTest { on_node, variable: variable.name, test }));
        }
        Recursion { mode: self.random.pick(modes), tests }
    }

    /// A search for shortest paths, with its selector moved into the relationship.
    pub(super) fn shortest_recursion(&mut self, before: &[Clause]) -> Option<Clause> {
        let Clause::Match(mut matching) = self.shortest_clause(before, &[Shortest::AnySelector])?
        else {
            return None;
        };
        let pattern = matching.patterns.first_mut()?;
        let Segment::Relationship(link) = &mut pattern.hops.first_mut()?.segment else {
            return None;
        };
        link.recursion = self.recursion(&[RecursionMode::Shortest, RecursionMode::AllShortest]);
        pattern.shortest = None;
        Some(Clause::Match(matching))
    }
}
