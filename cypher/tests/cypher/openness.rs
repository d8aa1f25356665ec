//! The evaluator says exactly what the language leaves open.

use std::collections::BTreeSet;

use gdbfuzz_cypher::{Departure, DepartureEntry, Dialect, Openness, Options};
use gdbfuzz_graph::Parameters;

use crate::support::{check_choices, people, run};

/// A query on `people()`, and what is open about its answer.
pub const EXAMPLES: &[(&str, &str)] = &[
    // Order and ties
    ("MATCH (n) RETURN n.k", ""),
    ("MATCH (n) RETURN n.k ORDER BY n.k DESC LIMIT 2", "ordered"),
    ("MATCH (n) RETURN n.k ORDER BY n.k % 2", ""),
    ("MATCH (n) RETURN n.k % 2 AS a ORDER BY a LIMIT 3", "ordered"),
    ("MATCH (n) RETURN n.k ORDER BY n.k % 2 LIMIT 2", ""),
    ("MATCH (n) RETURN n.k ORDER BY n.k % 2 LIMIT 1", "uncut"),
    ("MATCH (n) RETURN n.k ORDER BY n SKIP 1", "uncut"),
    ("MATCH (n) WITH n LIMIT 1 RETURN n.k", "undetermined"),
    ("MATCH (n) WITH n LIMIT 1 WITH * RETURN count(*)", ""),
    ("MATCH (n) WITH n LIMIT 4 RETURN n.k", ""),
    ("MATCH (n) WITH n.k AS k LIMIT 1 WHERE n:A RETURN 1", "undetermined"),
    ("MATCH (n) WITH n LIMIT 1 MATCH (n)-->() RETURN 1", "undetermined"),
    ("MATCH (a)-[r:T]->(b {k: 2}) WITH a, r LIMIT 1 RETURN a.k", ""),
    ("RETURN COUNT { MATCH (n) RETURN n LIMIT 2 }", ""),
    ("RETURN COLLECT { MATCH (n) RETURN n.k LIMIT 2 }", "undetermined"),
    ("UNWIND [13.404954, 13.404954, 13.404954] AS x RETURN stDev(x)", "undetermined"),
    ("MATCH (n) RETURN n.k AS k LIMIT 1 UNION ALL RETURN 0 AS k", "undetermined"),
    ("MATCH p = SHORTEST 2 GROUPS (a)-[*1..3]->(b) RETURN p", ""),
    ("MATCH p = SHORTEST 3 (a)-[*1..3]-(b) RETURN a.k, length(p)", ""),
    ("MATCH p = SHORTEST 3 (a)-[*1..3]-(b) RETURN p", "undetermined"),
    ("MATCH p = ANY 1 (a)-[*1..3]-(b) RETURN a.k, b.k", ""),
    ("MATCH p = ANY 1 (a)-[*1..3]-(b) RETURN length(p)", "undetermined"),
    ("WITH 1 AS a RETURN COUNT { MATCH (:None) WITH count(a) AS b RETURN b }", "undetermined"),
    ("WITH 1 AS a RETURN COUNT { MATCH (:None) RETURN count(a) AS b ORDER BY b }", "undetermined"),
    ("WITH 1 AS a RETURN COUNT { MATCH (:None) RETURN count(a) AS b }", ""),
    ("WITH 1 AS a RETURN COUNT { MATCH (:None) WITH count(*) AS b RETURN b }", ""),
    ("WITH 1 AS a RETURN COUNT { MATCH () WITH count(a) AS b RETURN b }", ""),
    // Equal rows have one order
    ("UNWIND [7, 7] AS x MERGE (n:C {k: x}) ON CREATE SET n.i = 1 ON MATCH SET n.i = n.i + 1", ""),
    (
        "UNWIND [1, 2] AS x MERGE (n:C {k: 7}) ON CREATE SET n.i = x ON MATCH SET n.i = x",
        "undetermined",
    ),
    ("RETURN {p: 1, p: 2}", "undetermined"),
    ("RETURN datetime('1950-07-01T12:00[Europe/Berlin]')", "undetermined"),
    // Lists in no order
    ("MATCH (n) RETURN collect(n.k)", "lists"),
    ("MATCH (n) RETURN collect(1)[0], size(collect(n.k)), 2 IN collect(n.k), collect(n.k)[9]", ""),
    ("MATCH (n) RETURN head(collect(n.k))", "undetermined"),
    ("MATCH (n) RETURN collect(n.k)[1..]", "undetermined"),
    ("MATCH (n {k: 1}) RETURN labels(n)[0], labels(n) = ['A']", ""),
    ("MATCH (n {k: 3}) RETURN labels(n) = ['A', 'B']", "undetermined"),
    ("MATCH (n {k: 3}) RETURN labels(n) = ['A', 'C'], labels(n) = []", ""),
    ("MATCH (n) RETURN DISTINCT labels(n)", "lists"),
    ("MATCH (n) RETURN DISTINCT keys(n)", "undetermined"),
    ("MATCH (n {k: 1}) RETURN {a: [(n)-[r]->() | r.k] + 0}", "lists"),
    ("MATCH (n) RETURN reduce(sum = 0, k IN collect(n.k) | sum + k)", ""),
    ("MATCH (n) RETURN reduce(text = '', k IN collect(n.k) | text + k)", "undetermined"),
    ("MATCH (n {k: 3}) SET n.all = labels(n)", "undetermined"),
    ("RETURN COLLECT { MATCH (n) RETURN n.k ORDER BY n.k }[0]", ""),
    ("MATCH (n {k: 3}) RETURN labels(n)[0] = 'A' OR n.k = 3", ""),
    ("MATCH (n {k: 3}) RETURN labels(n)[0] = 'A' OR n.k = 4", "undetermined"),
    // Shortest paths
    ("MATCH p = shortestPath(({k: 1})-[*]->({k: 3})) RETURN length(p)", ""),
    ("MATCH p = shortestPath(({k: 1})-[*]->({k: 3})) RETURN p", "undetermined"),
    ("MATCH p = ANY SHORTEST ({k: 2})-->+({k: 3}) RETURN p", ""),
    // 1 and 1.0
    ("MATCH (n) RETURN DISTINCT n.p", "form"),
    ("MATCH (n) WHERE n.k < 3 RETURN min(n.p) + 1, sum(DISTINCT n.p)", "form"),
    ("MATCH (n) WHERE n.k < 3 RETURN max(n.p) = 1, max(n.p) / 2.0, count(DISTINCT n.p)", ""),
    ("MATCH (n) WHERE n.k < 3 RETURN max(n.p) / 2", "undetermined"),
    ("MATCH (n) WITH DISTINCT n.p AS p RETURN toString(p)", "undetermined"),
    ("MATCH (n) WITH DISTINCT n.p AS p RETURN p IS :: FLOAT", "undetermined"),
    // Floats
    ("UNWIND [0.25, 0.5, 3] AS x RETURN sum(x), sqrt(2), 2 ^ 10", ""),
    ("UNWIND [0.1, 0.2, 0.3] AS x RETURN sum(x)", "digits"),
    ("UNWIND [0.1, 0.2, 0.3] AS x RETURN sum(x) = 0.6", "undetermined"),
    ("UNWIND [1.0e30, 1, -1.0e30] AS x RETURN sum(x)", "undetermined"),
    ("UNWIND [9223372036854775807, 1, -1] AS x RETURN sum(x)", "undetermined"),
    ("MATCH (n) RETURN avg(n.k) * 2", "digits"),
    ("MATCH (n) WHERE sin(n.k) > 0.5 RETURN floor(exp(n.k)) AS a ORDER BY cos(n.k)", "ordered"),
    ("RETURN floor(log10(1000))", "undetermined"),
    ("RETURN toString(sin(1))", "undetermined"),
    ("RETURN -5.0 + sin(-3)", ""),
    // Errors
    ("RETURN false AND 1 / 0 = 1", "may fail"),
    ("RETURN any(x IN [1, 0] WHERE 1 / x = 1)", "may fail"),
    ("RETURN CASE WHEN true THEN 1 ELSE 1 / 0 END", ""),
    // Writes
    ("MATCH (a)-[r]->() SET a.q = a.k", ""),
    ("MATCH (a)-[r]->() SET a.q = r.k", "undetermined"),
    ("MATCH (n) SET n.k = n.k + 1", ""),
    ("MATCH (a)-[:U]-(b) SET a.k = b.k", "undetermined"),
    ("MATCH (n {k: 1}) SET n.k = 2, n.q = n.k", "undetermined"),
    ("MATCH (n) CALL { WITH n CREATE (:C {of: n.k}) }", ""),
    ("MATCH (n) CALL { WITH n MATCH (c:C) WITH n, count(c) AS c CREATE (:C) }", ""),
    (
        "MATCH (n) CALL (n) { MATCH (c:C) WITH count(c) AS c CREATE (:C {c: c, of: n.k}) }",
        "undetermined",
    ),
    ("MATCH (n {k: 4}) FOREACH (x IN [1, 2] | SET n.q = x)", ""),
    ("MATCH (n {k: 4}) FOREACH (x IN [1, 2] | FOREACH (y IN [1] | SET n.q = x))", "undetermined"),
    ("FOREACH (x IN [1, 2] | MERGE (n:C) ON CREATE SET n.q = x)", "undetermined"),
    ("FOREACH (x IN [1, 1] | MERGE (n:C) ON CREATE SET n.q = x)", ""),
    ("FOREACH (x IN [1, 2] | CREATE (:C {q: x}))", ""),
    ("MATCH (n {k: 3}) FOREACH (x IN labels(n) | SET n.q = x)", "undetermined"),
    ("MATCH (n) MERGE (c:C {odd: n.k % 2}) ON CREATE SET c.new = true", ""),
    ("MATCH (n) MERGE (c:C {odd: n.k % 2}) ON CREATE SET c.first = n.k", "undetermined"),
    ("UNWIND [1, 1.0] AS x MERGE (:C {p: x})", "undetermined"),
    ("MATCH (a {k: 1}), (b {k: 4}) MERGE (a)-[:T]-(b)", "undetermined"),
    ("MATCH (n {k: 4}) DELETE n RETURN count(n)", ""),
    ("MATCH (n {k: 4}) DELETE n RETURN n", "undetermined"),
    ("MATCH (n) RETURN id(n)", "undetermined"),
];

