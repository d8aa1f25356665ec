//! Asks a Gremlin server what it is and what it holds.

use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_gremlin::Feature;
use itertools::Itertools;

use super::connection::GremlinConnection;
use super::socket::Socket;
use super::{DIALECTS, Management};
use crate::network::{CHORE_LIMIT, Endpoint, Greeting, Protocol, Schemes, Unready};
use crate::{AnyDialect, Connection, Target, janusgraph};

const SETTLE_LIMIT: Duration = Duration::from_secs(8);
const DATA: &str = "g.V().limit(1).constant('data')";
/// Gives an item for each other script that is being run or whose result is being read.
const BUSY_THREADS: &str = "Thread.allStackTraces.findAll { thread, frames -> \
    thread != Thread.currentThread() && frames.any { it.className.endsWith('.GremlinExecutor') } \
    }.collect { it.key.name }";

pub(crate) struct GremlinProtocol {
    management: Option<&'static Management>,
    allows_groovy: bool,
}

impl GremlinProtocol {
    /// The language's schema statements are JanusGraph's, so a dialect that has them describes one.
    pub fn new(target: &Target) -> Box<GremlinProtocol> {
        let has_schema = target.dialect().gremlin().is_some_and(|it| it.has(Feature::Schema));
        Box::new(GremlinProtocol {
            management: has_schema.then_some(&janusgraph::MANAGEMENT),
            allows_groovy: target.settings.allow_groovy,
        })
    }
}

#[async_trait]
impl Protocol for GremlinProtocol {
    fn schemes(&self) -> &'static Schemes {
        &Schemes { plain: &["ws"], tls: &["wss"], port: 8182 }
    }

    async fn greet(&self, endpoint: &Endpoint) -> Result<Greeting, Unready> {
        let (name, script, dialects) = match self.management {
            Some(Management { name, version, dialects, .. }) => (*name, *version, *dialects),
            None => ("Gremlin Server", "Gremlin.version()", &DIALECTS),
        };
        let Some(version) = strings(endpoint, script).await?.pop() else {
            return Err(Unready::Unusable(format!("it does not report a version of {name}")));
        };
        Ok(Greeting {
            build: format!("{name} {version}").escape_debug().to_string(),
            dialect: dialects.at(Some(&version)),
            instance: None,
        })
    }

    async fn connect(
        &self,
        endpoint: &Endpoint,
        dialect: AnyDialect,
    ) -> Result<Box<dyn Connection>, Unready> {
        Ok(Box::new(GremlinConnection {
            socket: Socket::open(endpoint).await?,
            dialect,
            management: self.management,
            allows_groovy: self.allows_groovy,
            is_disabling: false,
        }))
    }

    async fn data_at_risk(&self, endpoint: &Endpoint) -> Result<Option<String>, Unready> {
        let mut found = strings(endpoint, DATA).await?;
        if let Some(management) = self.management {
            found.extend(strings(endpoint, management.schema).await?);
        }
        Ok((!found.is_empty()).then(|| found.iter().join(" and ")))
    }

    /// The server interrupts a script at its deadline, but the script may not heed that.
    async fn settle(&self, endpoint: &Endpoint) -> bool {
        let work = async {
            while !strings(endpoint, BUSY_THREADS).await?.is_empty() {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
            Ok::<_, Unready>(())
        };
        matches!(tokio::time::timeout(SETTLE_LIMIT, work).await, Ok(Ok(())))
    }

    fn restarts_quickly(&self) -> bool {
        false
    }
}

async fn strings(endpoint: &Endpoint, script: &str) -> Result<Vec<String>, Unready> {
    let items = Socket::open(endpoint).await?.run(script, CHORE_LIMIT).await?;
    Ok(items.iter().filter_map(|item| item.as_str().map(String::from)).collect())
}
