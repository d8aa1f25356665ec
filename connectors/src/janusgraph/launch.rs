//! Configures a server and makes the command that starts it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::json;
use tokio::process::Command;

use crate::dialects::numbers;
use crate::error::IoContext;
use crate::java::{self, Java};
use crate::{Error, Settings};

const INDEX_FOLDER: &str = "index.search.directory";
const GRAPH: &[(&str, &str)] = &[
    ("storage.backend", "inmemory"),
    ("index.search.backend", "lucene"),
    // With one instance there is nobody to wait for. A new index takes ten seconds without these.
    ("ids.authority.wait-time", "1"),
    ("storage.lock.wait-time", "1"),
    // A lock that takes longer to write than that wait counts as failed.
    ("storage.lock.retries", "1000"),
    ("log.janusgraph.send-delay", "0"),
    ("log.janusgraph.read-interval", "10"),
    ("log.janusgraph.read-lag-time", "50"),
];

/// A folder with a server's jars in `lib`. Its own configuration and data are left alone.
pub(super) struct Distribution {
    folder: PathBuf,
    java: Java,
}

/// The Groovy of 0.6 cannot read the classes of a Java after 11.
pub(super) fn java_for(version: &str) -> Result<Java, Error> {
    let supported = if numbers(version) < vec![1] { 8..=11 } else { 11..=21 };
    java::find(&format!("JanusGraph {version}"), supported, false)
}

impl Distribution {
    pub fn open(folder: PathBuf) -> Result<Distribution, Error> {
        let version = java::version_of_jar(&folder, "janusgraph-core", "JanusGraph")?;
        Ok(Distribution { java: java_for(&version)?, folder })
    }

    pub fn command(&self, port: u16, home: &Path, settings: &Settings) -> Result<Command, Error> {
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
        let mut options = graph_options(&settings.engine_options);
        options.entry(INDEX_FOLDER).or_insert(&index_folder);
        for (name, text) in [
            // JSON is YAML too.
            ("server.yaml", format!("{server:#}")),
            ("graph.properties", java::properties(&options)),
            ("start.groovy", "[g: graph.traversal()]".into()),
        ] {
            fs::write(home.join(name), text).during("write JanusGraph's configuration")?;
        }
        let mut command = self.java.command(&self.folder, settings);
        // Each script is a class, and only a limit makes Java unload the old ones.
        command.args(["-XX:MaxMetaspaceSize=512m", "-XX:TieredStopAtLevel=1"]);
        command.arg("-Dorg.slf4j.simpleLogger.defaultLogLevel=error");
        command.args(["org.janusgraph.graphdb.server.JanusGraphServer", "server.yaml"]);
        command.current_dir(home);
        Ok(command)
    }
}

fn graph_options(engine_options: &[(String, String)]) -> BTreeMap<&str, &str> {
    let chosen = engine_options.iter().map(|(key, value)| (&**key, &**value));
    GRAPH.iter().copied().chain(chosen).collect()
}

/// The statement with which the Gremlin console opens a graph like that of a server started here.
pub fn opening_statement(engine_options: &[(String, String)]) -> String {
    let quoted = |text: &str| format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'"));
    let options = graph_options(engine_options);
    let set = |(key, value): (&&str, &&str)| format!(".set({}, {})", quoted(key), quoted(value));
    format!(
        "graph = JanusGraphFactory.build().set('{INDEX_FOLDER}', File.createTempDir().path){}.open()",
        options.iter().map(set).join("")
    )
}
