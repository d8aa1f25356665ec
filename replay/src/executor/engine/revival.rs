//! Brings an engine to an empty database, or back to the state that it had.

use gdbfuzz_case::{Activity, Failure, FailureKind, Step};
use gdbfuzz_connectors::Error;

use super::trouble::Wait;
use super::{Engine, Gone, Health, must_fail};
use crate::executor::pace::Pace;
use crate::executor::session::Session;

/// The pauses between them double, up to the timeout of a statement.
const START_ATTEMPTS: u32 = 6;

impl Engine {
    /// A server that the user runs gets only a fresh connection.
    pub fn restart_before_next_case(&mut self) {
        (self.session, self.pace) = (None, Pace::default());
        if self.server.is_replaceable() {
            self.health = Health::NeedsRestart;
        }
    }

    pub fn set_aside_before_next_case(&mut self) {
        let is_well = self.health == Health::Up;
        self.restart_before_next_case();
        if is_well && self.server.is_replaceable() {
            self.health = Health::NeedsStandIn;
        }
    }

    pub async fn take_back(&mut self) {
        (self.session, self.pace) = (None, Pace::default());
        self.server.take_back().await;
        if self.health == Health::NeedsStandIn {
            self.health = Health::Up;
        }
    }

    pub fn clear_plans_before_next_case(&mut self) {
        self.clears_plans = true;
    }

    /// Empties the database. What goes wrong here is the last case's doing, and not this one's.
    pub async fn begin_case(&mut self) -> Result<(), Gone> {
        let _timing = Activity::Resetting.begin();
        self.history.clear();
        if let Some(wear) = self.server.wear().or_else(|| self.pace.slowdown()) {
            tracing::warn!(wear, "replacing the engine");
            self.restart_before_next_case();
        }
        if self.session.is_some()
            && let Err(failure) = self.send(&Step::Reset, self.timeout).await.last
        {
            self.session = None;
            if failure.kind != FailureKind::Host && self.health == Health::Up {
                self.health = Health::NeedsRevival;
            }
        }
        if self.session.is_none() {
            self.start_empty().await?;
        }
        if let Some(session) = self.session.as_mut().filter(|_| self.clears_plans) {
            self.clears_plans = false;
            if let Err(failure) = session.clear_plan_cache(self.timeout).await {
                tracing::warn!(%failure, "could not clear the plan cache");
            }
        }
        Ok(())
    }

    /// Ends with a connection to an empty database.
    async fn start_empty(&mut self) -> Result<(), Gone> {
        let (mut attempts_left, mut wait) = (START_ATTEMPTS, Wait::new(self.timeout));
        let mut has_failed = false;
        loop {
            let cause = match self.connect().await {
                Ok(()) => {
                    let Err(failure) = self.send(&Step::Reset, self.timeout).await.last else {
                        break;
                    };
                    self.session = None;
                    let cause = format!("the database cannot be emptied: {failure}");
                    match failure.kind {
                        FailureKind::Host => {
                            wait.pause(&failure).await?;
                            continue;
                        }
                        FailureKind::ConnectionLost => self.health = Health::NeedsRevival,
                        // The server is well, and a restart gives nobody more rights or memory.
                        FailureKind::Limit | FailureKind::OutOfMemory => {}
                        kind if kind != FailureKind::Timeout && !self.has_been_emptied => {}
                        _ if has_failed => self.health = Health::Stuck,
                        _ => has_failed = true,
                    }
                    cause
                }
                // The user's own server has had its time to come back, or is no longer ours.
                Err(error @ (Error::Gone { .. } | Error::Foreign { .. })) => {
                    return Err(error.into());
                }
                Err(error) => {
                    let is_stuck = matches!(error, Error::Stuck { .. })
                        && std::mem::replace(&mut has_failed, true);
                    self.health = if is_stuck { Health::Stuck } else { Health::NeedsRevival };
                    error.to_string()
                }
            };
            self.restart_before_next_case();
            attempts_left -= 1;
            if attempts_left == 0 {
                return Err(Gone(format!("after {START_ATTEMPTS} attempts, {cause}")));
            }
            let pause = self.timeout / (1 << (attempts_left - 1));
            tracing::warn!(cause, ?pause, "restarting the engine");
            tokio::time::sleep(pause).await;
        }
        self.has_been_emptied = true;
        // What a fresh process uses is the measure of its leaks.
        self.server.wear();
        Ok(())
    }

    async fn connect(&mut self) -> Result<(), Error> {
        if self.health != Health::Up {
            self.restarts += 1;
            self.pace = Pace::default();
        }
        self.is_tainted &= self.health != Health::NeedsRestart;
        match self.health {
            Health::Up => {}
            Health::NeedsRevival => self.server.revive().await?,
            Health::NeedsRestart => self.server.restart().await?,
            Health::Stuck => self.server.unstick().await?,
            Health::NeedsStandIn => self.server.set_aside().await?,
        }
        self.session = Some(Session::new(self.server.connect().await?));
        Ok(())
    }

    /// Returns whether the state is as it was. If not, the next request tries again.
    pub(super) async fn rebuild(&mut self, wait: &mut Wait) -> Result<bool, Gone> {
        let _timing = Activity::Resetting.begin();
        loop {
            self.start_empty().await?;
            let Err(failure) = self.send_history().await else { return Ok(true) };
            self.session = None;
            if failure.kind != FailureKind::Host {
                tracing::warn!(%failure, "could not rebuild the state");
                return Ok(false);
            }
            wait.pause(&failure).await?;
        }
    }

    async fn send_history(&mut self) -> Result<(), Failure> {
        for step in self.history.clone() {
            if let Err(failure) = self.send(&step, self.timeout.saturating_mul(2)).await.last
                && (!must_fail(&step)
                    || self.session.is_none()
                    || failure.kind == FailureKind::Host)
            {
                return Err(failure);
            }
        }
        Ok(())
    }
}
