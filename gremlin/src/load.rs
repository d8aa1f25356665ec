//! The scripts that make a given graph or schema.

use std::collections::{BTreeMap, BTreeSet};

use gdbfuzz_graph::KEY;

use crate::ast::*;
use crate::{Cardinalities, Element, Graph, Properties, Schema};

/// Each element gets a line of its own, since Groovy overflows its stack on one long chain.
pub fn graph(graph: &Graph, cardinalities: &Cardinalities) -> Option<Script> {
    let joined: BTreeSet<_> =
        graph.elements.values().flat_map(|it| it.ends).flat_map(<[_; 2]>::from).collect();
    let variables: BTreeMap<_, _> =
        joined.into_iter().zip(1..).map(|(id, at)| (id, format!("v{at}"))).collect();
    let end = |id| variables.get(&id).cloned().map(End::Variable);
    let elements = graph.of(Entity::Node).chain(graph.of(Entity::Relationship));
    let lines = elements.map(|(id, Element { label, properties, ends })| {
        let label = label.clone();
        let made = match *ends {
            None => Step::AddVertex(Some(label).filter(|label| label != Element::DEFAULT_LABEL)),
            Some((from, to)) => Step::AddEdge { label, from: end(from), to: end(to) },
        };
        let steps = with_properties(vec![made], properties, cardinalities);
        match variables.get(&id) {
            Some(variable) => Line::bound(variable, steps, Ending::Next),
            None => Line::iterated(steps),
        }
    });
    Some(Script { lines: lines.collect() }).filter(|script| !script.lines.is_empty())
}

pub fn with_properties(
    mut steps: Traversal,
    properties: &Properties,
    cardinalities: &Cardinalities,
) -> Traversal {
    for (key, value) in properties.iter() {
        steps.push(Step::Property(key.clone(), value.clone(), cardinalities.get(key).copied()));
    }
    steps
}

/// The keys of a database, and the labels that have an index or a multiplicity.
pub fn declarations(schema: &Schema) -> Vec<Change> {
    let indexed = schema.indexes.iter().filter_map(|it| Some((it.entity, it.only.clone()?)));
    let limited = schema.multiplicities.keys().map(|label| (Entity::Relationship, label.clone()));
    let labels = BTreeSet::from_iter(indexed.chain(limited)).into_iter();
    let labels = labels.map(|(entity, label)| match entity {
        Entity::Node => Change::VertexLabel(label),
        Entity::Relationship => Change::EdgeLabel(label.clone(), schema.multiplicity(&label)),
    });
    let keys =
        schema.keys.iter().map(|(key, of)| Change::Key(key.clone(), *of, schema.cardinality(key)));
    labels.chain(keys).collect()
}

/// An index that is made together with its keys is in use at once.
pub fn schema(mut changes: Vec<Change>, indexes: &[Index]) -> Option<Script> {
    changes.extend(indexes.iter().cloned().map(Change::Index));
    (!changes.is_empty()).then(|| Line::Manage(changes).into())
}

/// Finds the element by its number, or else it and all that look like it.
pub fn selector(element: &Element) -> Traversal {
    let mut steps = vec![Step::scan(element.entity())];
    match element.properties.get(KEY) {
        Some(number) => steps.push(Step::has(KEY, number.clone())),
        None => {
            steps.push(Step::has_label(&element.label));
            steps.extend(element.properties.iter().map(|(key, it)| Step::has(key, it.clone())));
        }
    }
    steps
}
