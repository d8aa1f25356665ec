use gdbfuzz_graph::Value;

use super::variants::{Variants, shorter};
use crate::ast::*;

pub(super) fn of_pattern(pattern: &Pattern) -> Vec<Pattern> {
    let hops = 0..pattern.hops.len();
    let mut variants = Variants::of(pattern)
        .edit(|pattern| pattern.variable = None)
        .edit(|pattern| pattern.shortest = None)
        .edit(|pattern| pattern.is_copied = false)
        .each(plainer_selectors(pattern.shortest), |pattern, selector| {
            pattern.shortest = Some(selector)
        })
        .edit(|pattern| *pattern = reversed(pattern))
        .each(hops.clone(), |pattern, at| pattern.hops.truncate(at))
        .each(hops.clone(), |pattern, at| drop(pattern.hops.remove(at)))
        .each(hops.clone(), |pattern, at| {
            pattern.start = pattern.hops[at].node.clone();
            pattern.hops.drain(..=at);
        });
    for at in hops {
        // A variable that only holds properties may as well be a node's.
        if let Segment::Relationship(RelationshipPattern { variable: Some(name), .. }) =
            &pattern.hops[at].segment
        {
            variants = variants.edit(|pattern| *pattern = Pattern::of(NodePattern::named(name)));
        }
        let segments = simpler_segments(&pattern.hops[at].segment);
        variants = variants.each(segments, |pattern, segment| pattern.hops[at].segment = segment);
    }
    variants.all
}

fn plainer_selectors(shortest: Option<Shortest>) -> Vec<Shortest> {
    match shortest {
        Some(selector) if selector.keeps_longer() => {
            vec![Shortest::AnySelector, Shortest::AllSelector, Shortest::Any(1), Shortest::Paths(2)]
        }
        _ => Vec::new(),
    }
}

fn reversed(pattern: &Pattern) -> Pattern {
    let mut reversed = Pattern { hops: Vec::new(), ..pattern.clone() };
    for Hop { mut segment, node } in pattern.hops.iter().cloned() {
        match &mut segment {
            Segment::Quantified { pattern, .. } => **pattern = self::reversed(pattern),
            Segment::Relationship(RelationshipPattern { direction, .. }) => {
                *direction = match direction {
                    Direction::Right => Direction::Left,
                    Direction::Left => Direction::Right,
                    Direction::Either => Direction::Either,
                }
            }
        }
        let node = std::mem::replace(&mut reversed.start, node);
        reversed.hops.insert(0, Hop { segment, node });
    }
    reversed
}

fn simpler_segments(segment: &Segment) -> Vec<Segment> {
    let Segment::Quantified { pattern, filter, times } = segment else { return Vec::new() };
    let quantified =
        |filter, times| Segment::Quantified { pattern: pattern.clone(), filter, times };
    let mut segments = vec![quantified(None, *times)];
    segments.extend(narrower(*times).map(|times| quantified(filter.clone(), times)));
    for hop in &pattern.hops {
        if let Segment::Relationship(inner) = &hop.segment {
            let lengths = [None, Some(*times)];
            segments.extend(lengths.map(|length| {
                Segment::Relationship(RelationshipPattern { length, ..inner.clone() })
            }));
        }
    }
    segments
}

fn narrower(range: Range) -> impl Iterator<Item = Range> {
    let Range { min, max } = range;
    let fewer = max.map_or(min.max(1) + 1, |max| max.saturating_sub(1));
    [
        (1, 1),
        (1, 2),
        (2, 2),
        (min, min),
        (min, fewer),
        (min.saturating_sub(1).max(1), max.unwrap_or(fewer)),
    ]
    .into_iter()
    .filter(|(min, max)| min <= max)
    .map(|(min, max)| Range { min, max: Some(max) })
}

