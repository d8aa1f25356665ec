//! One line to a child's standard input, and one line back.

use gdbfuzz_case::Failure;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStdin, ChildStdout};

use crate::server::connection_lost;

pub(crate) struct Pipes {
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    /// Stays set after a timeout, when the next line would answer the wrong request.
    awaits_reply: bool,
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
        Pipes { requests, replies: BufReader::with_capacity(1 << 16, replies), awaits_reply: false }
    }

    pub fn is_idle(&self) -> bool {
        !self.awaits_reply
    }

    pub async fn exchange(&mut self, mut line: Vec<u8>) -> Result<Vec<u8>, PipeError> {
        if std::mem::replace(&mut self.awaits_reply, true) {
            return Err(PipeError::Busy);
        }
        line.push(b'\n');
        // A child that has gone may have left a line that says why.
        let _ = self.requests.write_all(&line).await;
        line.clear();
        let mut replies = (&mut self.replies).take(Pipes::LONGEST_LINE as u64);
        replies.read_until(b'\n', &mut line).await.map_err(|_| PipeError::Closed)?;
        match line.last() {
            Some(b'\n') => self.awaits_reply = false,
            _ if line.len() == Pipes::LONGEST_LINE => return Err(PipeError::TooLong(line)),
            _ => return Err(PipeError::Closed),
        }
        Ok(line)
    }
}