fn summary(open: &Openness) -> String {
    if open.undetermined.is_some() {
        return "undetermined".into();
    }
    let aspects = [
        ("ordered", open.ordered),
        ("uncut", open.uncut.is_some()),
        ("lists", open.tolerance.list_order),
        ("form", open.tolerance.number_form),
        ("digits", open.tolerance.float_digits.is_some()),
        ("may fail", open.may_fail),
    ];
    aspects.iter().filter(|(_, holds)| *holds).map(|(name, _)| *name).collect::<Vec<_>>().join(", ")
}

#[test]
fn what_is_open_is_said_and_nothing_more() {
    for (text, expected) in EXAMPLES {
        let open = run(&mut people(), text).unwrap_or_else(|error| panic!("{text}: {error}")).open;
        assert_eq!(summary(&open), *expected, "{text}: {open:?}");
    }
}

#[test]
fn every_seed_stays_within_what_is_open() {
    let examples = crate::support::example_statements();
    for text in EXAMPLES.iter().map(|(text, _)| *text).chain(examples.iter().map(String::as_str)) {
        let outcome = check_choices(&people(), text, &Parameters::new(), &Dialect::standard(), 30);
        assert_eq!(outcome, Ok(()), "{text}");
    }
}

#[test]
fn seeds_make_each_kind_of_choice() {
    for text in [
        "MATCH (n) RETURN n.k",
        "MATCH (n) RETURN n.k ORDER BY n.k % 2 LIMIT 1",
        "MATCH (n) RETURN collect(n.k)",
        "MATCH (n {k: 3}) RETURN labels(n)",
        "MATCH (n) WHERE n.k < 3 RETURN min(n.p)",
        "MATCH p = shortestPath(({k: 1})-[*]->({k: 3})) RETURN p",
        "RETURN sin(1)",
        "RETURN false AND 1 / 0 = 1",
        "UNWIND [0, 'a'] AS x RETURN 1 / x",
    ] {
        let answer = |seed| {
            let options = Options { choices: Some(seed), ..Options::default() };
            let answer = people().run(text, &Parameters::new(), &Dialect::standard(), options);
            format!("{:?}", answer.map(|answer| answer.table.rows))
        };
        assert!((0..20).map(answer).collect::<BTreeSet<_>>().len() > 1, "{text}");
    }
}

