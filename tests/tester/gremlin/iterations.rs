//! What a seed makes, and how the flags narrow it.

use std::collections::BTreeSet;

use gdbfuzz_case::{Case, Source, Step};
use gdbfuzz_gremlin::parse;
use gdbfuzz_language::{Aim, Language, Preset};
use itertools::Itertools;

use super::{aim, iterations, tester};

fn cases(change: impl FnOnce(&mut Aim), count: usize) -> Vec<Case> {
    let tester = tester(false);
    let mut aim = aim(&tester, 3);
    change(&mut aim);
    iterations(&tester, aim).take(count).collect()
}

fn sources(cases: &[Case]) -> impl Iterator<Item = &Source> {
    cases.iter().flat_map(|case| &case.steps).filter_map(|step| match step {
        Step::Check(check) => check.source.as_ref(),
        _ => None,
    })
}

fn features(cases: &[Case]) -> BTreeSet<String> {
    sources(cases).flat_map(|source| source.features.clone()).collect()
}

#[test]
fn a_short_run_has_every_feature_and_its_scripts_read_back_as_they_were() {
    let cases = cases(|_| {}, 24);
    assert_eq!(features(&cases), tester(false).features().into_iter().map(|it| it.name).collect());
    let statements =
        cases.iter().flat_map(|case| &case.steps).flat_map(Step::parts).flat_map(Step::subjects);
    for text in statements.map(|statement| statement.text).unique() {
        assert_eq!(parse(&text).unwrap().to_string(), text);
    }
}

#[test]
fn a_seed_makes_the_same_iteration_again_and_another_seed_another() {
    assert_eq!(cases(|_| {}, 1), cases(|_| {}, 1));
    assert_ne!(cases(|_| {}, 1), cases(|aim| aim.seed += 1, 1));
}

#[test]
fn a_feature_that_is_switched_off_is_in_no_check() {
    let all = tester(false).features().into_iter().map(|it| it.name).collect_vec();
    for group in 0..4 {
        let without = all.iter().skip(group).step_by(4).cloned().collect_vec();
        let found =
            features(&cases(|aim| (aim.focus, aim.without) = (all.clone(), without.clone()), 3));
        assert_eq!(without.iter().filter(|it| found.contains(*it)).collect_vec(), [""; 0]);
    }
}

#[test]
fn the_gdbmeter_preset_filters_one_label_by_one_key() {
    let cases =
        cases(|aim| (aim.preset, aim.oracles) = (Some(Preset::Gdbmeter), vec!["partition"]), 3);
    assert!(sources(&cases).count() > 50);
    for Source { query, .. } in sources(&cases) {
        let steps = parse(query).unwrap().steps().count();
        assert!(query.starts_with("g.V().hasLabel(") && steps == 3, "{query}");
    }
}
