//! FalkorDB, a Redis module, and RedisGraph, which it continues.

mod connection;
mod errors;
mod install;
mod parameters;
mod protocol;
mod redis_cli;
mod reply;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use async_trait::async_trait;
use gdbfuzz_cypher::{Dialect, Feature};
use tokio::process::Command;

use protocol::Resp;
use redis_cli::RedisCli;

use crate::confine::{Reach, confine};
use crate::dialects::{Dialects, dialect_file};
use crate::error::IoContext;
use crate::settings::Hosting;
use crate::target::{Build, Engine, FALKORDB_IN_RUST};
use crate::{AnyDialect, Error, Profile, Role, Server, Shell, Target, network, store};

static DIALECTS: LazyLock<Dialects> = LazyLock::new(|| {
    Dialects::read(&[
        dialect_file!("falkordb-4.22.1.toml", "departures.toml"),
        dialect_file!("falkordb-4.18.3.toml", "departures-4.18.3.toml"),
        dialect_file!("falkordb-4.16.2.toml"),
        dialect_file!("falkordb-4.14.7.toml"),
        dialect_file!("falkordb-4.14.2.toml"),
        dialect_file!("redisgraph-2.8.toml"),
    ])
});

/// The version that the rewrite in Rust reports, as the module's number 999999.
const IN_RUST: &str = "99.99.99";

/// The rewrite shares the C engine's language and protocol, but not its departures or its options.
fn dialect_of(version: Option<&str>) -> AnyDialect {
    let nearest = DIALECTS.at(version);
    let Some(in_c) = nearest.cypher().filter(|_| version == Some(IN_RUST)) else { return nearest };
    let mut in_rust = Dialect { name: FALKORDB_IN_RUST.into(), ..Dialect::clone(&in_c) };
    in_rust.departures.clear();
    in_rust.options.clear();
    in_rust.features.remove(&Feature::ServerOptions);
    in_rust.into()
}

static PROFILE: Profile = Profile {
    engine: "falkordb",
    replicas: 2,
    has_transactions: false,
    has_indexes: true,
    builds_indexes_in_background: true,
    is_slow: false,
    listings: &[
        "CALL db.indexes() YIELD entitytype, label, properties",
        "CALL db.constraints() YIELD type, entitytype, label, properties",
    ],
    checkpoint: None,
    loading: Some("LOADING"),
    no_graph: Some("Invalid graph operation on empty key"),
};

/// The engine options that go to Redis, and not to the module.
const PERSISTENCE: [&str; 2] = ["APPENDONLY", "APPENDFSYNC"];

/// `LOAD CSV` opens no file outside the folder that this option names.
const IMPORT_FOLDER: &str = "IMPORT_FOLDER";

pub(crate) struct FalkorDb;

