//! Pattern matching, by backtracking from left to right.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::rc::Rc;

use gdbfuzz_graph::{Id, Relationship};
use itertools::Itertools;

use super::access::Place;
use super::compare::identical;
use super::element::DELETED;
use super::lookup::Lookup;
use super::val::{Doubt, Trail, Val};
use super::{Eval, EvalError, Row, Run, get, wrong_type};
use crate::Departure;
use crate::ast::*;

/// Holds the path of a shortest-path pattern that has no variable.
pub(super) const PATH: &str = "\0path";
/// How many elements may be matched one inside the other. It bounds the stack.
const DEEPEST: usize = 256;

/// A match in the making. Every step leaves it as it found it.
pub(super) struct Search<'q> {
    pub patterns: &'q [Pattern],
    pub filter: Option<&'q Expr>,
    pub row: Row<'q>,
    /// The nodes and relationships of all the patterns so far.
    pub trail: Trail,
    /// How many of the relationships are those of earlier patterns.
    pattern_start: usize,
    /// The length of the trail at the end of each hop.
    pub hop_ends: Vec<usize>,
    /// Conditions that use a variable which is bound further on.
    pub waiting: Vec<(Conditions<'q>, Val, Row<'q>)>,
    /// Whether a shortest path has been asked for from a node to itself.
    pub has_same_ends: bool,
    /// Whether the engine may not find this match.
    is_murky: bool,
    mode: Option<MatchMode>,
}

#[derive(Clone, Copy)]
pub(super) struct Conditions<'q> {
    properties: Option<&'q Expr>,
    filter: Option<&'q Expr>,
}

/// What to do with each way in which a part of the pattern matches.
pub(super) type Then<'t, 'q> = &'t mut dyn FnMut(&mut Run<'q>, &mut Search<'q>) -> Eval<()>;

impl Search<'_> {
    pub fn here(&self) -> Id {
        self.trail.nodes[self.trail.nodes.len() - 1]
    }

    fn awaits(&self, variable: &str) -> bool {
        let mut is_named = false;
        if get(&self.row, variable).is_none() {
            for pattern in self.patterns {
                pattern.variables(&mut |name, _| is_named |= name == variable);
            }
        }
        is_named
    }
}

