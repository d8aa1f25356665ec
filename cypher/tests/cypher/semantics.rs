//! What the TCK does not cover, and enough of what it does to catch a slip without it.

use gdbfuzz_cypher::ast::Expr;
use gdbfuzz_cypher::*;
use gdbfuzz_graph::{Entity, Index, IndexKind, Parameters, Value};
use itertools::Itertools;

use crate::support::{people, picture, run};

/// A query on `PEOPLE`, and its rows in sorted order or the type of its error.
pub const EXAMPLES: &[(&str, &str)] = &[
    ("MATCH ()-[r]-() RETURN r.k", "5; 5; 6; 6; 7; 7; 8"),
    ("MATCH (:A)-[r]->(:B)<-[s]-() RETURN r.k, s.k", "5, 6; 6, 5; 8, 7"),
    ("MATCH ({k: 2})-[r*0..]->(b) RETURN size(r), b.k", "0, 2; 1, 3; 2, 3"),
    ("MATCH (a {k: b.k - 1}), (b:B) RETURN a.k", "1; 2"),
    ("MATCH (n:!A&%) RETURN n.k", "2"),
    ("MATCH (n:A|B WHERE n.k > 1)-[r:!U]->() RETURN r.k", "8"),
    ("MATCH (n) OPTIONAL MATCH (n)-[:U]->(m) WHERE m.k > 3 RETURN count(*), count(m)", "4, 0"),
    (
        "MATCH ({k: 1}) ((a)-[r]->(b) WHERE r.k <> 5){2,3} (z) RETURN [n IN b | n.k], z.k",
        "[2, 3], 3; [2, 3, 3], 3",
    ),
    ("MATCH ({k: 4}) ((a)-->(b))* (z) RETURN a, z.k", "[], 4"),
    ("MATCH (s {k: 2}) ((a)-->(b) WHERE a.k < z.k)+ (z) RETURN size(a)", "1"),
    (
        "MATCH p = allShortestPaths(({k: 1})-[*]-({k: 3})) RETURN [r IN relationships(p) | r.k]",
        "[5, 7]; [6, 7]",
    ),
    ("MATCH p = shortestPath((a:A)-[*]->(b)) WHERE a <> b RETURN b.k, length(p)", "2, 1; 3, 2"),
    ("MATCH p = shortestPath((a:A)-[*]->(b)) RETURN p", "SemanticError"),
    ("MATCH p = ALL SHORTEST ({k: 3})-->+(b) RETURN length(p)", "1"),
    ("MATCH (a {k: 4}), (b {k: 1}) RETURN shortestPath((a)-[*]-(b))", "null"),
    (
        "MATCH (n) RETURN n.k, COUNT { (n)-->() }, EXISTS { (n)<--() }",
        "1, 2, false; 2, 1, true; 3, 1, true; 4, 0, false",
    ),
    (
        "MATCH (n {k: 1}) RETURN COLLECT { MATCH (n)-[r]->() WITH r RETURN r.k + n.k AS x ORDER BY x DESC }",
        "[7, 6]",
    ),
    ("MATCH (n:A) CALL { WITH n MATCH (n)-[:U]-(m) RETURN m.k AS m } RETURN n.k, m", "3, 2"),
    (
        "MATCH (n:A) CALL (n) { MATCH (n)-[:U]-() WITH count(*) AS c RETURN c + n.k AS c } RETURN c",
        "1; 4",
    ),
    ("MATCH (n:A) CALL { MATCH (n) RETURN count(n) AS c } RETURN c", "4; 4"),
    ("CALL { RETURN 1 AS a, 2 AS b UNION RETURN 1 AS b, 2 AS a } RETURN a, b", "1, 2; 2, 1"),
    ("MATCH (n) CALL { WITH n WHERE n.k = 1 RETURN 1 AS c } RETURN c", "SyntaxError"),
    ("MATCH (n) RETURN DISTINCT n.k % 2 AS a ORDER BY n.k % 2 DESC LIMIT 1", "1"),
    ("MATCH (n) RETURN n.k + count(*)", "SyntaxError"),
    (
        "MATCH (n {k: 1}) RETURN n {.k, .none, twice: n.k * 2}, n {.*}",
        "{k: 1, none: null, twice: 2}, {k: 1, p: 1}",
    ),
    (
        "RETURN 9007199254740993 > 9007199254740992.0, 0.0 / 0.0 <= 1, 1 < 'a', [1, null] = [2, null]",
        "true, false, null, false",
    ),
    ("RETURN 9223372036854775807 + 1", "ArithmeticError"),
    (
        "RETURN -7 / 2, -7 % 2, 2 ^ 3, round(-2.5), toString(1.0e7), 'a' + 1.5",
        "-3, -1, 8.0, -2.0, '1.0E7', 'a1.5'",
    ),
    (
        "RETURN size('a𝄞'), right('a𝄞b', 2), [1, 2][0..9223372036854775807], 'ab' =~ 'a|b'",
        "2, '𝄞b', [1, 2], false",
    ),
    ("RETURN 1 IS :: FLOAT, null IS :: STRING, [1, null] IS :: LIST<INTEGER>", "false, true, true"),
    (
        "RETURN toIntegerOrNull([]), toFloatList(['1', true]), nullIf(1, 1.0)",
        "null, [1.0, null], null",
    ),
    (
        "RETURN date('2020-01-31') + duration('P1M'), duration.between(date('2020-01-31'), date('2020-03-01'))",
        "date('2020-02-29'), duration('P1M1D')",
    ),
    (
        "RETURN toString(localtime('10:00')), toString(time('10:00:00.50Z'))",
        "'10:00:00', '10:00:00.5Z'",
    ),
    (
        "RETURN time('10:00+01:00') < time('09:30Z'), duration('P1D') < duration('P2D')",
        "true, null",
    ),
    (
        "RETURN point.distance(point({x: 0, y: 0}), point({x: 3, y: 4})), point({longitude: 1, latitude: 2}).crs",
        "5.0, 'wgs-84'",
    ),
    ("MATCH (n:A) FOREACH (x IN [1, 2] | SET n.k = n.k * 10 + x) RETURN n.k", "112; 312"),
    (
        "UNWIND [1, 7, 7] AS x MERGE (n {k: x}) WITH count(*) AS merged MATCH (n) RETURN merged, count(n)",
        "3, 5",
    ),
    (
        "MATCH (n:A) CALL { WITH n CREATE (:C) } WITH n LIMIT 0 WITH count(*) AS c MATCH (m:C) RETURN count(m)",
        "2",
    ),
    ("MATCH (n {k: 1}) DELETE n", "ConstraintVerificationFailed"),
    ("MATCH (n {k: 1}) SET n.p = [1, 'a']", "TypeError"),
    ("RETURN $absent", "ParameterMissing"),
];

