//! A pattern matches the same, however it is written.
//!
//! None of these rules touches a shortest path, whose search depends on how it is written.

use gdbfuzz_case::Term;
use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Cypher, Departure};
use itertools::Itertools;

use super::support::{
    CLAUSES, PARTS, distributing, fresh_name, has_shortest, shows_every_variable, spliced,
};
use crate::draft::{Draft, Subject};
use crate::oracle::{Oracle, PLAIN};
use crate::rule::{Rule, RuleSet};

/// This is equivalent query rewriting, as in GRev (Mang and others, ICSE 2024).
pub const ORACLE: Oracle = Oracle {
    name: "pattern",
    summary: "A pattern reversed, split, reordered, its labels moved to WHERE, its range expanded",
    ..PLAIN
};

pub const RULES: RuleSet<Cypher> = RuleSet::new(
    &ORACLE,
    &[
        Rule::new("reversed", PARTS, |draft, site| replace(draft, site, reversed)),
        Rule::new("reordered", PARTS, |draft, site| replace(draft, site, reordered)),
        Rule::new("split", PARTS, |draft, site| replace(draft, site, split)),
        Rule::new("labels-in-where", PARTS, |draft, site| replace(draft, site, labels_in_where)),
        Rule::new("properties-in-where", PARTS, |draft, site| {
            replace(draft, site, properties_in_where)
        }),
        Rule::new("separate-clauses", CLAUSES, separate_clauses),
        Rule::new("each-length", CLAUSES, |draft, site| sum(draft, site, each_length)),
        Rule::new("each-direction", CLAUSES, |draft, site| sum(draft, site, each_direction)),
    ],
);

/// Rewrites the MATCH at `site`, in a subquery or not.
fn replace(
    draft: &mut Draft<Cypher>,
    site: usize,
    rewrite: fn(Subject<Cypher>, &mut Match) -> Option<()>,
) -> Option<()> {
    let subject = draft.subject;
    let rewritten = subject.query.edit(site, |part| match part {
        PartMut::Clause(Clause::Match(matching)) if !has_shortest(matching) => {
            rewrite(subject, matching)
        }
        _ => None,
    })?;
    if rewritten == *subject.query {
        return None;
    }
    draft.same_rows(&rewritten)
}

/// Expects the rows of the MATCH at `site` to be those of its parts together. This is sound for a
/// MATCH that is not optional, as far as the rest of the query treats rows one by one.
fn sum(
    draft: &mut Draft<Cypher>,
    site: usize,
    parts: fn(Subject<Cypher>, &Match) -> Option<Vec<Match>>,
) -> Option<()> {
    let clauses = draft.subject.clauses()?;
    let parts = parts(draft.subject, required_match(clauses, site)?)?;
    let clauses = distributing(clauses, site)?;
    let whole = draft.read("whole", &Query::of(clauses.clone()))?;
    let parts = parts.into_iter().zip(1..).map(|(part, number)| {
        draft.read(
            &format!("part{number}"),
            &spliced(&clauses, site..site + 1, &[Clause::Match(part)]),
        )
    });
    let parts = parts.collect::<Option<_>>()?;
    draft.expect_equal(whole, Term::Sum(parts));
    Some(())
}

fn required_match(clauses: &[Clause], site: usize) -> Option<&Match> {
    match clauses.get(site)? {
        Clause::Match(matching) if !matching.optional && !has_shortest(matching) => Some(matching),
        _ => None,
    }
}

fn relationships(matching: &mut Match) -> impl Iterator<Item = &mut RelationshipPattern> {
    let hops = matching.patterns.iter_mut().flat_map(|pattern| &mut pattern.hops);
    hops.filter_map(|hop| match &mut hop.segment {
        Segment::Relationship(relationship) => Some(relationship),
        Segment::Quantified { .. } => None,
    })
}

fn nodes(matching: &mut Match) -> impl Iterator<Item = &mut NodePattern> {
    matching.patterns.iter_mut().flat_map(|Pattern { start, hops, .. }| {
        std::iter::once(start).chain(hops.iter_mut().map(|hop| &mut hop.node))
    })
}

fn add_tests(matching: &mut Match, tests: Vec<Expr>) {
    matching.filter = Expr::all(tests.into_iter().chain(matching.filter.take()));
}

/// A named path and the list of a named repetition would come out in the other order.
fn reversed(_: Subject<Cypher>, matching: &mut Match) -> Option<()> {
    let pattern =
        matching.patterns.iter_mut().find(|it| it.variable.is_none() && !it.hops.is_empty())?;
    let mut turned = Pattern::of(pattern.start.clone());
    for hop in &pattern.hops {
        let Segment::Relationship(relationship) = &hop.segment else { return None };
        if relationship.length.is_some() && relationship.variable.is_some() {
            return None;
        }
        let direction = match relationship.direction {
            Direction::Right => Direction::Left,
            Direction::Left => Direction::Right,
            Direction::Either => Direction::Either,
        };
        let link = Segment::Relationship(RelationshipPattern { direction, ..relationship.clone() });
        let node = std::mem::replace(&mut turned.start, hop.node.clone());
        turned.hops.insert(0, Hop { segment: link, node });
    }
    *pattern = turned;
    Some(())
}

fn reordered(_: Subject<Cypher>, matching: &mut Match) -> Option<()> {
    matching.patterns.reverse();
    Some(())
}

