//! What the executor relies on in every connector, and in every dialect.

use std::time::Duration;

use gdbfuzz_case::{FailureKind, Setting};
use gdbfuzz_connectors::{Connection, Server};
use gdbfuzz_cypher::ast::Expr;
use gdbfuzz_cypher::samples::{
    predict, sample_call, sample_index, sample_queries, sample_setup, sample_signature_call,
    sample_values,
};
use gdbfuzz_cypher::{Dialect, FUNCTIONS, Feature, Type, parse_query};
use gdbfuzz_graph::{Index, IndexKind, Parameters, Value};
use gdbfuzz_language::ErrorRule;
use itertools::Itertools;

use crate::{PATIENCE, rows, send, target};

const EVERYTHING: &str = "MATCH (a)-[r]->(b) RETURN a, r, b";
const GRAPH_AS_ROWS: &str = "(:A {k: 1}), [:T {k: 3}], (:B {k: 2})";

async fn conforms(name: &str) {
    let target = target(name);
    let mut server = target.start().await.unwrap();
    let dialect = server.dialect().cypher().unwrap();
    assert_eq!(dialect.name, target.dialect().name());
    let connection = &mut *server.connect().await.unwrap();
    values_arrive_as_they_were_sent(connection, &dialect).await;
    errors_are_classified(connection, &dialect).await;
    the_dialect_is_true(connection, &dialect).await;
    indexes_outlive_a_clear_but_not_a_reset(connection, &dialect).await;
    if target.engine_name() != "model" {
        let version = name.split_once('@').unwrap().1;
        assert!(server.build().contains(version), "{}", server.build());
        a_plan_is_shown_and_not_run(connection, &dialect).await;
        each_switch_is_taken_and_the_first_changes_a_plan(
            connection,
            &dialect,
            server.startup_option(),
        )
        .await;
        it_recovers_from_a_timeout(&mut *server, &dialect).await;
    }
    assert_eq!(server.stop().await, []);
}

async fn start_over(connection: &mut dyn Connection, dialect: &Dialect, tables: &[&str]) {
    connection.reset(PATIENCE).await.unwrap();
    for table in tables.iter().filter(|_| dialect.declares_tables()) {
        rows(connection, table).await;
    }
}

async fn load(connection: &mut dyn Connection, dialect: &Dialect) {
    connection.reset(PATIENCE).await.unwrap();
    for text in sample_setup(dialect) {
        rows(connection, text).await;
    }
}

async fn a_plan_is_shown_and_not_run(connection: &mut dyn Connection, dialect: &Dialect) {
    load(connection, dialect).await;
    let parameters = Parameters::from([("k".into(), 1.into())]);
    let write = "MATCH (a:A) WHERE a.k = $k DETACH DELETE a";
    let plan = connection.explain(write, &parameters, PATIENCE).await.unwrap().unwrap();
    let deleting = plan.operators.iter().position(|it| it.name.to_lowercase().contains("delete"));
    let is_fed = plan.operators.iter().any(|it| deleting.is_some() && it.parent == deleting);
    assert!(is_fed, "{plan:?}");
    assert_eq!(rows(connection, EVERYTHING).await, GRAPH_AS_ROWS);
}

async fn each_switch_is_taken_and_the_first_changes_a_plan(
    connection: &mut dyn Connection,
    dialect: &Dialect,
    startup_option: Option<&str>,
) {
    const QUERY: &str = "MATCH (a:A)-[r:T]->(b:B) WHERE a.k = 1 AND b.k > 0 RETURN r.k";
    let plan = async |connection: &mut dyn Connection, prefix: &str| {
        let text = format!("{prefix} {QUERY}");
        connection.explain(&text, &Parameters::new(), PATIENCE).await.unwrap().unwrap().text
    };
    load(connection, dialect).await;
    let usual = plan(connection, "").await;
    if let Some(prefix) = dialect.plan_prefixes.first() {
        assert_ne!(plan(connection, &prefix.words).await, usual);
    }
    for (option, place) in dialect.plan_options.iter().zip(0..) {
        connection.configure(Setting::Option(option.on()), PATIENCE).await.unwrap();
        assert!(place > 0 || plan(connection, "").await != usual);
        connection.configure(Setting::Option(option.off()), PATIENCE).await.unwrap();
        assert_eq!(plan(connection, "").await, usual);
    }
    let options = dialect.options.iter().flat_map(|it| it.each());
    for option in options.filter(|it| Some(&*it.name) != startup_option) {
        connection.configure(Setting::Option(option), PATIENCE).await.unwrap();
        assert_eq!(rows(connection, EVERYTHING).await, GRAPH_AS_ROWS);
    }
}

