use gdbfuzz_case::{Check, Statement, Step, Verdict, judge};
use gdbfuzz_cypher::{Cypher, Departure, DepartureEntry, Dialect, parse_query, store_after};
use gdbfuzz_graph::{Parameters, Value};
use gdbfuzz_language::Dialects;
use gdbfuzz_oracles::{ORACLES, Oracle, derive};

use crate::{dialects, results};

const SETUP: [&str; 3] = [
    "CREATE (a:A {k: 0, i: 1, s: 'x', f: 0.0 / 0.0}), (b:A {k: 1, i: 2, s: 'y', f: 1.5}), \
     (c:A {k: 2, i: 2}), (d:A {k: 3}), (:B {k: 4, v: [1.0, 2.0]}), (a)-[:T {k: 5}]->(b), (b)-[:T {k: 6}]->(c), \
     (c)-[:T {k: 7}]->(c)",
    "CREATE INDEX by_s FOR (x:A) ON (x.s)",
    "CREATE VECTOR INDEX near FOR (x:B) ON (x.v)",
];

const FILTER: &str = "MATCH (n:A) WHERE n.i > 1 AND n.k < 9 RETURN n.i AS c0";
const PATH: &str = "MATCH (a:A {i: 1})-[r]-(b)-[q]->(c) RETURN c.k AS c0";

/// A query that each rule applies to.
const EXAMPLES: &[(&str, &[&str], &str)] = &[
    ("partition", &["where"], FILTER),
    ("norec", &["where"], FILTER),
    ("empty-result", &["node", "relationship"], "MATCH (n:A) WHERE n.i > 5 RETURN n.k AS c0"),
    ("non-empty-result", &["node", "relationship"], FILTER),
    ("refinement", &["one-value", "two-values"], FILTER),
    ("model", &["rows"], FILTER),
    ("plan", &["prefix", "option", "hint"], PATH),
    (
        "model",
        &["nearest"],
        "CALL db.index.vector.queryNodes('near', 1, [0.0, 0.0]) YIELD node, score RETURN node.k, score",
    ),
    (
        "equivalence",
        &["barrier", "where-true", "order-by", "empty-foreach", "call"],
        "MATCH (n:A) SET n.i = n.k",
    ),
    ("rewrite", &["where-true"], FILTER),
    ("rewrite", &["swapped-clauses"], "UNWIND [1, 2] AS x MATCH (n:B) RETURN n.k + x AS c0"),
    ("law", &["list-form", "round-trip"], FILTER),
    ("integrity", &["whole"], "MATCH (a:A), (b:A) SET a.i = b.k"),
    ("law", &["constant"], "MATCH (n:A) RETURN toUpper(n.s) AS c0"),
    ("error", &["out-of-scope"], "MATCH (n:A) SET n.i = 1 WITH n.k AS x RETURN n.k"),
    ("index", &["after-data", "before-data", "maintenance"], FILTER),
    ("index", &["dropped"], "MATCH (n:A) WHERE n.s > 'x' RETURN n.k AS c0"),
    ("rewrite", &["with-star", "unwind-one", "barrier", "order-by", "skip-none"], FILTER),
    ("rewrite", &["dead-optional", "later-filter", "call", "dead-union", "case"], FILTER),
    ("rewrite", &["de-morgan", "counting"], FILTER),
    ("rewrite", &["no-hints"], "MATCH (n:A) USING INDEX n:A(s) WHERE n.s > 'x' RETURN n.k AS c0"),
    ("pattern", &["reversed", "split", "labels-in-where", "properties-in-where"], PATH),
    ("pattern", &["separate-clauses", "each-direction"], PATH),
    ("pattern", &["reordered"], "MATCH (a:A), (b:B) RETURN a.k AS c0"),
    ("pattern", &["each-length"], "MATCH (a)-[*0..2]->(b) RETURN b.k AS c0"),
    ("law", &["trichotomy", "null-propagation", "swapped", "sorted", "sorted-descending"], FILTER),
    ("law", &["distinct", "count", "collect", "min", "max"], FILTER),
    ("params", &["lifted", "other-values-first"], FILTER),
    ("params", &["inlined"], "MATCH (n:A) WHERE n.i > $p RETURN n.k AS c0"),
    ("write", &["graph"], "MATCH (n:A {i: 2}) CREATE (n)-[:U]->(:B) RETURN n.k AS c0"),
    ("error", &["connected-node"], "MATCH (n:A) DELETE n"),
    ("error", &["division-by-zero"], "MATCH (n:A {k: 0}) SET n.i = 1 / n.k"),
    ("differential", &["engine", "runtime"], FILTER),
];

