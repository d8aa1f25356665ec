//! What the executor relies on in every connector, and in every dialect.

use std::time::Duration;

use gdbfuzz_case::FailureKind;
use gdbfuzz_connectors::{Connection, Server};
use gdbfuzz_cypher::ast::Expr;
use gdbfuzz_cypher::{AGGREGATES, Dialect, FUNCTIONS, Function, Kind, Type, parse_query};
use gdbfuzz_graph::{Entity, Index, IndexKind, Parameters, Value};
use itertools::Itertools;

use crate::{PATIENCE, rows, send, target};

const GRAPH: &str = "CREATE (:A {k: 1})-[:T {k: 3}]->(:B {k: 2})";
const EVERYTHING: &str = "MATCH (a)-[r]->(b) RETURN a, r, b";
const GRAPH_AS_ROWS: &str = "(:A {k: 1}), [:T {k: 3}], (:B {k: 2})";

async fn conforms(name: &str) {
    let target = target(name);
    let mut server = target.start().await.unwrap();
    let dialect = server.dialect().cypher().unwrap();
    assert_eq!(dialect.name, target.dialect().name());
    let connection = &mut *server.connect().await.unwrap();
    values_arrive_as_they_were_sent(connection, &dialect).await;
    errors_are_classified(connection).await;
    the_dialect_is_true(connection, &dialect).await;
    indexes_outlive_a_clear_but_not_a_reset(connection, &dialect).await;
    if target.engine_name() != "model" {
        let version = name.split_once('@').unwrap().1;
        assert!(server.build().contains(version), "{}", server.build());
        it_recovers_from_a_timeout(&mut *server).await;
    }
    assert_eq!(server.stop().await, []);
}

async fn load(connection: &mut dyn Connection) {
    connection.reset(PATIENCE).await.unwrap();
    send(connection, GRAPH).await.unwrap();
}

fn samples() -> Vec<Value> {
    let samples = r#"[
        true, 0, -9223372036854775808, 9223372036854775807, 1.0, -0.0, 1e300, 1.5e-7, inf, -inf,
        '', 'é😀', 'a\\"\'`$p\n} x=1', [1, 2], ['', 'a'], {a: 1, 'b c': [null, {d: 'e'}]},
        date('1969-12-31'), localtime('23:59:58'), time('01:02:03-05:30'),
        localdatetime('2020-02-29T01:02:03'), datetime('2020-02-29T01:02:03.000000004+01:00'),
        datetime('2020-07-01T01:02:03+02:00[Europe/Berlin]'), duration('P1Y2M3DT4H5M6S'),
        point({srid: 4326, x: 1.5, y: -2.25})
    ]"#;
    let Ok(Value::List(samples)) = samples.replace('\n', " ").parse() else { panic!("not a list") };
    samples.to_vec()
}

async fn values_arrive_as_they_were_sent(connection: &mut dyn Connection, dialect: &Dialect) {
    for value in samples() {
        let kind = Type::of_value(&value).kind;
        if dialect.parameter_kinds.contains(&kind) {
            let parameters = Parameters::from([("p".into(), value.clone())]);
            // Grafeo has a fault that makes a bare list or map parameter return ''.
            let text = "RETURN coalesce($p, null) AS c";
            let table = connection.execute(text, &parameters, false, PATIENCE).await;
            assert_eq!(table.unwrap().rows, [[value.clone()]]);
        }
        // The evaluator has no database of time zones in which to look a literal's zone up.
        let has_zone = matches!(&value, Value::DateTime(at) if at.zone.is_some());
        if dialect.property_kinds.contains(&kind) && !has_zone {
            connection.clear(PATIENCE).await.unwrap();
            send(connection, &format!("CREATE ({{p: {}}})", Expr::of(value.clone())))
                .await
                .unwrap();
            let stored = rows(connection, "MATCH (n) RETURN n.p AS a, n AS b").await;
            assert_eq!(stored, format!("{value}, ({{p: {value}}})"));
        }
    }
    assert_eq!(rows(connection, "RETURN null AS a, 0.0 / 0.0 AS b").await, "null, NaN");
}

async fn errors_are_classified(connection: &mut dyn Connection) {
    load(connection).await;
    for text in ["MATCH (n RETURN n", "RETURN undefined AS c", "RETURN $missing AS c"] {
        let failure = send(connection, text).await.unwrap_err();
        assert_eq!(failure.kind, FailureKind::Refused, "{text}: {failure:?}");
    }
    let unknown = Parameters::from([("p".into(), Value::Opaque("?".into()))]);
    if let Err(failure) = connection.execute("RETURN $p AS c", &unknown, false, PATIENCE).await {
        assert_eq!(failure.kind, FailureKind::Refused);
    }
    assert_eq!(rows(connection, EVERYTHING).await, GRAPH_AS_ROWS);
}

/// A call with arguments of the right types, over a bound node `a`, relationship `r` and path `p`.
fn sample_call(function: &Function) -> String {
    let spelt = |kind| samples().into_iter().find(|it| Type::of_value(it) == Type::of(kind));
    let argument = |of: &Type| match (of.depth, of.kind, spelt(function.result.kind)) {
        (1.., ..) => "[1]".into(),
        (_, Kind::Any | Kind::Number | Kind::Integer, _) => "1".into(),
        (_, Kind::Node, _) => "a".into(),
        (_, Kind::Relationship, _) => "r".into(),
        (_, Kind::Path, _) => "p".into(),
        (_, Kind::Map, Some(Value::Point(_))) => "{longitude: 1.0, latitude: 2.0}".into(),
        (_, Kind::Map, Some(Value::Duration(_))) => "{days: 1}".into(),
        (_, Kind::Map, Some(Value::Time(_) | Value::LocalTime(_))) => "{hour: 1}".into(),
        (_, Kind::Map, _) => "{year: 2020, month: 1, day: 2}".into(),
        (_, Kind::String, Some(made)) if made.to_string().starts_with(function.name) => {
            made.to_string()[function.name.len()..].into()
        }
        (_, Kind::String, _) => "'1'".into(),
        (_, kind, _) => Expr::of(spelt(kind).unwrap()).to_string(),
    };
    let arguments = function.parameters.iter().map(argument).join(", ");
    format!("MATCH p = (a)-[r]->(b) RETURN {}({arguments}) AS c", function.name)
}

