//! Repairs: the least change that rids a scenario of one of its traits.

use std::collections::{BTreeMap, BTreeSet};

use gdbfuzz_case::Side;
use gdbfuzz_language::{Scenario, Traits};
use itertools::Itertools;

use super::data::{flattened, rewritten, script_of, store_suggested_by};
use super::statements::{everywhere, scripts, with_typed_operands};
use crate::ast::{Change, Line, Script};
use crate::fingerprint::{
    FLOAT, MULTI_PROPERTY, MULTIPLICITY, add_value, count_of, traits_of_index,
};
use crate::{Dialect, Options, Scalar, evaluate, parse, shrink};

pub fn repaired(
    scenario: &Scenario,
    need: &str,
    dialect: &Dialect,
    side: Side,
) -> Option<Scenario> {
    let flat = || flattened(scenario, dialect, side, 0)?.into_iter().next();
    if need.starts_with(Traits::EARLIER) {
        flat()
    } else if need.ends_with(Traits::INDEX) {
        without_indexes(&flat().unwrap_or_else(|| scenario.clone()), need)
    } else if need == MULTI_PROPERTY {
        everywhere(scenario, shrink::make_keys_single)
    } else if need == MULTIPLICITY {
        everywhere(scenario, shrink::allow_any_edges)
    } else {
        // A decimal has no type to trade for another, until it has that of its key.
        let typed = (need == FLOAT).then(|| with_typed_operands(scenario, dialect)).flatten();
        with_plain_values(typed.as_ref().unwrap_or(scenario), need)
            .or_else(|| with_subject_repaired(scenario, need, dialect))
    }
}

fn without_indexes(scenario: &Scenario, need: &str) -> Option<Scenario> {
    let has_it = |change: &Change| matches!(change, Change::Index(index) if traits_of_index(index).telling.contains(need));
    let mut repaired = everywhere(scenario, |script| {
        for line in &mut script.lines {
            if let Line::Manage(changes) = line {
                changes.retain(|change| !has_it(change));
            }
        }
    })?;
    let is_empty = |script: Script| script.is_schema() && script.changes().next().is_none();
    repaired.setup.retain(|step| !script_of(step).is_some_and(is_empty));
    Some(repaired)
}

/// A value gets a plain one of its type, unless the trait is the type itself.
fn with_plain_values(scenario: &Scenario, need: &str) -> Option<Scenario> {
    let has_it = |value: &Scalar| {
        let mut traits = Traits::default();
        add_value(&mut traits, value);
        traits.telling.contains(need)
    };
    let values: BTreeSet<Scalar> = scripts(scenario).iter().flat_map(Script::scalars).collect();
    let (mut replacement, mut retyped) = (BTreeMap::new(), BTreeSet::new());
    for value in values.iter().filter(|value| has_it(value)) {
        match shrink::simpler_values(value).into_iter().find(|plain| !has_it(plain)) {
            Some(plain) => drop(replacement.insert(value.clone(), plain)),
            None => retyped.extend(value.type_of()),
        }
    }
    for of in &retyped {
        replacement.extend(shrink::as_integers(&values, *of));
    }
    everywhere(scenario, |script| {
        script.each_scalar(|value| *value = replacement.get(value).unwrap_or(value).clone());
        retyped.iter().for_each(|of| shrink::declare_as_integers(script, *of));
    })
}

fn with_subject_repaired(scenario: &Scenario, need: &str, dialect: &Dialect) -> Option<Scenario> {
    let mut script = parse(&scenario.subject.text).ok()?;
    let store = store_suggested_by(&scenario.setup, dialect);
    let runs = |script: &Script| evaluate(script, &store, dialect, Options::default()).is_ok();
    while let count @ 1.. = count_of(&script, need) {
        let edits = [shrink::by_steps(&script), shrink::by_predicates(&script)];
        let fewer = edits.into_iter().flatten().flatten().filter(|it| count_of(it, need) < count);
        script = fewer.sorted_by_cached_key(|it| it.to_string().len()).rfind(runs)?;
    }
    let is_changed = parse(&scenario.subject.text).ok()? != script;
    let subject = rewritten(&scenario.subject, &script);
    is_changed.then(|| Scenario { setup: scenario.setup.clone(), subject })
}
