//! How much each kind of evidence proves, and which piece of it to show.

use gdbfuzz_case::{Language, Mismatch, Side, Step};
use gdbfuzz_replay::{Alarm, Symptom};
use itertools::Itertools;

use crate::evidence;

/// Strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    Crash,
    Hang,
    InternalError,
    Contradiction,
    Disagreement,
    Evaluator,
}

impl Strength {
    pub fn of(step: &Step, alarm: &Alarm, language: &dyn Language) -> Strength {
        let check = evidence::check_of(step);
        let by_evaluator = check.is_some_and(|check| language.trusts_evaluator(&check.oracle));
        let mut statements = check.into_iter().flat_map(|check| check.statements());
        match alarm.symptom {
            Symptom::Crash(_) => Strength::Crash,
            Symptom::Hang => Strength::Hang,
            Symptom::InternalError(_) => Strength::InternalError,
            _ if by_evaluator => Strength::Evaluator,
            _ if statements.any(|each| each.side == Side::Against) => Strength::Disagreement,
            _ => Strength::Contradiction,
        }
    }

    pub fn words(self) -> &'static str {
        match self {
            Strength::Crash => "it crashes",
            Strength::Hang => "it hangs",
            Strength::InternalError => "it raises an internal error",
            Strength::Contradiction => "it contradicts itself",
            Strength::Disagreement => "it differs from the second engine",
            Strength::Evaluator => "it differs from the reference evaluator",
        }
    }
}

/// One alarm of each kind. The evaluator's comes first, since it gives the right answer to the
/// statement as written. Of the contradictions, one in which a variant gives that answer is best.
pub fn most_telling<'a>(
    alarms: &'a [(Step, Alarm)],
    language: &dyn Language,
) -> Vec<&'a (Step, Alarm)> {
    let strength = |(step, alarm): &&(Step, Alarm)| Strength::of(step, alarm, language);
    let by_evaluator = alarms.iter().find(|each| strength(each) == Strength::Evaluator);
    let right_answer = by_evaluator.and_then(|(_, alarm)| mismatch(alarm)).map(|it| &it.right);
    let gives_right_answer = |alarm: &Alarm| {
        mismatch(alarm).zip(right_answer).is_some_and(|(each, right)| {
            [&each.left, &each.right]
                .iter()
                .any(|rows| rows.iter().sorted().eq(right.iter().sorted()))
        })
    };
    let others = alarms.iter().filter(|each| strength(each) != Strength::Evaluator);
    let others = others.sorted_by_key(|each| (strength(each), !gives_right_answer(&each.1)));
    by_evaluator.into_iter().chain(others.dedup_by(|a, b| strength(a) == strength(b))).collect()
}

fn mismatch(alarm: &Alarm) -> Option<&Mismatch> {
    match &alarm.symptom {
        Symptom::Mismatch(mismatch) => Some(mismatch),
        _ => None,
    }
}
