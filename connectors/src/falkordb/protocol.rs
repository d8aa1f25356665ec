//! Logs in to a Redis server and finds out which graph module it has.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::time::Instant;

use async_trait::async_trait;
use gdbfuzz_case::Ability;
use itertools::Itertools;
use redis::aio::MultiplexedConnection;
use redis::io::tcp::TcpSettings;
use redis::{
    AsyncConnectionConfig, Client, ConnectionAddr, InfoDict, IntoConnectionInfo,
    RedisConnectionInfo, RedisError, TlsCertificates, cmd,
};

use super::connection::{GraphConnection, POLL};
use super::dialect_of;
use super::errors::is_busy;
use crate::network::imports::Root;
use crate::network::{CHORE_LIMIT, Endpoint, Greeting, Protocol, Schemes, Unready, in_time};
use crate::{AnyDialect, Connection, Error, Role, Settings};

/// RedisGraph ended at version 2, and FalkorDB began at 4.
const FIRST_FALKORDB: u32 = 40000;

const SCHEMES: Schemes = Schemes { plain: &["redis"], tls: &["rediss"], port: 6379 };

pub(super) struct Resp {
    /// The graph that this worker uses. No other key of the server is touched.
    key: String,
    /// The number of the Redis database.
    database: Option<i64>,
    only_reads: bool,
    is_experiment: bool,
}

impl Resp {
    pub fn new(settings: &Settings) -> Result<Resp, Error> {
        let Endpoint { database, path, .. } = Endpoint::new(&SCHEMES, settings)?;
        let number = |name: String| {
            name.parse().map_err(|_| {
                Error::Usage(format!(
                    "a Redis database is named by a number, and not {name:?}: \
                     --database-name names a graph only with --read-only"
                ))
            })
        };
        if settings.read_only {
            let key = settings.database.clone().unwrap_or_default();
            return Ok(Resp {
                key,
                database: path.map(number).transpose()?,
                only_reads: true,
                is_experiment: false,
            });
        }
        // The nodes of a cluster hold the same graph.
        let id = if settings.role.is_some() { 0 } else { RandomState::new().hash_one(()) };
        Ok(Resp {
            // The braces keep it in one cluster slot with its copy.
            key: format!("gdbfuzz:{{{id:016x}}}"),
            database: database.map(number).transpose()?,
            only_reads: matches!(settings.role, Some(Role::Replica { .. })),
            is_experiment: settings.role.is_some(),
        })
    }

    async fn graphs(&self, endpoint: &Endpoint) -> Result<Vec<String>, Unready> {
        let mut redis = self.open(endpoint).await?;
        // The module lists the graphs of every Redis database.
        let listed: Vec<String> = cmd("GRAPH.LIST").query_async(&mut redis).await?;
        let mut graphs = Vec::new();
        for name in listed.into_iter().sorted().dedup() {
            if cmd("EXISTS").arg(&name).query_async(&mut redis).await? {
                graphs.push(name);
            }
        }
        Ok(graphs)
    }

    async fn open(&self, endpoint: &Endpoint) -> Result<MultiplexedConnection, Unready> {
        open(endpoint, self.database).await
    }
}