#[async_trait]
impl Engine for FalkorDb {
    fn name(&self) -> &'static str {
        "falkordb"
    }

    fn hosting(&self) -> Hosting {
        Hosting::Installable
    }

    fn versions(&self) -> Vec<String> {
        install::RELEASES.iter().map(|release| release.version.into()).collect()
    }

    fn releases(&self) -> Result<Vec<String>, Error> {
        install::releases()
    }

    fn takes_unlisted_version(&self, version: &str) -> bool {
        install::wheel_of(version).is_some()
    }

    fn has_undescribed_builds(&self) -> bool {
        true
    }

    fn dialects(&self) -> &'static [AnyDialect] {
        DIALECTS.all()
    }

    fn dialect(&self, version: Option<&str>) -> AnyDialect {
        dialect_of(version.filter(|it| !it.starts_with(install::BY_WHEEL)))
    }

    fn shares_a_server(&self) -> bool {
        true
    }

    fn is_harmless_option(&self, key: &str) -> bool {
        const TUNING: &str = "ASYNC_DELETE CACHE_SIZE CMD_INFO DELAY_INDEXING \
            DELTA_MAX_PENDING_CHANGES EFFECTS_THRESHOLD MAX_QUEUED_QUERIES NODE_CREATION_BUFFER \
            OMP_THREAD_COUNT QUERY_MEM_CAPACITY RESULTSET_SIZE THREAD_COUNT TIMEOUT \
            TIMEOUT_DEFAULT TIMEOUT_MAX VKEY_MAX_ENTITY_COUNT";
        TUNING.split_whitespace().chain(PERSISTENCE).any(|known| known.eq_ignore_ascii_case(key))
    }

    fn only_reads(&self, key: &str) -> bool {
        key.eq_ignore_ascii_case(IMPORT_FOLDER)
    }

    fn shell(&self) -> Option<&'static dyn Shell> {
        Some(&RedisCli)
    }

    fn profile(&self) -> Option<&'static Profile> {
        Some(&PROFILE)
    }

    async fn install(&self, version: &str) -> Result<Option<PathBuf>, Error> {
        install::module(version).await.map(Some)
    }

    async fn start(&self, target: &Target) -> Result<Box<dyn Server>, Error> {
        let role = target.settings.role;
        let protocol = Box::new(Resp::new(&target.settings)?);
        if let Build::External(_) = target.build {
            return network::start_external(protocol, target).await;
        }
        let redis = install::redis_server().await?;
        let module = target.install().await?.expect("a version or a path");
        if !module.is_file() {
            return Err(Error::Usage(format!("{module:?} is not a module, such as falkordb.so")));
        }
        let settings = target.settings.clone();
        let launcher = move |port: u16, home: &Path, _| {
            let mut options = module_options(store::placed(&settings, home).0, home)?;
            let mut configuration = role.map(configuration).unwrap_or_default();
            for (key, value) in PERSISTENCE.iter().filter_map(|key| options.remove_entry(*key)) {
                configuration.extend([format!("--{key}"), value]);
            }
            let mut command = Command::new(&redis);
            command.args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--save", ""]);
            // Redis notices that a fork has ended only at its next tick, which `GRAPH.COPY` waits for.
            command.args(["--hz", "250"]);
            command.args(&configuration);
            // Its test of the memory after a crash would delay the restart.
            command.args(["--crash-memcheck-enabled", "no", "--loadmodule"]).arg(&module);
            command.args(options.iter().flat_map(|(key, value)| [key, value]));
            command.current_dir(home);
            // Its crash report reads much of /proc, and no statement names a path, so it loses
            // only the network. A replica needs that too.
            if role.is_none() {
                confine(
                    &mut command,
                    &settings,
                    Reach { write: vec!["/".into()], read: Vec::new() },
                )?;
            }
            Ok(command)
        };
        network::launch(protocol, Box::new(launcher), target).await
    }
}

fn module_options(
    given: Vec<(String, String)>,
    home: &Path,
) -> Result<BTreeMap<String, String>, Error> {
    // The usual folder for imports is that of a FalkorDB which the user may run on this host.
    let import = format!("{}/{}/", home.display(), network::imports::FOLDER);
    fs::create_dir_all(&import).during("make FalkorDB's import folder")?;
    // By default there is a thread for each core. Its usual 25 cached plans are too few for an
    // iteration's queries to last until the next graph.
    let own = [
        ("THREAD_COUNT", "2"),
        ("OMP_THREAD_COUNT", "2"),
        ("CACHE_SIZE", "256"),
        (IMPORT_FOLDER, &import),
    ];
    let own = own.map(|(key, value)| (key.into(), value.into()));
    Ok(own
        .into_iter()
        .chain(given.into_iter().map(|(key, value)| (key.to_ascii_uppercase(), value)))
        .collect())
}

fn configuration(role: Role) -> Vec<String> {
    let line = match role {
        // By default it waits five seconds for more replicas before it serves one.
        Role::Primary => {
            "--appendonly yes --appendfsync always --repl-diskless-sync-delay 0".into()
        }
        Role::Replica { port } => format!("--replicaof 127.0.0.1 {port}"),
    };
    line.split(' ').map(String::from).collect()
}

/// As in GDBMeter: whichever graph module a running Redis server has loaded.
pub(crate) struct Redis;

#[async_trait]
impl Engine for Redis {
    fn name(&self) -> &'static str {
        "redis"
    }

    fn hosting(&self) -> Hosting {
        Hosting::External
    }

    fn versions(&self) -> Vec<String> {
        Vec::new()
    }

    fn dialect(&self, version: Option<&str>) -> AnyDialect {
        dialect_of(version)
    }

    fn has_undescribed_builds(&self) -> bool {
        true
    }

    fn shares_a_server(&self) -> bool {
        true
    }

    fn shell(&self) -> Option<&'static dyn Shell> {
        Some(&RedisCli)
    }

    async fn start(&self, target: &Target) -> Result<Box<dyn Server>, Error> {
        network::start_external(Box::new(Resp::new(&target.settings)?), target).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Settings;

    #[test]
    fn the_rewrite_in_rust_is_probed_and_has_no_departure_of_the_c_engine() {
        let target = Target::parse("redis", Settings::default()).unwrap();
        let [in_c, in_rust] = ["4.22.1", IN_RUST].map(|version| dialect_of(Some(version)));
        assert!(target.may_lack_a_dialect() && !target.lacks_a_dialect(&in_c));
        assert!(target.lacks_a_dialect(&in_rust));
        assert!(in_rust.cypher().unwrap().departures.is_empty());
    }
}
