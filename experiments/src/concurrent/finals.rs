//! What the servers hold once the clients have ended.

use std::time::{Duration, Instant};

use gdbfuzz_case::{Failure, Statement};
use gdbfuzz_connectors::AnyDialect;
use itertools::Itertools;

use super::history::Answers;
use super::judge::Anomaly;
use super::operation::Operation;
use super::spelling::Spelling;
use crate::cluster::Node;
use crate::health::CONVERGENCE;

const POLL: Duration = Duration::from_millis(20);

pub struct FinalReader<'a> {
    pub setup: &'a [Operation],
    pub dialect: &'a AnyDialect,
    pub patience: Duration,
}

impl FinalReader<'_> {
    /// Sends each operation on a new connection, and gives its rows in order.
    async fn ask(&self, node: &Node<'_>, operations: Vec<Operation>) -> Result<Answers, Failure> {
        let spelling = Spelling { dialect: self.dialect, has_parameters: false };
        let mut connection = node.connect().await?;
        connection.await_indexes(self.patience).await?;
        let mut answers = Vec::new();
        for operation in operations {
            let Some(Statement { text, parameters, writes, .. }) = spelling.statement(&operation)
            else {
                continue;
            };
            let table = connection.execute(&text, &parameters, writes, self.patience).await?;
            answers.push((operation, table.rows.into_iter().sorted().collect()));
        }
        Ok(answers)
    }

    pub async fn read(&self, node: &Node<'_>) -> Result<Answers, Failure> {
        self.ask(node, self.setup.iter().flat_map(Operation::final_reads).collect()).await
    }

    pub async fn mark(&self, primary: &Node<'_>) -> Result<(), Failure> {
        self.ask(primary, vec![Operation::Mark]).await.map(drop)
    }

    /// What the replica holds once it has the mark.
    async fn caught_up(&self, replica: &Node<'_>) -> Option<Answers> {
        let began = Instant::now();
        while began.elapsed() < self.patience {
            let marked = self.ask(replica, vec![Operation::Marked]).await;
            if marked.is_ok_and(|answers| answers.iter().any(|(_, rows)| !rows.is_empty()))
                && let Ok(answers) = self.read(replica).await
            {
                return Some(answers);
            }
            tokio::time::sleep(POLL).await;
        }
        None
    }

    /// `finals` is what the primary holds.
    pub async fn divergence(&self, replica: &Node<'_>, finals: &Answers) -> Option<Anomaly> {
        let (name, spelling) =
            (replica.name, Spelling { dialect: self.dialect, has_parameters: false });
        let (words, reason) = match self.caught_up(replica).await {
            None => (
                "a replica does not catch up with the clients",
                format!("After {:?}, {name} lacks the primary's last write.", self.patience),
            ),
            Some(answers) => {
                let mut pairs = finals.iter().zip(&answers);
                let ((read, due), (_, got)) = pairs.find(|(due, got)| due != got)?;
                let words = match read {
                    Operation::Search { .. } => "a replica's index disagrees with a scan",
                    _ => "a replica holds other data than the clients left",
                };
                let (text, due, got) = (spelling.statement(read)?.text, due.len(), got.len());
                (
                    words,
                    format!(
                        "`{text}` gives other rows on {name} ({got}) than on the primary ({due})."
                    ),
                )
            }
        };
        let (words, transactions) = (words.into(), Vec::new());
        Some(Anomaly { check: CONVERGENCE.name(), words, transactions, reasons: vec![reason] })
    }
}
