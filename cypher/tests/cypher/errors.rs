//! Which errors are due, which are lawful, and which are wrong.

use gdbfuzz_cypher::{Dialect, Due, Feature, Options, Store, due_error, parse_query};
use gdbfuzz_graph::Parameters;

use crate::support::run;

fn store() -> Store {
    let mut store = Store::default();
    for text in [
        "CREATE (:A {k: 1, p: 2})-[:T]->(:A {k: 2, p: 4}), (:B {k: 3, p: 0, s: 5}), (:C {s: 'a'})",
        "CREATE CONSTRAINT one FOR (x:A) REQUIRE x.k IS UNIQUE",
    ] {
        run(&mut store, text).unwrap();
    }
    store
}

fn due(text: &str) -> Option<Due> {
    let (query, dialect) = (parse_query(text).unwrap(), Dialect::standard());
    due_error(&query, &store(), &Parameters::new(), &dialect, Options::default())
}

fn must_answer(text: &str) -> bool {
    store().must_answer(text, &Parameters::new(), &Dialect::standard())
}

fn must_take(text: &str) -> bool {
    store().must_take(text, &Parameters::new(), &Dialect::standard())
}

#[test]
fn an_error_is_due_where_its_value_is_needed() {
    for (text, expected) in [
        ("RETURN 1 / 0", Due::DivisionByZero),
        ("MATCH (n:B) RETURN [{c: 1 + 1 % n.p}]", Due::DivisionByZero),
        ("MATCH (n:B) WHERE 1 / n.p > 0 RETURN n", Due::DivisionByZero),
        ("UNWIND [0] AS z WITH 1 / z AS x RETURN x", Due::DivisionByZero),
        ("MATCH (n:B) SET n.q = 1 / n.p", Due::DivisionByZero),
        ("CREATE ({p: 9223372036854775807 + 1})", Due::Overflow),
        ("RETURN toString(date('2031-06-31'))", Due::NoSuchDate),
        ("RETURN localtime('25:00')", Due::NoSuchTime),
        ("RETURN range(1, 2, 0)", Due::ZeroStep),
        ("MATCH (n:A) DELETE n", Due::ConnectedNode),
        ("CREATE (:A {k: 1})", Due::Constraint),
        ("MATCH (n:B) SET n:A, n.k = 2", Due::Constraint),
    ] {
        assert_eq!(due(text), Some(expected), "{text}");
    }
}

#[test]
fn no_error_is_due_where_some_order_does_without_it() {
    for text in [
        "WITH 1 / 0 AS x RETURN 1",
        "RETURN 1 / 0 LIMIT 0",
        "UNWIND [1, 0] AS x RETURN 1 / x LIMIT 1",
        "RETURN size([1 / 0])",
        "RETURN null + 1 / 0",
        "RETURN coalesce(1, 1 / 0)",
        "RETURN 1 IN [1, 1 / 0]",
        "MATCH (n:None) RETURN 1 / 0",
        "MATCH (n:B) WHERE 1 / n.p > 0 AND n.k = 0 RETURN n",
        "MATCH (n:B) WHERE 1 / n.p > 0 MATCH (:None) RETURN n",
        "MATCH (n:B) WITH 1 / n.p AS x, n WHERE n.k = 0 RETURN x",
        "OPTIONAL MATCH (n:None) SET n.p = 1 / 0",
        "RETURN localtime('24:00:00')",
        "RETURN date('2020/1/1')",
        "RETURN date({year: 2020, day: 3})",
        "UNWIND [1, 'a'] AS x RETURN toUpper(x)",
        "CREATE (:A {k: 1.0})",
        "CREATE (n:A {k: 1}) SET n.k = 9",
    ] {
        assert_eq!(due(text), None, "{text}");
    }
}

#[test]
fn a_statement_that_no_plan_can_fail_must_be_answered() {
    for text in [
        "RETURN localdatetime('1969-12-31T23:59:59')",
        "RETURN log(0) < 0, 5.0",
        "MATCH (n:A) WHERE 10 / n.k > 1 RETURN n.p + 1 AS c ORDER BY c LIMIT 3",
        "MATCH (n) WITH n.k AS k, count(*) AS c RETURN c * k",
        "MATCH p = (a)-[*1..2]->() RETURN [x IN nodes(p) | x.p - a.k]",
        "MATCH (n) RETURN sum(n.p), size(collect(n.k)), COUNT { (n)--() }",
        "MATCH (n:A {k: 1}) SET n.k = 7",
        "MATCH (n:B) WHERE n.p = 0 DELETE n RETURN count(*)",
        "CREATE (:A {k: 7})",
        "CREATE INDEX two FOR (x:B) ON (x.p)",
    ] {
        assert!(must_answer(text), "{text}");
    }
}

