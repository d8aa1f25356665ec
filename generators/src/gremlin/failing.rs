//! Scripts that are meant to fail.

use gdbfuzz_gremlin::ast::*;
use gdbfuzz_gremlin::{Element, Feature, Graph, load};

use super::ends::{bind_ends, edge_between_ends};
use super::{Schema, W, history, merges};
use crate::Random;

/// No generated element has this key.
const MISSING_KEY: &str = "uq";

#[derive(Clone, Copy)]
enum Duplicate {
    Added,
    Set,
    Merged,
}

pub fn next_of_nothing() -> Script {
    let steps = vec![Step::Scan(Entity::Node, Vec::new()), Step::HasKey(MISSING_KEY.into())];
    Line::Run(Run { steps, ending: Some(Ending::Next), ..Run::default() }).into()
}

/// Adds an edge beside one whose label leaves no room for it.
pub fn surplus_edge(random: &mut Random, schema: &Schema, graph: &Graph) -> Option<Script> {
    let edges = graph.of(Entity::Relationship).map(|(_, edge)| edge);
    let limited = Vec::from_iter(edges.filter(|it| schema.multiplicities.contains_key(&it.label)));
    let edge = random.choose(&limited)?;
    let (mut out, mut into) = edge.ends?;
    let (other, _) = *random.choose(&Vec::from_iter(graph.of(Entity::Node)))?;
    if schema.multiplicity(&edge.label).allows_one(Direction::Out) {
        into = other;
    } else if schema.multiplicity(&edge.label).allows_one(Direction::In) {
        out = other;
    }
    let mut lines = bind_ends(graph, [out, into])?;
    lines.push(Line::iterated(vec![edge_between_ends(edge.label.clone())]));
    Some(Script { lines })
}

/// Gives a vertex the values that another has in a unique index. A lawful write may come first,
/// which the failure must undo.
pub fn duplicate(
    random: &mut Random,
    schema: &Schema,
    graph: &Graph,
    index: &Index,
) -> Option<Script> {
    let is_covered = |it: &&Element| index.only.as_ref().is_none_or(|only| *only == it.label);
    let covered = Vec::from_iter(graph.of(Entity::Node).map(|(_, it)| it).filter(is_covered));
    let values_of = |vertex: &Element| -> Option<Vec<_>> {
        let value =
            |(key, _): &(String, _)| Some((key.clone(), vertex.properties.get(key)?.clone()));
        index.keys.iter().map(value).collect()
    };
    let holders = Vec::from_iter(covered.iter().filter_map(|it| Some((*it, values_of(it)?))));
    let (holder, values) = random.choose(&holders)?;
    let others = Vec::from_iter(covered.iter().copied().filter(|other| other != holder));
    let label = index.only.clone().unwrap_or_else(|| schema.label(random, Entity::Node));

    let setting = values.iter().map(|(key, value)| Step::property(key, value.clone()));
    let steps = match random.among([
        (true, W::AddDuplicate, Duplicate::Added),
        (!others.is_empty(), W::SetDuplicate, Duplicate::Set),
        (schema.has(Feature::Merge), W::MergeDuplicate, Duplicate::Merged),
    ])? {
        Duplicate::Added => [Step::AddVertex(Some(label))].into_iter().chain(setting).collect(),
        Duplicate::Set => load::selector(random.pick(&others)).into_iter().chain(setting).collect(),
        Duplicate::Merged => {
            let search = vec![Entry::Label(label), merges::new_number(graph, Entity::Node)];
            let entries = values.iter().cloned().map(|(key, value)| Entry::Property(key, value));
            let (entity, on_create) = (Entity::Node, Some(entries.collect()));
            vec![Step::Merge(Merge { entity, search, on_create, on_match: None }.into())]
        }
    };
    let first =
        random.chance(W::WriteBeforeDuplicate).then(|| history::update(random, schema, graph));
    let mut script = first.flatten().unwrap_or_default();
    script.lines.push(Line::iterated(steps));
    Some(script)
}
