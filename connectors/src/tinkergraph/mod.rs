//! TinkerPop's own graph, in Gremlin Server.

mod launch;

use std::path::PathBuf;

use async_trait::async_trait;

use launch::Distribution;

use crate::gremlin::{DIALECTS, GremlinProtocol};
use crate::settings::Hosting;
use crate::target::{Build, Engine};
use crate::{AnyDialect, Error, Server, Target, janusgraph, java, network, releases};

const RELEASES: [&str; 2] = ["3.7.5", "3.8.1"];
const SERVER: &str = "org.apache.tinkerpop:gremlin-server";
/// A scan's order depends on the ids and on the size of a hash table. Both must start anew, or a
/// case that depends on that order would not fail again.
const CLEAR: &str = "
    if (graph instanceof TinkerGraph) {
        graph.clear()
        graph.@vertices = new java.util.concurrent.ConcurrentHashMap()
        graph.@edges = new java.util.concurrent.ConcurrentHashMap()
    }
    g.V().drop()";

pub(crate) struct TinkerGraph;

#[async_trait]
impl Engine for TinkerGraph {
    fn name(&self) -> &'static str {
        "tinkergraph"
    }

    fn hosting(&self) -> Hosting {
        Hosting::Installable
    }

    fn versions(&self) -> Vec<String> {
        RELEASES.map(String::from).into()
    }

    fn releases(&self) -> Result<Vec<String>, Error> {
        releases::on_maven(SERVER)
    }

    /// The serializers had other names before 3.7, and 4 speaks another protocol.
    fn takes_unlisted_version(&self, version: &str) -> bool {
        releases::is_release(version, &[3, 7]) && version.starts_with("3.")
    }

    fn dialects(&self) -> &'static [AnyDialect] {
        DIALECTS.all()
    }

    fn dialect(&self, version: Option<&str>) -> AnyDialect {
        DIALECTS.at(version)
    }

    fn runs_on_java(&self) -> bool {
        true
    }

    async fn install(&self, version: &str) -> Result<Option<PathBuf>, Error> {
        let artifacts = [
            format!("{SERVER}:{version}"),
            format!("org.apache.tinkerpop:tinkergraph-gremlin:{version}"),
            "org.slf4j:slf4j-simple:1.7.36".into(),
        ];
        java::install("TinkerGraph", version, &artifacts).await.map(Some)
    }

    async fn start(&self, target: &Target) -> Result<Box<dyn Server>, Error> {
        let mut protocol = GremlinProtocol::new(target, &janusgraph::MANAGEMENT);
        if let Build::External(_) = target.build {
            return network::start_external(protocol, target).await;
        }
        protocol.clearing = Some(CLEAR);
        // Java is looked for first, as the download would be in vain without it.
        let java = java::find("TinkerGraph", 11..=21, false)?;
        let folder = target.install().await?.expect("a version or a path");
        let (distribution, settings) =
            (Distribution::open(java, &folder)?, target.settings.clone());
        let launcher = move |port, home: &_, _| distribution.command(port, home, &settings);
        network::launch(protocol, Box::new(launcher), target).await
    }
}
