//! The indexes that the index oracle tries out on a traversal.

use gdbfuzz_gremlin::ast::*;
use gdbfuzz_gremlin::{Dialect, Gremlin, Store, Type, features_of_index};
use itertools::Itertools;

use crate::draft::Subject;

/// The indexes that the dialect has, the database lacks, and the traversal might use.
pub fn new_indexes(subject: Subject<Gremlin>) -> Option<Vec<Index>> {
    let (steps, store, dialect) = (subject.steps()?, subject.store?, subject.dialect());
    let name = (1..)
        .map(|number| format!("trial{number}"))
        .find(|it| !store.schema.has_index_named(it))?;
    let all = [for_scan(steps, store, dialect), for_hops(steps, store), unique(steps, store)];
    let mut indexes = Vec::new();
    for index in all.into_iter().flatten() {
        let is_like = |old: &Index| index == Index { name: String::new(), ..old.clone() };
        let label = index.only.clone().map(|label| (index.entity, label));
        if !index.keys.is_empty()
            && features_of_index(&index).all(|feature| dialect.has(feature))
            && store.schema.can_sort_edges_for(&index)
            && label.is_none_or(|label| store.schema.labels.contains(&label))
            && !store.schema.indexes.iter().chain(&indexes).any(is_like)
        {
            indexes.push(Index { name: name.clone(), ..index });
        }
    }
    Some(indexes)
}

/// Those on the keys that are tested straight after the first step.
fn for_scan(steps: &[Step], store: &Store, dialect: &Dialect) -> Vec<Index> {
    let [Step::Scan(entity, _), rest @ ..] = steps else { return Vec::new() };
    let filters = Vec::from_iter(rest.iter().take_while(|step| step.is_filter()).cloned());
    let keys = keys_in(filters.clone(), store);
    let mut indexes = Vec::new();
    if let Some(mixed) = &dialect.mixed_indexes {
        for mapping in [Mapping::String, Mapping::Text] {
            let typed = keys.iter().map(|key| (key, store.schema.keys[key]));
            let held = typed.filter(|(_, of)| mixed.types.contains(of));
            indexes.push(Index {
                keys: held
                    .map(|(key, of)| (key.clone(), (of == Type::String).then_some(mapping)))
                    .collect(),
                backend: Some(mixed.backend.clone()),
                ..Index::composite("", *entity, [])
            });
        }
    }
    for count in [1, keys.len()] {
        indexes.push(Index::composite("", *entity, keys.iter().take(count).cloned()));
    }
    if let Some(label) = Script::of(filters).names(Name::Label).first() {
        let for_label = |index: &Index| Index { only: Some(label.clone()), ..index.clone() };
        indexes.extend(
            [indexes.first(), indexes.last()].map(|it| it.map(for_label)).into_iter().flatten(),
        );
    }
    indexes
}

/// Those on the keys by which the edges of a hop are tested or sorted.
fn for_hops(steps: &[Step], store: &Store) -> Vec<Index> {
    let mut indexes = Vec::new();
    each_traversal(&mut steps.to_vec(), &mut |steps| {
        for (at, step) in steps.iter().enumerate() {
            let Step::Hop(hop, labels) = step else { continue };
            let Some(label) = labels.first().filter(|_| hop.gives_edges()) else { continue };
            let on_edges = steps[at + 1..].iter().take_while(|step| !step.moves());
            let mut keys = keys_in(on_edges.cloned().collect(), store);
            keys.retain(|key| !store.schema.takes_several(key));
            keys.truncate(2);
            for (direction, descending) in
                [hop.direction(), Direction::Both].into_iter().cartesian_product([false, true])
            {
                let order = EdgeOrder { direction, descending };
                indexes.push(Index::vertex_centric("", label, keys.clone(), order));
            }
        }
    });
    indexes
}

/// Those that the data allows, on the last key that is tested for one value.
fn unique(steps: &[Step], store: &Store) -> Vec<Index> {
    let is_equality =
        |step: &&Step| matches!(step, Step::Has(Key::Name(_), Predicate::Test(Test::Eq, _)));
    let equalities = all_steps(steps).into_iter().filter(is_equality).cloned().collect();
    let key = keys_in(equalities, store).into_iter().rfind(|key| !store.schema.takes_several(key));
    let labels = store.schema.labels.iter().filter(|(entity, _)| *entity == Entity::Node);
    let scopes = [None].into_iter().chain(labels.map(|(_, label)| Some(label.clone())));
    let index =
        |only| Index { only, unique: true, ..Index::composite("", Entity::Node, key.clone()) };
    scopes.map(index).filter(|index| store.graph.duplicates_in(index).is_empty()).collect()
}

/// The keys that the steps name and the database has.
fn keys_in(steps: Traversal, store: &Store) -> Vec<String> {
    let keys = Script::of(steps).names(Name::Key).into_iter().unique();
    keys.filter(|key| store.schema.keys.contains_key(key)).collect()
}