pub(super) fn of_node(node: &NodePattern) -> Vec<NodePattern> {
    Variants::of(node)
        .edit(|node| {
            *node = NodePattern { variable: node.variable.take(), ..NodePattern::default() }
        })
        .edit(|node| node.variable = None)
        .edit(|node| node.labels = None)
        .edit(|node| node.properties = None)
        .edit(|node| node.filter = None)
        .each(node.labels.iter().flat_map(of_labels), |node, labels| node.labels = Some(labels))
        .all
}

pub(super) fn of_relationship(link: &RelationshipPattern) -> Vec<RelationshipPattern> {
    Variants::of(link)
        .edit(|link| link.variable = None)
        .edit(|link| link.types = None)
        .edit(|link| (link.length, link.recursion) = (None, Recursion::default()))
        .edit(|link| link.recursion.mode = RecursionMode::Walk)
        .each(shorter(&link.recursion.tests), |link, tests| link.recursion.tests = tests)
        .edit(|link| link.properties = None)
        .edit(|link| link.filter = None)
        .each([Direction::Right, Direction::Left], |link, direction| link.direction = direction)
        .each(link.types.iter().flat_map(of_labels), |link, types| link.types = Some(types))
        .each(link.length.into_iter().flat_map(narrower), |link, range| link.length = Some(range))
        .all
}

pub(super) fn of_labels(labels: &LabelExpr) -> Vec<LabelExpr> {
    let (left, right, join): (_, _, fn(_, _) -> _) = match labels {
        LabelExpr::Name(_) | LabelExpr::Any => return Vec::new(),
        LabelExpr::Dynamic { any, names } => {
            let named = |name: &Value| match name {
                Value::String(name) => Some(LabelExpr::Name(name.to_string())),
                _ => None,
            };
            let mut all = match &**names {
                Expr::Literal(Value::List(items)) => items.iter().filter_map(named).collect(),
                Expr::Literal(name) => Vec::from_iter(named(name)),
                _ => Vec::new(),
            };
            all.extend(any.then(|| LabelExpr::Dynamic { any: false, names: names.clone() }));
            return all;
        }
        LabelExpr::Not(inner) => {
            let negated = of_labels(inner).into_iter().map(|inner| LabelExpr::Not(inner.into()));
            let absent = LabelExpr::Name(LabelExpr::ABSENT.into());
            return negated.chain([(**inner).clone(), absent]).collect();
        }
        LabelExpr::And(left, right) => (left, right, LabelExpr::And),
        LabelExpr::Or(left, right) => (left, right, LabelExpr::Or),
    };
    let mut all = vec![(**left).clone(), (**right).clone()];
    all.extend(of_labels(left).into_iter().map(|left| join(left.into(), right.clone())));
    all.extend(of_labels(right).into_iter().map(|right| join(left.clone(), right.into())));
    all
}

/// The same MATCH with the properties and filters of its patterns moved to its WHERE.
pub(super) fn with_tests_in_where(clause: &Match) -> Match {
    let mut clause = clause.clone();
    let (mut tests, mut unnamed) = (Vec::new(), 0);
    let mut take = |variable: &mut Option<String>,
                    properties: &mut Option<Expr>,
                    filter: &mut Option<Expr>| {
        tests.extend(filter.take());
        if let Some(Expr::Map(entries)) = properties.take_if(|map| matches!(map, Expr::Map(_))) {
            unnamed += 1;
            let variable = variable.get_or_insert_with(|| format!("unnamed{unnamed}"));
            tests.extend(entries.into_iter().map(|(key, value)| {
                Expr::variable(variable).property(&key).binary(BinaryOp::Equal, value)
            }));
        }
    };
    for Pattern { start, hops, .. } in &mut clause.patterns {
        take(&mut start.variable, &mut start.properties, &mut start.filter);
        for Hop { segment, node } in hops {
            if let Segment::Relationship(link @ RelationshipPattern { length: None, .. }) = segment
            {
                take(&mut link.variable, &mut link.properties, &mut link.filter);
            }
            take(&mut node.variable, &mut node.properties, &mut node.filter);
        }
    }
    clause.filter = Expr::all(tests.into_iter().chain(clause.filter.take()));
    clause
}
