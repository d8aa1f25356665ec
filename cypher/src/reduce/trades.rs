//! Changes that make the subject plainer at the price of more data. Without them, one fault would
//! be a finding for each way in which a query can come by its rows.

use gdbfuzz_graph::{Graph, Value};

use super::script::{Line, Script, TableLine, store_suggested_by};
use crate::ast::*;
use crate::{Options, evaluate, load, shrink, validate};

pub fn plainer_subjects<'a>(script: &Script<'a>) -> Vec<Script<'a>> {
    let on_data = smallest_graphs(script).into_iter().map(|graph| matching_on(script, &graph));
    let others = [with_create_in_setup(script), directed(script), with_lines_spelt_out(script)];
    others.into_iter().chain(on_data).flatten().collect()
}

/// One node and one relationship or, where tables are declared, a node of each.
fn smallest_graphs(script: &Script) -> Vec<Graph> {
    let lone = |labels, properties| {
        let mut graph = Graph::default();
        graph.add_node(labels, properties);
        graph
    };
    if script.dialect.declares_tables() {
        let of_table = |line: &Line| {
            let Line::Table(TableLine { table, .. }) = line else { return None };
            let key = (table.primary_key()?.into(), 1.into());
            Some(lone([table.name.clone()].into(), [key].into()))
        };
        return script.lines.iter().filter_map(of_table).collect();
    }
    let mut hop = Graph::default();
    let [start, end] = [(); 2].map(|()| hop.add_node(Default::default(), Default::default()).id);
    hop.add_relationship(start, "T".into(), end, Default::default());
    vec![lone(Default::default(), Default::default()), hop]
}

/// A file may only be a source of values, which an UNWIND can list.
fn with_lines_spelt_out<'a>(script: &Script<'a>) -> Option<Script<'a>> {
    let (Line::Query(line), setup) = script.lines.split_last()? else { return None };
    let mut query = line.query.clone();
    query.walk_mut(|part| {
        if let PartMut::Clause(clause) = part
            && let Clause::LoadCsv { variable, .. } = clause.clone()
            && let listing =
                Query::of(vec![clause.clone(), Clause::returning([Expr::variable(&variable)])])
            && let store = store_suggested_by(setup, script.dialect)
            && let Ok(answer) =
                evaluate(&listing, &store, &line.parameters, script.dialect, Options::default())
        {
            let list = Expr::of(Value::list(answer.table.rows.into_iter().flatten()));
            *clause = Clause::Unwind { list, variable };
        }
    });
    (query != line.query).then(|| script.with_line(script.subject_at(), line.with_query(query)))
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
    let (subject @ Line::Query(line), tables) = script.lines.split_last()? else { return None };
    if !tables.iter().all(|line| matches!(line, Line::Table(_))) {
        return None;
    }
    let mut query = line.query.clone();
    match query.branches.first_mut()?.first_mut()? {
        Clause::Match(first) if first.optional => first.optional = false,
        first @ Clause::With { .. } => *first = Clause::matching([Pattern::default()], None),
        _ => return None,
    }
    validate(&query).ok()?;
    let creating = Line::of_query(load::literal(graph)?, subject.sent()?);
    Some(Script {
        lines: [tables, &[creating, line.with_query(query)]].concat(),
        dialect: script.dialect,
    })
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
