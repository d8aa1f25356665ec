//! Smaller fault experiments. Their right answers are worked out afresh from whatever is left, so
//! any step may go.

use gdbfuzz_case::{Case, Check, Control, Pacing, Step, Strike, Transaction};
use gdbfuzz_language::{Judges, Language, Scenario, without_runs};
use itertools::Itertools;

/// An experiment runs twice and restarts servers.
const STEPS_PER_EXPERIMENT: u64 = 15;
/// Clients that meet no effect restart nothing, and cost a step for so many statements.
const STATEMENTS_PER_STEP: u64 = 50;

/// What a run of an experiment costs, beyond the one step of any candidate.
pub(super) fn extra_steps(case: &Case, statements: u64) -> u64 {
    let is_effect = |step: &Step| matches!(step, Step::Control(Control::Effect(_)));
    if statements == 0 {
        0
    } else if pacing(&case.steps).is_some() && !case.steps.iter().any(is_effect) {
        statements / STATEMENTS_PER_STEP
    } else {
        STEPS_PER_EXPERIMENT - 1
    }
}

pub(super) fn pacing(steps: &[Step]) -> Option<Pacing> {
    steps.iter().find_map(Step::pacing)
}

pub(super) fn replays_exactly(steps: &[Step]) -> bool {
    pacing(steps) == Some(Pacing::Interleaved)
}

/// Each transaction of several statements, and each other step alone.
fn units(steps: &[Step]) -> Vec<&[Step]> {
    let mut is_open = false;
    let ends_unit = |step: &Step| {
        is_open = step.transaction().map_or(is_open, |it| it == Transaction::Begin);
        !is_open
    };
    let ends: Vec<bool> = steps.iter().map(ends_unit).collect();
    let mut rest = steps;
    ends.split_inclusive(|end| *end).filter_map(|unit| rest.split_off(..unit.len())).collect()
}

/// The steps with each effect between two of them, if any landed in flight.
fn untimed(steps: &[Step]) -> Option<Vec<Step>> {
    let between = |step: &Step| match step {
        Step::Control(Control::Effect(strike)) => {
            Control::Effect(Strike { at: None, ..*strike }).into()
        }
        other => other.clone(),
    };
    Some(steps.iter().map(between).collect_vec()).filter(|untimed| untimed != steps)
}

/// The first site takes the timing out, or the case could shrink to one that fails only by luck.
/// The next ones remove runs of transactions. Each later one takes from inside one of them.
pub(super) fn shorter(steps: &[Step], site: usize) -> Option<Vec<Vec<Step>>> {
    let units = units(steps);
    let levels = (0..).map_while(|level| without_runs(&units, level));
    let levels = levels.map(|level| level.iter().map(|units| units.concat()).collect());
    let insides = units.iter().enumerate().filter_map(|(at, unit)| {
        let [begin, inside @ .., end] = unit else { return None };
        let around = |unit: &[Step]| [&units[..at], &[unit], &units[at + 1..]].concat().concat();
        let fewer = (0..inside.len()).map(|gone| {
            let kept = inside[..gone].iter().chain(&inside[gone + 1..]);
            around(&Vec::from_iter([begin].into_iter().chain(kept).chain([end]).cloned()))
        });
        Some([around(inside)].into_iter().chain(fewer).collect())
    });
    [Vec::from_iter(untimed(steps))].into_iter().chain(levels).chain(insides).nth(site)
}

/// A query's check as it should be after `setup`, since it may list the rows that it expects.
pub(super) fn check_after(setup: &[Step], check: &Check, language: &dyn Language) -> Option<Check> {
    let is_undone = |unit: &&[Step]| match unit {
        [Step::Statement(only)] => only.must_fail(),
        _ => unit.last().and_then(Step::transaction) == Some(Transaction::Rollback),
    };
    let committed = units(setup).into_iter().filter(|unit| !is_undone(unit)).flatten();
    let scenario = Scenario {
        setup: committed.filter(|step| step.transaction().is_none()).cloned().collect(),
        subject: Step::from(check.clone()).subjects().pop()?,
    };
    let rule = check.source.as_ref()?.rule.clone();
    let checks = language.derive(&scenario, &Judges::Rule { oracle: check.oracle.clone(), rule });
    checks.into_iter().find(|derived| derived.steps == check.steps)
}

#[cfg(test)]
mod tests {
    use gdbfuzz_case::Statement;

    use super::*;

    #[test]
    fn a_transaction_goes_whole_or_stays_closed() {
        let step = |text: &str| Step::from(Statement::write(text.into(), Default::default()));
        let steps = ["a", "BEGIN TRANSACTION", "b", "COMMIT"].map(step);
        let text =
            |steps: Vec<Step>| steps.iter().flat_map(Step::subjects).map(|it| it.text).join(" ");
        let all = (0..).map_while(|site| shorter(&steps, site)).flatten().map(text).collect_vec();
        assert_eq!(
            all,
            ["", "a", "BEGIN TRANSACTION b COMMIT", "a b", "a BEGIN TRANSACTION COMMIT"]
        );
    }
}
