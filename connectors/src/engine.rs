//! The registry of engines.

use std::path::PathBuf;

use async_trait::async_trait;

use crate::{
    AnyDialect, Error, Server, Target, bolt, driver, falkordb, grafeo, gremlin, janusgraph, kuzu,
    model, neo4j,
};

pub(crate) static ENGINES: &[&dyn Engine] = &[
    &grafeo::Grafeo,
    &neo4j::Neo4j,
    &falkordb::FalkorDb,
    &falkordb::Redis,
    &kuzu::Wheel::Kuzu,
    &kuzu::Wheel::Ladybug,
    &bolt::BoltServer::Memgraph,
    &bolt::BoltServer::Any,
    &driver::Driver,
    &janusgraph::JanusGraph,
    &gremlin::GremlinServer,
    &model::Model,
];

/// Where an engine runs, which decides the flags that apply to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hosting {
    BuiltIn,
    /// A server that gdbfuzz can install, and that a user can build, launch or run.
    Installable,
    /// A library that gdbfuzz can install and a user can build. It runs behind a driver.
    Library,
    /// A server that only the user can launch or run.
    External,
}

#[async_trait]
pub(crate) trait Engine: Sync {
    /// As `-db` takes it.
    fn name(&self) -> &'static str;

    /// Another name that `-db` takes.
    fn alias(&self) -> Option<&'static str> {
        None
    }

    fn is_called(&self, name: &str) -> bool {
        self.alias().into_iter().chain([self.name()]).any(|own| own.eq_ignore_ascii_case(name))
    }

    fn hosting(&self) -> Hosting;

    /// What may follow `@`, oldest first.
    fn versions(&self) -> Vec<String>;

    /// Whether it can be installed in a version that `versions` does not list.
    fn takes_unlisted_version(&self, _version: &str) -> bool {
        false
    }

    fn default_version(&self) -> Option<String> {
        self.versions().pop()
    }

    /// The dialects that it brings, oldest first.
    fn dialects(&self) -> &'static [AnyDialect] {
        &[]
    }

    /// The dialect of a version, or of a build whose version is not known.
    fn dialect(&self, version: Option<&str>) -> AnyDialect;

    /// Whether several workers can each have a database of their own on one server.
    fn shares_a_server(&self) -> bool {
        false
    }

    /// Whether a case file may set this option: it must not load code, move files or open ports.
    fn is_harmless_option(&self, _key: &str) -> bool {
        false
    }

    /// Returns where the version now is, or `None` if there is nothing to install.
    async fn install(&self, _version: &str) -> Result<Option<PathBuf>, Error> {
        Ok(None)
    }

    async fn start(&self, target: &Target) -> Result<Box<dyn Server>, Error>;
}

/// The engines that `-db` takes.
pub fn engine_names() -> Vec<&'static str> {
    ENGINES.iter().map(|engine| engine.name()).collect()
}

/// Every dialect that gdbfuzz ships, each engine's from oldest to newest.
pub fn built_in_dialects() -> Vec<AnyDialect> {
    ENGINES.iter().flat_map(|engine| engine.dialects()).cloned().collect()
}
