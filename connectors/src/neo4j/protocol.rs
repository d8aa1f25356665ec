//! Logs in to a Neo4j server, and asks what it is and what it holds.

use std::time::Duration;

use async_trait::async_trait;
use neo4rs::{ConfigBuilder, Graph, Neo4jErrorKind, Query, Row, query};

use super::DIALECTS;
use super::connection::{BoltConnection, CONSTRAINTS, INDEXES, MARK, in_transaction};
use crate::network::{Endpoint, Greeting, Protocol, Schemes, Unready};
use crate::{AnyDialect, Connection};

/// The client's own read timeout must never come before a statement's deadline.
const NEVER: Duration = Duration::from_secs(365 * 24 * 3600);
const SETTLE_LIMIT: Duration = Duration::from_secs(8);

pub(super) struct Bolt;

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
        Ok(Box::new(BoltConnection { graph: open(endpoint)?, dialect }))
    }

    async fn data_at_risk(&self, endpoint: &Endpoint) -> Result<Option<String>, Unready> {
        let graph = open(endpoint)?;
        let mut found = Vec::new();
        let nodes = "MATCH (n) RETURN 1 LIMIT 1";
        for (what, text) in [("data", nodes), ("indexes", INDEXES), ("constraints", CONSTRAINTS)] {
            if !ask(&graph, query(text)).await?.is_empty() {
                found.push(what);
            }
        }
        Ok((!found.is_empty()).then(|| found.join(" and ")))
    }

    /// A transaction outlives its connection if it is planning, or deep in one operator.
    async fn settle(&self, endpoint: &Endpoint) -> bool {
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
