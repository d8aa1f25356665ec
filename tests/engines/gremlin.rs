//! What the executor relies on in the connectors for Gremlin, and in their dialects.

mod spared;

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use gdbfuzz_case::{FailureKind, Setting, Step};
use gdbfuzz_connectors::{Connection, Server, Settings, Target};
use gdbfuzz_graph::Parameters;
use gdbfuzz_gremlin::{Dialect, Feature, Type, calls_of};
use gdbfuzz_language::Aim;
use gdbfuzz_planner::gremlin_tester;
use serde_json::json;

use crate::own_server::{PASSWORD, at, certificate, free_port, listening, reach, refusal};
use crate::{
    PATIENCE, Started, gdbfuzz, installed, outcome, rows, send, settings, succeed, target,
};

const GRAPH: &str = "g.addV('A').property('k',1).as('a').addV('B').property('k',2)\
    .addE('T').from('a').property('k',3).iterate()";

/// A literal of each type, and the row that it comes back as.
const SAMPLES: &[(Type, &str, &str)] = &[
    (Type::Integer, "Integer.MIN_VALUE", "-2147483648"),
    (Type::Long, "Long.MAX_VALUE", "9223372036854775807"),
    (Type::Short, "(short) -3", "-3"),
    (Type::Byte, "(byte) -128", "-128"),
    (Type::Double, "0.30000000000000004d", "0.30000000000000004"),
    (Type::Double, "Double.NEGATIVE_INFINITY", "-inf"),
    (Type::Float, "0.1f", "0.10000000149011612"),
    (Type::String, r"'é\ud83d\ude00 ${x}\\'", r"'é😀 ${x}\\'"),
    (Type::String, "''", "''"),
    (Type::Character, "'x' as char", "'x'"),
    (Type::Boolean, "true", "true"),
    (Type::Date, "new Date(-1L)", "datetime('1969-12-31T23:59:59.999Z')"),
    (
        Type::Uuid,
        "UUID.fromString('00000000-0000-4000-8000-00000000000a')",
        "opaque('00000000-0000-4000-8000-00000000000a')",
    ),
];

async fn conforms(server: &mut dyn Server) {
    let dialect = server.dialect().gremlin().unwrap();
    let connection = &mut *server.connect().await.unwrap();
    connection.reset(PATIENCE).await.unwrap();
    values_arrive_as_they_were_sent(connection, &dialect).await;
    elements_and_columns_keep_their_shape(connection).await;
    errors_are_classified(connection).await;
    for strategy in &dialect.strategies {
        let count = format!("g.withoutStrategies({strategy}).V().count()");
        assert_eq!(rows(connection, &count).await, "2");
    }
    if dialect.has(Feature::Transaction) {
        let inside = "g.addV('A').iterate();r=g.V().count().toList();g.tx().rollback();r";
        assert_eq!(rows(connection, inside).await, "3");
        assert_eq!(rows(connection, "g.V().count()").await, "2");
    }
    if dialect.has(Feature::Schema) {
        the_schema_outlives_a_clear_but_not_a_reset(connection, &dialect).await;
    }
}

async fn values_arrive_as_they_were_sent(connection: &mut dyn Connection, dialect: &Dialect) {
    for (of, literal, row) in SAMPLES.iter().filter(|it| dialect.property_types.contains(&it.0)) {
        rows(connection, &format!("g.addV('A').property('p{of}',{literal}).iterate()")).await;
        assert_eq!(rows(connection, &format!("g.V().values('p{of}')")).await, *row);
        connection.clear(PATIENCE).await.unwrap();
    }
}