fn setup() -> Vec<Step> {
    SETUP.map(|text| Statement::write(text.into(), Parameters::new()).into()).into()
}

fn checks(oracle: &str, rule: &str, query: &str) -> Vec<Check> {
    let (query, parameters) = (parse_query(query).unwrap(), [("p".into(), 1.into())].into());
    derive(
        &dialects(),
        &setup(),
        &query,
        &parameters,
        &[Oracle::named(oracle).unwrap()],
        Some(rule),
    )
}

fn texts(check: &Check) -> Vec<&str> {
    check.statements().map(|statement| statement.text.as_str()).collect()
}

#[test]
fn every_rule_holds_on_right_answers_and_fires_on_a_wrong_one() {
    let dialect = dialects().main;
    for (oracle, rules, query) in EXAMPLES {
        for rule in *rules {
            let (mut informative, mut fired) = (false, false);
            for check in checks(oracle, rule, query) {
                let right =
                    results(&check, &mut store_after(&setup(), &dialect).unwrap(), &dialect);
                let verdict = judge(&check, &right);
                assert!(matches!(verdict, Verdict::Holds { .. }), "{check}\n{verdict:?}");
                informative |= verdict == Verdict::Holds { informative: true };
                for name in right.keys() {
                    let mut wrong = right.clone();
                    let rows = wrong.get_mut(name).unwrap();
                    rows.push(rows.first().cloned().unwrap_or(vec![Value::Integer(99)]));
                    fired |= matches!(judge(&check, &wrong), Verdict::Fails { .. });
                }
            }
            assert!(
                informative && fired,
                "{oracle} {rule}: informative {informative}, fired {fired}"
            );
        }
    }
}

#[test]
fn every_oracle_has_an_example() {
    assert!(ORACLES.iter().all(|oracle| EXAMPLES.iter().any(|example| example.0 == oracle.name)));
}

#[test]
fn a_rule_declines_where_it_would_be_unsound() {
    let unsound = [
        ("partition", "where", "MATCH (a) OPTIONAL MATCH (a)-[r]->(b) WHERE b.i = 2 RETURN a.k"),
        ("partition", "where", "MATCH p = shortestPath((a)-[*]->(b)) WHERE a <> b RETURN a.k"),
        ("partition", "where", "MATCH (a) RETURN COUNT { MATCH (a)-->(b) WHERE b.i = 2 }"),
        ("partition", "where", "MATCH (a) WHERE rand() < 0.5 RETURN a.k"),
        ("partition", "where", "MATCH (a) WITH a LIMIT 2 WHERE a.i = 2 RETURN a.k"),
        (
            "differential",
            "runtime",
            "MATCH (a), (a), (a), (a), (a), (a), (a), (a), (a), (a) RETURN a.k",
        ),
        ("norec", "where", "MATCH (a) OPTIONAL MATCH (a)-[r]->(b) WHERE b.i = 2 RETURN a.k"),
        ("empty-result", "node", "MATCH (a:A) WHERE NOT (a)--() AND a.i = 1 RETURN a.k"),
        ("empty-result", "node", "MATCH (a) WITH count(*) AS c WHERE c = 4 RETURN c"),
        (
            "empty-result",
            "node",
            "MATCH (a {k: 0}) OPTIONAL MATCH (a)-->(b) WITH b WHERE b IS NULL RETURN 1",
        ),
        ("non-empty-result", "node", "MATCH (a) RETURN a.k ORDER BY a.k SKIP 1"),
        ("law", "trichotomy", "MATCH (a) WHERE a.f < 2.0 RETURN a.k"),
        ("law", "trichotomy", "MATCH (a) WHERE a.s < 2 RETURN a.k"),
        ("law", "null-propagation", "MATCH (a) WHERE a.i IN [] RETURN a.k"),
        ("model", "rows", "MATCH (a) WITH collect(a.k) AS keys RETURN keys[0]"),
        ("rewrite", "counting", "MATCH (a) RETURN DISTINCT a.i"),
        ("rewrite", "unwind-one", "MATCH (a) WITH DISTINCT * RETURN a.k"),
        ("rewrite", "with-star", "MATCH (a) RETURN a.k LIMIT 2"),
        ("pattern", "reversed", "MATCH p = (a)-[r]->(b) RETURN p"),
        ("pattern", "reversed", "MATCH (a)-[r*2]->(b) RETURN r"),
        ("pattern", "separate-clauses", "MATCH (a)-[r*1..2]->(b)-[q]->(c) RETURN a.k"),
        ("pattern", "each-length", "MATCH (a) OPTIONAL MATCH (a)-[*1..2]->(b) RETURN b.k"),
        ("write", "graph", "MATCH (a:A), (b:B) SET b.i = a.k"),
    ];
    for (oracle, rule, query) in unsound {
        assert_eq!(checks(oracle, rule, query), [], "{oracle} {rule}: {query}");
    }
}