async fn values_arrive_as_they_were_sent(connection: &mut dyn Connection, dialect: &Dialect) {
    for value in sample_values() {
        let kind = Type::of_value(&value).kind;
        if dialect.parameter_kinds.contains(&kind) {
            let parameters = Parameters::from([("p".into(), value.clone())]);
            // Grafeo has a fault that makes a bare list or map parameter return ''.
            let text = "RETURN coalesce($p, null) AS c";
            let table = connection.execute(text, &parameters, false, PATIENCE).await;
            assert_eq!(table.unwrap().rows, [[value.clone()]]);
        }
        let has_zone = matches!(&value, Value::DateTime(at) if at.zone.is_some());
        if dialect.property_kinds.contains(&kind) && (!has_zone || dialect.has(Feature::TimeZone)) {
            let column = dialect.type_name(Type::of_value(&value)).unwrap_or_default();
            let table = format!("CREATE NODE TABLE A(k INT64, p {column}, PRIMARY KEY(k))");
            start_over(connection, dialect, &[&table]).await;
            let create = format!("CREATE (:A {{k: 1, p: {}}})", Expr::of(value.clone()));
            rows(connection, &dialect.spell(create)).await;
            let stored = rows(connection, "MATCH (n) RETURN n.p AS a, n AS b").await;
            assert_eq!(stored, format!("{value}, (:A {{k: 1, p: {value}}})"));
        }
    }
    assert_eq!(
        rows(connection, &dialect.spell("RETURN null AS a, 0.0 / 0.0 AS b")).await,
        "null, NaN"
    );
}

async fn errors_are_classified(connection: &mut dyn Connection, dialect: &Dialect) {
    load(connection, dialect).await;
    // To Kuzu, Ladybug and AGE, a parameter that was not sent may be null.
    let missing = (!dialect.declares_tables() && !dialect.name.starts_with("age"))
        .then_some("RETURN $missing AS c");
    for text in ["MATCH (n RETURN n", "RETURN undefined AS c"].into_iter().chain(missing) {
        let failure = send(connection, text).await.unwrap_err();
        assert_eq!(failure.kind, FailureKind::Refused, "{text}: {failure:?}");
    }
    let search = "CALL db.index.fulltext.queryNodes('absent', 'a') YIELD node RETURN node";
    if dialect.procedures.contains("db.index.fulltext.queryNodes")
        && let Err(failure) = send(connection, search).await
    {
        let is_listed = |rule: &ErrorRule| rule.matches(&failure.code, &failure.message);
        assert!(
            failure.kind != FailureKind::Internal || dialect.input_errors.iter().any(is_listed),
            "{failure:?}"
        );
    }
    let unknown = Parameters::from([("p".into(), Value::Opaque("?".into()))]);
    if let Err(failure) = connection.execute("RETURN $p AS c", &unknown, false, PATIENCE).await {
        assert_eq!(failure.kind, FailureKind::Limit);
    }
    assert_eq!(rows(connection, EVERYTHING).await, GRAPH_AS_ROWS);
}

