//! Spares the evaluator a scan of a large graph at each hop.

use std::collections::HashMap;

use gdbfuzz_graph::{Graph, Id, Relationship};

/// A graph with fewer nodes and relationships than this is scanned.
const LARGE: usize = 2_000;

/// Of a graph that the statement has not changed. Each part is made when it is first asked for, and
/// lists elements in the order of a scan.
pub(super) struct Lookup<'g> {
    graph: &'g Graph,
    by_label: HashMap<String, Vec<Id>>,
    by_node: Option<HashMap<Id, Vec<&'g Relationship>>>,
}

impl<'g> Lookup<'g> {
    pub fn of(graph: &'g Graph) -> Option<Lookup<'g>> {
        let is_large = graph.nodes.len() + graph.relationships.len() >= LARGE;
        is_large.then(|| Lookup { graph, by_label: HashMap::new(), by_node: None })
    }

    pub fn nodes_with(&mut self, label: &str) -> &[Id] {
        self.by_label.entry(label.into()).or_insert_with(|| {
            let nodes = self.graph.nodes.values().filter(|node| node.labels.contains(label));
            nodes.map(|node| node.id).collect()
        })
    }

    pub fn relationships_of(&mut self, node: Id) -> &[&'g Relationship] {
        let by_node = self.by_node.get_or_insert_with(|| {
            let mut by_node: HashMap<Id, Vec<&Relationship>> = HashMap::new();
            for each in self.graph.relationships.values() {
                by_node.entry(each.start).or_default().push(each);
                if each.end != each.start {
                    by_node.entry(each.end).or_default().push(each);
                }
            }
            by_node
        });
        by_node.get(&node).map_or(&[], Vec::as_slice)
    }
}
