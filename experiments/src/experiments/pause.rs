use std::time::Duration;

use gdbfuzz_case::{EffectKind, NodeName, Span};

use super::{Affected, FaultExperiment};
use crate::schedule::Schedule;
use crate::weights::ScheduleWeight::*;

pub struct Pause;

impl FaultExperiment for Pause {
    fn name(&self) -> &'static str {
        "pause"
    }

    fn summary(&self) -> &'static str {
        "SIGSTOP while a write is in flight, and SIGCONT a while later"
    }

    fn affects(&self) -> Affected {
        Affected::Any
    }

    fn schedule(&self, schedule: &mut Schedule) {
        for _ in 0..3 {
            schedule.transactions(1, 4);
            let (node, span) =
                if schedule.profile.replicas > 0 && schedule.random.chance(PauseReplica) {
                    (schedule.replica(), Span::Transactions(schedule.random.count(2, 8) as u32))
                } else {
                    let time = Duration::from_millis(schedule.random.count(50, 400) as u64);
                    (NodeName::PRIMARY, Span::Time(time))
                };
            schedule.strike_write(EffectKind::Pause, node, span);
        }
    }
}
