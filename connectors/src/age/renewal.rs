//! Replaces a server before AGE runs out of room for graphs.
//!
//! AGE counts the changes of only the first 128 graphs that a server meets, dropped ones included.
//! For later ones it has another way to tell that its cache of a graph is stale, so a case would
//! not run as it does on a user's server.

use std::path::PathBuf;
use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::{Ability, Failure};
use gdbfuzz_graph::Table;

use crate::{AnyDialect, Connection, Crash, Error, Server, Signals};

/// Each case makes one graph, or now and then a few.
const MOST_CASES: u32 = 115;

pub(super) struct Renewed {
    server: Box<dyn Server>,
    /// The port of the process whose cases are counted. Each start has another.
    port: Option<u16>,
    cases: u32,
}

impl Renewed {
    pub fn new(server: Box<dyn Server>) -> Renewed {
        Renewed { server, port: None, cases: 0 }
    }
}

#[async_trait]
impl Server for Renewed {
    fn wear(&mut self) -> Option<String> {
        if self.port != self.server.port() {
            (self.port, self.cases) = (self.server.port(), 0);
        }
        self.cases += 1;
        if self.cases > MOST_CASES {
            self.cases = 0;
            return Some("it has little room for further graphs".into());
        }
        self.server.wear()
    }

    fn build(&self) -> String {
        self.server.build()
    }

    fn dialect(&self) -> AnyDialect {
        self.server.dialect()
    }

    fn can(&self, ability: Ability) -> bool {
        self.server.can(ability)
    }

    async fn connect(&mut self) -> Result<Box<dyn Connection>, Error> {
        self.server.connect().await
    }

    async fn reopen(&mut self, timeout: Duration) -> Result<(), Failure> {
        self.server.reopen(timeout).await
    }

    async fn recover(&mut self) -> Result<(), Error> {
        self.server.recover().await
    }

    fn signals(&self) -> Option<Signals> {
        self.server.signals()
    }

    fn port(&self) -> Option<u16> {
        self.server.port()
    }

    fn log_file(&self) -> Option<PathBuf> {
        self.server.log_file()
    }

    async fn restart(&mut self) -> Result<(), Error> {
        self.server.restart().await
    }

    async fn death(&mut self) -> Option<Crash> {
        self.server.death().await
    }

    fn over_memory_cap(&mut self) -> Option<Failure> {
        self.server.over_memory_cap()
    }

    fn is_swollen(&mut self) -> bool {
        self.server.is_swollen()
    }

    fn review(&self, answer: Result<Table, Failure>) -> Result<Table, Failure> {
        self.server.review(answer)
    }

    fn logged_faults(&mut self) -> Vec<Crash> {
        self.server.logged_faults()
    }

    async fn stop(&mut self) -> Vec<Crash> {
        self.server.stop().await
    }
}
