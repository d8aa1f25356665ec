//! JanusGraph, in Gremlin Server.

mod launch;

use std::path::PathBuf;
use std::sync::LazyLock;

use async_trait::async_trait;
use gdbfuzz_case::Step;

use launch::{Distribution, ON_DISK, is_on_disk, opening_statement};

use crate::dialects::{Dialects, dialect_file};
use crate::gremlin::{Console, GremlinProtocol, Management, mentions};
use crate::settings::Hosting;
use crate::target::{Build, Engine};
use crate::{AnyDialect, Error, Reproducer, Server, Target, java, network, releases};

const RELEASES: [&str; 2] = ["0.6.2", "1.1.0"];

static DIALECTS: LazyLock<Dialects> = LazyLock::new(|| {
    Dialects::read(&[
        dialect_file!("janusgraph-1.1.0.toml"),
        dialect_file!("janusgraph-0.6.2.toml"),
    ])
});

/// Defines `awaitIndexes()`, which returns when every index is enabled or disabled.
const AWAIT_INDEXES: &str = include_str!("await_indexes.groovy");

pub(crate) static MANAGEMENT: Management = Management {
    name: "JanusGraph",
    dialects: &DIALECTS,
    version: concat!(
        "def manager = org.janusgraph.graphdb.management.JanusGraphManager
        if (!manager.getInstance()) throw new Exception(\
            'gdbfuzz can reset its graph only with this in its YAML file: graphManager: ' + manager.name)\n",
        include_str!("backends.groovy"),
        "JanusGraph.version()"
    ),
    claim: concat!(include_str!("backends.groovy"), include_str!("claim.groovy")),
    schema: "def m = graph.openManagement()
        try { m.getRelationTypes(RelationType)*.name() + m.vertexLabels*.name() }
        finally { m.rollback() }",
    reset: concat!(include_str!("backends.groovy"), include_str!("reset.groovy")),
    startup_option: "assertions",
    await_indexes: AWAIT_INDEXES,
};

pub(crate) struct JanusGraph;

#[async_trait]
impl Engine for JanusGraph {
    fn name(&self) -> &'static str {
        "janusgraph"
    }

    /// As GDBMeter spells it.
    fn alias(&self) -> Option<&'static str> {
        Some("janus")
    }

    fn hosting(&self) -> Hosting {
        Hosting::Installable
    }

    fn versions(&self) -> Vec<String> {
        RELEASES.map(String::from).into()
    }

    fn releases(&self) -> Result<Vec<String>, Error> {
        releases::on_maven("org.janusgraph:janusgraph-server")
    }

    /// Older ones have no server of their own.
    fn takes_unlisted_version(&self, version: &str) -> bool {
        releases::is_release(version, &[0, 6])
    }

    fn dialects(&self) -> &'static [AnyDialect] {
        DIALECTS.all()
    }

    fn dialect(&self, version: Option<&str>) -> AnyDialect {
        DIALECTS.at(version)
    }

    /// A strategy may be the name of a class. A backend that is not local is refused at the start.
    fn is_harmless_option(&self, key: &str) -> bool {
        ["query.", "cache."].iter().any(|prefix| key.starts_with(prefix))
            && !key.ends_with("strategy")
            || key == ON_DISK.0
    }

    fn persistence(&self) -> Option<(&'static str, &'static str)> {
        Some(ON_DISK)
    }

    fn runs_on_java(&self) -> bool {
        true
    }

    async fn install(&self, version: &str) -> Result<Option<PathBuf>, Error> {
        java::install("JanusGraph", version, &artifacts(version, "inmemory")).await.map(Some)
    }

    async fn start(&self, target: &Target) -> Result<Box<dyn Server>, Error> {
        let mut protocol = GremlinProtocol::new(target, &MANAGEMENT);
        protocol.persists = is_on_disk(&target.settings.engine_options);
        let folder = match &target.build {
            Build::External(_) => return network::start_external(protocol, target).await,
            Build::Version(version) => {
                // Java is looked for first, as the download would be in vain without it.
                launch::java_for(version)?;
                let (name, backend) = match protocol.persists {
                    true => ("JanusGraph-BerkeleyDB", ON_DISK.1),
                    false => ("JanusGraph", "inmemory"),
                };
                java::install(name, version, &artifacts(version, backend)).await?
            }
            _ => target.install().await?.expect("a path"),
        };
        let distribution = Distribution::open(folder)?;
        let settings = target.settings.clone();
        let launcher = move |port, home: &_, has_option| {
            distribution.command(port, home, &settings, has_option)
        };
        network::launch(protocol, Box::new(launcher), target).await
    }
}

fn artifacts(version: &str, backend: &str) -> Vec<String> {
    let own =
        ["server", backend, "lucene"].map(|it| format!("org.janusgraph:janusgraph-{it}:{version}"));
    // With the commons-lang3 that Maven would pick, 1.1.0 exits at once and says nothing.
    let others = ["org.slf4j:slf4j-simple:1.7.36", "org.apache.commons:commons-lang3:3.14.0"];
    own.into_iter().chain(others.map(String::from)).collect()
}

/// The console for a case that ran on JanusGraph, or that uses its schema or its transactions.
pub(crate) fn console(Reproducer { header, steps, .. }: &Reproducer) -> Option<Console> {
    let is_needed = header.engine.as_ref().is_some_and(|name| name.contains(JanusGraph.name()))
        || steps.iter().any(|step| mentions(step, "openManagement") || mentions(step, "tx()"));
    let (at_startup, at_opening): (Vec<_>, Vec<_>) =
        steps.iter().filter_map(Step::option).partition(|it| it.name == MANAGEMENT.startup_option);
    let at_opening = at_opening.into_iter().map(|it| (it.name.clone(), it.value.clone()));
    let options = Vec::from_iter(at_opening.chain(header.engine_options.clone()));
    let advice =
        at_startup.first().map(|_| Console::comment("Start the console with JAVA_OPTIONS=-ea."));
    is_needed.then(|| Console {
        opening: advice.unwrap_or_default() + &opening_statement(&options),
        commit: "g.tx().commit()\n",
        await_indexes: Some(AWAIT_INDEXES),
    })
}
