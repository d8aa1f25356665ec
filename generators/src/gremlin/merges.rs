//! Upserts. A search takes most of its entries from an element of the graph, so it often matches.

use gdbfuzz_graph::KEY;
use gdbfuzz_gremlin::ast::*;
use gdbfuzz_gremlin::{Element, Feature, Graph, Scalar};

use super::ends::{ENDS, bind_ends};
use super::graphs::next_number;
use super::{Schema, W};
use crate::Random;

pub(super) fn vertex(random: &mut Random, schema: &Schema, graph: &Graph) -> Option<Script> {
    let (_, model) = *random.choose(&Vec::from_iter(graph.of(Entity::Node)))?;
    Some(merging(random, schema, graph, model, Vec::new()).into())
}

pub(super) fn edge(random: &mut Random, schema: &Schema, graph: &Graph) -> Option<Script> {
    let (_, model) = *random.choose(&Vec::from_iter(graph.of(Entity::Relationship)))?;
    let (mut out, mut into) = model.ends?;
    if random.chance(W::MergeAgainstTheEdge) {
        (out, into) = (into, out);
    }
    let (mut lines, mut ends) = (bind_ends(graph, [out, into])?, Vec::new());
    for (variable, direction) in ENDS.into_iter().zip([Direction::Out, Direction::In]) {
        let as_id = random.chance(W::IdRatherThanElement);
        let operand = if as_id { Operand::IdOf } else { Operand::Variable };
        ends.push(Entry::End(direction, operand(variable.into())));
    }
    lines.push(merging(random, schema, graph, model, ends));
    Some(Script { lines })
}

fn merging(
    random: &mut Random,
    schema: &Schema,
    graph: &Graph,
    model: &Element,
    ends: Vec<Entry>,
) -> Line {
    let entity = model.entity();
    let mut whole = ends;
    whole.push(Entry::Label(model.label.clone()));
    let mut search = whole.clone();
    search.retain(|_| random.chance(W::MergeByLabelOrEnd));
    let count = random.count(usize::from(search.is_empty()), 2);
    let own = random.some(&Vec::from_iter(model.properties.iter()), count);
    let own = own.into_iter().map(|(key, value)| Entry::Property(key.clone(), value.clone()));
    add_new(&mut search, own);
    if random.chance(W::MergeByOtherValue) {
        add_new(&mut search, some_properties(random, schema, entity).into_iter().take(1));
    }

    // A new element has its ends, a label and a number, from the search or else from here.
    let mut created = search.clone();
    add_new(&mut created, whole.into_iter().chain([new_number(graph, entity)]));
    if random.chance(W::MergeSetsOnCreate) {
        add_new(&mut created, some_properties(random, schema, entity));
    }
    let on_create = Some(created.split_off(search.len())).filter(|further| !further.is_empty());
    let on_match =
        random.chance(W::MergeSetsOnMatch).then(|| some_properties(random, schema, entity));

    // What several matches have written cannot be read in the same traversal.
    let (shown, feature) = match on_match {
        Some(_) => (Plain::Count.into(), Feature::Count),
        None => (Step::Values(vec![KEY.into()]), Feature::Values),
    };
    let merge = Step::Merge(Merge { entity, search, on_create, on_match }.into());
    if !schema.has(feature) {
        return Line::iterated(vec![merge]);
    }
    Line::Run(Run { steps: vec![merge, shown], ending: Some(Ending::ToList), ..Run::default() })
}

pub(super) fn new_number(graph: &Graph, entity: Entity) -> Entry {
    Entry::Property(KEY.into(), Scalar::Integer(next_number(graph, entity)))
}

/// Adds those whose key the map lacks.
fn add_new(map: &mut Vec<Entry>, entries: impl IntoIterator<Item = Entry>) {
    for entry in entries {
        if !map.iter().any(|old| old.has_key_of(&entry)) {
            map.push(entry);
        }
    }
}

/// A map names no cardinality, so it takes a key with several values only if that is declared.
fn some_properties(random: &mut Random, schema: &Schema, entity: Entity) -> Vec<Entry> {
    let keys =
        if schema.has(Feature::Schema) { schema.keys_of(entity) } else { schema.single_keys() };
    let count = random.count(1, 2);
    let keys = random.some(&keys, count).into_iter();
    keys.map(|key| Entry::Property(key.name.clone(), random.pick(&key.pool))).collect()
}