/// The engine accepts whatever its dialect says that it does.
async fn the_dialect_is_true(connection: &mut dyn Connection, dialect: &Dialect) {
    let is_known = |name: &&String| {
        AGGREGATES.contains(&name.as_str()) || FUNCTIONS.iter().any(|it| it.name == **name)
    };
    assert_eq!(dialect.functions.iter().find(|name| !is_known(name)), None);
    load(connection).await;
    for statement in &dialect.maintenance {
        send(connection, statement).await.unwrap();
        assert_eq!(rows(connection, EVERYTHING).await, GRAPH_AS_ROWS, "after {statement}");
    }
    for prefix in &dialect.runtimes {
        assert_eq!(rows(connection, &format!("{prefix} {EVERYTHING}")).await, GRAPH_AS_ROWS);
    }
    connection.clear_plan_cache(PATIENCE).await.unwrap();
    let grammar = include_str!("grammar.cypher").lines().map(String::from);
    let texts = FUNCTIONS.iter().map(sample_call).chain(grammar);
    let taken = texts.filter(|text| dialect.takes(&parse_query(text).unwrap())).collect_vec();
    assert!(taken.len() > 100);
    let mut failures = Vec::new();
    for text in taken {
        failures.extend(send(connection, &text).await.err().map(|it| format!("{text}: {it}")));
    }
    assert_eq!(failures, [""; 0]);
}

async fn indexes_outlive_a_clear_but_not_a_reset(
    connection: &mut dyn Connection,
    dialect: &Dialect,
) {
    const DUPLICATES: &str = "CREATE (:A {k: 7, q: 7})-[:T {k: 7, q: 7}]->(:A {k: 7, q: 7}), \
        ()-[:T {k: 7, q: 7}]->()";
    for template in &dialect.indexes {
        let index = |name: &str, kind| Index {
            name: Some(name.into()),
            kind,
            entity: template.entity,
            label: if template.entity == Entity::Node { "A" } else { "T" }.into(),
            keys: ["k", "q"][..1 + usize::from(template.composite)]
                .iter()
                .map(|key| key.to_string())
                .collect(),
        };
        let base = template.needs_range_index.then(|| index("base", IndexKind::Range));
        let index = index("own", template.kind);
        let create = dialect.create_index(&index).unwrap();
        // Making them a second time shows that the reset took them away.
        for _ in 0..2 {
            load(connection).await;
            for index in base.iter().chain([&index]) {
                rows(connection, &dialect.create_index(index).unwrap()).await;
            }
            connection.await_indexes(PATIENCE).await.unwrap();
        }
        assert_eq!(rows(connection, EVERYTHING).await, GRAPH_AS_ROWS);
        connection.clear(PATIENCE).await.unwrap();
        assert_eq!(rows(connection, "MATCH (n) RETURN n").await, "");
        let violation = send(connection, DUPLICATES).await.err().map(|failure| failure.kind);
        let is_unique = template.kind == IndexKind::Unique;
        assert_eq!(violation, is_unique.then_some(FailureKind::Expected), "{create}");
        rows(connection, &dialect.drop_index(&index).unwrap()).await;
        rows(connection, DUPLICATES).await;
    }
}

async fn it_recovers_from_a_timeout(server: &mut dyn Server) {
    const ENDLESS: &str = "MATCH (a), (b), (c), (d), (e) \
        WHERE a.k + b.k + c.k + d.k + e.k < 0 RETURN count(*) AS c";
    let mut connection = server.connect().await.unwrap();
    connection.reset(PATIENCE).await.unwrap();
    rows(&mut *connection, "UNWIND range(1, 300) AS k CREATE ({k: k})").await;
    let overrun =
        connection.execute(ENDLESS, &Parameters::new(), false, Duration::from_millis(300)).await;
    assert_eq!(overrun.unwrap_err().kind, FailureKind::Timeout);
    drop(connection);
    assert_eq!(server.death().await, None);
    server.revive().await.unwrap();
    let connection = &mut *server.connect().await.unwrap();
    load(connection).await;
    assert_eq!(rows(connection, EVERYTHING).await, GRAPH_AS_ROWS);
}

#[tokio::test]
async fn model() {
    conforms("model").await;
}

#[tokio::test]
async fn grafeo() {
    conforms("grafeo@0.5.44").await;
}

#[tokio::test]
#[ignore = "needs redis-server and pip"]
async fn falkordb() {
    for version in target("falkordb").installable_versions() {
        println!("{version}");
        conforms(&version.to_string()).await;
    }
}

#[tokio::test]
#[ignore = "needs Java 17 and Maven"]
async fn neo4j_5_1() {
    conforms("neo4j@5.1.0").await;
}

#[tokio::test]
#[ignore = "needs Java 17 and Maven"]
async fn neo4j_5_26() {
    conforms("neo4j@5.26.30").await;
}

#[tokio::test]
#[ignore = "needs Java 21 and Maven"]
async fn neo4j_2026() {
    conforms("neo4j@2026.08.1").await;
}
