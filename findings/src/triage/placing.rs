//! Which finding a reduced failure belongs to.

use gdbfuzz_replay::{Confirmed, Ending, Evidence, Reduced, Reducer};

use super::waiting::Waiting;
use crate::groups::Guess;
use crate::signature::Sampler;
use crate::{Error, Findings, Fingerprint, Rank};

/// For each finding that rests on the evaluator.
const SEARCHES_FOR_CONTRADICTION: u32 = 3;

/// Finds the finding that a reduced failure belongs to. If there is none, the failure is made ready
/// to be one: only then is it worth a search for a contradiction and a fresh process.
pub(super) fn sort(
    findings: &Findings,
    reducer: &mut Reducer,
    waiting: &Waiting,
    confirmed: &Confirmed,
    reduced: Reduced,
) -> Result<(Reduced, Option<usize>), Error> {
    if let Some(at) = place(findings, &reduced, waiting) {
        if !reducer.rests_on_evaluator(&confirmed.evidence) && wants_contradiction(findings, at) {
            let stronger = reducer.contradict(reduced.clone(), confirmed);
            if let Some(contradiction) = stronger
                .contradiction
                .clone()
                .filter(|_| place(findings, &stronger, waiting) == Some(at))
            {
                findings.add_contradiction(at, contradiction)?;
            }
        }
        return Ok((reduced, Some(at)));
    }
    let mut reduced = reducer.contradict(reduced, confirmed);
    if place(findings, &reduced, waiting).is_none() {
        reduced = reducer.settle(reduced, confirmed);
    }
    let at = place(findings, &reduced, waiting);
    Ok((reduced, at))
}

fn wants_contradiction(findings: &Findings, at: usize) -> bool {
    let group = &mut findings.groups().list[at];
    group.searches_for_contradiction += 1;
    group.finding.rank == Rank::Disagreement
        && group.finding.known.is_none()
        && group.searches_for_contradiction <= SEARCHES_FOR_CONTRADICTION
}

/// A case whose reduction was cut short still holds more than its fault needs, so a resemblance
/// is enough.
fn place(findings: &Findings, reduced: &Reduced, waiting: &Waiting) -> Option<usize> {
    let fingerprint = Fingerprint::of_outcome(reduced, findings.language());
    let Evidence { setup, step, alarm } = &reduced.evidence;
    let sample = (reduced.ending != Ending::Minimal)
        .then(|| Sampler::new(findings.language()).sample(setup, step, alarm.statement.as_ref()));
    let groups = findings.groups();
    groups.find(&fingerprint, waiting.is_regression).or_else(|| {
        match groups.guess(&reduced.evidence, &sample?, waiting.is_regression) {
            Guess::Unseen => None,
            Guess::Repeat { finding } | Guess::Audit { finding, .. } => Some(finding),
            Guess::Resembles { signature, .. } => Some(groups.signatures[signature].finding),
        }
    })
}
