//! Logs in to a server that speaks Bolt, and asks what it is and what it holds.

use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::{Ability, FailureKind};
use gdbfuzz_graph::{Parameters, Table, Value};
use itertools::Itertools;
use neo4rs::{ConfigBuilder, Graph, Neo4jErrorKind, Query, Row, query};

use super::DIALECTS;
use super::connection::{BoltConnection, MARK, in_transaction};
use crate::network::{CHORE_LIMIT, Endpoint, Greeting, Protocol, Schemes, Unready};
use crate::{AnyDialect, Connection};
use crate::{Error, Target, housekeeping};

/// The client's own read timeout must never come before a statement's deadline.
const NEVER: Duration = Duration::from_secs(365 * 24 * 3600);
const SETTLE_LIMIT: Duration = Duration::from_secs(8);

pub(crate) struct Bolt {
    make: Make,
    /// Its housekeeping says what a reset would delete.
    dialect: AnyDialect,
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
        if has_indexes && housekeeping::of(&dialect).schema.is_empty() {
            return Err(Error::Usage(format!(
                "the dialect {} has `indexes`, so it needs `housekeeping.schema`, by which a reset drops them",
                dialect.name()
            )));
        }
        Ok(Box::new(Bolt { make, dialect }))
    }

    /// Outside a transaction, since some servers take `SHOW` only there.
    async fn look_up(&self, endpoint: &Endpoint, text: &str) -> Result<Table, Unready> {
        let mut connection = self.connect(endpoint, self.dialect.clone()).await?;
        let answer = connection.execute(text, &Parameters::new(), false, CHORE_LIMIT).await;
        answer.map_err(|failure| {
            let why = format!("`{text}` failed: {}", failure.message);
            match failure.kind {
                FailureKind::ConnectionLost => Unready::Down(why),
                FailureKind::Timeout => Unready::NotYet(why),
                _ => Unready::Unusable(why),
            }
        })
    }

    async fn greet_other(&self, endpoint: &Endpoint) -> Result<Greeting, Unready> {
        ask(&open(endpoint)?, query("RETURN 1 AS c")).await?;
        let mut build = "a Bolt server".to_string();
        if let Some(text) = &housekeeping::of(&self.dialect).version {
            let plain = |value: &Value| match value {
                Value::String(text) => text.escape_debug().to_string(),
                other => other.to_string(),
            };
            let row = self.look_up(endpoint, text).await?.rows.into_iter().next();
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

    async fn greet(&self, endpoint: &Endpoint) -> Result<Greeting, Unready> {
        if self.make == Make::Other {
            return self.greet_other(endpoint).await;
        }
        let components = "CALL dbms.components() YIELD name, versions, edition \
            WHERE name = 'Neo4j Kernel' RETURN versions[0] AS version, edition";
        let rows = ask(&open(endpoint)?, query(components)).await?;
        let field = |name| rows.first()?.get::<String>(name).ok();
        let Some((version, edition)) = field("version").zip(field("edition")) else {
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
        Ok(Box::new(BoltConnection { graph: open(endpoint)?, dialect, transaction: None }))
    }

    async fn data_at_risk(&self, endpoint: &Endpoint) -> Result<Option<String>, Unready> {
        let schema = housekeeping::of(&self.dialect).schema.iter().rev();
        let schema = schema.map(|listing| (listing.what.as_str(), listing.list.as_str()));
        let mut found = Vec::new();
        for (what, text) in
            [("data", "MATCH (n) RETURN 1 AS c LIMIT 1")].into_iter().chain(schema).collect_vec()
        {
            if !self.look_up(endpoint, text).await?.rows.is_empty() {
                found.push(what);
            }
        }
        Ok((!found.is_empty()).then(|| found.join(" and ")))
    }

    /// A transaction outlives its connection if it is planning, or deep in one operator.
    async fn settle(&self, endpoint: &Endpoint) -> bool {
        if self.make == Make::Other {
            return false;
        }
        let work = async {
            let graph = open(endpoint)?;
            let ours = "SHOW TRANSACTIONS YIELD transactionId, metaData \
                WHERE metaData.app = $mark RETURN transactionId";
            loop {
                let rows = ask(&graph, query(ours).param("mark", MARK.as_str())).await?;
                let ids: Vec<String> =
                    rows.iter().flat_map(|row| row.get("transactionId")).collect();
                if ids.is_empty() {
                    return Ok::<_, Unready>(());
                }
                ask(&graph, query("TERMINATE TRANSACTIONS $ids").param("ids", ids)).await?;
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        };
        matches!(tokio::time::timeout(SETTLE_LIMIT, work).await, Ok(Ok(())))
    }

    fn can(&self, ability: Ability) -> bool {
        matches!(ability, Ability::Transactions | Ability::Connections | Ability::Reopening)
    }

    fn restarts_quickly(&self) -> bool {
        false
    }
}

/// The connection itself is made at the first statement.
fn open(endpoint: &Endpoint) -> Result<Graph, Unready> {
    // Without routing: every statement must reach the same server.
    let scheme = endpoint.scheme.replace("neo4j", "bolt");
    let mut config = ConfigBuilder::new().uri(Endpoint { scheme, ..endpoint.clone() }.to_string());
    config = config.user(endpoint.user.as_deref().unwrap_or("neo4j"));
    config = config.password(endpoint.password.as_ref().map_or("", |password| &password.0));
    config = config.max_connections(1).fetch_size(4096).connection_timeout(NEVER);
    if let Some(database) = &endpoint.database {
        config = config.db(database.as_str());
    }
    if let Some(file) = &endpoint.tls_ca {
        config = config.with_client_certificate(file);
    }
    Ok(Graph::connect(config.build()?)?)
}

async fn ask(graph: &Graph, query: Query) -> Result<Vec<Row>, Unready> {
    Ok(in_transaction(graph, query).await?)
}

impl From<neo4rs::Error> for Unready {
    fn from(error: neo4rs::Error) -> Unready {
        use neo4rs::Error::*;
        let why = error.to_string();
        match error {
            // TLS reports a bad certificate as invalid data.
            IOError { detail } if detail.kind() == std::io::ErrorKind::InvalidData => {
                Unready::Unusable(why)
            }
            IOError { .. } | ConnectionError => Unready::Down(why),
            Neo4j(error) if !matches!(error.kind(), Neo4jErrorKind::Client(_)) => {
                Unready::NotYet(why)
            }
            ConnectionTimedOut => Unready::NotYet(why),
            _ => Unready::Unusable(why),
        }
    }
}
