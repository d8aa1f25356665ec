use super::{Affected, FaultExperiment};
use crate::Profile;
use crate::schedule::Schedule;

pub struct CrashIndexBuild;

impl FaultExperiment for CrashIndexBuild {
    fn name(&self) -> &'static str {
        "crash-index-build"
    }

    fn summary(&self) -> &'static str {
        "kill -9 while an index on a thousand nodes or more is being built"
    }

    fn affects(&self) -> Affected {
        Affected::Primary
    }

    fn misfit(&self, profile: &Profile) -> Option<&'static str> {
        (!profile.has_indexes).then_some("indexes but its primary keys")
    }

    fn schedule(&self, schedule: &mut Schedule) {
        schedule.many_nodes();
        for _ in 0..schedule.restarts(2, 1) {
            schedule.transactions(1, 2);
            schedule.kill_during_index_build();
        }
    }
}
