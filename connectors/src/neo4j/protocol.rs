//! Logs in to a server that speaks Bolt, and asks what it is and what it holds.

use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::Ability;
use gdbfuzz_graph::{Parameters, Value};
use itertools::Itertools;

use super::DIALECTS;
use super::connection::{BoltConnection, MARK};
use super::socket::text;
use crate::confine::Confinement;
use crate::network::imports::Root;
use crate::network::{
    CHORE_LIMIT, Endpoint, Greeting, Ownership, Protocol, Schemes, Unready, in_time,
};
use crate::{AnyDialect, Connection};
use crate::{Error, Target, housekeeping};

const IDLE_LIMIT: Duration = Duration::from_secs(8);

pub(crate) struct Bolt {
    make: Make,
    /// Its housekeeping says what a reset would delete.
    dialect: AnyDialect,
    only_reads: bool,
    ownership: Ownership,
}

#[derive(PartialEq)]
pub(crate) enum Make {
    Neo4j,
    /// Only its dialect says what it can be asked.
    Other,
}

impl Bolt {
    pub fn for_target(make: Make, target: &Target) -> Result<Box<dyn Protocol>, Error> {
        let dialect = target.dialect();
        let has_indexes = dialect.cypher().is_some_and(|dialect| !dialect.indexes.is_empty());
        let only_reads = target.settings.read_only;
        if has_indexes && !only_reads && housekeeping::of(&dialect).schema.is_empty() {
            return Err(Error::Usage(format!(
                "the dialect {} has `indexes`, so it needs `housekeeping.schema`, by which a reset drops them",
                dialect.name()
            )));
        }
        Ok(Box::new(Bolt { make, dialect, only_reads, ownership: Ownership::default() }))
    }

    /// Opens a connection for gdbfuzz's own questions.
    async fn open(&self, endpoint: &Endpoint) -> Result<BoltConnection, Unready> {
        in_time(CHORE_LIMIT, BoltConnection::open(endpoint, self.dialect.clone())).await
    }

    async fn greet_other(&self, endpoint: &Endpoint) -> Result<Greeting, Unready> {
        let mut connection = self.open(endpoint).await?;
        connection.look_up("RETURN 1 AS c").await?;
        let mut build = "a Bolt server".to_string();
        if let Some(text) = &housekeeping::of(&self.dialect).version {
            let plain = |value: &Value| match value {
                Value::String(text) => text.escape_debug().to_string(),
                other => other.to_string(),
            };
            let row = connection.look_up(text).await?.rows.into_iter().next();
            build += &format!(" ({})", row.iter().flatten().map(plain).join(" "));
        }
        Ok(Greeting { build, dialect: self.dialect.clone(), instance: None })
    }
}

#[async_trait]
impl Protocol for Bolt {
    fn schemes(&self) -> &'static Schemes {
        &Schemes {
            plain: &["bolt", "neo4j"],
            tls: &["bolt+s", "bolt+ssc", "neo4j+s", "neo4j+ssc"],
            port: 7687,
        }
    }

    fn needs_a_listing_of_indexes(&self) -> bool {
        true
    }

    fn startup_option(&self) -> Option<&'static str> {
        (self.make == Make::Neo4j).then_some(super::launch::STARTUP_OPTION)
    }

    async fn greet(&self, endpoint: &Endpoint) -> Result<Greeting, Unready> {
        if self.make == Make::Other {
            return self.greet_other(endpoint).await;
        }
        let components = "CALL dbms.components() YIELD name, versions, edition \
            WHERE name = 'Neo4j Kernel' RETURN versions[0] AS version, edition";
        let rows = self.open(endpoint).await?.look_up(components).await?.rows;
        let Some((version, edition)) =
            rows.first().map(|row| (text(row.first()), text(row.get(1))))
        else {
            return Err(Unready::Unusable("it does not report a Neo4j version".into()));
        };
        Ok(Greeting {
            build: format!("Neo4j {version} {edition}").escape_debug().to_string(),
            dialect: DIALECTS.at(Some(&version)),
            instance: None,
        })
    }

    async fn connect(
        &self,
        endpoint: &Endpoint,
        dialect: AnyDialect,
    ) -> Result<Box<dyn Connection>, Unready> {
        let mut connection = self.open(endpoint).await?;
        (connection.dialect, connection.only_reads) = (dialect, self.only_reads);
        connection.is_marked = true;
        self.ownership.guard(connection).await
    }

    async fn claim(&self, endpoint: &Endpoint) -> Result<Option<String>, Unready> {
        self.ownership.claim(&mut self.open(endpoint).await?).await
    }

    async fn check_read_only(&self, _endpoint: &Endpoint) -> Result<(), Error> {
        if self.make == Make::Neo4j {
            return Ok(());
        }
        Err(Error::Usage(
            "--read-only needs a server that refuses writes when it is asked to, and Bolt's read \
             mode is only a hint to servers other than Neo4j: if this is Neo4j, pass -db neo4j"
                .into(),
        ))
    }

    /// A transaction outlives its connection if it is planning, or deep in one operator.
    async fn await_idle(&self, endpoint: &Endpoint) -> Result<(), Unready> {
        if self.make == Make::Other {
            return Err(Unready::Unusable("it cannot be asked what it is running".into()));
        }
        let ours = format!(
            "SHOW TRANSACTIONS YIELD transactionId, metaData \
             WHERE metaData.app = '{}' RETURN transactionId",
            *MARK
        );
        in_time(IDLE_LIMIT, async {
            let mut connection = self.open(endpoint).await?;
            loop {
                let ids = connection.look_up(&ours).await?.rows.concat();
                if ids.is_empty() {
                    return Ok(());
                }
                let ids = Parameters::from([("ids".into(), Value::list(ids))]);
                connection.execute("TERMINATE TRANSACTIONS $ids", &ids, true, CHORE_LIMIT).await?;
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        })
        .await
    }

    fn import_root(&self, settings: &crate::Settings) -> Option<Root> {
        Some(if Confinement::of(settings) == Confinement::Connector {
            Root::ImportFolder
        } else {
            Root::FileSystem
        })
    }

    fn can(&self, ability: Ability) -> bool {
        matches!(
            ability,
            Ability::Transactions | Ability::Connections | Ability::Overlap | Ability::Reopening
        ) || (ability == Ability::Options && self.make == Make::Neo4j)
    }

    fn restarts_quickly(&self) -> bool {
        false
    }
}
