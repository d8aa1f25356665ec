use gdbfuzz_case::{EffectKind, NodeName};

use super::{Affected, BRIEFLY, FaultExperiment};
use crate::schedule::Schedule;

pub struct CrashWrites;

impl FaultExperiment for CrashWrites {
    fn name(&self) -> &'static str {
        "crash-writes"
    }

    fn summary(&self) -> &'static str {
        "kill -9 while a write, a commit or a checkpoint is in flight"
    }

    fn affects(&self) -> Affected {
        Affected::Primary
    }

    fn schedule(&self, schedule: &mut Schedule) {
        for _ in 0..schedule.restarts(3, 1) {
            schedule.transactions(2, 6);
            schedule.strike_write(EffectKind::Kill, NodeName::PRIMARY, BRIEFLY);
        }
    }
}