#[test]
fn a_partition_cuts_the_query_where_it_stops_distributing() {
    let checks =
        checks("partition", "where", "MATCH (n) WHERE n.i = 2 UNWIND [1] AS x RETURN count(*)");
    assert_eq!(
        texts(&checks[0]),
        [
            "MATCH (n) UNWIND [1] AS x RETURN n AS c0, x AS c1",
            "MATCH (n) WHERE n.i = 2 UNWIND [1] AS x RETURN n AS c0, x AS c1",
            "MATCH (n) WHERE NOT (n.i = 2) UNWIND [1] AS x RETURN n AS c0, x AS c1",
            "MATCH (n) WHERE (n.i = 2) IS NULL UNWIND [1] AS x RETURN n AS c0, x AS c1",
        ]
    );
}

#[test]
fn separate_clauses_say_that_their_relationships_differ() {
    let checks =
        checks("pattern", "separate-clauses", "MATCH (a)-[r]-(b)-[q]-(c) RETURN a.k AS c0");
    assert_eq!(
        texts(&checks[0])[0],
        "MATCH (a)-[r]-(b) MATCH (b)-[q]-(c) WHERE r <> q RETURN a.k AS c0"
    );
}

#[test]
fn refinement_never_pins_nan() {
    let checks = checks("refinement", "two-values", "MATCH (n {k: 0}) RETURN n.k");
    assert!(!checks.is_empty());
    assert!(checks.iter().flat_map(texts).all(|text| !text.contains("n.f")));
}

#[test]
fn the_side_without_the_index_has_no_hints() {
    let checks =
        checks("index", "dropped", "MATCH (n:A) USING INDEX n:A(s) WHERE n.s > 'x' RETURN n.k");
    let hinted = checks[0].statements().filter(|statement| statement.text.contains("USING"));
    assert_eq!(
        hinted.map(|statement| statement.name.as_deref()).collect::<Vec<_>>(),
        [Some("indexed")]
    );
}

#[test]
fn a_partition_needs_no_evaluator() {
    let setup = [Statement::write("CALL some.procedure()".into(), Parameters::new()).into()];
    let query = parse_query("MATCH (n:A) WHERE n.i > 1 RETURN count(n)").unwrap();
    let [partition, model] = ["partition", "model"].map(|name| {
        derive(
            &dialects(),
            &setup,
            &query,
            &Parameters::new(),
            &[Oracle::named(name).unwrap()],
            None,
        )
    });
    assert_eq!((partition.len(), model.len()), (1, 0));
}

#[test]
fn lists_in_no_order_compare_as_bags_however_short_the_right_ones_are() {
    let query = "MATCH (n:B) WHERE n.k > 1 RETURN [(n)-->(m) | m.k] AS c0";
    assert!(checks("partition", "where", query)[0].tolerance.list_order);
    assert!(!checks("partition", "where", FILTER)[0].tolerance.list_order);
}

