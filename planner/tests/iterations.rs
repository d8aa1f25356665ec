//! What a seed makes in Cypher, and how the flags narrow it.

use std::collections::BTreeSet;
use std::sync::Arc;

use gdbfuzz_case::{Case, Check, Source, Step};
use gdbfuzz_cypher::ast::{Clause, Part, Query, Walk};
use gdbfuzz_cypher::{Cypher, Dialect, Feature, Features, features_of, parse_query};
use gdbfuzz_language::{Dialects, Preset, Reference};
use gdbfuzz_oracles::{ORACLES, Oracle};
use gdbfuzz_planner::Plan;

fn plan() -> Plan<Cypher> {
    let mut dialect = Dialect::standard();
    dialect.maintenance = vec!["CHECKPOINT".into()];
    dialect.runtimes = vec!["CYPHER runtime=other".into()];
    let main = Arc::new(dialect);
    let (focus, without) = Default::default();
    Plan {
        dialects: Dialects { against: Some(main.clone()), main },
        oracles: ORACLES.iter().collect(),
        focus,
        without,
        preset: None,
        corpus: Default::default(),
        seed: 7,
    }
}

fn checks(plan: &Plan<Cypher>, iterations: u64) -> Vec<Check> {
    let steps = (0..iterations).flat_map(|number| plan.iteration(number).steps);
    let checks = steps.filter_map(|step| match step {
        Step::Check(check) if !is_read_back(&check) => Some(*check),
        _ => None,
    });
    checks.collect()
}

fn is_read_back(check: &Check) -> bool {
    check.only_reads() && check.reads_the_graph()
}

fn source(check: &Check) -> &Source {
    check.source.as_ref().unwrap()
}

/// The query of a check, and the words before it that force a plan.
fn prefixed_query(check: &Check) -> (String, Query) {
    Cypher::parse_prefixed(&source(check).query, &Dialect::standard()).unwrap()
}

fn query(check: &Check) -> Query {
    prefixed_query(check).1
}

#[test]
fn an_iteration_depends_on_its_seed_and_number_alone() {
    let make = |seed, number| -> Case { Plan { seed, ..plan() }.iteration(number) };
    assert_eq!(make(1, 5), make(1, 5));
    assert_ne!(make(1, 5).steps, make(1, 6).steps);
    assert_ne!(make(1, 5).steps, make(2, 5).steps);
}

/// It changes with the generators. It must not change with the machine or a dependency.
#[test]
fn a_seed_makes_what_it_made_before() {
    let queries: BTreeSet<String> =
        checks(&plan(), 1).iter().map(|check| source(check).query.clone()).collect();
    insta::assert_snapshot!(Vec::from_iter(queries).join("\n"));
}

#[test]
fn every_feature_and_oracle_comes_up_and_every_query_reads_back() {
    // A second engine has neither the first one's files nor its indexes to search.
    let alone = Plan { dialects: Dialects { against: None, ..plan().dialects }, ..plan() };
    let checks = checks(&alone, 36);
    let seen: Features = checks
        .iter()
        .flat_map(|check| &source(check).features)
        .map(|name| name.parse().unwrap())
        .collect();
    assert_eq!(&plan().dialects.main.features - &seen, Features::new());
    for oracle in ORACLES.iter() {
        assert!(checks.iter().any(|check| check.oracle == oracle.name), "{}", oracle.name);
    }
    for check in &checks {
        let (prefix, query) = prefixed_query(check);
        assert_eq!(format!("{prefix}{query}"), source(check).query);
    }
}

#[test]
fn a_feature_that_is_off_is_in_no_statement() {
    let without =
        Features::from([Feature::CallSubquery, Feature::Case, Feature::Parameter, Feature::Union]);
    for check in checks(&Plan { without: without.clone(), ..plan() }, 10) {
        for query in check.statements().filter_map(|statement| parse_query(&statement.text).ok()) {
            assert!(features_of(&query).is_disjoint(&without), "{query}");
        }
    }
}

#[test]
fn a_focused_feature_comes_up_more_often() {
    let share = |focus: Features| {
        let checks = checks(&Plan { focus, ..plan() }, 15);
        checks.iter().filter(|check| features_of(&query(check)).contains(&Feature::Reduce)).count()
    };
    assert!(share([Feature::Reduce].into()) > share(Features::new()));
}

#[test]
fn an_iteration_lists_a_bounded_number_of_expected_rows() {
    let oracles = vec![Oracle::named("model").unwrap()];
    let plan = Plan { focus: [Feature::ManyRows].into(), oracles, ..plan() };
    let large_rows = |step: &Step| match step {
        Step::Check(check) if !is_read_back(check) => {
            check.tables.iter().map(|(_, rows)| rows.len()).filter(|rows| *rows > 300).sum()
        }
        _ => 0,
    };
    let counts: Vec<usize> =
        (0..4).map(|number| plan.iteration(number).steps.iter().map(large_rows).sum()).collect();
    assert!((2_000..=20_000).contains(counts.iter().max().unwrap()), "{counts:?}");
}

#[test]
fn the_gdbmeter_preset_filters_one_node() {
    let oracles = vec![Oracle::named("Partition").unwrap()];
    let checks = checks(&Plan { preset: Some(Preset::Gdbmeter), oracles, ..plan() }, 5);
    assert!(checks.len() > 100);
    for check in checks {
        let query = query(&check);
        let [Clause::Match(matching), Clause::Return(_)] = query.branches[0].as_slice() else {
            panic!("{query}")
        };
        assert!(matching.patterns.len() == 1 && matching.patterns[0].hops.is_empty(), "{query}");
    }
}

#[test]
fn a_large_graph_gets_only_queries_of_one_pattern() {
    let plan = Plan { focus: [Feature::ManyRows].into(), ..plan() };
    let cases = [1, 2, 3].map(|number| plan.iteration(number));
    let last_graphs =
        cases.iter().filter_map(|case| case.steps.rsplit(|it| *it == Step::Clear).next());
    let queries = last_graphs.flatten().filter_map(|step| match step {
        Step::Check(check) if !is_read_back(check) => Some(query(check)),
        _ => None,
    });
    let patterns =
        |query: Query| query.parts().iter().filter(|part| matches!(part, Part::Pattern(_))).count();
    assert_eq!(queries.map(patterns).collect::<BTreeSet<_>>(), [1].into());
}

#[test]
fn a_constraint_does_not_keep_a_graph_from_growing_large() {
    let focus = [Feature::ManyRows, Feature::Constraint].into();
    let plan = Plan { focus, oracles: vec![Oracle::named("write").unwrap()], ..plan() };
    let mut texts = (1..100).map(|number| plan.iteration(number).to_string());
    let text = texts.find(|text| text.contains("REQUIRE (x.i) IS UNIQUE")).unwrap();
    assert!(text.contains("UNWIND range(1000, ") && text.contains("{i: x, k: x}"));
}

#[test]
fn a_write_is_never_judged_as_a_read() {
    let oracles = ["equivalence", "model"].map(|name| Oracle::named(name).unwrap()).into();
    let checks = checks(&Plan { oracles, ..plan() }, 2);
    assert!(checks.iter().any(|check| check.oracle == "equivalence"));
    assert!(checks.iter().all(|check| check.oracle != "model" || !query(check).writes()));
}
