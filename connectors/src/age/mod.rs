//! Apache AGE, an extension of PostgreSQL.

mod agtype;
mod connection;
mod install;
mod launch;
mod protocol;
mod psql;
mod renewal;
mod sql;

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use async_trait::async_trait;

use launch::Cluster;
use protocol::Postgres;
use renewal::Renewed;

use crate::dialects::{Dialects, dialect_file, numbers};
use crate::settings::Hosting;
use crate::target::{Build, Engine};
use crate::{AnyDialect, Error, Server, Shell, Target, cache, network, releases};

const RELEASE: &str = "1.8.0";

static DIALECTS: LazyLock<Dialects> =
    LazyLock::new(|| Dialects::read(&[dialect_file!("age-1.8.0.toml", "departures.toml")]));

pub(crate) struct Age;

#[async_trait]
impl Engine for Age {
    fn name(&self) -> &'static str {
        "age"
    }

    fn hosting(&self) -> Hosting {
        Hosting::Installable
    }

    fn versions(&self) -> Vec<String> {
        vec![RELEASE.into()]
    }

    fn releases(&self) -> Result<Vec<String>, Error> {
        install::releases()
    }

    fn takes_unlisted_version(&self, version: &str) -> bool {
        releases::is_release(version, &[1, 5])
    }

    /// Debian keeps only the newest version of each suite, so no fixed one could be relied on.
    fn default_version(&self) -> Option<String> {
        let installed = cache::versions_of(self.name()).into_iter().max_by_key(|it| numbers(it));
        installed.or_else(|| install::releases().ok()?.pop()).or(Some(RELEASE.into()))
    }

    fn dialects(&self) -> &'static [AnyDialect] {
        DIALECTS.all()
    }

    fn dialect(&self, version: Option<&str>) -> AnyDialect {
        DIALECTS.at(version)
    }

    fn shares_a_server(&self) -> bool {
        true
    }

    fn is_harmless_option(&self, key: &str) -> bool {
        ["enable_", "age.enable_"].iter().any(|prefix| key.starts_with(prefix))
            || ["work_mem", "shared_buffers", "plan_cache_mode"].contains(&key)
    }

    fn shell(&self) -> Option<&'static dyn Shell> {
        Some(&psql::Psql)
    }

    async fn install(&self, version: &str) -> Result<Option<PathBuf>, Error> {
        install::from_debian(version).await.map(Some)
    }

    async fn start(&self, target: &Target) -> Result<Box<dyn Server>, Error> {
        if let Build::External(_) = target.build {
            return network::start_external(Box::new(Postgres::new(&DIALECTS, None)), target).await;
        }
        let folder = target.install().await?.expect("a version or a path");
        let is_from_debian = matches!(target.build, Build::Version(_));
        let cluster = Arc::new(Cluster::make(&folder, is_from_debian).await?);
        let protocol = Box::new(Postgres::new(&DIALECTS, Some(cluster.clone())));
        let settings = target.settings.clone();
        let launcher = move |port, home: &_, _| cluster.command(port, home, &settings);
        Ok(Box::new(Renewed::new(network::launch(protocol, Box::new(launcher), target).await?)))
    }
}
