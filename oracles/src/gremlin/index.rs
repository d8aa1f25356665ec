//! A traversal gives the same results with and without an index, whether that was made before or
//! after the data, and after it is reindexed or disabled.
//!
//! An index is asked only once it is committed, filled and enabled, so a wait follows each change.
//! A unique index changes what writes do, and is left alone. The evaluator declines the full-text
//! searches that depend on how an index splits words.

use gdbfuzz_case::Step::AwaitIndexes;
use gdbfuzz_generators::Form;
use gdbfuzz_generators::gremlin::load;
use gdbfuzz_gremlin::ast::*;
use gdbfuzz_gremlin::{Feature, Type};
use itertools::Itertools;

use super::oracle::{Oracle, Rule, Sites};
use super::support::draft::{Draft, Subject};
use crate::oracle::Stage;

const CHOICES: Sites = Sites::Choices(4);

pub const ORACLE: Oracle = Oracle {
    name: "index",
    summary: "The same results with and without indexes, and after one is reindexed or disabled",
    uses_evaluator: false,
    form: Form::Indexable,
    stage: Stage::ChangesIndexes,
    rules: &[
        Rule::new("after-data", CHOICES, after_data),
        Rule::new("before-data", CHOICES, before_data),
        Rule::new("without", Sites::Whole, without_indexes),
        Rule::new("disabled", CHOICES, |draft, site| updated(draft, site, Action::DisableIndex)),
        Rule::new("reindexed", CHOICES, |draft, site| updated(draft, site, Action::Reindex)),
    ],
};

fn after_data(draft: &mut Draft, site: usize) -> Option<()> {
    let index = new_indexes(draft.subject)?.into_iter().nth(site)?;
    across(draft, ["plain", "indexed"], |draft| change(draft, Change::Index(index)))
}

fn before_data(draft: &mut Draft, site: usize) -> Option<()> {
    let mut indexes = draft.store.schema.indexes.clone();
    indexes.push(new_indexes(draft.subject)?.into_iter().nth(site)?);
    across(draft, ["plain", "indexed"], |draft| rebuild(draft, &indexes))
}

fn without_indexes(draft: &mut Draft, _: usize) -> Option<()> {
    let indexes = &draft.subject.store.schema.indexes;
    used_indexes(draft.subject).next()?;
    across(draft, ["indexed", "plain"], |draft| rebuild(draft, &[]))?;
    rebuild(draft, indexes)
}

fn updated(draft: &mut Draft, site: usize, action: Action) -> Option<()> {
    let feature = if action == Action::Reindex { Feature::Reindex } else { Feature::DisableIndex };
    let subject = draft.subject;
    let index = used_indexes(subject).nth(site).filter(|_| subject.dialect().has(feature))?;
    draft.check.steps.push(AwaitIndexes);
    across(draft, ["before", "after"], |draft| {
        change(draft, Change::Update(index.name.clone(), action))
    })
}

fn across(
    draft: &mut Draft,
    names: [&str; 2],
    change: impl FnOnce(&mut Draft) -> Option<()>,
) -> Option<()> {
    let steps = draft.subject.steps()?;
    let first = draft.read(names[0], steps)?;
    change(draft)?;
    let second = draft.read(names[1], steps)?;
    draft.expect_same(first, second);
    Some(())
}

fn change(draft: &mut Draft, change: Change) -> Option<()> {
    draft.write(&Line::Manage(vec![change]).into())?;
    draft.check.steps.push(AwaitIndexes);
    Some(())
}

/// The same keys and data in a new database, with these indexes made first.
fn rebuild(draft: &mut Draft, indexes: &[Index]) -> Option<()> {
    let store = draft.subject.store;
    draft.reset();
    draft.write(&load::schema(load::declarations(&store.schema), indexes)?)?;
    draft.write(&load::graph(&store.graph)?)
}

fn used_indexes<'a>(subject: Subject<'a>) -> impl Iterator<Item = &'a Index> {
    let keys = Script::of(subject.steps().unwrap_or_default().to_vec()).names(Name::Key);
    let indexes = subject.store.schema.indexes.iter();
    indexes
        .filter(move |index| !index.unique && index.keys.iter().any(|(key, _)| keys.contains(key)))
}

/// The indexes that the dialect has, the database lacks, and the traversal might use.
fn new_indexes(subject: Subject) -> Option<Vec<Index>> {
    let (steps, schema, dialect) = (subject.steps()?, &subject.store.schema, subject.dialect());
    let Step::Scan(entity, _) = *steps.first()? else { return None };
    (entity == Entity::Node || dialect.has(Feature::EdgeIndex)).then_some(())?;
    let filters = steps[1..].iter().take_while(|step| step.is_filter()).cloned().collect();
    let keys = Script::of(filters).names(Name::Key).into_iter().unique();
    let keys: Vec<(String, Type)> =
        keys.filter_map(|key| Some((key.clone(), *schema.keys.get(&key)?))).collect();
    let name =
        (1..).map(|number| format!("trial{number}")).find(|it| !schema.has_index_named(it))?;
    let index = |keys, backend| Index {
        name: name.clone(),
        entity,
        keys,
        only: None,
        backend,
        unique: false,
    };

    let mut indexes = Vec::new();
    if let Some(mixed) = dialect.mixed_indexes.as_ref().filter(|_| dialect.has(Feature::MixedIndex))
    {
        for mapping in [Mapping::String, Mapping::Text] {
            let held = keys.iter().filter(|(_, of)| mixed.types.contains(of));
            let held =
                held.map(|(key, of)| (key.clone(), (*of == Type::String).then_some(mapping)));
            indexes.push(index(held.collect(), Some(mixed.backend.clone())));
        }
    }
    if dialect.has(Feature::CompositeIndex) {
        for count in [1, keys.len()] {
            indexes.push(index(
                keys.iter().take(count).map(|(key, _)| (key.clone(), None)).collect(),
                None,
            ));
        }
    }
    indexes.dedup();
    let is_there = |new: &Index| {
        schema.indexes.iter().any(|old| *new == Index { name: name.clone(), ..old.clone() })
    };
    indexes.retain(|index| !index.keys.is_empty() && !is_there(index));
    Some(indexes)
}
