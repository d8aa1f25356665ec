//! Any server that speaks Gremlin Server's protocol and runs Groovy scripts.

use async_trait::async_trait;

use crate::gremlin::{Console, DIALECTS, GremlinProtocol};
use crate::settings::Hosting;
use crate::shell::{Reproducer, Shell};
use crate::target::Engine;
use crate::{AnyDialect, Error, Server, Target, janusgraph, network};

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

    fn dialect(&self, version: Option<&str>) -> AnyDialect {
        DIALECTS.at(version)
    }

    async fn start(&self, target: &Target) -> Result<Box<dyn Server>, Error> {
        network::start_external(GremlinProtocol::new(target, &janusgraph::MANAGEMENT), target).await
    }
}

/// Opens JanusGraph for a case that needs it, and TinkerGraph for any other.
pub(crate) struct AnyConsole;

impl Shell for AnyConsole {
    fn advice(&self) -> &'static str {
        Console::ADVICE
    }

    fn comment(&self, line: &str) -> String {
        Console::comment(line)
    }

    fn script(&self, reproducer: &Reproducer) -> String {
        let tinkergraph = || {
            let opening = "graph = TinkerGraph.open()".into();
            Console { opening, commit: "", await_indexes: None }
        };
        janusgraph::console(reproducer).unwrap_or_else(tinkergraph).script(&reproducer.steps)
    }
}