async fn elements_and_columns_keep_their_shape(connection: &mut dyn Connection) {
    rows(connection, GRAPH).await;
    for (traversal, expected) in [
        ("g.V()", "(:A {k: 1}); (:B {k: 2})"),
        ("g.E()", "[:T {k: 3}]"),
        ("g.V().outE().inV().path().by('k')", "[1, 3, 2]"),
        ("g.E().project('c0','c1').by(__.outV().label()).by('k')", "'A', 3"),
        ("g.V().both().both().both().constant(7)", "7; 7"),
        ("g.V().has('k',9)", ""),
    ] {
        assert_eq!(rows(connection, traversal).await, expected, "{traversal}");
    }
}

async fn errors_are_classified(connection: &mut dyn Connection) {
    for (script, kind) in [
        ("g.V().has(", FailureKind::Refused),
        ("g.V().count(1,2,3)", FailureKind::Refused),
        ("g.V().has('k',9).next()", FailureKind::Expected),
    ] {
        assert_eq!(send(connection, script).await.unwrap_err().kind, kind, "{script}");
    }
}

fn managing(calls: &str) -> String {
    format!("m=graph.openManagement();{calls};m.commit()")
}

/// One index of each kind, made after the data, on a key of each type that it can hold.
async fn the_schema_outlives_a_clear_but_not_a_reset(
    connection: &mut dyn Connection,
    dialect: &Dialect,
) {
    let mixed = dialect.mixed_indexes.as_ref().unwrap();
    let keys = mixed.types.iter().map(|of| format!(".addKey(m.getPropertyKey('p{of}'))"));
    let indexes = managing(&format!(
        "m.buildIndex('mixed',Vertex.class){}.buildMixedIndex('{}');\
         m.buildIndex('edges',Edge.class).addKey(m.getPropertyKey('k')).buildCompositeIndex()",
        keys.collect::<String>(),
        mixed.backend
    ));
    let declare = |of| format!("m.makePropertyKey('p{of}').dataType({of}.class).make();");
    let declared: String = mixed.types.iter().map(declare).collect();
    let schema = managing(&format!("{declared}m.makePropertyKey('k').dataType(Integer).make()"));
    for _ in 0..2 {
        connection.reset(PATIENCE).await.unwrap();
        for script in [&schema, GRAPH, "g.V().property('pLong',5L).iterate()", &indexes] {
            rows(connection, script).await;
        }
        connection.await_indexes(PATIENCE).await.unwrap();
        assert_eq!(rows(connection, "g.V().has('pLong',gt(4L)).values('k')").await, "1; 2");
        assert_eq!(rows(connection, "g.E().has('k',3).count()").await, "1");
        connection.clear(PATIENCE).await.unwrap();
        assert_eq!(rows(connection, "g.V().count()").await, "0");
        assert!(send(connection, &indexes).await.is_err(), "they are still there");
    }
}

/// An earlier script has failed and left a transaction open, which holds every index back.
async fn a_wait_ends_when_the_index_is_in_use_or_out_of_it(connection: &mut dyn Connection) {
    let disable =
        managing("m.updateIndex(m.getGraphIndex('edges'),SchemaAction.DISABLE_INDEX).get()");
    let status = "m=graph.openManagement();\
        s=m.getGraphIndex('edges').getIndexStatus(m.getPropertyKey('k'));m.rollback();s.toString()";
    assert_eq!(rows(connection, status).await, "'ENABLED'");
    rows(connection, &disable).await;
    connection.await_indexes(PATIENCE).await.unwrap();
    assert_eq!(rows(connection, status).await, "'DISABLED'");
}

async fn a_wait_fills_a_vertex_centric_index(connection: &mut dyn Connection) {
    let index = managing(
        "m.buildEdgeIndex(m.getEdgeLabel('T'),'v',Direction.BOTH,Order.desc,m.getPropertyKey('k'))",
    );
    let status = "m=graph.openManagement();\
        s=m.getRelationIndex(m.getEdgeLabel('T'),'v').getIndexStatus();m.rollback();s.toString()";
    rows(connection, GRAPH).await;
    rows(connection, &index).await;
    connection.await_indexes(PATIENCE).await.unwrap();
    assert_eq!(rows(connection, status).await, "'ENABLED'");
    assert_eq!(rows(connection, "g.V().outE('T').has('k',gt(2)).values('k')").await, "3");
    connection.clear(PATIENCE).await.unwrap();
}

