//! Whether a query that is cheap for the evaluator may be dear under another plan.

use gdbfuzz_graph::Parameters;

use super::{EvalError, Options, Store, evaluate};
use crate::Dialect;
use crate::ast::*;

impl Store {
    /// The evaluator does no work for a MATCH that no row reaches, and little for one that starts
    /// from a bound node. A planner may match it by itself, and filter afterwards.
    pub fn hides_its_cost(
        &self,
        query: &Query,
        parameters: &Parameters,
        dialect: &Dialect,
    ) -> bool {
        let is_dear = |query: &Query| {
            let answer = evaluate(query, self, parameters, dialect, Options::GENEROUS);
            matches!(answer, Err(EvalError::Budget))
        };
        let is_dear_alone = |part: Part| match part {
            Part::Clause(Clause::Match(matching)) => {
                walks_alone(matching).is_some_and(|it| is_dear(&it))
            }
            _ => false,
        };
        query.any(is_dear_alone) && !is_dear(query)
    }
}

/// The clause without its tests of values, if it has a path of variable length.
fn walks_alone(matching: &Match) -> Option<Query> {
    let bare =
        Match { mode: matching.mode, patterns: matching.patterns.clone(), ..Match::default() };
    let mut query = Query::of(vec![Clause::Match(bare), Clause::returning([Expr::CountStar])]);
    let mut walks = false;
    query.walk_mut(|part| match part {
        PartMut::Node(node) => (node.properties, node.filter) = (None, None),
        PartMut::Relationship(link) => {
            (link.properties, link.filter) = (None, None);
            walks |= link.length.is_some();
        }
        PartMut::Pattern(pattern) => {
            walks |=
                pattern.hops.iter().any(|hop| matches!(hop.segment, Segment::Quantified { .. }))
        }
        _ => {}
    });
    walks.then_some(query)
}
