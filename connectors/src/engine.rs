//! The registry of engines.

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use gdbfuzz_cypher::Dialect;

use crate::{Error, Server, Target};

pub(crate) static ENGINES: &[&dyn Engine] = &[];

#[async_trait]
pub(crate) trait Engine: Sync {
    /// As `-db` takes it.
    fn name(&self) -> &'static str;

    /// What may follow `@`, oldest first.
    fn versions(&self) -> Vec<String>;

    fn default_version(&self) -> Option<String> {
        self.versions().pop()
    }

    /// The dialect of one of its versions, or the default one.
    fn dialect(&self, version: Option<&str>) -> Arc<Dialect>;

    /// Whether it is a server that `--url` can reach, `--launch` can start and a user can build.
    fn is_server(&self) -> bool {
        false
    }

    /// Whether a case file may set this option: it must not load code, move files or open ports.
    fn is_harmless_option(&self, _key: &str) -> bool {
        false
    }

    /// Returns where the version now is, or `None` if it is built into gdbfuzz.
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
pub fn built_in_dialects() -> Vec<Arc<Dialect>> {
    Vec::new()
}