async fn it_recovers_from_a_timeout(server: &mut dyn Server) {
    const ENDLESS: &str = "g.V().repeat(__.both()).until(__.has('k',9)).count()";
    let mut connection = server.connect().await.unwrap();
    rows(&mut *connection, GRAPH).await;
    let limit = Duration::from_millis(300);
    let overrun = connection.execute(ENDLESS, &Parameters::new(), false, limit).await;
    assert_eq!(overrun.unwrap_err().kind, FailureKind::Timeout);
    drop(connection);
    assert_eq!(server.death().await, None);
    server.revive().await.unwrap();
    let connection = &mut *server.connect().await.unwrap();
    connection.reset(PATIENCE).await.unwrap();
    assert_eq!(rows(connection, "g.V().count()").await, "0");
}

async fn an_option_lasts_until_the_reset(server: &mut dyn Server) {
    let (dialect, startup) = (server.dialect().gremlin().unwrap(), server.startup_option());
    let connection = &mut *server.connect().await.unwrap();
    let usual = async |connection: &mut dyn Connection| {
        let settings =
            "c=g.getGraph().configuration();c.getKeys().collect{it+'='+c.getString(it)}.join(' ')";
        rows(connection, settings).await
    };
    connection.reset(PATIENCE).await.unwrap();
    let before = usual(connection).await;
    let options = dialect.options.iter().flat_map(|it| it.each());
    for option in options.filter(|it| Some(&*it.name) != startup) {
        connection.reset(PATIENCE).await.unwrap();
        connection.configure(Setting::Option(option.clone()), PATIENCE).await.unwrap();
        assert!(usual(connection).await.contains(&option.to_string()), "{option}");
        // A second connection sets what is in force again.
        connection.configure(Setting::Option(option.clone()), PATIENCE).await.unwrap();
        connection.reset(PATIENCE).await.unwrap();
        usual(connection).await;
        let too_late = connection.configure(Setting::Option(option), PATIENCE).await;
        assert_eq!(too_late.unwrap_err().kind, FailureKind::Limit);
    }
    connection.reset(PATIENCE).await.unwrap();
    assert_eq!(usual(connection).await, before);
}

/// A script with a space before it is not as the printer writes it, and so is compiled.
async fn a_script_means_the_same_compiled_or_not(server: &mut dyn Server) {
    let tester = gremlin_tester(server.dialect().gremlin().unwrap(), None);
    let aim = Aim { oracles: vec!["model", "plan"], seed: 3, ..Aim::default() };
    let (connection, mut compared) = (&mut *server.connect().await.unwrap(), HashSet::new());
    for number in 1..=3 {
        connection.reset(PATIENCE).await.unwrap();
        for step in tester.iteration(&aim, number).steps.iter().flat_map(Step::parts) {
            match step {
                Step::Statement(it) if it.writes => {
                    assert!(calls_of(&it.text).is_some(), "{}", it.text);
                    send(connection, &it.text).await.unwrap();
                }
                Step::Statement(it) if compared.insert(it.text.clone()) => {
                    assert!(calls_of(&it.text).is_some(), "{}", it.text);
                    let mut answers = Vec::new();
                    for text in [it.text.clone(), format!(" {}", it.text)] {
                        answers.push(
                            send(connection, &text)
                                .await
                                .map(|it| it.rows.len())
                                .map_err(|it| it.code),
                        );
                    }
                    assert_eq!(answers[0], answers[1], "{}", it.text);
                }
                Step::Clear => connection.clear(PATIENCE).await.unwrap(),
                Step::AwaitIndexes => connection.await_indexes(PATIENCE).await.unwrap(),
                _ => {}
            }
        }
    }
    assert!(compared.len() > 100);
    for literal in [
        "(byte) -1",
        "(short) 2",
        "3",
        "4L",
        "-0.0f",
        "1e300d",
        "Float.NaN",
        "Double.NEGATIVE_INFINITY",
        "(char) 'c'",
        "'\\'$'",
        "true",
        "new Date(5L)",
    ] {
        let script = gdbfuzz_gremlin::parse(&format!("g.inject({literal})")).unwrap().to_string();
        assert!(calls_of(&script).is_some(), "{script}");
        assert_eq!(rows(connection, &script).await, rows(connection, &format!(" {script}")).await);
    }
}