#[test]
fn a_percentile_of_integers_that_no_float_holds_is_open() {
    for function in ["percentileCont", "percentileDisc"] {
        let text = format!("RETURN {function}(9007199254740993, 1)");
        let answer = crate::support::run(&mut Default::default(), &text).unwrap();
        assert!(answer.open.undetermined.is_some(), "{text}");
    }
}

#[test]
fn the_characters_of_a_grapheme_may_stay_together() {
    let is_open = |text| {
        crate::support::run(&mut Default::default(), text).unwrap().open.undetermined.is_some()
    };
    assert!(is_open(r"RETURN reverse('a\r\n')") && !is_open(r"RETURN reverse('a\n')"));
}

#[test]
fn the_search_for_bags_that_may_be_equal_is_paid_for() {
    let text = "UNWIND range(1, 1000) AS x WITH collect(x) AS bag \
        UNWIND range(1, 50) AS y RETURN DISTINCT bag, y";
    let outcome = run(&mut Default::default(), text);
    assert!(matches!(outcome, Err(gdbfuzz_cypher::EvalError::Budget)));
}

#[test]
fn times_at_one_moment_may_be_one_group_where_offsets_do_not_count() {
    let mut careless = Dialect::standard();
    let name = Departure::OffsetsDoNotCount;
    careless.departures.push(DepartureEntry { name, documented: None, probe: Vec::new() });
    let is_open = |other: &str, dialect: &Dialect| {
        let text = format!("UNWIND [time('11:00Z'), time('{other}')] AS t RETURN t, count(*)");
        let answer = people().run(&text, &Parameters::new(), dialect, Options::default());
        answer.unwrap().open.undetermined.is_some()
    };
    assert!(is_open("12:00+01:00", &careless) && is_open("23:00-12:00", &careless));
    assert!(!is_open("11:00Z", &careless) && !is_open("11:00+01:00", &careless));
    assert!(!is_open("12:00+01:00", &Dialect::standard()));
}

#[test]
fn the_plain_text_of_a_very_large_or_small_float_is_open() {
    let mut plain = Dialect::standard();
    let name = Departure::FloatTextIsPlain;
    plain.departures.push(DepartureEntry { name, documented: None, probe: Vec::new() });
    for (float, is_open) in [("1.0e300", true), ("-1.0e-7", true), ("0.0", false), ("2.5", false)] {
        let text = format!("RETURN toString({float})");
        let answer = people().run(&text, &Parameters::new(), &plain, Options::default());
        assert_eq!(answer.unwrap().open.undetermined.is_some(), is_open, "{text}");
    }
}
