//! Logs in to PostgreSQL, and asks which AGE it has.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::Ability;
use tokio_postgres::config::SslMode;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Config, NoTls};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::connection::{AgeConnection, describe};
use super::launch::{Cluster, USER};
use crate::dialects::Dialects;
use crate::network::{CHORE_LIMIT, Endpoint, Greeting, Protocol, Schemes, Unready, in_time, tls};
use crate::{AnyDialect, Connection, Error};

const SCHEMES: Schemes = Schemes {
    plain: &["postgres", "postgresql"],
    tls: &["postgres+s", "postgresql+s"],
    port: 5432,
};

/// A crash resets the statistics, though the server's first process lives on.
const ABOUT: &str = "SELECT (SELECT extversion FROM pg_extension WHERE extname = 'age'), \
    split_part(current_setting('server_version'), ' ', 1), \
    concat(pg_postmaster_start_time(), (SELECT stats_reset FROM pg_stat_archiver))";

pub(super) struct Postgres {
    /// The graph that this worker uses, and the name of its sessions. Nothing else is touched.
    graph: String,
    dialects: &'static Dialects,
    /// That of a server which gdbfuzz starts.
    cluster: Option<Arc<Cluster>>,
}

impl Postgres {
    pub fn new(dialects: &'static Dialects, cluster: Option<Arc<Cluster>>) -> Postgres {
        let graph = format!("gdbfuzz_{:016x}", RandomState::new().hash_one(()));
        Postgres { graph, dialects, cluster }
    }

    async fn open(&self, endpoint: &Endpoint) -> Result<Client, Unready> {
        let usual_user = if self.cluster.is_some() { USER } else { "postgres" };
        let mut config = Config::new();
        config.host(endpoint.bare_host()).port(endpoint.port).application_name(&self.graph);
        config.user(endpoint.user.as_deref().unwrap_or(usual_user));
        config.dbname(endpoint.database.as_deref().unwrap_or("postgres"));
        if let Some(password) = &endpoint.password {
            config.password(&password.0);
        }
        // Each connection's task ends when its client is dropped.
        in_time(CHORE_LIMIT, async {
            if SCHEMES.tls.contains(&&*endpoint.scheme) {
                let trust = MakeRustlsConnect::new(tls::trusting(endpoint)?);
                let (client, task) = config.ssl_mode(SslMode::Require).connect(trust).await?;
                tokio::spawn(task);
                return Ok(client);
            }
            let (client, task) = config.connect(NoTls).await?;
            tokio::spawn(task);
            Ok(client)
        })
        .await
    }
}

#[async_trait]
impl Protocol for Postgres {
    fn schemes(&self) -> &'static Schemes {
        &SCHEMES
    }

    async fn greet(&self, endpoint: &Endpoint) -> Result<Greeting, Unready> {
        let about = self.open(endpoint).await?.query_one(ABOUT, &[]).await?;
        let Some(version) = about.try_get::<_, Option<&str>>(0)? else {
            let why = "its database lacks the extension: run CREATE EXTENSION age in it";
            return Err(Unready::Unusable(why.into()));
        };
        if let Some(cluster) = &self.cluster {
            cluster.release_segment();
        }
        let build = format!("Apache AGE {version} on PostgreSQL {}", about.try_get::<_, &str>(1)?);
        Ok(Greeting {
            build: build.escape_debug().to_string(),
            dialect: self.dialects.at(Some(version)),
            instance: about.try_get(2)?,
        })
    }

    async fn connect(
        &self,
        endpoint: &Endpoint,
        dialect: AnyDialect,
    ) -> Result<Box<dyn Connection>, Unready> {
        let client = self.open(endpoint).await?;
        Ok(Box::new(AgeConnection::new(client, self.graph.clone(), dialect).await?))
    }

    fn can(&self, ability: Ability) -> bool {
        use Ability::{Connections, Options, Overlap, Reopening, Transactions};
        matches!(ability, Transactions | Connections | Overlap | Reopening | Options)
    }

    fn has_session_options(&self) -> bool {
        true
    }

    async fn check_read_only(&self, _endpoint: &Endpoint) -> Result<(), Error> {
        Err(Error::Usage(
            "--read-only is not for AGE, where gdbfuzz works only in a graph of its own".into(),
        ))
    }

    async fn await_idle(&self, endpoint: &Endpoint) -> Result<(), Unready> {
        const END_OURS: &str = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity \
            WHERE application_name = $1 AND pid <> pg_backend_pid()";
        in_time(CHORE_LIMIT / 6, async {
            let client = self.open(endpoint).await?;
            while !client.query(END_OURS, &[&self.graph]).await?.is_empty() {
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
            Ok(())
        })
        .await
    }

    fn restarts_quickly(&self) -> bool {
        true
    }
}

impl From<tokio_postgres::Error> for Unready {
    fn from(error: tokio_postgres::Error) -> Unready {
        let cause =
            std::error::Error::source(&error).and_then(|it| it.downcast_ref::<std::io::Error>());
        let is_down = error.is_closed()
            || cause.is_some_and(|it| it.kind() != std::io::ErrorKind::InvalidData);
        match error.code() {
            // It says so while it recovers from a crash.
            Some(
                &SqlState::CANNOT_CONNECT_NOW
                | &SqlState::CRASH_SHUTDOWN
                | &SqlState::ADMIN_SHUTDOWN,
            ) => Unready::Down(describe(&error)),
            Some(&SqlState::TOO_MANY_CONNECTIONS) => Unready::NotYet(describe(&error)),
            None if is_down => Unready::Down(describe(&error)),
            _ => Unready::Unusable(describe(&error)),
        }
    }
}