async fn janusgraph_conforms(version: &str) {
    let mut server = target(&format!("janus@{version}")).start().await.unwrap();
    assert_eq!(server.build(), format!("JanusGraph {version}"));
    conforms(&mut *server).await;
    let closure = send(&mut *server.connect().await.unwrap(), "g.V().map{it}").await;
    assert_eq!(closure.unwrap_err().kind, FailureKind::Limit);
    a_wait_ends_when_the_index_is_in_use_or_out_of_it(&mut *server.connect().await.unwrap()).await;
    a_wait_fills_a_vertex_centric_index(&mut *server.connect().await.unwrap()).await;
    a_script_means_the_same_compiled_or_not(&mut *server).await;
    it_recovers_from_a_timeout(&mut *server).await;
    assert_eq!(server.stop().await, []);
}

#[tokio::test]
#[ignore = "needs Java 17 and Maven"]
async fn janusgraph_takes_its_options() {
    let settings = Settings { allow_groovy: true, ..settings() };
    let mut server = Target::parse("janus", settings).unwrap().start().await.unwrap();
    an_option_lasts_until_the_reset(&mut *server).await;
    for (has_option, asserts) in [(true, "true"), (false, "false"), (true, "true")] {
        assert!(server.choose_process(has_option).await);
        let connection = &mut *server.connect().await.unwrap();
        assert_eq!(rows(connection, "g.class.desiredAssertionStatus()").await, asserts);
    }
    assert_eq!(server.stop().await, []);
}

#[tokio::test]
#[ignore = "needs Java 17 and Maven"]
async fn tinkergraph_conforms() {
    for version in ["3.7.5", "3.8.1"] {
        let mut server = target(&format!("tinkergraph@{version}")).start().await.unwrap();
        assert_eq!(server.build(), format!("Gremlin Server {version}"));
        conforms(&mut *server).await;
        let connection = &mut *server.connect().await.unwrap();
        assert_eq!(rows(connection, "g.V().hasLabel('A').path()").await, "[(:A {k: 1})]");
        assert!(server.dialect().gremlin().unwrap().full_paths);
    }
}

#[tokio::test]
#[ignore = "needs Java 17 and Maven"]
async fn tinkergraph_gives_the_same_ids_after_a_reset() {
    let mut server = target("tinkergraph").start().await.unwrap();
    let connection = &mut *server.connect().await.unwrap();
    let first = rows(connection, "g.addV().id()").await;
    connection.reset(PATIENCE).await.unwrap();
    assert_eq!(rows(connection, "g.addV().id()").await, first);
}

