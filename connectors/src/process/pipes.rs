//! One line to a child's standard input, and one line back. Several exchanges may overlap.

use std::collections::HashMap;
use std::sync::{MutexGuard, PoisonError};

use gdbfuzz_case::Failure;
use serde::Deserialize;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::sync::{Mutex, oneshot};

use crate::server::connection_lost;

pub(crate) struct Pipes {
    requests: Mutex<ChildStdin>,
    /// Whoever holds this reads until its own reply comes, and passes on those of the others.
    replies: Mutex<BufReader<ChildStdout>>,
    /// By the `id` of their requests. One that has given up stays, as its reply may yet come.
    waiting: std::sync::Mutex<HashMap<u64, oneshot::Sender<Vec<u8>>>>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum PipeError {
    #[error("the engine never answered an earlier statement")]
    Busy,
    #[error("the engine's process ended")]
    Closed,
    #[error("a line of more than {} MiB", Pipes::LONGEST_LINE >> 20)]
    TooLong(Vec<u8>),
}

impl From<PipeError> for Failure {
    fn from(error: PipeError) -> Failure {
        connection_lost(error)
    }
}

impl Pipes {
    const LONGEST_LINE: usize = 256 << 20;

    pub(super) fn new(requests: ChildStdin, replies: ChildStdout) -> Pipes {
        let replies = BufReader::with_capacity(1 << 16, replies).into();
        Pipes { requests: requests.into(), replies, waiting: Default::default() }
    }

    fn waiting(&self) -> MutexGuard<'_, HashMap<u64, oneshot::Sender<Vec<u8>>>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_idle(&self) -> bool {
        self.waiting().is_empty()
    }

    /// The request and its reply are JSON objects with this `id`.
    pub async fn exchange(&self, id: u64, mut line: Vec<u8>) -> Result<Vec<u8>, PipeError> {
        if self.waiting().values().any(oneshot::Sender::is_closed) {
            return Err(PipeError::Busy);
        }
        let (sender, passed_on) = oneshot::channel();
        self.waiting().insert(id, sender);
        line.push(b'\n');
        // A child that has gone may have left a line that says why.
        let _ = self.requests.lock().await.write_all(&line).await;
        let mut passed_on = std::pin::pin!(passed_on);
        let mut replies = tokio::select! {
            biased;
            reply = &mut passed_on => return reply.map_err(|_| PipeError::Closed),
            replies = self.replies.lock() => replies,
        };
        loop {
            let reply = read_line(&mut replies).await?;
            let mut waiting = self.waiting();
            let other = (waiting.len() > 1).then(|| id_of(&reply)).flatten().filter(|it| *it != id);
            let Some(sender) = other.and_then(|other| waiting.remove(&other)) else {
                waiting.remove(&id);
                return Ok(reply);
            };
            let _ = sender.send(reply);
        }
    }
}

async fn read_line(replies: &mut BufReader<ChildStdout>) -> Result<Vec<u8>, PipeError> {
    let (mut line, mut replies) = (Vec::new(), replies.take(Pipes::LONGEST_LINE as u64));
    replies.read_until(b'\n', &mut line).await.map_err(|_| PipeError::Closed)?;
    match line.last() {
        Some(b'\n') => Ok(line),
        _ if line.len() == Pipes::LONGEST_LINE => Err(PipeError::TooLong(line)),
        _ => Err(PipeError::Closed),
    }
}

fn id_of(line: &[u8]) -> Option<u64> {
    #[derive(Deserialize)]
    struct Address {
        id: u64,
    }
    serde_json::from_slice::<Address>(line).ok().map(|address| address.id)
}
