//! Configures a server and makes the command that starts it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::json;
use tokio::process::Command;

use crate::dialects::numbers;
use crate::error::IoContext;
use crate::java::{self, Java, JavaServer};
use crate::{Error, HIDDEN, Settings, store};

const INDEX_FOLDER: &str = "index.search.directory";
/// These backends keep their data in the process, or in a folder that an option names. With any
/// other, only `JanusGraphFactory.drop` takes a schema back, and that empties a whole keyspace or
/// table (cql, hbase), every index under an alias (elasticsearch), or every collection (solr).
const LOCAL_BACKENDS: [&str; 3] = ["inmemory", "berkeleyje", "lucene"];
pub(super) const ON_DISK: (&str, &str) = ("storage.backend", "berkeleyje");
const STORE_FOLDER: &str = "storage.directory";
/// An instance that was killed stays registered, and a new index would wait for it for ever.
const ONE_INSTANCE: [(&str, &str); 2] =
    [("graph.unique-instance-id", "gdbfuzz"), ("graph.replace-instance-if-exists", "true")];
const GRAPH: &[(&str, &str)] = &[
    ("storage.backend", "inmemory"),
    ("index.search.backend", "lucene"),
    // With one instance there is nobody to wait for. A new index takes ten seconds without these.
    ("ids.authority.wait-time", "1"),
    ("storage.lock.wait-time", "1"),
    // A lock that takes longer to write than that wait counts as failed.
    ("storage.lock.retries", "1000"),
    // Random partitions would make a fault that rests on the order of a scan come and go.
    ("ids.num-partitions", "1"),
    ("log.janusgraph.send-delay", "0"),
    ("log.janusgraph.read-interval", "10"),
    ("log.janusgraph.read-lag-time", "50"),
];

/// A folder with a server's jars in `lib`. Its own configuration and data are left alone.
pub(super) struct Distribution {
    java: JavaServer,
}

/// The Groovy of 0.6 cannot read the classes of a Java after 11.
pub(super) fn java_for(version: &str) -> Result<Java, Error> {
    let supported = if numbers(version) < vec![1] { 8..=11 } else { 11..=21 };
    java::find(&format!("JanusGraph {version}"), supported, false)
}

impl Distribution {
    pub fn open(folder: PathBuf) -> Result<Distribution, Error> {
        let version = java::version_of_jar(&folder, "janusgraph-core", "JanusGraph")?;
        Ok(Distribution { java: JavaServer::new(java_for(&version)?, &folder)? })
    }

    pub fn command(
        &self,
        port: u16,
        home: &Path,
        settings: &Settings,
        has_option: bool,
    ) -> Result<Command, Error> {
        let server = json!({
            "host": "127.0.0.1",
            "port": port,
            "maxContentLength": 10 << 20,
            "gremlinPool": 4,
            "graphManager": "org.janusgraph.graphdb.management.JanusGraphManager",
            "graphs": {"graph": "graph.properties"},
            "scriptEngines": {"gremlin-groovy": {"plugins": {
                "org.janusgraph.graphdb.tinkerpop.plugin.JanusGraphGremlinPlugin": {},
                "org.apache.tinkerpop.gremlin.jsr223.ScriptFileGremlinPlugin":
                    {"files": ["start.groovy"]},
            }}},
        });
        let index_folder = home.join("index").display().to_string();
        check_options(&settings.engine_options)?;
        let (chosen, reach) = store::placed(settings, home);
        let mut options = graph_options(&chosen);
        options.entry(INDEX_FOLDER).or_insert(&index_folder);
        let store_folder = home.join("data").display().to_string();
        if is_on_disk(&chosen) {
            for (key, value) in ONE_INSTANCE.into_iter().chain([(STORE_FOLDER, &*store_folder)]) {
                options.entry(key).or_insert(value);
            }
        }
        for (name, text) in [
            // JSON is YAML too.
            ("server.yaml", format!("{server:#}")),
            ("graph.properties", java::properties(&options)),
            ("start.groovy", "[g: graph.traversal()]".into()),
        ] {
            fs::write(home.join(name), text).during("write JanusGraph's configuration")?;
        }
        let mut command = self.java.command(settings, reach)?;
        // Each script is a class, and only a limit makes Java unload the old ones.
        command.args(["-XX:MaxMetaspaceSize=512m", "-XX:TieredStopAtLevel=1"]);
        command.args(has_option.then_some("-ea"));
        command.arg("-Dorg.slf4j.simpleLogger.defaultLogLevel=error");
        command.args(["org.janusgraph.graphdb.server.JanusGraphServer", "server.yaml"]);
        command.current_dir(home);
        Ok(command)
    }
}

/// Each reset drops all that the graph's backends hold, so they must be the server's own.
fn check_options(options: &[(String, String)]) -> Result<(), Error> {
    for (key, value) in options {
        let is_backend = key.ends_with(".backend") && !key.starts_with("log.");
        let why = if is_backend && !LOCAL_BACKENDS.contains(&value.trim()) {
            format!(
                "names a backend that may hold other data, which a reset would drop: use {}",
                LOCAL_BACKENDS.join(", ")
            )
        } else if !key.contains('.') {
            // To its configuration library, `include` stands for a file of further options.
            "is none of JanusGraph's".into()
        } else if value.contains("${") {
            // That library would look it up, and that can run a script.
            "cannot hold ${...}".into()
        } else {
            continue;
        };
        return Err(Error::Usage(format!("the engine option {key:?} {why}")));
    }
    Ok(())
}

pub(super) fn is_on_disk(options: &[(String, String)]) -> bool {
    graph_options(options).get(ON_DISK.0).is_some_and(|backend| backend.trim() == ON_DISK.1)
}

fn graph_options(engine_options: &[(String, String)]) -> BTreeMap<&str, &str> {
    let chosen = engine_options.iter().map(|(key, value)| (&**key, &**value));
    GRAPH.iter().copied().chain(chosen).collect()
}

/// The statement with which the Gremlin console opens a graph like that of a server started here.
pub fn opening_statement(engine_options: &[(String, String)]) -> String {
    let quoted = |text: &str| format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'"));
    let mut options = graph_options(engine_options);
    options.retain(|key, value| *key != INDEX_FOLDER && *value != HIDDEN);
    let set = |(key, value): (&&str, &&str)| format!(".set({}, {})", quoted(key), quoted(value));
    options.remove(STORE_FOLDER);
    let folders =
        [INDEX_FOLDER].into_iter().chain(is_on_disk(engine_options).then_some(STORE_FOLDER));
    format!(
        "graph = JanusGraphFactory.build(){}{}.open()",
        folders.map(|key| format!(".set('{key}', File.createTempDir().path)")).join(""),
        options.iter().map(set).join("")
    )
}
