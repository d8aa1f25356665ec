//! Waits for the host's trouble to pass.

use std::time::Duration;

use gdbfuzz_case::Failure;

use super::Gone;

/// The host has this many timeouts to get well.
const TIMEOUTS_TO_WAIT: u32 = 6;

/// The pauses of one request. They double, up to the timeout of a statement.
pub struct Wait {
    timeout: Duration,
    waited: Duration,
}

impl Wait {
    pub fn new(timeout: Duration) -> Wait {
        Wait { timeout, waited: Duration::ZERO }
    }

    /// Gives the engine up once the host has had its time.
    pub async fn pause(&mut self, trouble: &Failure) -> Result<(), Gone> {
        if trouble.is_full_disk() {
            return Err(Gone(format!("the engine's disk is full: {}", trouble.message)));
        }
        if self.waited >= self.timeout.saturating_mul(TIMEOUTS_TO_WAIT) {
            let (waited, why) = (self.waited, &trouble.message);
            return Err(Gone(format!("its host is still in trouble after {waited:.1?}: {why}")));
        }
        let pause = self.waited.clamp(self.timeout / 128, self.timeout);
        tracing::warn!(%trouble, ?pause, "waiting for the host");
        tokio::time::sleep(pause).await;
        self.waited = self.waited.saturating_add(pause);
        Ok(())
    }
}
