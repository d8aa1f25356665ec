use gdbfuzz_case::{EffectKind, Span};

use super::{Affected, BRIEFLY, FaultExperiment};
use crate::schedule::Schedule;
use crate::weights::ScheduleWeight::*;

pub struct RebootReplicas;

impl FaultExperiment for RebootReplicas {
    fn name(&self) -> &'static str {
        "reboot-replicas"
    }

    fn summary(&self) -> &'static str {
        "Kills or restarts random replicas while the primary goes on writing"
    }

    fn affects(&self) -> Affected {
        Affected::Replicas
    }

    fn schedule(&self, schedule: &mut Schedule) {
        for _ in 0..4 {
            schedule.transactions(2, 6);
            let replica = schedule.replica();
            if schedule.random.chance(RestartRatherThanKill) {
                schedule.strike(EffectKind::Restart, replica, BRIEFLY);
            } else {
                let span = Span::Transactions(schedule.random.count(1, 8) as u32);
                schedule.strike_write(EffectKind::Kill, replica, span);
            }
        }
    }
}
