//! Smaller setups, made from the graph that the evaluator says they leave.

use std::collections::BTreeSet;
use std::sync::Arc;

use gdbfuzz_case::Step;
use gdbfuzz_graph::{Graph, Id, Properties};
use gdbfuzz_language::{LONGEST_TAIL, runs_at};

use super::script::{Line, Script, store_suggested_by};
use crate::load;

/// A loop that makes more elements than this is shorter than their list, and easier to read.
const MOST_TO_SPELL_OUT: usize = 300;
/// A history with more characters than this for each element is no such loop.
const SHORTEST_ELEMENT: usize = 40;

/// The script with all but the last `tail` steps of its setup replaced by their outcome.
pub fn flattened<'a>(script: &Script<'a>, tail: usize) -> Option<Vec<Script<'a>>> {
    let end = script.subject_at().checked_sub(tail).filter(|_| tail <= LONGEST_TAIL)?;
    let (head, tail) = script.lines.split_at(end);
    let store = store_suggested_by(head, script.dialect);
    let size = store.graph.nodes.len() + store.graph.relationships.len();
    let is_spelled_out = || {
        head.iter().filter_map(Line::sent).map(|sent| sent.to_string().len()).sum::<usize>()
            > size * SHORTEST_ELEMENT
    };
    let (tables, writes): (Vec<Line>, Vec<Line>) =
        head.iter().cloned().partition(|line| matches!(line, Line::Table(_)));
    let Some(like) = writes
        .iter()
        .find_map(Line::sent)
        .filter(|_| size <= MOST_TO_SPELL_OUT || is_spelled_out())
    else {
        return Some(Vec::new());
    };
    let data = Vec::from_iter(load::literal(&store.graph).map(|query| Line::of_query(query, like)));
    let mut indexes: Vec<_> =
        store.indexes.into_iter().map(|index| Line::of_index(index, like)).collect();
    if !indexes.is_empty() {
        indexes.push(Line::Other(Step::AwaitIndexes));
    }
    let is_copied = |name: &str| {
        tail.iter().any(|line| matches!(line, Line::Copy(line) if line.copy.file == name))
    };
    let files = head.iter().filter(|line| line.file().is_some_and(|(name, _)| is_copied(name)));
    let tail = Vec::from_iter(files.chain(tail).cloned());
    let mut orders = vec![
        [&tables[..], &indexes, &data, &tail].concat(),
        [&tables[..], &data, &indexes, &tail].concat(),
    ];
    orders.truncate(match layout(head) {
        Layout::IndexesFirst => 0,
        Layout::DataFirst => 1,
        Layout::History => 2,
    });
    Some(orders.into_iter().map(|lines| Script { lines, dialect: script.dialect }).collect())
}

#[derive(PartialEq)]
enum Layout {
    IndexesFirst,
    DataFirst,
    /// Anything but tables, files, indexes and one literal CREATE.
    History,
}

fn layout(lines: &[Line]) -> Layout {
    let (mut layout, mut has_data) = (Layout::IndexesFirst, false);
    for line in lines {
        match line {
            Line::Query(line) if line.is_literal_graph() && !has_data => has_data = true,
            Line::Index(line) if line.creates && has_data => layout = Layout::DataFirst,
            Line::Index(line) if line.creates => {}
            Line::Table(_) | Line::Other(Step::AwaitIndexes) => {}
            _ if line.file().is_some() => {}
            _ => return Layout::History,
        }
    }
    layout
}

/// The script with less in its first literal CREATE. The sites are the levels of delta debugging
/// over the nodes, then the relationships, the property keys and the labels.
pub fn smaller_graphs<'a>(script: &Script<'a>, site: usize) -> Option<Vec<Script<'a>>> {
    let setup = &script.lines[..script.subject_at()];
    let at = setup
        .iter()
        .position(|line| matches!(line, Line::Query(line) if line.is_literal_graph()))?;
    let tables = setup[..at].iter().filter(|line| matches!(line, Line::Table(_)));
    let graph =
        store_suggested_by(&Vec::from_iter(tables.chain([&setup[at]]).cloned()), script.dialect)
            .graph;
    let like = setup[at].sent()?;
    let with_graph =
        |graph: Graph| Some(script.with_line(at, Line::of_query(load::literal(&graph)?, like)));

    let mut keys = BTreeSet::new();
    change_properties(&mut graph.clone(), |properties| keys.extend(properties.keys().cloned()));
    let labels: BTreeSet<_> = graph.nodes.values().flat_map(|node| &node.labels).collect();
    let parts: [Vec<Element>; 4] = [
        graph.nodes.keys().copied().map(Element::Node).collect(),
        graph.relationships.keys().copied().map(Element::Relationship).collect(),
        keys.iter().map(Element::Key).collect(),
        labels.into_iter().map(Element::Label).collect(),
    ];
    let smaller = runs_at(&parts, site)?.into_iter().map(|run| {
        let mut graph = graph.clone();
        run.into_iter().for_each(|element| element.remove_from(&mut graph));
        graph
    });
    Some(smaller.filter_map(with_graph).collect())
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Element<'a> {
    Node(Id),
    Relationship(Id),
    Key(&'a String),
    Label(&'a String),
}

impl Element<'_> {
    fn remove_from(self, graph: &mut Graph) {
        match self {
            Element::Node(id) => graph.detach_delete(id),
            Element::Relationship(id) => drop(graph.relationships.remove(&id)),
            Element::Key(key) => {
                change_properties(graph, |properties| drop(properties.remove(key)))
            }
            Element::Label(label) => {
                for node in graph.nodes.values_mut() {
                    Arc::make_mut(node).labels.remove(label);
                }
            }
        }
    }
}

fn change_properties(graph: &mut Graph, mut change: impl FnMut(&mut Properties)) {
    graph.nodes.values_mut().for_each(|node| change(&mut Arc::make_mut(node).properties));
    graph.relationships.values_mut().for_each(|link| change(&mut Arc::make_mut(link).properties));
}
