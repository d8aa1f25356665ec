//! Smaller statements, and simpler values and names in them.

use std::collections::{BTreeMap, BTreeSet};

use gdbfuzz_case::{Side, Step};
use gdbfuzz_language::{Scenario, name_series};
use itertools::Itertools;

use super::data::{
    is_literal_graph, rewritten, script_of, store_suggested_by, with_script, writing,
};
use crate::ast::{self, Change, Entity, Line, Name, Script};
use crate::{Dialect, Element, Scalar, Type, parse, shrink, with_operands_as_stored};

fn with_subjects(scenario: &Scenario, scripts: Vec<Script>) -> Vec<Scenario> {
    let with = |script| Scenario {
        setup: scenario.setup.clone(),
        subject: rewritten(&scenario.subject, script),
    };
    scripts.iter().map(with).collect()
}

pub fn by_steps(scenario: &Scenario, side: Side, site: usize) -> Option<Vec<Scenario>> {
    let script = parse(&scenario.subject.text).ok()?;
    let mut sites = shrink::by_steps(&script).into_iter().chain(shrink::by_changes(&script));
    let mut scenarios = with_subjects(scenario, sites.nth(site)?);
    scenarios.extend(committed(scenario, &script, side).filter(|_| site == 0));
    Some(scenarios)
}

/// A fault that shows in an open transaction may only need what that writes.
fn committed(scenario: &Scenario, script: &Script, side: Side) -> Option<Scenario> {
    let before = Script { lines: script.lines[..script.answer_at()?].to_vec() };
    let subject = rewritten(&scenario.subject, &shrink::without_transaction(script)?);
    let setup = [&scenario.setup[..], &[writing(&before, side)]].concat();
    before.lines.iter().any(Line::writes).then_some(Scenario { setup, subject })
}

pub fn by_predicates(scenario: &Scenario, site: usize) -> Option<Vec<Scenario>> {
    let sites = shrink::by_predicates(&parse(&scenario.subject.text).ok()?);
    Some(with_subjects(scenario, sites.into_iter().nth(site)?))
}

pub fn smaller_setups(scenario: &Scenario, site: usize) -> Option<Vec<Scenario>> {
    let scripts = scenario
        .setup
        .iter()
        .enumerate()
        .rev()
        .filter_map(|(at, step)| Some((at, script_of(step)?)));
    let mut sites =
        scripts.filter(|(_, script)| !is_literal_graph(script)).flat_map(|(at, script)| {
            let all =
                [shrink::by_changes, shrink::by_steps, shrink::by_predicates].map(|by| by(&script));
            all.into_iter().flatten().map(move |smaller| (at, smaller))
        });
    let (at, mut smaller) = sites.nth(site)?;
    // A write that became a read would be as good as removed, and that was tried.
    smaller.retain(|script| script.writes() != scenario.setup[at].only_reads());
    Some(smaller.iter().map(|script| with_script(scenario, at, script)).collect())
}

pub(super) fn scripts(scenario: &Scenario) -> Vec<Script> {
    scenario.setup.iter().filter_map(script_of).chain(parse(&scenario.subject.text)).collect()
}

/// The scenario with one change made to all its scripts, if that makes a difference.
pub(super) fn everywhere(scenario: &Scenario, change: impl Fn(&mut Script)) -> Option<Scenario> {
    let mut changed = scenario.clone();
    let setup = changed.setup.iter_mut().filter_map(|step| match step {
        Step::Statement(statement) => Some(statement),
        _ => None,
    });
    for statement in setup.chain([&mut changed.subject]) {
        let Ok(old) = parse(&statement.text) else { continue };
        let mut new = old.clone();
        change(&mut new);
        if new != old {
            statement.text = new.to_string();
        }
    }
    (changed != *scenario).then_some(changed)
}

/// The scenario with each operand in the type of its key, if that makes a difference.
pub(super) fn with_typed_operands(scenario: &Scenario, dialect: &Dialect) -> Option<Scenario> {
    let schema = store_suggested_by(&scenario.setup, dialect).schema;
    everywhere(scenario, |script| with_operands_as_stored(script, &schema.keys))
}

/// Site 0 makes keys and labels plain, gives operands their key's type, and turns all the values of
/// a type into integers. Each other site makes one value simpler wherever it stands.
pub fn simpler_values(
    scenario: &Scenario,
    dialect: &Dialect,
    site: usize,
) -> Option<Vec<Scenario>> {
    let scripts = scripts(scenario);
    let values: BTreeSet<Scalar> = scripts.iter().flat_map(Script::scalars).collect();
    let replace = |script: &mut Script, by: &BTreeMap<Scalar, Scalar>| {
        script.each_scalar(|value| *value = by.get(value).unwrap_or(value).clone())
    };
    let Some(site) = site.checked_sub(1) else {
        let declared = scripts.iter().flat_map(Script::changes).filter_map(|change| match change {
            Change::Key(_, of, _) => Some(*of),
            _ => None,
        });
        let types: BTreeSet<Type> =
            values.iter().filter_map(Scalar::type_of).chain(declared).collect();
        let retyped = types.into_iter().filter(|of| *of != Type::Integer).filter_map(|of| {
            everywhere(scenario, |script| {
                replace(script, &shrink::as_integers(&values, of));
                shrink::declare_as_integers(script, of);
            })
        });
        let plainer = [
            everywhere(scenario, shrink::make_keys_single),
            everywhere(scenario, shrink::allow_any_edges),
            with_typed_operands(scenario, dialect),
        ];
        return Some(plainer.into_iter().flatten().chain(retyped).collect());
    };
    let value = values.iter().nth(site)?;
    let simpler =
        shrink::simpler_values(value).into_iter().map(|it| BTreeMap::from([(value.clone(), it)]));
    Some(simpler.filter_map(|by| everywhere(scenario, |script| replace(script, &by))).collect())
}

/// Standard names, given in order of appearance, so that one fault reads the same every time.
pub fn standard_names(scenario: &Scenario, site: usize) -> Option<Vec<Scenario>> {
    let scripts = scripts(scenario);
    let is_of_edges = |name: &String| {
        scripts.iter().any(|script| {
            script.changes().any(|it| matches!(it, Change::EdgeLabel(label, _) if label == name))
                || script.steps().any(|step| match step {
                    ast::Step::AddEdge { label, .. } => label == name,
                    ast::Step::Hop(_, labels) => labels.contains(name),
                    ast::Step::Merge(merge) if merge.entity == Entity::Relationship => {
                        merge.entries().contains(&ast::Entry::Label(name.clone()))
                    }
                    _ => false,
                })
        })
    };
    let series_at = [
        (Name::Label, "ABCDEFGH"),
        (Name::Label, "TUVW"),
        (Name::Key, "pqrstuvw"),
        (Name::Index, "ij"),
    ];
    let (kind, letters) = *series_at.get(site)?;
    let names = scripts.iter().flat_map(|script| script.names(kind)).unique();
    let (chosen, others): (Vec<_>, Vec<_>) = names.partition(|name| {
        kind != Name::Label || (name != Element::DEFAULT_LABEL && is_of_edges(name) == (site == 1))
    });
    let new: BTreeMap<_, _> =
        chosen.into_iter().zip(name_series(letters).filter(|it| !others.contains(it))).collect();
    let rename = |script: &mut Script| {
        script.each_name(|each, name| {
            if let Some(new) = new.get(name).filter(|_| each == kind) {
                name.clone_from(new);
            }
        })
    };
    Some(Vec::from_iter(everywhere(scenario, rename)))
}
