//! Changes that make the subject plainer at the price of more data. Without them, one fault would
//! be a finding for each way in which a query can come by its rows.

use gdbfuzz_graph::Graph;

use super::script::{Line, Script, store_suggested_by};
use crate::ast::*;
use crate::load;
use crate::{shrink, validate};

pub fn plainer_subjects<'a>(script: &Script<'a>) -> Vec<Script<'a>> {
    let (mut node, mut hop) = (Graph::default(), Graph::default());
    node.add_node(Default::default(), Default::default());
    let [start, end] = [(); 2].map(|()| hop.add_node(Default::default(), Default::default()).id);
    hop.add_relationship(start, "T".into(), end, Default::default());
    let on_data = [node, hop].map(|graph| matching_on(script, &graph));
    [with_create_in_setup(script), directed(script)].into_iter().chain(on_data).flatten().collect()
}

/// A subject that begins with a CREATE may only need what that makes, and can match it instead.
fn with_create_in_setup<'a>(script: &Script<'a>) -> Option<Script<'a>> {
    let subject @ Line::Query(line) = script.lines.last()? else { return None };
    let [clauses] = line.query.branches.as_slice() else { return None };
    let [create @ Clause::Create(patterns), rest @ ..] = clauses.as_slice() else { return None };
    let matching = Clause::Match(Match { patterns: patterns.clone(), ..Match::default() });
    let reading = Query::of([&[matching], rest].concat());
    validate(&reading).ok()?;
    let creating = shrink::inline_parameters(&Query::of(vec![create.clone()]), &line.parameters);
    let mut script =
        script.with_line(script.subject_at(), Line::of_query(creating, subject.sent()?));
    script.lines.push(line.with_query(reading));
    Some(script)
}

/// On an empty graph, a subject may begin with OPTIONAL MATCH or WITH only to get a row.
fn matching_on<'a>(script: &Script<'a>, graph: &Graph) -> Option<Script<'a>> {
    let [subject @ Line::Query(line)] = script.lines.as_slice() else { return None };
    let mut query = line.query.clone();
    match query.branches.first_mut()?.first_mut()? {
        Clause::Match(first) if first.optional => first.optional = false,
        first @ Clause::With { .. } => *first = Clause::matching([Pattern::default()], None),
        _ => return None,
    }
    validate(&query).ok()?;
    let creating = Line::of_query(load::literal(graph)?, subject.sent()?);
    Some(Script { lines: vec![creating, line.with_query(query)], dialect: script.dialect })
}

/// An undirected hop may only serve to go both ways, which a directed one does if every
/// relationship has a twin that points back.
fn directed<'a>(script: &Script<'a>) -> Option<Script<'a>> {
    let (Line::Query(line), setup) = script.lines.split_last()? else { return None };
    let mut query = line.query.clone();
    query.walk_mut(|part| match part {
        PartMut::Relationship(link) if link.direction == Direction::Either => {
            link.direction = Direction::Right
        }
        _ => {}
    });
    if query == line.query {
        return None;
    }
    let at = setup.iter().position(|it| matches!(it, Line::Query(it) if it.is_literal_graph()))?;
    let mut graph = store_suggested_by(&setup[..=at], script.dialect).graph;
    for link in graph.relationships.clone().values().filter(|link| link.start != link.end) {
        graph.add_relationship(link.end, link.kind.clone(), link.start, link.properties.clone());
    }
    let creating = Line::of_query(load::literal(&graph)?, setup[at].sent()?);
    Some(script.with_line(at, creating).with_line(script.subject_at(), line.with_query(query)))
}
