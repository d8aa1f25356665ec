//! What a query and its rows cannot show. Those that can are case files, in tests/suite/evaluator.

use gdbfuzz_cypher::ast::Expr;
use gdbfuzz_cypher::*;
use gdbfuzz_graph::{Entity, Index, IndexKind, Parameters, Value};
use itertools::Itertools;

use crate::support::{people, run};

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
        Kind::Vector => &["vecf32([1.0])"],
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
