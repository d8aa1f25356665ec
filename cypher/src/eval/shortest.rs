//! Shortest paths: every match is found, and the shortest between each two ends are kept.

use std::collections::BTreeMap;
use std::rc::Rc;

use gdbfuzz_graph::Id;

use super::pattern::{PATH, Search, Then};
use super::project::differing_slots;
use super::val::{TIE, Trail, Val};
use super::{ErrorKind, Eval, Row, Run, failure};
use crate::ast::*;

/// For each two ends, the shortest paths so far with the variables that each binds.
type Best<'q> = BTreeMap<(Id, Id), Vec<(Rc<Trail>, Row<'q>)>>;

impl<'q> Run<'q> {
    pub(super) fn shortest(
        &mut self,
        pattern: &'q Pattern,
        shortest: Shortest,
        search: &mut Search<'q>,
        then: Then<'_, 'q>,
    ) -> Eval<()> {
        let outer = search.row.len();
        let takes_one = matches!(shortest, Shortest::One | Shortest::AnySelector);
        for ((from, to), mut paths) in self.best_paths(pattern, shortest, search)? {
            if takes_one {
                self.shuffle(&mut paths);
                let rows: Vec<Row> = paths.iter().map(|(_, row)| row.clone()).collect();
                paths.truncate(1);
                for slot in differing_slots(&rows) {
                    paths[0].1[slot].1 = rows[0][slot].1.clone().doubted(TIE);
                }
            }
            let had_same_ends = search.has_same_ends;
            search.has_same_ends |= from == to && forbids_same_ends(pattern);
            for (_, row) in paths {
                search.row.extend(row);
                then(self, search)?;
                search.row.truncate(outer);
            }
            search.has_same_ends = had_same_ends;
        }
        Ok(())
    }

    fn best_paths(
        &mut self,
        pattern: &'q Pattern,
        shortest: Shortest,
        search: &mut Search<'q>,
    ) -> Eval<Best<'q>> {
        let links = |other: &&Pattern| !other.hops.is_empty();
        if search.patterns.iter().filter(links).count() > 1 {
            self.undetermined("a shortest path shares its MATCH with other relationships");
        }
        let (outer, waiting) = (search.row.len(), search.waiting.len());
        let (first_node, first) = (search.trail.nodes.len(), search.trail.relationships.len());
        let mut best = Best::new();
        let found: Then<'_, 'q> = &mut |run, search| {
            if !run.waiting_hold(search, waiting)? {
                return Ok(());
            }
            let nodes = search.trail.nodes[first_node..].to_vec();
            let relationships = search.trail.relationships[first..].to_vec();
            let paths = best.entry((nodes[0], search.here())).or_default();
            paths.retain(|(known, _)| known.nodes.len() <= nodes.len());
            if paths.first().is_none_or(|(known, _)| known.nodes.len() == nodes.len()) {
                let trail = Rc::new(Trail { nodes, relationships });
                let mut row = search.row[outer..].to_vec();
                row.push((pattern.variable.as_deref().unwrap_or(PATH), Val::Path(trail.clone())));
                run.push_row(paths, (trail, row))?;
            }
            Ok(())
        };
        match (shortest, &pattern.hops[..]) {
            (
                Shortest::One | Shortest::All,
                [Hop { segment: Segment::Relationship(link), node }],
            ) => self.start(&pattern.start, search, &mut |run, search| {
                run.spread(link, first, &mut BTreeMap::new(), search, &mut |run, search| {
                    run.at_node(node, search, found)
                })
            }),
            _ => self.path(pattern, None, search, found),
        }?;
        Ok(best)
    }

    /// Walks outwards, but not to a node that has been reached by a shorter way. The start itself
    /// is always offered, so that a request for a path to it is noticed.
    fn spread(
        &mut self,
        link: &'q RelationshipPattern,
        first: usize,
        nearest: &mut BTreeMap<Id, usize>,
        search: &mut Search<'q>,
        then: Then<'_, 'q>,
    ) -> Eval<()> {
        let taken = search.trail.relationships.len() - first;
        let known = nearest.entry(search.here()).or_insert(taken);
        if *known < taken {
            return Ok(());
        }
        *known = taken;
        // A single relationship has bound its variable already.
        if link.length.is_none() && taken > 0 {
            return then(self, search);
        }
        self.bind_walked(link, first, search, then)?;
        if link.length.and_then(|length| length.max).is_some_and(|max| taken >= max as usize) {
            return Ok(());
        }
        self.step(link, first, search, &mut |run, search| {
            run.spread(link, first, nearest, search, then)
        })
    }

    /// Applies the WHERE of a MATCH to a whole match.
    pub(super) fn keeps(&mut self, search: &mut Search<'q>) -> Eval<bool> {
        let passes = self.passes(search.filter, &mut search.row)?;
        if search.has_same_ends && (passes || filters_on_shortest_path(search)) {
            return failure(ErrorKind::SemanticError, "a shortest path needs two different ends");
        }
        if !passes && filters_on_shortest_path(search) {
            self.undetermined("an engine may look for a longer path that passes the filter");
        }
        Ok(passes)
    }
}

fn is_function(pattern: &Pattern) -> bool {
    matches!(pattern.shortest, Some(Shortest::One | Shortest::All))
}

fn link(pattern: &Pattern) -> Option<&RelationshipPattern> {
    match &pattern.hops.first().filter(|_| is_function(pattern))?.segment {
        Segment::Relationship(link) => Some(link),
        Segment::Quantified { .. } => None,
    }
}

fn forbids_same_ends(pattern: &Pattern) -> bool {
    link(pattern).is_some_and(|link| link.length.is_none_or(|length| length.min > 0))
}

fn filters_on_shortest_path(search: &Search) -> bool {
    search.patterns.iter().any(|pattern| {
        link(pattern).zip(search.filter).is_some_and(|(link, filter)| {
            filter.mentions(|name| {
                [&pattern.variable, &link.variable].iter().any(|own| own.as_deref() == Some(name))
            })
        })
    })
}