/// The engine accepts whatever its dialect says that it does.
async fn the_dialect_is_true(connection: &mut dyn Connection, dialect: &Dialect) {
    load(connection, dialect).await;
    for statement in &dialect.maintenance {
        send(connection, statement).await.unwrap();
        assert_eq!(rows(connection, EVERYTHING).await, GRAPH_AS_ROWS, "after {statement}");
    }
    for prefix in dialect.prefixes() {
        assert_eq!(rows(connection, &format!("{prefix} {EVERYTHING}")).await, GRAPH_AS_ROWS);
    }
    connection.clear_plan_cache(PATIENCE).await.unwrap();
    // With tables come static types, and the evaluator knows which statements break them.
    let is_typed = |text: &str| {
        !dialect.declares_tables()
            || predict(&[sample_setup(dialect), vec![text]].concat(), dialect).is_some()
    };
    let lacked =
        FUNCTIONS.iter().filter(|it| dialect.lacks_overload(it)).map(sample_call).collect_vec();
    let is_taken = |text: &String| {
        dialect.takes(&parse_query(text).unwrap()) && is_typed(text) && !lacked.contains(text)
    };
    let taken =
        sample_queries().into_iter().filter(is_taken).map(|text| dialect.spell(text)).collect_vec();
    assert!(taken.len() > if dialect.declares_tables() { 70 } else { 100 }, "{}", taken.len());
    let signatures = Vec::<String>::from(dialect.catalogue.clone());
    let calls = signatures
        .iter()
        .map(|it| dialect.spell(sample_signature_call(it.rsplit_once(" -> ").unwrap().0)));
    let mut failures = Vec::new();
    for text in calls.chain(taken) {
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
    // Where `k` is a primary key, it has an index already and no duplicates.
    let has_key = dialect.declares_tables();
    let duplicates =
        if has_key { "CREATE (:A {k: 7, q: 7}), (:A {k: 8, q: 7})" } else { DUPLICATES };
    for template in &dialect.indexes {
        let index = sample_index(template);
        let index = match template.kind {
            // It may declare its key's type, which the numbers in `k` do not have.
            IndexKind::Vector => Index { keys: vec!["v".into()], ..index },
            _ if has_key => Index { keys: vec!["q".into()], ..index },
            _ => index,
        };
        let base = Index { name: Some("base".into()), kind: IndexKind::Range, ..index.clone() };
        let base = template.needs_range_index.then_some(base);
        let create = dialect.create_index(&index).unwrap();
        // Making them a second time shows that the reset took them away.
        for _ in 0..2 {
            load(connection, dialect).await;
            for index in base.iter().chain([&index]) {
                rows(connection, &dialect.create_index(index).unwrap()).await;
            }
            connection.await_indexes(PATIENCE).await.unwrap();
        }
        assert_eq!(rows(connection, EVERYTHING).await, GRAPH_AS_ROWS);
        connection.clear(PATIENCE).await.unwrap();
        assert_eq!(rows(connection, "MATCH (n) RETURN n").await, "");
        let violation = send(connection, duplicates).await.err().map(|failure| failure.kind);
        let is_unique = template.kind == IndexKind::Unique;
        assert_eq!(violation, is_unique.then_some(FailureKind::Expected), "{create}");
        rows(connection, &dialect.drop_index(&index).unwrap()).await;
        connection.clear(PATIENCE).await.unwrap();
        rows(connection, duplicates).await;
    }
}

async fn it_recovers_from_a_timeout(server: &mut dyn Server, dialect: &Dialect) {
    const ENDLESS: &str = "MATCH (a), (b), (c), (d), (e) \
        WHERE a.k + b.k + c.k + d.k + e.k < 0 RETURN count(*) AS c";
    let mut connection = server.connect().await.unwrap();
    start_over(&mut *connection, dialect, &sample_setup(dialect)[..1]).await;
    rows(&mut *connection, "UNWIND range(1, 300) AS k CREATE (:A {k: k})").await;
    let overrun =
        connection.execute(ENDLESS, &Parameters::new(), false, Duration::from_millis(300)).await;
    assert_eq!(overrun.unwrap_err().kind, FailureKind::Timeout);
    drop(connection);
    assert_eq!(server.death().await, None);
    server.revive().await.unwrap();
    let connection = &mut *server.connect().await.unwrap();
    load(connection, dialect).await;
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

#[tokio::test]
#[ignore = "needs Python and pip"]
async fn kuzu() {
    conforms("kuzu@0.11.3").await;
}

#[tokio::test]
#[ignore = "needs Python and pip"]
async fn ladybug() {
    conforms("ladybug@0.18.2").await;
    conforms("ladybug@0.22.0").await;
}

#[tokio::test]
#[ignore = "needs apt-get"]
async fn age() {
    conforms(&target("age").to_string()).await;
}

#[tokio::test]
#[ignore = "needs a JDK 21 and Maven"]
async fn arcadedb() {
    conforms("arcadedb@26.12.1").await;
}
