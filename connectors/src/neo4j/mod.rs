//! Neo4j, over Bolt.

mod connection;
mod errors;
mod inventory;
mod launch;
mod packstream;
mod plan;
mod protocol;
mod read_only;
mod socket;
mod values;

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use async_trait::async_trait;
use gdbfuzz_case::ServerOption;

use launch::Distribution;
pub(crate) use protocol::{Bolt, Make};

use crate::dialects::{Dialects, dialect_file};
use crate::network::Checker;
use crate::settings::Hosting;
use crate::target::{Build, Engine};
use crate::{AnyDialect, Error, Profile, Server, Shell, Target, java, network, releases};

static RELEASES: &[&str] = &["5.1.0", "5.26.30", "2026.08.1"];

static DIALECTS: LazyLock<Dialects> = LazyLock::new(|| {
    Dialects::read(&[
        dialect_file!("neo4j-2026.08.1.toml", "departures.toml"),
        dialect_file!("neo4j-5.26.30.toml"),
        dialect_file!("neo4j-5.1.0.toml"),
    ])
});

static PROFILE: Profile = Profile {
    engine: "neo4j",
    replicas: 0,
    has_transactions: true,
    has_indexes: true,
    builds_indexes_in_background: true,
    is_slow: true,
    listings: &["SHOW INDEXES YIELD name, type, labelsOrTypes, properties, owningConstraint"],
    checkpoint: None,
    loading: None,
    no_graph: None,
};

struct Neo4jShell;

impl Shell for Neo4jShell {
    fn option(&self, _: &ServerOption) -> String {
        let settings =
            launch::LOW_THRESHOLDS.map(|(key, value)| self.comment(&format!("{key}={value}")));
        self.comment("Start the server with these lines in neo4j.conf:")
            + &settings.concat()
            + &self.comment("server.jvm.additional=-ea")
    }
}

pub(crate) struct Neo4j;

#[async_trait]
impl Engine for Neo4j {
    fn name(&self) -> &'static str {
        "neo4j"
    }

    fn hosting(&self) -> Hosting {
        Hosting::Installable
    }

    fn versions(&self) -> Vec<String> {
        RELEASES.iter().map(|version| version.to_string()).collect()
    }

    fn releases(&self) -> Result<Vec<String>, Error> {
        releases::on_maven("org.neo4j:neo4j")
    }

    /// Neo4j 4 has other settings, and no way to stop a transaction by a statement.
    fn takes_unlisted_version(&self, version: &str) -> bool {
        releases::is_release(version, &[5])
    }

    fn default_version(&self) -> Option<String> {
        let at_hand = java::installed().next();
        let runs = |version: &&&str| {
            at_hand.as_ref().is_some_and(|java| java.version >= launch::oldest_java(version))
        };
        RELEASES.iter().rfind(runs).or(RELEASES.last()).map(|version| version.to_string())
    }

    fn dialects(&self) -> &'static [AnyDialect] {
        DIALECTS.all()
    }

    fn dialect(&self, version: Option<&str>) -> AnyDialect {
        DIALECTS.at(version)
    }

    fn is_harmless_option(&self, key: &str) -> bool {
        const TUNING: &str = "db.memory. db.query. db.query_cache_size dbms.cypher. dbms.memory. \
            internal.cypher. server.db.query_cache_size server.memory.";
        TUNING.split_whitespace().any(|prefix| key.starts_with(prefix))
    }

    fn only_reads(&self, key: &str) -> bool {
        launch::only_reads(key)
    }

    fn runs_on_java(&self) -> bool {
        true
    }

    fn shell(&self) -> Option<&'static dyn Shell> {
        Some(&Neo4jShell)
    }

    fn profile(&self) -> Option<&'static Profile> {
        Some(&PROFILE)
    }

    async fn install(&self, version: &str) -> Result<Option<PathBuf>, Error> {
        // This artifact, with its dependencies, is the whole community server.
        java::install("Neo4j", version, &[format!("org.neo4j:neo4j:{version}")]).await.map(Some)
    }

    async fn start(&self, target: &Target) -> Result<Box<dyn Server>, Error> {
        let bolt = Bolt::for_target(Make::Neo4j, target)?;
        match &target.build {
            Build::External(_) => return network::start_external(bolt, target).await,
            // Java is looked for first, as the download would be in vain without it.
            Build::Version(version) => drop(launch::java_for(version)?),
            Build::Local(_) | Build::Only => {}
        }
        let distribution =
            Distribution::open(target.install().await?.expect("a version or a path"))?;
        let parts = Arc::new((distribution, target.settings.clone()));
        let checker = Checker {
            command: Box::new({
                let parts = parts.clone();
                move |home: &_| parts.0.checker(home, &parts.1)
            }),
            report: launch::inconsistencies,
        };
        let launcher =
            move |port, home: &_, has_option| parts.0.command(port, home, &parts.1, has_option);
        network::launch_with_checker(bolt, Box::new(launcher), checker, target).await
    }
}