/// The standard dialect with one departure.
fn departing(name: Departure) -> Dialects<Cypher> {
    let mut dialect = Dialect::standard();
    dialect.departures.push(DepartureEntry { name, documented: None, probe: Vec::new() });
    Dialects { main: dialect.into(), against: None }
}

fn applies(dialects: &Dialects<Cypher>, oracle: &str, rule: &str, query: &str) -> bool {
    let (query, oracles) = (parse_query(query).unwrap(), [Oracle::named(oracle).unwrap()]);
    !derive(dialects, &setup(), &query, &Parameters::new(), &oracles, Some(rule)).is_empty()
}

#[test]
fn data_is_not_loaded_again_under_a_query_that_may_show_ids() {
    let ids = departing(Departure::NestedElementsAreIds);
    assert!(applies(&ids, "index", "before-data", FILTER));
    assert!(!applies(&ids, "index", "before-data", "MATCH (n:A) WHERE n.i > 7 RETURN [n] AS c0"));
}

#[test]
fn a_nan_is_not_loaded_again_under_a_function_of_the_engine() {
    let mut dialect = Dialect::standard();
    dialect.catalogue = vec!["shown(FLOAT) -> STRING".to_string()].try_into().unwrap();
    let dialects = Dialects { main: dialect.into(), against: None };
    let query = "MATCH (n:A) WHERE n.i > 0 RETURN shown(n.f) AS c0";
    assert!(applies(&dialects, "index", "after-data", query));
    assert!(!applies(&dialects, "index", "before-data", query));
}

#[test]
fn a_stored_null_is_no_constant_where_columns_have_types() {
    let query = "MATCH (n:A) RETURN toUpper(n.absent) AS c0";
    assert!(applies(&dialects(), "law", "constant", query));
    let mut dialect = Dialect::standard();
    let column = "{ name = 'STRING', kind = 'string' }".parse::<toml::Value>().unwrap();
    dialect.column_types = vec![column.try_into().unwrap()];
    let typed = Dialects { main: dialect.into(), against: None };
    assert!(!applies(&typed, "law", "constant", query));
}

#[test]
fn a_rule_declines_where_a_departure_breaks_it() {
    let query = "MATCH (n:A) WITH n.i = 1 AS b WHERE b < true RETURN b";
    assert!(applies(&dialects(), "law", "trichotomy", query));
    let unordered = departing(Departure::ListsAndBooleansHaveNoOrder);
    assert!(!applies(&unordered, "law", "trichotomy", query));
}

#[test]
fn the_columns_of_a_star_are_written_out() {
    let checks = checks("model", "rows", "MATCH (z)-[a]->() RETURN *");
    assert_eq!(texts(&checks[0]), ["MATCH (z)-[a]->() RETURN a, z"]);
}

#[test]
fn a_hint_is_one_that_a_planner_can_follow() {
    let hints = |text: &str| {
        let setup = SETUP.map(|it| Statement::write(it.into(), Parameters::new()).into());
        let (query, oracles) = (parse_query(text).unwrap(), [Oracle::named("plan").unwrap()]);
        let checks =
            derive(&dialects(), &setup, &query, &Parameters::new(), &oracles, Some("hint"));
        let hint = |check: Check| {
            let text = check.source.unwrap().query;
            text.split(" USING ").nth(1).unwrap().split(" WHERE ").next().unwrap().to_string()
        };
        Vec::from_iter(checks.into_iter().map(hint))
    };
    let chain = "MATCH (a:A)-[r:T]->(b)-->(c) WHERE a.s = 'x' RETURN c.k";
    assert_eq!(hints(chain), ["JOIN ON b", "SCAN r:T", "INDEX a:A(s)", "SCAN a:A"]);
    assert_eq!(hints("MATCH (a:A)-->(b)-->(a) WHERE a.s <> 'x' RETURN a.k")[..], ["SCAN a:A"]);
    assert_eq!(hints("MATCH (a) MATCH (a:A)-->(b)-->(c) WHERE a.s = 'x' RETURN c.k"), [""; 0]);
}
