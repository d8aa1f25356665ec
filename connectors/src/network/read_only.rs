//! A connection to data that is only read.

use std::time::Duration;

use async_trait::async_trait;
use gdbfuzz_case::Failure;
use gdbfuzz_graph::{Parameters, Table};

use crate::Connection;

/// Passes on statements, which the engine refuses if they write, and does no housekeeping.
pub(super) struct ReadOnly(pub Box<dyn Connection>);

#[async_trait]
impl Connection for ReadOnly {
    async fn execute(
        &mut self,
        text: &str,
        parameters: &Parameters,
        writes: bool,
        timeout: Duration,
    ) -> Result<Table, Failure> {
        self.0.execute(text, parameters, writes, timeout).await
    }

    async fn clear(&mut self, _timeout: Duration) -> Result<(), Failure> {
        Ok(())
    }

    async fn reset(&mut self, _timeout: Duration) -> Result<(), Failure> {
        Ok(())
    }
}
