//! An index is asked only once it is committed, filled and enabled, so a wait follows each change.
//! The evaluator declines the full-text searches that depend on how an index splits words.
//! A unique index may come and go as well, since it also declines a write that either side refuses.

use std::borrow::Cow;

use gdbfuzz_case::Step::{AwaitIndexes, Reset};
use gdbfuzz_graph::Parameters;
use gdbfuzz_gremlin::ast::*;
use gdbfuzz_gremlin::{Feature, Gremlin, Store, load};

use super::support::new_indexes;
use crate::draft::{Draft, Subject};
use crate::index;
use crate::rule::{Rule, RuleSet, Sites};

const CHOICES: Sites<Gremlin> = Sites::Choices(4);
const NEW_INDEXES: Sites<Gremlin> = Sites::Choices(12);

pub const RULES: RuleSet<Gremlin> = RuleSet::new(
    &index::ORACLE,
    &[
        Rule::new("after-data", NEW_INDEXES, after_data),
        Rule::new("before-data", NEW_INDEXES, before_data),
        Rule::new("without", Sites::Whole, without_indexes),
        Rule::new("disabled", CHOICES, |draft, site| updated(draft, site, Action::DisableIndex)),
        Rule::new("reindexed", CHOICES, |draft, site| updated(draft, site, Action::Reindex)),
    ],
)
.summarised("The same results with and without indexes, and after one is reindexed or disabled");

fn after_data(draft: &mut Draft<Gremlin>, site: usize) -> Option<()> {
    let index = new_indexes(draft.subject)?.into_iter().nth(site)?;
    across(draft, ["plain", "indexed"], |draft| change(draft, Change::Index(index)))
}

fn before_data(draft: &mut Draft<Gremlin>, site: usize) -> Option<()> {
    let mut indexes = draft.subject.store?.schema.indexes.clone();
    indexes.push(new_indexes(draft.subject)?.into_iter().nth(site)?);
    across(draft, ["plain", "indexed"], |draft| rebuild(draft, &indexes))
}

fn without_indexes(draft: &mut Draft<Gremlin>, _: usize) -> Option<()> {
    let indexes = &draft.subject.store?.schema.indexes;
    used_indexes(draft.subject).next()?;
    across(draft, ["indexed", "plain"], |draft| rebuild(draft, &[]))?;
    rebuild(draft, indexes)
}

fn updated(draft: &mut Draft<Gremlin>, site: usize, action: Action) -> Option<()> {
    let feature = if action == Action::Reindex { Feature::Reindex } else { Feature::DisableIndex };
    let subject = draft.subject;
    let index = used_indexes(subject).nth(site).filter(|_| subject.dialect().has(feature))?;
    draft.step(AwaitIndexes);
    across(draft, ["before", "after"], |draft| change(draft, Change::Update(index.id(), action)))
}

fn across(
    draft: &mut Draft<Gremlin>,
    names: [&str; 2],
    change: impl FnOnce(&mut Draft<Gremlin>) -> Option<()>,
) -> Option<()> {
    let script = draft.subject.with_steps(draft.subject.steps()?);
    index::check(draft, names.map(|name| (name, &script)), change)
}

fn change(draft: &mut Draft<Gremlin>, change: Change) -> Option<()> {
    draft.write(&Line::Manage(vec![change]).into(), &Parameters::new())?;
    draft.step(AwaitIndexes);
    Some(())
}

/// Puts the same keys and data into a new database, with these indexes made first.
fn rebuild(draft: &mut Draft<Gremlin>, indexes: &[Index]) -> Option<()> {
    let store = draft.subject.store?;
    draft.store = Some(Cow::Owned(Store::default()));
    draft.step(Reset);
    draft.write(&load::schema(load::declarations(&store.schema), indexes)?, &Parameters::new())?;
    draft.write(&load::graph(&store.graph, &store.schema.cardinalities)?, &Parameters::new())
}

fn used_indexes<'a>(subject: Subject<'a, Gremlin>) -> impl Iterator<Item = &'a Index> {
    let keys = Script::of(subject.steps().unwrap_or_default().to_vec()).names(Name::Key);
    let indexes = subject.store.into_iter().flat_map(|store| &store.schema.indexes);
    indexes.filter(move |index| index.keys.iter().any(|(key, _)| keys.contains(key)))
}
