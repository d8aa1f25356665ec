//! Reads two graphs from rows, and sorts their elements into classes of like content.

use std::collections::BTreeMap;
use std::sync::Arc;

use gdbfuzz_graph::{Node, Path, Properties, Relationship, Row, Value};
use itertools::Itertools;

use super::isomorphism::{self, Edge, Shape};
use super::{Likeness, Void};

pub struct Graphs([Elements; 2]);

/// An element's content is a row: its sorted labels or its type, and its properties.
#[derive(Default)]
struct Elements {
    nodes: Vec<Row>,
    relationships: Vec<(usize, Row, usize)>,
}

impl Graphs {
    pub fn read(left: &[Row], right: &[Row]) -> Result<Graphs, Void> {
        Ok(Graphs([Elements::read(left)?, Elements::read(right)?]))
    }

    pub fn are_same(&self, likeness: &Likeness) -> Result<bool, Void> {
        let [left, right] = &self.0;
        if left.nodes.len() != right.nodes.len()
            || left.relationships.len() != right.relationships.len()
        {
            return Ok(false);
        }
        let contents = left.contents().chain(right.contents()).collect_vec();
        let classes = classes(&contents, likeness);
        let (of_left, of_right) = classes.split_at(classes.len() / 2);
        let same = isomorphism::exists(&left.shape(of_left), &right.shape(of_right), likeness);
        if !same && likeness.is_exhausted() { Err(Void::Budget) } else { Ok(same) }
    }

    /// Each graph as rows without ids: its nodes, and each relationship with its two ends.
    pub fn pictures(&self) -> [Vec<Row>; 2] {
        self.0.each_ref().map(Elements::picture)
    }
}

impl Elements {
    fn read(rows: &[Row]) -> Result<Elements, Void> {
        let rows: Vec<&[Value; 4]> = (rows.iter().map(|row| row.as_slice().try_into()))
            .try_collect()
            .map_err(|_| Void::MissingColumn)?;
        let mut elements = Elements::default();
        let mut by_id = BTreeMap::new();
        for [id, labels, properties, _] in rows.iter().filter(|row| row[3].is_null()) {
            let labels = match labels {
                Value::List(labels) => Value::list(labels.iter().cloned().sorted()),
                other => other.clone(),
            };
            by_id.insert(id, elements.nodes.len());
            elements.nodes.push(vec![labels, properties.clone()]);
        }
        for [start, kind, properties, end] in rows.iter().filter(|row| !row[3].is_null()) {
            // A faulty engine may list a relationship whose node is gone.
            let [start, end] = [start, end].map(|id| {
                *by_id.entry(id).or_insert_with(|| {
                    elements.nodes.push(vec![Value::list(["missing node".into()]), Value::Null]);
                    elements.nodes.len() - 1
                })
            });
            elements.relationships.push((start, vec![kind.clone(), properties.clone()], end));
        }
        Ok(elements)
    }

    fn contents(&self) -> impl Iterator<Item = &Row> {
        self.nodes.iter().chain(self.relationships.iter().map(|(_, content, _)| content))
    }

    fn shape(&self, classes: &[usize]) -> Shape {
        let (of_nodes, of_relationships) = classes.split_at(self.nodes.len());
        let mut edges = vec![Vec::new(); self.nodes.len()];
        for (&(start, _, end), &class) in self.relationships.iter().zip(of_relationships) {
            edges[start].push(Edge { neighbour: end, class, outgoing: true });
            edges[end].push(Edge { neighbour: start, class, outgoing: false });
        }
        edges.iter_mut().for_each(|edges| edges.sort_unstable());
        Shape { classes: of_nodes.to_vec(), edges }
    }

    fn picture(&self) -> Vec<Row> {
        let node = |(content, id): (&Row, i64)| {
            let labels = match &content[0] {
                Value::List(labels) => labels.iter().map(name).collect(),
                other => [name(other)].into(),
            };
            Arc::new(Node { id, labels, properties: properties(&content[1]) })
        };
        let nodes = self.nodes.iter().zip(0..).map(node).collect_vec();
        let paths = self.relationships.iter().map(|(start, content, end)| {
            let (start, end) = (nodes[*start].clone(), nodes[*end].clone());
            let relationship = Relationship {
                id: 0,
                kind: name(&content[0]),
                start: start.id,
                end: end.id,
                properties: properties(&content[1]),
            };
            let path = Path { nodes: vec![start, end], relationships: vec![relationship.into()] };
            Value::Path(path.into())
        });
        nodes.iter().cloned().map(Value::Node).chain(paths).map(|value| vec![value]).collect()
    }
}

fn name(value: &Value) -> String {
    match value {
        Value::String(name) => name.to_string(),
        other => other.to_string(),
    }
}

fn properties(value: &Value) -> Properties {
    match value {
        Value::Map(entries) => Properties::clone(entries),
        Value::Node(node) => node.properties.clone(),
        Value::Relationship(relationship) => relationship.properties.clone(),
        _ => Properties::new(),
    }
}

/// A class for each content, of which the first half are the left graph's. Under a tolerance, a
/// class that one graph has more of takes in everything that it is linked to by likeness.
fn classes(contents: &[&Row], likeness: &Likeness) -> Vec<usize> {
    let mut numbers = BTreeMap::new();
    let mut examples: Vec<(&Row, i64)> = Vec::new();
    let mut exact = Vec::new();
    for (place, content) in contents.iter().enumerate() {
        let class = *numbers.entry(likeness.canonical_row(content)).or_insert_with(|| {
            examples.push((content, 0));
            examples.len() - 1
        });
        examples[class].1 += if place < contents.len() / 2 { 1 } else { -1 };
        exact.push(class);
    }
    if !likeness.is_tolerant() {
        return exact;
    }
    let mut merged: Vec<Option<usize>> = vec![None; examples.len()];
    for root in examples.iter().positions(|(_, surplus)| *surplus != 0) {
        if merged[root].is_some() {
            continue;
        }
        merged[root] = Some(root);
        let mut pending = vec![root];
        while let Some(class) = pending.pop().filter(|_| !likeness.is_exhausted()) {
            for (other, (example, _)) in examples.iter().enumerate() {
                if merged[other].is_none() && likeness.rows(examples[class].0, example) {
                    merged[other] = Some(root);
                    pending.push(other);
                }
            }
        }
    }
    exact.into_iter().map(|class| merged[class].unwrap_or(class)).collect()
}
