//! Engines that follow relationships by multiplying matrices count parallel ones once, unless the
//! query refers to them. What counts as referring varies with the version and the plan, so an
//! answer is undetermined as soon as two matches differ only in what might be folded.

use gdbfuzz_graph::Id;

use super::Run;
use super::pattern::Search;
use crate::Departure;
use crate::ast::*;

/// Whether the clauses from a MATCH up to the next projection surely refer to its `variable`.
pub(super) fn refer_to(clauses: &[Clause], variable: &str) -> bool {
    let mentions = |expr: &Expr| {
        expr.any(|part| matches!(part, Part::Expr(Expr::Variable(name)) if name == variable))
    };
    for (position, clause) in clauses.iter().enumerate() {
        match clause {
            Clause::With { projection, .. } | Clause::Return(projection) => {
                return projection.star || projection.items.iter().any(|item| mentions(&item.expr));
            }
            Clause::Match(Match { filter: Some(filter), .. })
                if position == 0 && mentions(filter) =>
            {
                return true;
            }
            Clause::Delete { targets, .. } if targets.iter().any(mentions) => return true,
            _ => {}
        }
    }
    false
}

impl Run<'_> {
    /// What is left of a whole match when all that might be folded is taken out.
    pub(super) fn unfolded(
        &self,
        search: &Search,
        is_used: &dyn Fn(&str) -> bool,
    ) -> Vec<Option<Id>> {
        let is_named = |variable: &Option<String>| variable.as_deref().is_some_and(is_used);
        let (mut nodes, mut ends) = (search.trail.nodes.iter().copied(), search.hop_ends.iter());
        let (mut left, mut first) = (Vec::new(), 0);
        for pattern in search.patterns.iter().filter(|pattern| pattern.shortest.is_none()) {
            let may_fold = |hop: &Hop| match &hop.segment {
                Segment::Relationship(link)
                    if pattern.variable.is_none() && !is_named(&link.variable) =>
                {
                    link.length.is_none_or(|Range { min, max }| {
                        max == Some(min)
                            && (min == 1 || self.departs(Departure::FixedLengthsAreHops))
                    })
                }
                _ => false,
            };
            left.push(nodes.next());
            for (index, (hop, &end)) in pattern.hops.iter().zip(&mut ends).enumerate() {
                let reached = nodes.by_ref().take(end - first).last();
                if !may_fold(hop) {
                    left.extend(search.trail.relationships[first..end].iter().copied().map(Some));
                }
                let is_passed = may_fold(hop)
                    && !is_named(&hop.node.variable)
                    && pattern.hops.get(index + 1).is_some_and(may_fold);
                left.extend([reached.filter(|_| !is_passed), None]);
                first = end;
            }
        }
        left
    }
}
