//! Small parts of a large graph, in which a statement's fault is likely to show.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use gdbfuzz_graph::{Graph, Id, Properties, Relationship, Row, Value};
use itertools::Itertools;

/// The number of nodes in each slice.
const SIZES: [usize; 4] = [8, 40, 200, 800];
/// A slice has at most so many relationships for each node.
const DENSITY: usize = 3;

/// What a statement and its wrong rows say about where to look.
pub struct Clues<'a> {
    pub values: BTreeSet<Value>,
    /// Whether the statement has this label, type or key.
    pub names: &'a dyn Fn(&str) -> bool,
}

impl Clues<'_> {
    pub fn add_rows(&mut self, rows: &[Row]) {
        rows.iter().flatten().for_each(|value| self.add(value));
    }

    pub fn add(&mut self, value: &Value) {
        match value {
            Value::List(items) => items.iter().for_each(|item| self.add(item)),
            Value::Map(entries) => entries.values().for_each(|item| self.add(item)),
            Value::Node(node) => node.properties.values().for_each(|item| self.add(item)),
            Value::Relationship(it) => it.properties.values().for_each(|item| self.add(item)),
            Value::Path(path) => {
                path.nodes.iter().for_each(|it| self.add(&Value::Node(it.clone())))
            }
            scalar => drop(self.values.insert(scalar.clone())),
        }
    }
}

/// Slices of growing size. With `drops_keys`, each is tried first with only the named properties.
pub fn of(graph: &Graph, clues: &Clues, drops_keys: bool) -> Vec<Graph> {
    let kinds = graph.relationships.values().map(|it| &it.kind).unique();
    let named_kinds: BTreeSet<&String> = kinds.filter(|kind| (clues.names)(kind)).collect();
    let mut links: HashMap<Id, Vec<&Arc<Relationship>>> = HashMap::new();
    for link in graph.relationships.values() {
        if named_kinds.is_empty() || named_kinds.contains(&link.kind) {
            links.entry(link.start).or_default().push(link);
            links.entry(link.end).or_default().push(link);
        }
    }
    let seeds = seeds(graph, clues);
    let mut slices = Vec::new();
    for size in SIZES {
        let nodes = surroundings(&seeds, &links, size);
        let chosen: BTreeSet<Id> = nodes.iter().copied().collect();
        let between = (nodes.iter().filter_map(|node| links.get(node)).flatten())
            .filter(|link| chosen.contains(&link.start) && chosen.contains(&link.end));
        let mut slice = Graph::default();
        slice.nodes =
            chosen.iter().filter_map(|id| Some((*id, graph.nodes.get(id)?.clone()))).collect();
        let between = between.unique_by(|link| link.id).take(DENSITY * size);
        slice.relationships = between.map(|link| (link.id, Arc::clone(link))).collect();
        if drops_keys {
            slices.push(with_named_keys(slice.clone(), clues));
        }
        slices.push(slice);
    }
    slices.dedup();
    slices
}

/// The nodes with the rarest of the values first, and last those that only have a named label.
fn seeds(graph: &Graph, clues: &Clues) -> Vec<Id> {
    let of_nodes = graph.nodes.values().map(|node| (node.id, &node.properties));
    let of_links = graph.relationships.values().map(|link| (link.start, &link.properties));
    let mut holders: BTreeMap<(&String, &Value), Vec<Id>> = BTreeMap::new();
    for (node, properties) in of_nodes.chain(of_links) {
        for entry in properties.iter().filter(|(_, value)| clues.values.contains(value)) {
            holders.entry(entry).or_default().push(node);
        }
    }
    let labels = graph.nodes.values().flat_map(|node| &node.labels).unique();
    let named: BTreeSet<&String> = labels.filter(|label| (clues.names)(label)).collect();
    let is_named = |id: &Id| {
        let labels = graph.nodes.get(id).into_iter().flat_map(|node| &node.labels);
        named.is_empty() || labels.into_iter().any(|label| named.contains(label))
    };
    let by_value = (holders.into_iter())
        .sorted_by_key(|((key, _), nodes)| (!(clues.names)(key), nodes.len()))
        .flat_map(|(_, nodes)| nodes);
    let (likely, unlikely): (Vec<Id>, Vec<Id>) = by_value.partition(is_named);
    let by_label = graph.nodes.keys().copied().filter(is_named);
    likely.into_iter().chain(unlikely).chain(by_label).unique().collect()
}

/// Searches breadth first from a few seeds, and from further ones when those lead nowhere.
fn surroundings(
    seeds: &[Id],
    links: &HashMap<Id, Vec<&Arc<Relationship>>>,
    size: usize,
) -> Vec<Id> {
    let (first, later) = seeds.split_at(seeds.len().min(size.isqrt()));
    let (mut queue, mut later) =
        (VecDeque::from_iter(first.iter().copied()), later.iter().copied());
    let (mut nodes, mut seen) = (Vec::new(), BTreeSet::new());
    while nodes.len() < size
        && let Some(node) = queue.pop_front().or_else(|| later.next())
    {
        if seen.insert(node) {
            nodes.push(node);
            // One hub must not fill the slice.
            let own = links.get(&node).into_iter().flatten().take(size / 4);
            queue.extend(own.map(|link| if link.start == node { link.end } else { link.start }));
        }
    }
    nodes
}

fn with_named_keys(mut graph: Graph, clues: &Clues) -> Graph {
    let keep = |properties: &mut Properties| properties.retain(|key, _| (clues.names)(key));
    graph.nodes.values_mut().for_each(|node| keep(&mut Arc::make_mut(node).properties));
    graph.relationships.values_mut().for_each(|link| keep(&mut Arc::make_mut(link).properties));
    graph
}
