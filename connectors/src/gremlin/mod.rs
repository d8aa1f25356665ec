//! Any server that speaks Gremlin Server's protocol and runs Groovy scripts.

mod connection;
mod graphson;
mod guard;
mod protocol;
mod socket;

use std::sync::LazyLock;

use async_trait::async_trait;

pub(crate) use protocol::GremlinProtocol;

use crate::dialects::{Dialects, dialect_file};
use crate::engine::{Engine, Hosting};
use crate::{AnyDialect, Error, Server, Target, network};

static DIALECTS: LazyLock<Dialects> = LazyLock::new(|| {
    Dialects::read(&[dialect_file!("tinkergraph-3.7.toml"), dialect_file!("tinkergraph-3.5.toml")])
});

/// The scripts for what TinkerPop leaves to each engine.
pub(crate) struct Management {
    pub name: &'static str,
    pub dialects: &'static LazyLock<Dialects>,
    /// Gives the engine's version, and fails if the server could not be reset.
    pub version: &'static str,
    /// Gives a word for each thing besides data that a reset would delete.
    pub schema: &'static str,
    pub reset: &'static str,
    /// Defines `awaitIndexes(isDisabling)`.
    pub await_indexes: &'static str,
}

pub(crate) struct GremlinServer;

#[async_trait]
impl Engine for GremlinServer {
    fn name(&self) -> &'static str {
        "gremlin"
    }

    fn hosting(&self) -> Hosting {
        Hosting::External
    }

    fn versions(&self) -> Vec<String> {
        Vec::new()
    }

    fn dialects(&self) -> &'static [AnyDialect] {
        DIALECTS.all()
    }

    fn dialect(&self, version: Option<&str>) -> AnyDialect {
        DIALECTS.at(version)
    }

    async fn start(&self, target: &Target) -> Result<Box<dyn Server>, Error> {
        network::start_external(GremlinProtocol::new(target), target).await
    }
}
