//! Each experiment is a seeded schedule of effects over a generated workload.

mod crash_index_build;
mod crash_writes;
mod cut_replica;
mod pause;
mod reboot_replicas;
mod restart_loop;
mod slow_link;

use std::time::Duration;

use gdbfuzz_case::Span;

use crate::Profile;
use crate::schedule::Schedule;

pub static FAULT_EXPERIMENTS: &[&dyn FaultExperiment] = &[
    &crash_writes::CrashWrites,
    &crash_index_build::CrashIndexBuild,
    &restart_loop::RestartLoop,
    &pause::Pause,
    &reboot_replicas::RebootReplicas,
    &cut_replica::CutReplica,
    &slow_link::SlowLink,
];

const BRIEFLY: Span = Span::Time(Duration::ZERO);

pub trait FaultExperiment: Sync {
    fn name(&self) -> &'static str;

    fn summary(&self) -> &'static str;

    fn affects(&self) -> Affected;

    /// What the engine lacks for it, to end "it has no ...".
    fn misfit(&self, profile: &Profile) -> Option<&'static str> {
        (self.affects() == Affected::Replicas && profile.replicas == 0).then_some("replicas")
    }

    fn schedule(&self, schedule: &mut Schedule);
}

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Affected {
    Primary,
    Replicas,
    #[strum(to_string = "any node")]
    Any,
}