#[tokio::test]
#[ignore = "needs Java 17 and Maven"]
async fn a_server_with_its_default_serializers_conforms() {
    let (home, port) = (tempfile::tempdir().unwrap(), free_port());
    let plugins = json!({
        "org.apache.tinkerpop.gremlin.jsr223.ScriptFileGremlinPlugin": {"files": ["start.groovy"]},
    });
    let server = json!({
        "host": "127.0.0.1",
        "port": port,
        "graphs": {"graph": "graph.properties"},
        "scriptEngines": {"gremlin-groovy": {"plugins": plugins}},
    });
    let graph = "gremlin.graph=org.apache.tinkerpop.gremlin.tinkergraph.structure.TinkerGraph";
    for (name, text) in [
        ("server.yaml", &*format!("{server:#}")),
        ("graph.properties", graph),
        ("start.groovy", "[g: graph.traversal()]"),
    ] {
        std::fs::write(home.path().join(name), text).unwrap();
    }
    let mut java = Command::new("java");
    java.arg("-cp").arg(installed("tinkergraph@3.8.1").await.join("lib/*")).current_dir(&home);
    java.args(["org.apache.tinkerpop.gremlin.server.GremlinServer", "server.yaml"]);
    let _server = listening(&mut java, port);
    conforms(&mut *reach("gremlin", at(format!("ws://127.0.0.1:{port}"))).await.unwrap()).await;
}

#[tokio::test]
async fn the_evaluator_conforms() {
    conforms(&mut *target("model@janusgraph-1.1.0").start().await.unwrap()).await;
}

#[tokio::test]
#[ignore = "needs Java 17 and Maven"]
async fn janusgraph_1_1_0_conforms() {
    janusgraph_conforms("1.1.0").await;
}

#[tokio::test]
#[ignore = "needs Java 11 and Maven"]
async fn benchmark_janusgraph_0_6_2_conforms() {
    janusgraph_conforms("0.6.2").await;
}

/// With TLS and a login. `g` is a JanusGraph, and `plain` a TinkerGraph.
async fn users_server(home: &Path, port: u16) -> Started {
    const HASH_OF_PASSWORD: &str = "$2a$04$Yus6GjTEiWEIHz2hKwK.xOL6vgKYQ6FrRfJRf9JNq.M7fK0ICjQH.";
    let export = "pkcs12 -export -in public.crt -inkey private.key -out keys -passout pass:keys";
    succeed(Command::new("openssl").args(export.split(' ')).current_dir(home));
    let tinkergraph = "org.apache.tinkerpop.gremlin.tinkergraph.structure.TinkerGraph";
    let server = json!({
        "host": "127.0.0.1",
        "port": port,
        "graphManager": "org.janusgraph.graphdb.management.JanusGraphManager",
        "graphs": {"graph": "graph.properties", "other": "other.properties", "frozen": "frozen.properties"},
        "ssl": {"enabled": true, "keyStore": "keys", "keyStorePassword": "keys", "keyStoreType": "PKCS12"},
        "authentication": {
            "authenticator": "org.apache.tinkerpop.gremlin.server.auth.SimpleAuthenticator",
            "config": {"credentialsDb": "users.properties"},
        },
        "scriptEngines": {"gremlin-groovy": {"plugins": {
            "org.janusgraph.graphdb.tinkerpop.plugin.JanusGraphGremlinPlugin": {},
            "org.apache.tinkerpop.gremlin.jsr223.ScriptFileGremlinPlugin": {"files": ["start.groovy"]},
        }}},
    });
    let keys = ["labelV", "username", "password"]
        .map(|key| format!("<key id='{key}' for='node' attr.name='{key}' attr.type='string'/>"));
    let users = format!(
        "<graphml>{}<graph><node id='1'><data key='labelV'>user</data><data key='username'>ann</data>\
         <data key='password'>{HASH_OF_PASSWORD}</data></node></graph></graphml>",
        keys.concat()
    );
    let data = "graph.addVertex('precious'); graph.tx().commit()";
    const QUICK: &str = "storage.backend=inmemory\nids.authority.wait-time=1";
    let lucene = |backend| format!("index.search.backend={backend}\nindex.search.directory=index");
    let store =
        "gremlin.tinkergraph.graphLocation=users.xml\ngremlin.tinkergraph.graphFormat=graphml";
    for (name, text) in [
        ("server.yaml", format!("{server:#}")),
        ("graph.properties", format!("{QUICK}\n{}", lucene("lucene"))),
        ("other.properties", format!("{QUICK}\n{}", lucene(spared::UNKNOWN_BACKEND))),
        ("frozen.properties", format!("{QUICK}\nstorage.read-only=true")),
        (
            "start.groovy",
            format!(
                "{data}\n[g: graph.traversal(), plain: {tinkergraph}.open().traversal(), \
                 unknown: other.traversal(), unwritable: frozen.traversal()]"
            ),
        ),
        ("users.properties", format!("gremlin.graph={tinkergraph}\n{store}")),
        ("users.xml", users),
    ] {
        std::fs::write(home.join(name), text).unwrap();
    }
    let mut java = Command::new("java");
    java.args(["-XX:-UsePerfData", "-XX:TieredStopAtLevel=1", "-cp"]);
    java.arg(installed("janusgraph@1.1.0").await.join("lib/*"));
    java.args(["org.janusgraph.graphdb.server.JanusGraphServer", "server.yaml"]);
    listening(java.current_dir(home), port)
}

