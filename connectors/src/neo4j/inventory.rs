//! Asks a Bolt server what its database holds.

use std::sync::LazyLock;

use async_trait::async_trait;
use gdbfuzz_case::{Failure, FailureKind};
use gdbfuzz_graph::{Parameters, Table};
use regex::Regex;

use super::connection::BoltConnection;
use super::socket::text;
use crate::network::{CHORE_LIMIT, Inspect, Inventory, SAMPLE, Size};
use crate::{Connection, housekeeping};

impl BoltConnection {
    pub async fn look_up(&mut self, text: &str) -> Result<Table, Failure> {
        let answer = self.execute(text, &Parameters::new(), false, CHORE_LIMIT).await;
        answer.map_err(|it| Failure { message: format!("`{text}` failed: {}", it.message), ..it })
    }
}

#[async_trait]
impl Inspect for BoltConnection {
    async fn size(&mut self) -> Result<Size, Failure> {
        let dialect = self.dialect.clone();
        housekeeping::count(self, &dialect, CHORE_LIMIT).await
    }

    async fn inventory(&mut self) -> Result<Inventory, Failure> {
        let mut inventory = Inventory { size: self.size().await?, ..Inventory::default() };
        let Size { nodes, relationships } = inventory.size;
        let elements = [(nodes, "(x)", "labels(x)"), (relationships, "()-[x]->()", "[type(x)]")];
        for (_, pattern, names) in elements.into_iter().filter(|(count, ..)| *count > 0) {
            let query = format!(
                "MATCH {pattern} WITH x LIMIT {SAMPLE} UNWIND {names} + keys(x) AS c RETURN DISTINCT c"
            );
            let rows = self.look_up(&query).await?.rows;
            inventory.names.extend(rows.iter().map(|row| text(row.first())));
        }
        for listing in housekeeping::of(&self.dialect.clone()).schema.iter().rev() {
            let drops = listing.drops(&self.look_up(&listing.list).await?);
            inventory.schema.extend(drops.into_iter().map(|drop| (listing.what.clone(), drop)));
        }
        inventory.mark = self.mark().await?;
        Ok(inventory)
    }

    /// Neo4j gives each store an id, so nothing has to be written.
    async fn mark(&mut self) -> Result<Option<String>, Failure> {
        use FailureKind::{Expected, Internal, Limit, Refused};
        match self.look_up("CALL db.info() YIELD id RETURN id").await {
            Ok(table) => Ok(table.rows.first().map(|row| text(row.first()))),
            Err(Failure { kind: Refused | Expected | Internal | Limit, .. }) => Ok(None),
            Err(failure) => Err(failure),
        }
    }

    /// An index may get a name from the server, and the others take names from values.
    fn may_invent_names(&self, text: &str) -> bool {
        static FORMS: LazyLock<Regex> = LazyLock::new(|| {
            let forms = r"(?i)\b(CREATE\s+(\w+\s+){0,2}(INDEX|CONSTRAINT)\b|LOAD\s+CSV|CALL\s+[\w`]|SET\s+\w+\s*\[)|[:&]\s*\$\w*\(";
            Regex::new(forms).expect("a fixed pattern")
        });
        FORMS.is_match(text)
    }

    fn is_in_transaction(&self) -> bool {
        self.is_in_transaction
    }
}