#[test]
fn an_error_is_lawful_if_a_row_that_is_dropped_could_raise_it() {
    for text in [
        "MATCH (n:A) WHERE 10 / n.p > 1 RETURN n",
        "MATCH (n:C) RETURN toUpper(n.s)",
        "MATCH (n:B) RETURN 1.5 / n.p",
        "MATCH (n:B) RETURN n.none / 0",
        "RETURN -9223372036854775808 % -1",
        "MERGE (:C {s: 0.0 / 0.0})",
        "MATCH (n) WITH n.p AS p WHERE p <> 0 RETURN 1 / p",
        "MATCH (n) RETURN CASE WHEN n.p <> 0 THEN 1 / n.p END",
        "MATCH (n:None) RETURN 1 / 0",
        "MATCH (n:A) WHERE EXISTS { (n)-->(m) WHERE 1 / m.p > 0 } RETURN n",
        "MATCH p = (:A)-->() WHERE all(x IN nodes(p) WHERE 1 / x.p >= 0) RETURN 1",
        "UNWIND [9223372036854775807, 1, -5] AS x RETURN sum(x)",
        "MATCH p = shortestPath((a:A {k: 1})-[*]->(b:A {k: 2})) RETURN length(p)",
        "MATCH (n:A) SET n.k = n.k + 1",
        "MATCH (n:A)-[r]-() DELETE n, r",
        "MATCH (n:B) DELETE n WITH n MATCH (:None) RETURN n.p",
        "RETURN 1 / toInteger(rand() * 1000)",
        "RETURN 1 / 0",
        "RETURN x",
        "RETURN $unknown",
        "CREATE INDEX two FOR (x:A) ON (x.k)",
    ] {
        assert!(!must_answer(text), "{text}");
    }
}

#[test]
fn a_refusal_is_wrong_whatever_the_data() {
    for text in [
        "MATCH ()-[m]->() WITH * MATCH ()-[m]->() RETURN 1",
        "MATCH (a) CREATE (a)-[:T]->({p: a.p})",
        "with 4 as x with x, x as y with * return x, (y) order by x asc;",
        "MATCH (n:A)-->(`m`) WHERE 10 / n.p > 1.50 RETURN id(m), \"a\" // a remark",
    ] {
        assert!(must_take(text), "{text}");
    }
}

#[test]
fn a_refusal_is_lawful_beyond_what_the_dialect_claims() {
    for text in [
        "RETURN 1 / 0",
        "RETURN toUpper(1)",
        "RETURN 1 != 2",
        "RETURN 1 < 2 < 3",
        "RETURN apoc.version()",
        "MATCH (n:A) USING SCAN n:A RETURN n",
        "RETURN {a: 1, a: 2}",
        "CREATE (a {p: 1})-[:T]->({p: a.p})",
        "MATCH (a) WITH 1 AS b CREATE (a {p: 1})-[:T]->({p: a.p})",
        "CREATE (a {p: COUNT { (a) }})",
        "RETURN reduce(a = 1, b IN ['b'] | b + 'c') AS c",
        "WITH * RETURN 1 AS a",
        "RETURN reduce(a = 1, b IN collect(1) | a) AS c",
        "MATCH ({p: a.p})-[]->(), (a) RETURN 1 AS c",
    ] {
        assert!(!must_take(text), "{text}");
    }
    assert!(must_take(
        "MATCH (a) MATCH ({p: a.p})-[]->(a) WITH * RETURN reduce(s = 1, b IN [1] | s) AS c"
    ));
    let (mut dialect, text) = (Dialect::standard(), "UNWIND [1] AS x RETURN x");
    assert!(!store().must_take(text, &[("unused".into(), 1.into())].into(), &dialect));
    dialect.features.remove(&Feature::Unwind);
    assert!(!store().must_take(text, &Parameters::new(), &dialect));
}

#[test]
fn an_engine_may_refuse_a_value_in_the_place_of_an_element() {
    let must_take = |text: &str| {
        let given = text.contains('$').then(|| ("v".to_string(), 1.into()));
        Store::default().must_take(text, &Parameters::from_iter(given), &Dialect::standard())
    };
    assert!(!must_take("MATCH (a) WITH a.f AS b CREATE (b)-[:T]->()"));
    assert!(!must_take("WITH $v AS a WITH a SET a.b = 1"));
    assert!(must_take("MATCH (a) WITH {node: a} AS m WITH m.node AS b CREATE (b)-[:T]->()"));
}

#[test]
fn a_limit_is_worked_out_before_the_graph_is_read() {
    let is_valid =
        |text| gdbfuzz_cypher::validate(&gdbfuzz_cypher::parse_query(text).unwrap()).is_ok();
    assert!(is_valid("RETURN 1 LIMIT [2][0]"));
    assert!(!is_valid("RETURN 1 LIMIT abs(COUNT { UNWIND [1] AS x })"));
    assert!(
        !is_valid("RETURN 1 LIMIT COUNT { () }") && !is_valid("RETURN 1 SKIP size([()-->() | 1])")
    );
}

#[test]
fn an_engine_may_reject_what_its_manual_rules_out() {
    let shortest = "MATCH shortestPath((a)-[*]->(b)) RETURN 1 AS c";
    assert!(!must_take(&format!(
        "CALL {{ {shortest} UNION MATCH ALL SHORTEST (a)-->(b) RETURN 1 AS c }} RETURN c"
    )));
    assert!(!must_take("MERGE (a) ON MATCH SET a = {i: [()-->() | 1]}"));
    assert!(!must_answer("RETURN duration.inDays(localtime('01:00'), localtime('02:00'))"));
    assert!(must_answer("RETURN duration.inDays(date('2020-01-01'), localtime('02:00'))"));
}

#[test]
fn a_match_that_no_row_reaches_may_be_dear_all_the_same() {
    let mut store = Store::default();
    run(&mut store, "CREATE (a), (b) FOREACH (x IN range(1, 12) | CREATE (a)-[:T]->(b))").unwrap();
    let hides = |text| {
        store.hides_its_cost(&parse_query(text).unwrap(), &Parameters::new(), &Dialect::standard())
    };
    assert!(hides("MATCH (a) WHERE false MATCH (a)-[*]-({p: a.p}) RETURN 1"));
    assert!(!hides("MATCH (a) WHERE false MATCH (a)-[*1..2]-() RETURN 1"));
    assert!(!hides("MATCH (a)-[*]-() RETURN 1"));
}
