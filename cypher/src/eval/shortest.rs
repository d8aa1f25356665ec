//! Shortest paths: every match is found, and the shortest between each two ends are kept.

use std::collections::BTreeMap;
use std::rc::Rc;

use gdbfuzz_graph::Id;
use itertools::Itertools;

use super::pattern::{PATH, Search, Then};
use super::project::differing_slots;
use super::val::{Doubt, TIE, Trail, Val};
use super::{ErrorKind, Eval, Row, Run, failure};
use crate::ast::*;

const ANY_PATH: Doubt = Doubt::Choice("an engine may take any of several paths");

/// For each two ends, the candidates so far with the variables that each binds.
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
        for ((from, to), paths) in self.best_paths(pattern, shortest, search)? {
            let paths = self.selected(paths, shortest);
            let had_same_ends = search.has_same_ends;
            search.has_same_ends |= from == to && forbids_same_ends(pattern);
            for row in paths {
                search.row.extend(row);
                then(self, search)?;
                search.row.truncate(outer);
            }
            search.has_same_ends = had_same_ends;
        }
        Ok(())
    }

    /// The rows of the paths that are kept between two ends. Where an engine may choose, what differs
    /// between the candidates is open.
    fn selected(
        &mut self,
        mut paths: Vec<(Rc<Trail>, Row<'q>)>,
        shortest: Shortest,
    ) -> Vec<Row<'q>> {
        let is_by_length = !matches!(shortest, Shortest::Any(_));
        let (mut wanted, groups) = match shortest {
            Shortest::One | Shortest::AnySelector => (1, usize::MAX),
            Shortest::Paths(count) | Shortest::Any(count) => (count as usize, usize::MAX),
            Shortest::Groups(count) => (usize::MAX, count as usize),
            Shortest::All | Shortest::AllSelector | Shortest::Every => (usize::MAX, usize::MAX),
        };
        let rank = |(trail, _): &(Rc<Trail>, Row)| if is_by_length { trail.nodes.len() } else { 0 };
        if shortest.picks() {
            self.shuffle(&mut paths);
        }
        paths.sort_by_key(rank);
        let mut kept = Vec::new();
        for group in paths.chunk_by(|left, right| rank(left) == rank(right)).take(groups) {
            let mut rows = Vec::from_iter(group.iter().map(|(_, row)| row.clone()));
            if rows.len() > wanted {
                let (open, doubt) =
                    (differing_slots(&rows), if is_by_length { TIE } else { ANY_PATH });
                rows.truncate(wanted);
                for (row, slot) in (0..wanted).cartesian_product(open) {
                    rows[row][slot].1 = rows[row][slot].1.clone().doubted(doubt);
                }
            }
            wanted -= rows.len();
            kept.extend(rows);
        }
        kept
    }

    fn best_paths(
        &mut self,
        pattern: &'q Pattern,
        shortest: Shortest,
        search: &mut Search<'q>,
    ) -> Eval<Best<'q>> {
        let links = |other: &&Pattern| !other.hops.is_empty();
        if pattern.shortest.is_some() && search.patterns.iter().filter(links).count() > 1 {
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
            let keeps_longer = shortest.keeps_longer();
            if !keeps_longer {
                paths.retain(|(known, _)| known.nodes.len() <= nodes.len());
            }
            if keeps_longer
                || paths.first().is_none_or(|(known, _)| known.nodes.len() == nodes.len())
            {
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
