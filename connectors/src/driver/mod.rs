//! Any engine, through a program that speaks the driver protocol on its standard input and output.

mod channel;
mod connection;
mod messages;
mod supervisor;
#[cfg(test)]
mod tests;
mod values;

use std::path::Path;
use std::sync::LazyLock;

use async_trait::async_trait;

pub(crate) use messages::{is_too_deep, unreadable_value};
pub(crate) use supervisor::Supervisor;

use crate::dialects::{Dialects, dialect_file};
use crate::process::{Scratch, shell};
use crate::settings::Hosting;
use crate::target::Engine;
use crate::{AnyDialect, Error, Server, Target};

/// What is assumed of an engine that nothing describes.
pub(crate) static OPEN_CYPHER: LazyLock<Dialects> =
    LazyLock::new(|| Dialects::read(&[dialect_file!("opencypher-9.toml")]));

/// The engine behind `--driver`, where `-db` names no other.
pub(crate) struct Driver;

#[async_trait]
impl Engine for Driver {
    fn name(&self) -> &'static str {
        "driver"
    }

    fn hosting(&self) -> Hosting {
        Hosting::External
    }

    fn versions(&self) -> Vec<String> {
        Vec::new()
    }

    fn dialects(&self) -> &'static [AnyDialect] {
        OPEN_CYPHER.all()
    }

    fn dialect(&self, version: Option<&str>) -> AnyDialect {
        OPEN_CYPHER.at(version)
    }

    async fn start(&self, target: &Target) -> Result<Box<dyn Server>, Error> {
        let Some(script) = target.settings.driver.clone() else {
            return Err(Error::Usage("say with --driver which command runs the driver".into()));
        };
        let launcher = Box::new(move |_: &Path, _: &Path| Ok(shell(&script)));
        let mut supervisor = Supervisor::start(launcher, target, Scratch::new()?).await?;
        supervisor.try_out().await?;
        Ok(Box::new(supervisor))
    }
}