#[test]
fn queries_give_their_rows() {
    for (text, expected) in EXAMPLES {
        let actual = match run(&mut people(), text) {
            Ok(answer) => {
                answer.table.rows.iter().sorted().map(|row| row.iter().join(", ")).join("; ")
            }
            Err(EvalError::Invalid { kind, .. } | EvalError::Runtime { kind, .. }) => {
                kind.to_string()
            }
            Err(other) => other.to_string(),
        };
        assert_eq!(actual, *expected, "{text}");
    }
}

#[test]
fn a_constraint_refuses_duplicates_and_a_failed_write_changes_nothing() {
    let mut store = people();
    let before = picture(&store.graph);
    run(&mut store, "CREATE CONSTRAINT c FOR (n:A) REQUIRE n.p IS UNIQUE").unwrap();
    let duplicate = "MATCH (n {k: 2}) SET n:A";
    assert!(matches!(run(&mut store, duplicate), Err(EvalError::Runtime { .. })));
    assert_eq!(picture(&store.graph), before);
    run(&mut store, "DROP CONSTRAINT c").unwrap();
    run(&mut store, duplicate).unwrap();
    assert!(run(&mut store, "CREATE CONSTRAINT c FOR (n:A) REQUIRE n.p IS UNIQUE").is_err());
}

#[test]
fn a_dialects_own_statements_are_understood() {
    let mut dialect = Dialect::standard();
    dialect.indexes = vec![IndexTemplate {
        kind: IndexKind::Unique,
        entity: Entity::Node,
        composite: true,
        create: "RULE ADD {label} KEYS {count} {words}".into(),
        drop: "RULE DROP {label} KEYS {count} {words}".into(),
        needs_range_index: false,
    }];
    let keys = vec!["p".into(), "q".into()];
    let index = Index {
        name: None,
        kind: IndexKind::Unique,
        entity: Entity::Node,
        label: "A".into(),
        keys,
    };
    let mut store = Store::default();
    let mut run = |text: &str| {
        store.run(text, &Parameters::new(), &dialect, Options::default()).unwrap();
        store.indexes.clone()
    };
    assert_eq!(run("RULE ADD A KEYS 2 p q"), std::slice::from_ref(&index));
    assert_eq!(run(&dialect.maintenance[0]), [index]);
    run(&format!("{} RETURN 1", dialect.runtimes[0]));
    assert_eq!(run("RULE DROP A KEYS 2 p q"), []);
}

