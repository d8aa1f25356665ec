use gdbfuzz_case::{EffectKind, Span};

use super::{Affected, FaultExperiment};
use crate::schedule::Schedule;

pub struct CutReplica;

impl FaultExperiment for CutReplica {
    fn name(&self) -> &'static str {
        "cut-replica"
    }

    fn summary(&self) -> &'static str {
        "Cuts a replica off while the primary goes on writing, and lets it catch up"
    }

    fn affects(&self) -> Affected {
        Affected::Replicas
    }

    fn schedule(&self, schedule: &mut Schedule) {
        for _ in 0..2 {
            schedule.transactions(2, 6);
            let (replica, length) = (schedule.replica(), schedule.random.count(4, 12));
            schedule.strike_write(EffectKind::Cut, replica, Span::Transactions(length as u32));
            schedule.transactions(length, length);
        }
    }
}