#[tokio::test]
#[ignore = "needs Java 17, Maven and openssl"]
async fn a_users_server_takes_a_login_and_tls_and_is_emptied_only_with_wipe() {
    let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
    let (folder, authority) = (folder.path(), certificate(folder.path()));
    let _server = users_server(folder, port).await;
    let url = format!("wss://ann:{PASSWORD}@127.0.0.1:{port}/gremlin");
    let secure = Settings { tls_ca: Some(authority), ..at(url.clone()) };
    for (mistaken, cause) in [
        (Settings { tls_ca: None, ..secure.clone() }, "certificate"),
        (Settings { password: Some("wrong".to_string().into()), ..secure.clone() }, "password"),
        (Settings { database: Some("absent".into()), ..secure.clone() }, "absent"),
        (secure.clone(), "holds data and a schema, which gdbfuzz would delete: pass --wipe"),
    ] {
        let message = refusal("janus", mistaken).await;
        assert!(message.contains(cause), "{message}");
    }

    let plain = Settings { database: Some("plain".into()), ..secure.clone() };
    let mut server = reach("gremlin", plain).await.unwrap();
    assert_eq!(server.dialect().name(), "tinkergraph-3.7");
    conforms(&mut *server).await;
    server.stop().await;

    let dialect = "format = 1\nname = 'mine'\nextends = 'tinkergraph-3.7'\n";
    std::fs::write(folder.join("mine.toml"), dialect).unwrap();
    std::fs::write(folder.join("q"), format!("{GRAPH}\ng.V().map{{ it.get().label() }}\n"))
        .unwrap();
    let flags =
        format!("--dialect mine.toml --url {url} --tls-ca public.crt --database-name plain -r q");
    for (more, exit, says) in [("", 3, "pass --allow-groovy"), ("--allow-groovy", 0, "'B'")] {
        let arguments = Vec::from_iter(flags.split(' ').chain(more.split_terminator(' ')));
        let (status, output) = outcome(&mut gdbfuzz(folder, &arguments));
        assert!(status == Some(exit) && !output.contains(PASSWORD), "{output}");
        assert!(
            output.contains("dialect mine") && output.rsplit("map{").next().unwrap().contains(says),
            "{output}"
        );
    }
    assert!(refusal("janus", secure.clone()).await.contains("holds data"));

    let mut server = reach("janus", Settings { wipe: true, ..secure.clone() }).await.unwrap();
    assert_eq!(server.dialect().name(), "janusgraph-1.1.0");
    let connection = &mut *server.connect().await.unwrap();
    connection.reset(PATIENCE).await.unwrap();
    assert_eq!(rows(connection, "g.V()").await, "");
    rows(connection, GRAPH).await;
    server.stop().await;
    // It took its own data and schema away, so the next run needs no --wipe.
    reach("janus", secure.clone()).await.unwrap();
    spared::is_spared(&secure, folder).await;
}
