//! Asks a Gremlin server what its graph holds.

use std::sync::LazyLock;

use async_trait::async_trait;
use gdbfuzz_case::{Failure, FailureKind};
use gdbfuzz_graph::Value;
use uuid::Uuid;

use super::connection::GremlinConnection;
use super::guard;
use crate::housekeeping;
use crate::network::{CHORE_LIMIT, Inspect, Inventory, SAMPLE, Size};

/// A graph's variables are beside its data, where no traversal looks.
const VARIABLES: &str = "g.getGraph().variables()";
/// The labels of elements that were given none.
const DEFAULT_LABELS: [&str; 2] = ["vertex", "edge"];

impl GremlinConnection {
    async fn strings(&mut self, script: &str) -> Result<Vec<String>, Failure> {
        let string = |value| match value {
            Value::String(text) => Some(text.to_string()),
            _ => None,
        };
        let rows = self.run(script, CHORE_LIMIT).await?.rows;
        Ok(rows.into_iter().flatten().filter_map(string).collect())
    }

    /// Gives nothing if the engine has no variables, or does not allow them.
    async fn on_variables(&mut self, call: &str) -> Result<Option<String>, Failure> {
        use FailureKind::{Expected, Internal, Refused};
        match self.strings(&format!("{VARIABLES}.{call}")).await {
            Err(Failure { kind: Refused | Expected | Internal, .. }) => Ok(None),
            answer => Ok(answer?.pop()),
        }
    }

    async fn read_mark(&mut self) -> Result<Option<String>, Failure> {
        self.on_variables("get('gdbfuzz').orElse(null)").await
    }
}

#[async_trait]
impl Inspect for GremlinConnection {
    async fn size(&mut self) -> Result<Size, Failure> {
        let dialect = self.dialect.clone();
        housekeeping::count(self, &dialect, CHORE_LIMIT).await
    }

    async fn inventory(&mut self) -> Result<Inventory, Failure> {
        let mut inventory = Inventory { size: self.size().await?, ..Inventory::default() };
        let elements = [(inventory.size.nodes, "V"), (inventory.size.relationships, "E")];
        for (_, start) in elements.into_iter().filter(|(count, _)| *count > 0) {
            let names = "union(__.label(), __.properties().key()).dedup()";
            let names = self.strings(&format!("g.{start}().limit({SAMPLE}).{names}")).await?;
            inventory.names.extend(names.into_iter().filter(|it| !DEFAULT_LABELS.contains(&&**it)));
        }
        if let Some(management) = self.management {
            let names = self.strings(management.schema).await?.into_iter();
            let names = names.filter(|name| !DEFAULT_LABELS.contains(&name.as_str()));
            inventory.schema = names.map(|name| ("a schema".into(), name)).collect();
        }
        inventory.mark = self.read_mark().await?;
        Ok(inventory)
    }

    async fn mark(&mut self) -> Result<Option<String>, Failure> {
        static RUN: LazyLock<Uuid> = LazyLock::new(Uuid::new_v4);
        self.on_variables(&format!("set('gdbfuzz', '{}')", *RUN)).await?;
        self.read_mark().await
    }

    async fn unmark(&mut self) -> Result<(), Failure> {
        self.on_variables("remove('gdbfuzz')").await.map(drop)
    }

    fn is_in_transaction(&self) -> bool {
        self.socket.is_in_session
    }

    fn may_invent_names(&self, text: &str) -> bool {
        self.allows_groovy && guard::admit(text).is_err()
    }
}