#[test]
fn what_would_blow_up_runs_out_of_budget() {
    for text in [
        "RETURN range(0, 9223372036854775807)",
        "UNWIND range(1, 200) AS a UNWIND range(1, 200) AS b RETURN a",
        "RETURN reduce(text = 'a', x IN range(1, 99) | text + text)",
        "RETURN reduce(list = [], x IN range(1, 99) | [list, list])",
        "RETURN reduce(list = [], x IN range(1, 99999) | [list])",
        &format!("MATCH {} RETURN 1", ["({k: 4})"; 5_000].join(", ")),
        &format!("CREATE (a:Z){} WITH a MATCH (a)-[*]->(b) RETURN b", "-[:T]->()".repeat(2_000)),
    ] {
        assert_eq!(run(&mut people(), text).err(), Some(EvalError::Budget), "{text:.80}");
    }
}

#[test]
fn scopes_and_types_follow_the_clauses() {
    let text = "MATCH p = (a)-[r*]->() UNWIND [1, 2.5] AS x WITH p, r, x, head(nodes(p)) AS n, [a.k] AS l RETURN 1";
    let scope = scope_after(&parse_query(text).unwrap().branches[0][..3], &Scope::new()).unwrap();
    let listed = scope.iter().map(|(name, of)| format!("{name}: {of}")).join(", ");
    assert_eq!(listed, "l: LIST<ANY>, n: NODE, p: PATH, r: LIST<RELATIONSHIP>, x: INTEGER | FLOAT");
    assert_eq!(type_of(&Expr::call("size", [Expr::variable("r")]), &scope), Type::INTEGER);
}

fn samples(of: Type) -> Vec<String> {
    let texts: &[&str] = match of.kind {
        _ if of.depth > 0 => &["[]", "[1, 'a', null]"],
        Kind::Boolean => &["true"],
        Kind::Integer => &["0", "2", "-1", "-9223372036854775808"],
        Kind::Float | Kind::Number => &["-2.5", "0.0 / 0.0", "1.0e300"],
        Kind::String => &["''", "' é1'", "'99999999999999999999'"],
        Kind::Any => &["1", "'a'", "[1]", "n"],
        Kind::Date => &["date('2020-02-29')", "date('0001-12-31')"],
        Kind::LocalTime => &["localtime('10:00')"],
        Kind::Time => &["time('10:00+01')"],
        Kind::LocalDateTime => &["localdatetime('2020-02-29T10:00')"],
        Kind::DateTime => &["datetime('2020-02-29T10:00Z')"],
        Kind::Duration => &["duration('P1DT-1.5S')"],
        Kind::Point => &["point({x: 1, y: 2})", "point({longitude: 1, latitude: 2})"],
        Kind::Map => &["{year: 2020}", "{x: 1, y: 2}", "{hour: 1}", "{days: 1}"],
        Kind::Node => &["n"],
        Kind::Relationship => &["r"],
        Kind::Path => &["p"],
    };
    texts.iter().map(|text| text.to_string()).collect()
}

#[test]
fn each_function_gives_its_type_and_fails_only_if_the_table_says_so() {
    for function in FUNCTIONS {
        for arguments in function.parameters.iter().map(|of| samples(*of)).multi_cartesian_product()
        {
            let text = format!(
                "MATCH p = (n)-[r:U]->() RETURN {}({})",
                function.name,
                arguments.join(", ")
            );
            match run(&mut people(), &text) {
                Ok(answer) => {
                    let value = &answer.table.rows[0][0];
                    let is_vacuous =
                        matches!(value, Value::List(items) if items.iter().all(Value::is_null));
                    assert!(
                        value.is_null()
                            || is_vacuous
                            || function.result.holds(Type::of_value(value)),
                        "{text}"
                    );
                    assert!(!function.arbitrary || answer.open.undetermined.is_some(), "{text}");
                }
                Err(EvalError::Budget) => assert_eq!(function.name, "range"),
                Err(error) => assert!(function.can_fail, "{text}: {error}"),
            }
        }
    }
}
