//! Servers other than Neo4j that speak Bolt. All that gdbfuzz knows of one is its dialect.

use std::sync::LazyLock;

use async_trait::async_trait;

use crate::dialects::{Dialects, dialect_file};
use crate::driver::OPEN_CYPHER;
use crate::neo4j::{Bolt, Make};
use crate::settings::Hosting;
use crate::target::Engine;
use crate::{AnyDialect, Error, Server, Target, network};

static MEMGRAPH: LazyLock<Dialects> =
    LazyLock::new(|| Dialects::read(&[dialect_file!("memgraph-3.12.toml")]));

pub(crate) enum BoltServer {
    Any,
    Memgraph,
}

#[async_trait]
impl Engine for BoltServer {
    fn name(&self) -> &'static str {
        match self {
            BoltServer::Any => "bolt",
            BoltServer::Memgraph => "memgraph",
        }
    }

    fn hosting(&self) -> Hosting {
        Hosting::External
    }

    fn versions(&self) -> Vec<String> {
        Vec::new()
    }

    fn dialects(&self) -> &'static [AnyDialect] {
        match self {
            BoltServer::Any => &[],
            BoltServer::Memgraph => MEMGRAPH.all(),
        }
    }

    fn dialect(&self, version: Option<&str>) -> AnyDialect {
        match self {
            BoltServer::Any => OPEN_CYPHER.at(version),
            BoltServer::Memgraph => MEMGRAPH.at(version),
        }
    }

    async fn start(&self, target: &Target) -> Result<Box<dyn Server>, Error> {
        if matches!(self, BoltServer::Memgraph) && target.settings.dialect.is_none() {
            eprintln!(
                "The dialect for Memgraph is untested: it was written from the documentation. \
                 Check it with `gdbfuzz probe` before you trust a finding."
            );
        }
        network::start_external(Bolt::for_target(Make::Other, target)?, target).await
    }
}
