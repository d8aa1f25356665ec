use gdbfuzz_case::{EffectKind, Span};

use super::{Affected, FaultExperiment};
use crate::schedule::Schedule;

pub struct SlowLink;

impl FaultExperiment for SlowLink {
    fn name(&self) -> &'static str {
        "slow-link"
    }

    fn summary(&self) -> &'static str {
        "Feeds a replica a few bytes at a time, so that it lags and its messages come in pieces"
    }

    fn affects(&self) -> Affected {
        Affected::Replicas
    }

    fn schedule(&self, schedule: &mut Schedule) {
        schedule.transactions(1, 4);
        let (replica, length) = (schedule.replica(), schedule.random.count(20, 30));
        schedule.strike(EffectKind::Slow, replica, Span::Transactions(length as u32));
        schedule.transactions(length, length);
    }
}