#[async_trait]
impl Protocol for Resp {
    fn schemes(&self) -> &'static Schemes {
        &SCHEMES
    }

    async fn greet(&self, endpoint: &Endpoint) -> Result<Greeting, Unready> {
        let mut redis = self.open(endpoint).await?;
        let info: InfoDict = cmd("INFO").arg("server").query_async(&mut redis).await?;
        let modules: Vec<HashMap<String, redis::Value>> =
            cmd("MODULE").arg("LIST").query_async(&mut redis).await?;
        let field = |module: &HashMap<_, redis::Value>, name: &str| {
            redis::from_redis_value_ref::<String>(module.get(name)?).ok()
        };
        let graph = modules.iter().find(|module| field(module, "name").as_deref() == Some("graph"));
        let Some(number) = graph.and_then(|graph| field(graph, "ver")?.parse::<u32>().ok()) else {
            let why = "it has loaded neither the FalkorDB nor the RedisGraph module";
            return Err(Unready::Unusable(why.into()));
        };
        // Unlike the two above, this waits for a server that is still loading its data.
        cmd("EXISTS").arg(&self.key).exec_async(&mut redis).await?;
        let version = format!("{}.{}.{}", number / 10000, number / 100 % 100, number % 100);
        let name = if number < FIRST_FALKORDB { "RedisGraph" } else { "FalkorDB" };
        let host: String = info.get("redis_version").unwrap_or_default();
        Ok(Greeting {
            build: format!("{name} {version} on Redis {}", host.escape_debug()),
            dialect: dialect_of(Some(&version)),
            instance: info.get("run_id"),
        })
    }

    async fn connect(
        &self,
        endpoint: &Endpoint,
        dialect: AnyDialect,
    ) -> Result<Box<dyn Connection>, Unready> {
        let mut connection =
            GraphConnection::new(self.open(endpoint).await?, self.key.clone(), dialect).await;
        connection.is_experiment = self.is_experiment;
        Ok(Box::new(if self.only_reads { connection.read_only() } else { connection }))
    }

    async fn check_read_only(&self, endpoint: &Endpoint) -> Result<(), Error> {
        let graphs = in_time(CHORE_LIMIT, self.graphs(endpoint)).await;
        let graphs = graphs.map_err(|why| endpoint.unusable(why))?;
        if graphs.contains(&self.key) {
            return Ok(());
        }
        let mistake = match self.key.as_str() {
            "" => "--read-only needs the graph's name as --database-name".into(),
            key => format!("there is no graph named {key:?}"),
        };
        Err(Error::Usage(format!(
            "{mistake}: database {} at {endpoint} has {graphs:?}. \
             The number of another Redis database goes at the end of --url",
            self.database.unwrap_or_default()
        )))
    }

    /// A query cannot be stopped, but ends at its own time limit. A write waits for it.
    async fn await_idle(&self, endpoint: &Endpoint) -> Result<(), Unready> {
        if self.only_reads {
            return Ok(());
        }
        in_time(CHORE_LIMIT / 6, async {
            let mut query = cmd("GRAPH.QUERY");
            query.arg(&self.key).arg("MATCH (n) DELETE n");
            Ok(query.exec_async(&mut self.open(endpoint).await?).await?)
        })
        .await
    }

    fn import_root(&self, _: &crate::Settings) -> Option<Root> {
        Some(Root::ImportFolder)
    }

    fn can(&self, ability: Ability) -> bool {
        matches!(
            ability,
            Ability::Connections | Ability::Overlap | Ability::Reopening | Ability::Options
        )
    }

    async fn save(&self, endpoint: &Endpoint) -> Result<(), Unready> {
        let mut redis = self.open(endpoint).await?;
        let began = Instant::now();
        loop {
            match cmd("SAVE").exec_async(&mut redis).await {
                // It is sending its data to a replica.
                Err(error)
                    if error.to_string().contains("already in progress")
                        && began.elapsed() < CHORE_LIMIT =>
                {
                    tokio::time::sleep(POLL).await;
                }
                saved => return Ok(saved?),
            }
        }
    }

    fn restarts_quickly(&self) -> bool {
        true
    }
}

async fn open(
    endpoint: &Endpoint,
    database: Option<i64>,
) -> Result<MultiplexedConnection, Unready> {
    let (host, port) = (endpoint.bare_host().to_owned(), endpoint.port);
    let address = match endpoint.scheme.as_str() {
        "rediss" => ConnectionAddr::TcpTls { host, port, insecure: false, tls_params: None },
        _ => ConnectionAddr::Tcp(host, port),
    };
    let mut login = RedisConnectionInfo::default();
    if let Some(user) = &endpoint.user {
        login = login.set_username(user);
    }
    if let Some(password) = &endpoint.password {
        login = login.set_password(&password.0);
    }
    if let Some(number) = database {
        login = login.set_db(number);
    }
    let info = address.into_connection_info()?.set_redis_settings(login);
    let info = info.set_tcp_settings(TcpSettings::default().set_nodelay(true));
    let client = match &endpoint.tls_ca {
        Some(pem) => {
            let root_cert = Some(pem.as_bytes().to_vec());
            Client::build_with_tls(info, TlsCertificates { client_tls: None, root_cert })
        }
        None => Client::open(info),
    };
    let limits = AsyncConnectionConfig::new().set_connection_timeout(Some(CHORE_LIMIT));
    let limits = limits.set_response_timeout(None);
    Ok(client?.get_multiplexed_async_connection_with_config(&limits).await?)
}

impl From<RedisError> for Unready {
    fn from(error: RedisError) -> Unready {
        let why = error.to_string();
        if error.is_timeout() {
            Unready::Stuck(why)
        } else if is_busy(error.code().unwrap_or_default()) {
            Unready::NotYet(why)
        } else if error.is_io_error() {
            Unready::Down(why)
        } else {
            Unready::Unusable(why)
        }
    }
}
