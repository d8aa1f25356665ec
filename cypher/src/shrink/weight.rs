//! How far a folded query is from the simplest one.

use gdbfuzz_graph::Value;

use super::values;
use crate::ast::*;
use crate::is_aggregate;

/// Compared field by field.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Weight {
    /// The length of the text with its names and values masked, plus the surcharges.
    structure: usize,
    values: usize,
    /// Breaks ties the same way every time.
    masked: String,
}

pub(super) fn of(query: &Query) -> Weight {
    let mut masked = query.clone();
    let (mut surcharges, mut values) = (0, 0);
    query.walk(|part| surcharges += surcharge(part));
    rename(&mut masked, &mut |_, name| "a".clone_into(name));
    masked.walk_mut(|part| match part {
        PartMut::Expr(Expr::Literal(value)) => {
            values += values::weight(value);
            *value = Value::Integer(0);
        }
        PartMut::Clause(Clause::Return(projection)) => {
            projection.items.iter_mut().for_each(|item| item.alias = None)
        }
        _ => {}
    });
    let masked = masked.to_string();
    Weight { structure: masked.len() + surcharges, values, masked }
}

/// What makes a short form heavier than the longer, plainer one that can replace it.
fn surcharge(part: Part) -> usize {
    let range =
        |range: &Range| 8 * usize::from(range.max.is_none()) + 2 * usize::from(range.min == 0);
    let inline = |properties: &Option<Expr>, filter: &Option<Expr>| {
        let entries = match properties {
            Some(Expr::Map(entries)) => entries.len(),
            _ => 0,
        };
        20 * (entries + usize::from(filter.is_some()))
    };
    match part {
        Part::Node(node) => inline(&node.properties, &node.filter),
        Part::Relationship(link) => {
            let direction = match link.direction {
                Direction::Right => 0,
                Direction::Left => 1,
                Direction::Either => 3,
            };
            direction
                + link.length.as_ref().map_or(0, range)
                + inline(&link.properties, &link.filter)
        }
        Part::Pattern(pattern) => {
            let links = pattern.hops.iter().map(|hop| match &hop.segment {
                Segment::Quantified { times, .. } => 20 + range(times),
                Segment::Relationship(_) => 0,
            });
            let is_counted = pattern.shortest.is_some_and(Shortest::keeps_longer);
            links.sum::<usize>() + 12 * usize::from(is_counted)
        }
        Part::Clause(Clause::Match(Match { patterns, .. })) => 8 * patterns.len().saturating_sub(1),
        Part::Clause(clause) if clause.spelling() != Spelling::With => 20,
        Part::Clause(Clause::Finish) => 8,
        Part::Clause(Clause::Return(projection) | Clause::With { projection, .. }) => {
            4 * usize::from(projection.star)
        }
        Part::Clause(Clause::Merge { .. } | Clause::Set(_) | Clause::Delete { .. }) => 4,
        Part::Clause(Clause::Call { imports: Some(_), .. }) => 20,
        Part::Query(query) => 6 * usize::from(query.branches.len() > 1 && !query.union_all),
        Part::Expr(expr) => match expr {
            Expr::Parameter(_) => 30,
            Expr::Variable(_) => 2,
            Expr::HasLabels(..) => 8,
            Expr::Call { name, .. } if is_aggregate(name) && name != "count" => 6,
            Expr::Binary(BinaryOp::Equal | BinaryOp::And | BinaryOp::Add, ..) => 0,
            Expr::Binary(BinaryOp::Or, ..) => 2,
            Expr::Binary(..) => 1,
            _ => 0,
        },
        _ => 0,
    }
}
