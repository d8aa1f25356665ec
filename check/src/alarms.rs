//! Which of a statement's alarms to show, and in what order.

use gdbfuzz_case::{Mismatch, Step};
use gdbfuzz_findings::Rank;
use gdbfuzz_language::Language;
use gdbfuzz_replay::{Alarm, Symptom};
use itertools::Itertools;

/// What a statement's alarms are ordered by. An error goes before a wrong answer of any rank.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Precedence {
    has_answer: bool,
    rank: Rank,
}

impl Precedence {
    pub const CONTRADICTION: Precedence =
        Precedence { has_answer: true, rank: Rank::Contradiction };
    pub const EVALUATOR: Precedence = Precedence { has_answer: true, rank: Rank::Disagreement };

    pub fn of(step: &Step, alarm: &Alarm, language: &dyn Language) -> Precedence {
        let rank = Rank::of(step, &alarm.symptom, language);
        Precedence { has_answer: mismatch(alarm).is_some(), rank }
    }

    pub fn words(self) -> &'static str {
        match self.rank {
            Rank::Crash => "it crashes",
            Rank::Hang => "it hangs",
            Rank::InternalError => "it raises an internal error",
            _ if !self.has_answer => "it rejects a statement that it must answer",
            Rank::Contradiction => "it contradicts itself",
            Rank::Disagreement | Rank::Departure => "it differs from the reference evaluator",
        }
    }
}

/// One alarm of each kind. The evaluator's comes first, since it gives the right answer to the
/// statement as written. Of the contradictions, one in which a variant gives that answer is best.
pub fn clearest_evidence<'a>(
    alarms: &'a [(Step, Alarm)],
    language: &dyn Language,
) -> Vec<&'a (Step, Alarm)> {
    let precedence = |(step, alarm): &&(Step, Alarm)| Precedence::of(step, alarm, language);
    let by_evaluator = alarms.iter().find(|each| precedence(each) == Precedence::EVALUATOR);
    let right_answer = by_evaluator.and_then(|(_, alarm)| mismatch(alarm)).map(|it| &it.right);
    let gives_right_answer = |alarm: &Alarm| {
        mismatch(alarm).zip(right_answer).is_some_and(|(each, right)| {
            [&each.left, &each.right]
                .iter()
                .any(|rows| rows.iter().sorted().eq(right.iter().sorted()))
        })
    };
    let others = alarms.iter().filter(|each| precedence(each) != Precedence::EVALUATOR);
    let others = others.sorted_by_key(|each| (precedence(each), !gives_right_answer(&each.1)));
    by_evaluator.into_iter().chain(others.dedup_by(|a, b| precedence(a) == precedence(b))).collect()
}

fn mismatch(alarm: &Alarm) -> Option<&Mismatch> {
    match &alarm.symptom {
        Symptom::Mismatch(mismatch) => Some(mismatch),
        _ => None,
    }
}