impl<'q> Run<'q> {
    /// `row` with each match of the patterns of one MATCH that passes the filter. `is_used` tells
    /// which variables the query refers to, or is None if the number of matches does not matter.
    pub(super) fn matches_of(
        &mut self,
        patterns: &'q [Pattern],
        filter: Option<&'q Expr>,
        is_used: Option<&dyn Fn(&str) -> bool>,
        row: &Row<'q>,
    ) -> Eval<Vec<Row<'q>>> {
        self.matches_in(None, patterns, filter, is_used, row)
    }

    pub(super) fn matches_in(
        &mut self,
        mode: Option<MatchMode>,
        patterns: &'q [Pattern],
        filter: Option<&'q Expr>,
        is_used: Option<&dyn Fn(&str) -> bool>,
        row: &Row<'q>,
    ) -> Eval<Vec<Row<'q>>> {
        let mut search = Search {
            patterns,
            filter,
            row: row.clone(),
            trail: Trail::default(),
            pattern_start: 0,
            hop_ends: Vec::new(),
            waiting: Vec::new(),
            has_same_ends: false,
            is_murky: false,
            mode,
        };
        let is_used = is_used.filter(|_| self.departs(Departure::UnreferencedRelationshipsFold));
        let (mut found, mut seen) = (Vec::new(), BTreeSet::new());
        self.patterns(patterns, &mut search, &mut |run, search| {
            if run.waiting_hold(search, 0)? && run.keeps(search)? {
                if search.is_murky {
                    run.undetermined("the engine may end a path at a node that it has met");
                }
                if is_used.is_some_and(|is_used| !seen.insert(run.unfolded(search, is_used))) {
                    run.undetermined("the engine may count parallel relationships once");
                }
                run.push_row(&mut found, search.row.clone())?;
            }
            Ok(())
        })?;
        Ok(found)
    }

    fn patterns(
        &mut self,
        patterns: &'q [Pattern],
        search: &mut Search<'q>,
        then: Then<'_, 'q>,
    ) -> Eval<()> {
        let Some((first, rest)) = patterns.split_first() else { return then(self, search) };
        let then: Then = &mut |run, search| run.patterns(rest, search, then);
        let earlier =
            std::mem::replace(&mut search.pattern_start, search.trail.relationships.len());
        let matched = match first.selector() {
            Some(shortest) => self.shortest(first, shortest, search, then),
            None => self.path(first, first.variable.as_deref(), search, then),
        };
        search.pattern_start = earlier;
        matched
    }

    pub(super) fn path(
        &mut self,
        pattern: &'q Pattern,
        variable: Option<&'q str>,
        search: &mut Search<'q>,
        then: Then<'_, 'q>,
    ) -> Eval<()> {
        let starts = (search.trail.nodes.len(), search.trail.relationships.len());
        self.start(&pattern.start, search, &mut |run, search| {
            run.hops(&pattern.hops, search, &mut |run, search| {
                let Some(variable) = variable else { return then(run, search) };
                let nodes = search.trail.nodes[starts.0..].to_vec();
                let relationships = search.trail.relationships[starts.1..].to_vec();
                let path = Val::Path(Rc::new(Trail { nodes, relationships }));
                run.bind(Some(variable), path, search, then)
            })
        })
    }

    /// Tries every node that a pattern could start from.
    pub(super) fn start(
        &mut self,
        node: &'q NodePattern,
        search: &mut Search<'q>,
        then: Then<'_, 'q>,
    ) -> Eval<()> {
        for id in self.candidates(node, &search.row)? {
            search.trail.nodes.push(id);
            self.at_node(node, search, then)?;
            search.trail.nodes.pop();
        }
        Ok(())
    }

    pub(super) fn candidates(&mut self, node: &NodePattern, row: &Row) -> Eval<Vec<Id>> {
        match node.variable.as_ref().and_then(|name| get(row, name)).map(|it| self.revealed(it)) {
            Some(Val::Node(id)) => Ok(vec![id]),
            Some(Val::Null) => Ok(Vec::new()),
            Some(other) => wrong_type("a node", &other),
            None => {
                let labels = node
                    .labels
                    .as_ref()
                    .filter(|_| !self.departs(Departure::LabelsAreAlternatives));
                self.note_read(|| Place::Nodes(labels.and_then(LabelExpr::required).cloned()));
                Ok(match self.lookup().zip(labels.and_then(LabelExpr::required)) {
                    Some((lookup, label)) => lookup.nodes_with(label).to_vec(),
                    None => self.graph.nodes.keys().copied().collect(),
                })
            }
        }
    }

    fn lookup(&mut self) -> Option<&mut Lookup<'q>> {
        self.lookup.as_mut().filter(|_| matches!(self.graph, Cow::Borrowed(_)))
    }

    fn hops(&mut self, hops: &'q [Hop], search: &mut Search<'q>, then: Then<'_, 'q>) -> Eval<()> {
        let Some((hop, rest)) = hops.split_first() else { return then(self, search) };
        let then: Then = &mut |run, search| {
            search.hop_ends.push(search.trail.relationships.len());
            run.at_node(&hop.node, search, &mut |run, search| run.hops(rest, search, then))?;
            search.hop_ends.pop();
            Ok(())
        };
        match &hop.segment {
            Segment::Relationship(one @ RelationshipPattern { length: None, .. }) => {
                self.step(one, search.trail.relationships.len(), search, then)
            }
            Segment::Relationship(several @ RelationshipPattern { length: Some(length), .. }) => {
                let longest = self.departs(Departure::OpenRangesEndAtThirty).then_some(30);
                let length = Range { max: length.max.or(longest), ..*length };
                self.walk(several, length, search.trail.relationships.len(), search, then)
            }
            Segment::Quantified { pattern, filter, times } => {
                self.repeat((pattern, filter.as_ref(), *times), &mut Vec::new(), search, then)
            }
        }
    }

    /// Matches a node pattern against the node that the search has reached.
    pub(super) fn at_node(
        &mut self,
        node: &'q NodePattern,
        search: &mut Search<'q>,
        then: Then<'_, 'q>,
    ) -> Eval<()> {
        self.spend(1)?;
        let id = search.here();
        self.note_read(|| Place::Element(id));
        if self.deleted.nodes.contains_key(&id) {
            self.undetermined(DELETED);
            return Ok(());
        }
        if let Some(labels) = self.resolved(node.labels.as_ref(), &mut search.row)?
            && self.has_labels(&Val::Node(id), &labels)? != Some(true)
        {
            return Ok(());
        }
        let conditions =
            Conditions { properties: node.properties.as_ref(), filter: node.filter.as_ref() };
        self.bind(node.variable.as_deref(), Val::Node(id), search, &mut |run, search| {
            run.provided(conditions, Val::Node(id), search, then)
        })
    }

    /// Follows one relationship of a pattern whose part of the trail begins at `first`.
    pub(super) fn step(
        &mut self,
        pattern: &'q RelationshipPattern,
        first: usize,
        search: &mut Search<'q>,
        then: Then<'_, 'q>,
    ) -> Eval<()> {
        let conditions =
            Conditions { properties: pattern.properties.as_ref(), filter: pattern.filter.as_ref() };
        let variable = pattern.variable.as_deref().filter(|_| pattern.length.is_none());
        let types = self.resolved(pattern.types.as_ref(), &mut search.row)?;
        let repeats = search.mode == Some(MatchMode::RepeatableElements);
        let shares = self.departs(Departure::PatternsShareRelationships);
        let start = if shares { search.pattern_start } else { 0 };
        for (id, next) in self.links(search.here(), pattern, types.as_deref())? {
            let used = search.trail.relationships[start..].split_at(first - start);
            if !repeats && !self.may_follow(id, pattern, used) {
                continue;
            }
            search.trail.relationships.push(id);
            search.trail.nodes.push(next);
            self.bind(variable, Val::Rel(id), search, &mut |run, search| {
                run.provided(conditions, Val::Rel(id), search, then)
            })?;
            search.trail.relationships.pop();
            search.trail.nodes.pop();
        }
        Ok(())
    }

    /// A MATCH uses a relationship once: in its earlier parts, or in this pattern's own.
    fn may_follow(
        &mut self,
        id: Id,
        pattern: &RelationshipPattern,
        (earlier, own): (&[Id], &[Id]),
    ) -> bool {
        if !own.contains(&id) {
            return !earlier.contains(&id) || self.departs(Departure::RelationshipReuse);
        }
        if pattern.length.is_some_and(|length| length.max == Some(length.min))
            && self.departs(Departure::FixedLengthsAreHops)
        {
            self.undetermined("the engine may use a relationship twice in a path of fixed length");
        }
        self.departs(Departure::VariableLengthWalks)
    }

    /// The relationships of a node that have the pattern's direction and type, with their far ends.
    fn links(
        &mut self,
        from: Id,
        pattern: &RelationshipPattern,
        types: Option<&LabelExpr>,
    ) -> Eval<Vec<(Id, Id)>> {
        let near = self.lookup().map(|lookup| lookup.relationships_of(from).to_vec());
        self.spend(1 + near.as_ref().map_or(self.graph.relationships.len(), Vec::len) / 8)?;
        self.note_read(|| Place::Links(from, types.and_then(LabelExpr::required).cloned()));
        let link = |each: &Relationship| {
            let next = pattern.direction.far_end(each, from)?;
            let fits = types.is_none_or(|types| types.accepts(&|name| name == each.kind, true));
            fits.then_some((each.id, next))
        };
        let links: Vec<(Id, Id)> = match near {
            Some(near) => near.into_iter().filter_map(link).collect(),
            None => self.graph.relationships.values().filter_map(|each| link(each)).collect(),
        };
        let loops_twice =
            pattern.direction == Direction::Either && self.departs(Departure::LoopsMatchTwice);
        let times = |next: Id| 1 + usize::from(loops_twice && next == from);
        Ok(links.into_iter().flat_map(|link| std::iter::repeat_n(link, times(link.1))).collect())
    }

    /// Follows a variable-length relationship, whose part of the trail begins at `first`.
    fn walk(
        &mut self,
        pattern: &'q RelationshipPattern,
        length: Range,
        first: usize,
        search: &mut Search<'q>,
        then: Then<'_, 'q>,
    ) -> Eval<()> {
        let (taken, was_murky) = (search.trail.relationships.len() - first, search.is_murky);
        if length.max.is_some_and(|max| max < length.min) {
            return Ok(());
        }
        if pattern.recursion != Recursion::default() {
            let nodes = search.trail.nodes[search.trail.nodes.len() - taken - 1..].to_vec();
            let walk = Trail { nodes, relationships: search.trail.relationships[first..].to_vec() };
            if !self.allows(&pattern.recursion, &walk)? {
                return Ok(());
            }
            // The manual does not say whether the ends count as repeated nodes.
            search.is_murky |= pattern.recursion.mode == RecursionMode::Acyclic
                && taken >= length.min as usize
                && !walk.nodes.iter().all_unique();
        }
        if taken >= length.min as usize {
            let passed = &search.trail.nodes[search.trail.nodes.len() - taken - 1..];
            // The engine may walk from either end.
            if self.departs(Departure::PathsEndAtRepeatedNode)
                && !(passed[1..].iter().all_unique() && passed[..taken].iter().all_unique())
            {
                search.is_murky = true;
            }
            self.bind_walked(pattern, first, search, then)?;
            search.is_murky = was_murky;
        }
        if length.max.is_some_and(|max| taken >= max as usize) {
            return Ok(());
        }
        self.step(pattern, first, search, &mut |run, search| {
            run.walk(pattern, length, first, search, then)
        })
    }

    pub(super) fn bind_walked(
        &mut self,
        pattern: &'q RelationshipPattern,
        first: usize,
        search: &mut Search<'q>,
        then: Then<'_, 'q>,
    ) -> Eval<()> {
        let Some(variable) = &pattern.variable else { return then(self, search) };
        let mut walked = search.trail.relationships[first..].iter().copied().map(Val::Rel);
        let value = match pattern.length {
            Some(_) if self.departs(Departure::VariableLengthBindsPath) => {
                Val::list(walked).doubted(Doubt::Choice("the engine binds a path, not a list"))
            }
            Some(_) => Val::list(walked),
            None => walked.next().unwrap_or(Val::Null),
        };
        self.bind(Some(variable), value, search, then)
    }

    /// Matches a quantified pattern. `rounds` holds the variables of each repetition so far.
    fn repeat(
        &mut self,
        group: (&'q Pattern, Option<&'q Expr>, Range),
        rounds: &mut Vec<Row<'q>>,
        search: &mut Search<'q>,
        then: Then<'_, 'q>,
    ) -> Eval<()> {
        let (pattern, filter, times) = group;
        let (outer, waiting) = (search.row.len(), search.waiting.len());
        if rounds.len() >= times.min as usize {
            pattern.variables(&mut |name, _| {
                let values = rounds.iter().filter_map(|round| get(round, name).cloned());
                search.row.push((name, Val::list(values)));
            });
            then(self, search)?;
            search.row.truncate(outer);
        }
        if times.max.is_some_and(|max| rounds.len() >= max as usize) {
            return Ok(());
        }
        let after_round: Then = &mut |run, search| {
            let round = search.row.split_off(outer);
            search.waiting[waiting..].iter_mut().for_each(|(.., own)| own.clone_from(&round));
            rounds.push(round);
            run.repeat(group, rounds, search, then)?;
            search.row.extend(rounds.pop().unwrap_or_default());
            Ok(())
        };
        self.at_node(&pattern.start, search, &mut |run, search| {
            run.hops(&pattern.hops, search, &mut |run, search| {
                run.provided(
                    Conditions { properties: None, filter },
                    Val::Null,
                    search,
                    after_round,
                )
            })
        })
    }

    /// Gives a variable its value or, if it has one, goes on only if it is this one.
    fn bind(
        &mut self,
        variable: Option<&'q str>,
        value: Val,
        search: &mut Search<'q>,
        then: Then<'_, 'q>,
    ) -> Eval<()> {
        let Some(variable) = variable else { return then(self, search) };
        match get(&search.row, variable).map(|bound| self.revealed(bound)) {
            None => {
                search.row.push((variable, value));
                then(self, search)?;
                search.row.pop();
                Ok(())
            }
            Some(bound) if !bound.is(value.type_of()) => wrong_type("a graph element", &bound),
            Some(bound) => {
                if !bound.is_certain() {
                    self.undetermined(super::expr::POSITION);
                }
                if identical(&bound, &value) { then(self, search) } else { Ok(()) }
            }
        }
    }

    /// Goes on if the conditions hold of `element`, or cannot be tested yet.
    fn provided(
        &mut self,
        conditions: Conditions<'q>,
        element: Val,
        search: &mut Search<'q>,
        then: Then<'_, 'q>,
    ) -> Eval<()> {
        if self.depth >= DEEPEST {
            return Err(EvalError::Budget);
        }
        let mut exprs = conditions.properties.into_iter().chain(conditions.filter);
        let waits = exprs.any(|expr| expr.mentions(|name| search.awaits(name)));
        if waits {
            search.waiting.push((conditions, element, Row::new()));
        } else if !self.hold(conditions, &element, &mut search.row)? {
            return Ok(());
        }
        self.depth += 1;
        let result = then(self, search);
        self.depth -= 1;
        search.waiting.truncate(search.waiting.len() - usize::from(waits));
        result
    }

    pub(super) fn waiting_hold(&mut self, search: &Search<'q>, first: usize) -> Eval<bool> {
        for (conditions, element, own) in &search.waiting[first..] {
            if !self.hold(*conditions, element, &mut [&search.row[..], own].concat())? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn hold(&mut self, conditions: Conditions<'q>, element: &Val, row: &mut Row<'q>) -> Eval<bool> {
        if let Some(Expr::Map(entries)) = conditions.properties {
            for (key, wanted) in entries {
                let (actual, wanted) = (self.property(element, key)?, self.eval(wanted, row)?);
                if self.equal(&actual, &wanted) != Some(true) {
                    return Ok(false);
                }
            }
        }
        self.passes(conditions.filter, row)
    }
}
