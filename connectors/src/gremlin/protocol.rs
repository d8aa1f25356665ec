//! Asks a Gremlin server what it is and what it holds.

use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::Ability;
use gdbfuzz_gremlin::Feature;
use serde_json::json;

use super::connection::{BuiltIndexes, GremlinConnection, OptionsInForce};
use super::socket::Socket;
use super::{DIALECTS, Management};
use crate::network::{
    CHORE_LIMIT, Endpoint, Greeting, Ownership, Protocol, Schemes, Unready, in_time,
};
use crate::{AnyDialect, Connection, Error, Target};

const IDLE_LIMIT: Duration = Duration::from_secs(8);
/// Gives an item for each other script that is being run or whose result is being read.
const BUSY_THREADS: &str = "Thread.allStackTraces.findAll { thread, frames -> \
    thread != Thread.currentThread() && frames.any { it.className.endsWith('.GremlinExecutor') } \
    }.collect { it.key.name }";

pub(crate) struct GremlinProtocol {
    management: Option<&'static Management>,
    allows_groovy: bool,
    /// It knows the errors of gdbfuzz's own questions.
    dialect: AnyDialect,
    built: BuiltIndexes,
    ownership: Ownership,
    options: OptionsInForce,
    /// Whether a server that gdbfuzz starts keeps its graph on disk.
    pub persists: bool,
    /// A script that empties the graph, in place of dropping its elements.
    pub clearing: Option<&'static str>,
}

impl GremlinProtocol {
    /// `management` is used only if the target's dialect has the statements for a schema.
    pub fn new(target: &Target, management: &'static Management) -> Box<GremlinProtocol> {
        let has_schema = target.dialect().gremlin().is_some_and(|it| it.has(Feature::Schema));
        Box::new(GremlinProtocol {
            management: has_schema.then_some(management),
            allows_groovy: target.settings.allow_groovy,
            dialect: target.dialect(),
            built: BuiltIndexes::default(),
            ownership: Ownership::default(),
            options: OptionsInForce::default(),
            persists: false,
            clearing: None,
        })
    }

    async fn open(
        &self,
        endpoint: &Endpoint,
        dialect: AnyDialect,
    ) -> Result<GremlinConnection, Unready> {
        Ok(GremlinConnection {
            socket: in_time(CHORE_LIMIT, Socket::open(endpoint)).await?,
            dialect,
            management: self.management,
            clearing: self.clearing,
            allows_groovy: self.allows_groovy,
            built: self.built.clone(),
            is_disabling: false,
            options: self.options.clone(),
            is_in_use: false,
            can_interpret: None,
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
        self.ownership.guard(self.open(endpoint, dialect).await?).await
    }

    fn can(&self, ability: Ability) -> bool {
        use Ability::{Connections, Options, Overlap, Reopening, Transactions};
        let is_managed = matches!(ability, Options | Transactions | Connections | Overlap);
        self.management.is_some() && (is_managed || (ability == Reopening && self.persists))
    }

    fn startup_option(&self) -> Option<&'static str> {
        self.management.map(|management| management.startup_option)
    }

    async fn claim(&self, endpoint: &Endpoint) -> Result<Option<String>, Unready> {
        let mut connection = self.open(endpoint, self.dialect.clone()).await?;
        if let Some(management) = self.management {
            connection.manage(management.claim, CHORE_LIMIT).await?;
        }
        self.ownership.claim(&mut connection).await
    }

    async fn check_read_only(&self, _endpoint: &Endpoint) -> Result<(), Error> {
        Err(Error::Usage(
            "--read-only needs a server that refuses writes when it is asked to, and a Gremlin \
             server cannot: a script can reach the graph past any strategy"
                .into(),
        ))
    }

    /// The server interrupts a script at its deadline, but the script may not heed that.
    async fn await_idle(&self, endpoint: &Endpoint) -> Result<(), Unready> {
        in_time(IDLE_LIMIT, async {
            while !strings(endpoint, BUSY_THREADS).await?.is_empty() {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
            Ok(())
        })
        .await
    }

    fn restarts_quickly(&self) -> bool {
        false
    }
}

async fn strings(endpoint: &Endpoint, script: &str) -> Result<Vec<String>, Unready> {
    let items = Socket::open(endpoint).await?.run(script, json!({}), CHORE_LIMIT).await?;
    Ok(items.iter().filter_map(|item| item.as_str().map(String::from)).collect())
}
