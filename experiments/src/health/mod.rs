//! Liveness and safety, judged on a history.

mod atomicity;
mod convergence;
mod durability;
mod indexes;
mod liveness;
mod queries;
mod replica_states;
mod rollback;

use std::collections::BTreeMap;

use gdbfuzz_case::Mismatch;
use gdbfuzz_replay::Symptom;

use crate::history::{Entry, Event};
use crate::script::Script;

/// Of several that an event breaks, the first is reported, so the more telling come first.
pub static HEALTH_CHECKS: &[&dyn HealthCheck] = &[
    &liveness::Liveness,
    &rollback::Rollback,
    &atomicity::Atomicity,
    &durability::Durability,
    &replica_states::ReplicaStates,
    &convergence::Convergence,
    &indexes::Indexes,
    &queries::Queries,
];

/// These two hold among several clients as well.
pub const LIVENESS: &dyn HealthCheck = &liveness::Liveness;
pub const CONVERGENCE: &dyn HealthCheck = &convergence::Convergence;

pub trait HealthCheck: Sync {
    fn name(&self) -> &'static str;

    /// What must hold.
    fn promise(&self) -> &'static str;

    /// `None` if the event is not its concern.
    fn judge(&self, event: &Event, script: &Script) -> Option<Result<(), Breach>>;
}

pub struct Breach {
    /// It ends a sentence about the node.
    pub words: &'static str,
    pub cause: Symptom,
}

/// Holds unless there is a difference.
fn unless(difference: Option<Mismatch>, words: &'static str) -> Result<(), Breach> {
    difference.map_or(Ok(()), |it| Err(Breach { words, cause: Symptom::Mismatch(Box::new(it)) }))
}

pub struct Judgement {
    /// How often each check was applied.
    pub counts: BTreeMap<&'static str, u64>,
    /// The first for each node, in order, with the place of its entry. Later ones may follow from it.
    pub breaches: Vec<(usize, &'static dyn HealthCheck, Breach)>,
}

pub fn judge(entries: &[Entry], script: &Script) -> Judgement {
    let (mut counts, mut breaches, mut broken) = (BTreeMap::new(), Vec::new(), Vec::new());
    for (at, entry) in entries.iter().enumerate() {
        for &check in HEALTH_CHECKS {
            if broken.contains(&entry.node) {
                break;
            }
            let Some(verdict) = check.judge(&entry.event, script) else { continue };
            *counts.entry(check.name()).or_default() += 1;
            if let Err(breach) = verdict {
                broken.push(entry.node);
                breaches.push((at, check, breach));
            }
        }
    }
    Judgement { counts, breaches }
}
