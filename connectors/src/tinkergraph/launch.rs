//! Configures a server and makes the command that starts it.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::json;
use tokio::process::Command;

use crate::error::IoContext;
use crate::java::{self, Java, JavaServer};
use crate::{Error, Settings, store};

const GRAPH: &[(&str, &str)] = &[
    ("gremlin.graph", "org.apache.tinkerpop.gremlin.tinkergraph.structure.TinkerGraph"),
    ("gremlin.tinkergraph.vertexIdManager", "LONG"),
    ("gremlin.tinkergraph.edgeIdManager", "LONG"),
];

/// A folder with a server's jars in `lib`. Its own configuration and data are left alone.
pub(super) struct Distribution(JavaServer);

impl Distribution {
    pub fn open(java: Java, folder: &Path) -> Result<Distribution, Error> {
        java::version_of_jar(folder, "gremlin-server", "Gremlin Server")?;
        JavaServer::new(java, folder).map(Distribution)
    }

    pub fn command(&self, port: u16, home: &Path, settings: &Settings) -> Result<Command, Error> {
        let class = |name: &str| format!("org.apache.tinkerpop.gremlin.{name}");
        let server = json!({
            "host": "127.0.0.1",
            "port": port,
            "maxContentLength": 10 << 20,
            "gremlinPool": 4,
            "graphs": {"graph": "graph.properties"},
            "scriptEngines": {"gremlin-groovy": {"plugins": {
                class("server.jsr223.GremlinServerGremlinPlugin"): {},
                class("tinkergraph.jsr223.TinkerGraphGremlinPlugin"): {},
                class("jsr223.ScriptFileGremlinPlugin"): {"files": ["start.groovy"]},
            }}},
            "serializers": [{"className": class("util.ser.GraphSONMessageSerializerV3")}],
        });
        let (chosen, reach) = store::placed(settings, home);
        let chosen = chosen.iter().map(|(key, value)| (&**key, &**value));
        let options: BTreeMap<&str, &str> = GRAPH.iter().copied().chain(chosen).collect();
        for (name, text) in [
            // JSON is YAML too.
            ("server.yaml", format!("{server:#}")),
            ("graph.properties", java::properties(&options)),
            ("start.groovy", "[g: graph.traversal()]".into()),
        ] {
            fs::write(home.join(name), text).during("write Gremlin Server's configuration")?;
        }
        let mut command = self.0.command(settings, reach)?;
        // Each script is a class, and only a limit makes Java unload the old ones.
        command.args(["-XX:MaxMetaspaceSize=512m", "-XX:TieredStopAtLevel=1"]);
        command.arg("-Dorg.slf4j.simpleLogger.defaultLogLevel=error");
        command.arg(class("server.GremlinServer")).arg("server.yaml").current_dir(home);
        Ok(command)
    }
}
