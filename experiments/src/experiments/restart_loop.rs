use gdbfuzz_case::{EffectKind, NodeName};

use super::{Affected, BRIEFLY, FaultExperiment};
use crate::schedule::Schedule;

pub struct RestartLoop;

impl FaultExperiment for RestartLoop {
    fn name(&self) -> &'static str {
        "restart-loop"
    }

    fn summary(&self) -> &'static str {
        "Kills and clean restarts in a row, with hardly a write between them"
    }

    fn affects(&self) -> Affected {
        Affected::Primary
    }

    fn schedule(&self, schedule: &mut Schedule) {
        schedule.transactions(3, 6);
        schedule.strike_write(EffectKind::Kill, NodeName::PRIMARY, BRIEFLY);
        for _ in 1..schedule.restarts(5, 2) {
            match schedule.random.count(1, 10) {
                1..=4 => schedule.strike(EffectKind::Restart, NodeName::PRIMARY, BRIEFLY),
                // This kill lands with nothing written since the last recovery.
                5 => schedule.strike(EffectKind::Kill, NodeName::PRIMARY, BRIEFLY),
                _ => schedule.strike_write(EffectKind::Kill, NodeName::PRIMARY, BRIEFLY),
            }
        }
    }
}
