//! A driver's process, and the exchange of requests and replies with it.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use gdbfuzz_case::{Failure, FailureKind};
use serde_json::Value as Json;
use tokio::process::Command;
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};

use super::messages::{self, Breach, Envelope, Request, Route};
use crate::process::{Oversight, PipeError, Pipes, Process, Streams};
use crate::server::{connection_lost, within};
use crate::{Crash, Error};

const QUOTED_BYTES: usize = 400;
/// How long a driver gets to exit by itself once its input has ended.
const FAREWELL: Duration = Duration::from_secs(2);

pub(super) struct Channel {
    pub process: Process,
    /// Gone once the driver has broken the protocol, or has been told to stop.
    pipes: Option<Arc<Pipes>>,
    requests: u64,
    has_closed: bool,
    breach: Option<Crash>,
}

impl Channel {
    pub fn open(command: Command, log: &Path, oversight: &Oversight) -> Result<Channel, Error> {
        let mut process = Process::spawn(command, log, Streams::Piped)?.under(oversight)?;
        let pipes = process.take_pipes().map(Arc::new);
        Ok(Channel { process, pipes, requests: 0, has_closed: false, breach: None })
    }

    /// Sends a request, and gives its reply to `read`. The channel is free for others meanwhile.
    pub async fn ask<T>(
        channel: &Mutex<Channel>,
        request: Request<'_>,
        route: Route,
        limit: Duration,
        read: impl FnOnce(&Json) -> Result<T, Breach>,
    ) -> Result<T, Failure> {
        let (id, pipes) = {
            let mut channel = channel.lock().await;
            channel.requests += 1;
            (channel.requests, channel.pipes.clone())
        };
        let pipes = pipes.ok_or_else(|| connection_lost("the driver has ended"))?;
        let line = serde_json::to_vec(&Envelope { id, request, route })
            .map_err(|cause| Failure::new(FailureKind::Limit, cause.to_string()))?;
        let exchange = async {
            tokio::select! {
                reply = pipes.exchange(id, line) => Ok(reply),
                never = keep_log_short(channel) => never,
            }
        };
        let reply = within(limit, exchange).await?;
        channel.lock().await.receive(id, reply, read).await
    }

    /// A breach of the protocol ends the driver, since nothing that it says afterwards could be trusted.
    async fn receive<T>(
        &mut self,
        id: u64,
        reply: Result<Vec<u8>, PipeError>,
        read: impl FnOnce(&Json) -> Result<T, Breach>,
    ) -> Result<T, Failure> {
        let (breach, line) = match reply {
            Ok(line) => match messages::parse(&line, id).and_then(|reply| read(&reply)) {
                Ok(answer) => return Ok(answer),
                Err(breach) => (breach, line),
            },
            Err(error) => match (error.to_string(), error) {
                (breach, PipeError::TooLong(line)) => (breach, line),
                (_, error) => {
                    self.has_closed |= matches!(error, PipeError::Closed);
                    return Err(error.into());
                }
            },
        };
        // Secrets are hidden before the cut, which could leave half of one.
        let start = String::from_utf8_lossy(&line[..line.len().min(QUOTED_BYTES * 10)]);
        let start = self.process.hide_secrets(start.trim_end_matches('\n'));
        let evidence =
            format!("The line began: {:?}", &start[..start.floor_char_boundary(QUOTED_BYTES)]);
        let crash = self.end(format!("the driver sent {breach}"), evidence).await;
        Err(connection_lost(&self.breach.insert(crash).message))
    }

    async fn end(&mut self, message: String, evidence: String) -> Crash {
        self.process.kill().await;
        self.pipes = None;
        let log = format!("{}\n{evidence}", self.process.log_tail()).trim().into();
        Crash { message, function: None, log, outside: false }
    }

    pub async fn death(&mut self) -> Option<Crash> {
        if self.breach.is_some() {
            return self.breach.clone();
        }
        match self.process.death().await {
            None if self.has_closed => {
                Some(self.end("the driver closed its standard output".into(), String::new()).await)
            }
            death => death,
        }
    }

    pub async fn stop(&mut self) -> Vec<Crash> {
        if self.pipes.take().is_some_and(|pipes| pipes.is_idle()) {
            let _ = timeout(FAREWELL, self.process.wait()).await;
        } else {
            self.process.kill().await;
        }
        self.process.stop().await
    }
}

async fn keep_log_short<Never>(channel: &Mutex<Channel>) -> Never {
    loop {
        sleep(Duration::from_millis(100)).await;
        channel.lock().await.process.trim_log();
    }
}
