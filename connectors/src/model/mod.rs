//! The reference evaluator as an engine: a correct one, on which the oracles must stay silent.

mod cypher;
mod gremlin;

use std::sync::LazyLock;

use async_trait::async_trait;
use gdbfuzz_cypher::{Dialect, Options};

use crate::settings::Hosting;
use crate::target::Engine;
use crate::{AnyDialect, Error, Server, Target};

static STANDARD: LazyLock<[AnyDialect; 2]> =
    LazyLock::new(|| [Dialect::standard().into(), gdbfuzz_gremlin::Dialect::standard().into()]);

pub(crate) struct Model {
    /// Gives the dialects that it can take on.
    pub imitated: fn() -> Vec<AnyDialect>,
}

#[async_trait]
impl Engine for Model {
    fn name(&self) -> &'static str {
        "model"
    }

    fn hosting(&self) -> Hosting {
        Hosting::BuiltIn
    }

    fn is_evaluator(&self) -> bool {
        true
    }

    /// The other engines' dialects.
    fn versions(&self) -> Vec<String> {
        let names = (self.imitated)().into_iter().map(|dialect| dialect.name().to_string());
        names.filter(|name| name != STANDARD[0].name()).collect()
    }

    fn default_version(&self) -> Option<String> {
        None
    }

    fn dialects(&self) -> &'static [AnyDialect] {
        &*STANDARD
    }

    fn dialect(&self, version: Option<&str>) -> AnyDialect {
        let named = (self.imitated)().into_iter().find(|it| Some(it.name()) == version);
        named.unwrap_or_else(|| STANDARD[0].clone())
    }

    async fn start(&self, target: &Target) -> Result<Box<dyn Server>, Error> {
        Ok(match target.dialect() {
            AnyDialect::Cypher(dialect) => Box::new(cypher::Database::new(dialect)),
            AnyDialect::Gremlin(dialect) => Box::new(gremlin::Database::new(dialect)),
        })
    }
}

/// Ten times the oracles' budget, since another order of evaluation may cost more.
fn options(choices: u64) -> Options {
    let Options { steps, rows, .. } = Options::default();
    Options { steps: steps * 10, rows: rows * 10, choices: Some(choices) }
}