/// Cuts an unnamed path in two within its MATCH, where relationships still have to differ.
fn split(subject: Subject<Cypher>, matching: &mut Match) -> Option<()> {
    let pattern =
        matching.patterns.iter_mut().find(|it| it.variable.is_none() && it.hops.len() > 1)?;
    let hops = pattern.hops.split_off(1);
    let joint = &mut pattern.hops[0].node.variable;
    if joint.is_none() && shows_every_variable(subject.query) {
        return None;
    }
    let start = NodePattern::named(joint.get_or_insert_with(|| fresh_name(subject.query, "joint")));
    matching.patterns.push(Pattern { hops, ..Pattern::of(start) });
    Some(())
}

/// A MATCH's own WHERE is part of its pattern, also in an OPTIONAL MATCH.
fn labels_in_where(_: Subject<Cypher>, matching: &mut Match) -> Option<()> {
    let tests = nodes(matching).filter_map(|node| {
        let variable = Expr::variable(node.variable.as_deref()?);
        Some(Expr::HasLabels(Box::new(variable), node.labels.take()?))
    });
    let tests = tests.collect();
    add_tests(matching, tests);
    Some(())
}

/// `{p: v}` means `p = v`. On a repetition it means that of each relationship, so it stays.
fn properties_in_where(_: Subject<Cypher>, matching: &mut Match) -> Option<()> {
    let mut tests = Vec::new();
    let mut take = |variable: &Option<String>, properties: &mut Option<Expr>| {
        if let (Some(variable), Some(Expr::Map(entries))) = (variable, &*properties) {
            tests.extend(entries.iter().map(|(key, value)| {
                Expr::variable(variable).property(key).binary(BinaryOp::Equal, value.clone())
            }));
            *properties = None;
        }
    };
    nodes(matching).for_each(|node| take(&node.variable, &mut node.properties));
    relationships(matching)
        .filter(|it| it.length.is_none())
        .for_each(|it| take(&it.variable, &mut it.properties));
    add_tests(matching, tests);
    Some(())
}

/// One MATCH uses a relationship once and two do not, so that has to be said of each pair.
fn separate_clauses(draft: &mut Draft<Cypher>, site: usize) -> Option<()> {
    let subject = draft.subject;
    let clauses = subject.clauses()?;
    let mut matching = required_match(clauses, site).filter(|it| it.mode.is_none())?.clone();
    if matching.patterns.len() == 1 {
        split(subject, &mut matching)?;
    }
    let links = matching.patterns.iter().map(|pattern| pattern.hops.len()).sum::<usize>();
    let singles = relationships(&mut matching).filter(|it| it.length.is_none()).zip(0..);
    let names: Vec<String> = singles
        .map(|(it, number)| {
            it.variable
                .get_or_insert_with(|| fresh_name(subject.query, &format!("link{number}")))
                .clone()
        })
        .collect();
    if names.len() != links || shows_every_variable(subject.query) {
        return None;
    }
    if !subject.dialect().departs(Departure::RelationshipReuse) {
        let pairs = names.iter().map(|name| Expr::variable(name)).tuple_combinations();
        add_tests(
            &mut matching,
            pairs
                .map(|(left, right): (Expr, Expr)| left.binary(BinaryOp::NotEqual, right))
                .collect(),
        );
    }
    let first = Clause::matching([matching.patterns.remove(0)], None);
    draft.same_rows(&spliced(clauses, site..site + 1, &[first, Clause::Match(matching)]))
}

fn each_length(_: Subject<Cypher>, matching: &Match) -> Option<Vec<Match>> {
    const MOST_LENGTHS: u32 = 4;
    let is_range = |it: &&mut RelationshipPattern| {
        it.recursion == Recursion::default()
            && it.length.is_some_and(|range| {
                range.max.is_some_and(|max| max > range.min && max - range.min < MOST_LENGTHS)
            })
    };
    let Range { min, max } = relationships(&mut matching.clone()).find(is_range)?.length?;
    (min..=max?)
        .map(|length| {
            let mut part = matching.clone();
            relationships(&mut part).find(is_range)?.length =
                Some(Range { min: length, max: Some(length) });
            Some(part)
        })
        .collect()
}

/// An undirected relationship matches one way and the other, but a loop only once.
fn each_direction(subject: Subject<Cypher>, matching: &Match) -> Option<Vec<Match>> {
    let (pattern, hop, ends) =
        matching.patterns.iter().enumerate().find_map(|(number, pattern)| {
            let starts =
                std::iter::once(&pattern.start).chain(pattern.hops.iter().map(|hop| &hop.node));
            starts.zip(&pattern.hops).enumerate().find_map(|(position, (start, hop))| {
                let Segment::Relationship(link) = &hop.segment else { return None };
                if link.direction != Direction::Either || link.length.is_some() {
                    return None;
                }
                Some((
                    number,
                    position,
                    [start.variable.as_deref()?, hop.node.variable.as_deref()?],
                ))
            })
        })?;
    let [mut outward, mut inward] =
        [Direction::Right, Direction::Left].map(|direction| (matching.clone(), direction));
    for (part, direction) in [&mut outward, &mut inward] {
        if let Segment::Relationship(link) = &mut part.patterns[pattern].hops[hop].segment {
            link.direction = *direction;
        }
    }
    if !subject.dialect().departs(Departure::LoopsMatchTwice) {
        let [start, end] = ends.map(Expr::variable);
        add_tests(&mut inward.0, vec![start.binary(BinaryOp::NotEqual, end)]);
    }
    Some(vec![outward.0, inward.0])
}
