//! Watches a case as it runs, and describes its failures.

use std::sync::LazyLock;

use gdbfuzz_campaign::event::CaseName;
use gdbfuzz_campaign::evidence;
use gdbfuzz_case::{Answer, Control, Failure, Side, Statement, Step, TestCase};
use gdbfuzz_findings::text::{clip, indent, statement_text};
use gdbfuzz_graph::Table;
use gdbfuzz_replay::{Alarm, Observer, Outcome, Policy, Symptom};
use regex::Regex;

use crate::report::Report;
use crate::result::StepAnswers;

/// Judges each step as it ends.
pub struct CaseObserver<'a> {
    pub report: &'a Report<'a>,
    pub name: &'a CaseName,
    pub case: &'a TestCase,
    pub blesses: bool,
    /// Void checks are normal in a generated iteration, and a flaw in a file that someone wrote.
    pub is_generated: bool,
    pub observations: Observations,
}

#[derive(Default)]
pub struct Observations {
    pub failures: Vec<String>,
    pub answers: Vec<StepAnswers>,
    results: Vec<Result<Table, Failure>>,
    /// The last `-LOG`, which names the part of the case that is running.
    remark: Option<String>,
}

impl CaseObserver<'_> {
    /// After a wrong answer the state is still as the case means it to be. After an error it is not.
    pub fn policy(&self) -> Policy {
        fn is_error(outcome: &Outcome, alarms: &[Alarm]) -> bool {
            !alarms.is_empty() && !matches!(outcome, Outcome::Failed { .. })
        }
        let ends_at: fn(&Outcome, &[Alarm]) -> bool = match self {
            CaseObserver { blesses: true, .. } => |_, _| false,
            CaseObserver { is_generated: true, .. } => is_error,
            _ => |outcome, alarms| {
                is_error(outcome, alarms) || evidence::why_unjudged(outcome).is_some()
            },
        };
        Policy {
            continues: true,
            overlooks_failed_writes: self.blesses,
            ends_at,
            ..Policy::default()
        }
    }
}

impl Observer for CaseObserver<'_> {
    fn sending(&mut self, statement: &Statement) {
        self.report.detail(self.name, || statement_text(statement));
    }

    fn answered(&mut self, _: &Statement, side: Side, answer: Result<&Table, &Failure>) {
        if self.blesses && side == Side::Main {
            self.observations.results.push(answer.cloned().map_err(Failure::clone));
        }
    }

    fn finished(&mut self, index: usize, outcome: &Outcome, alarms: &[Alarm]) {
        let (step, place) = (&self.case.case.steps[index], &self.case.places[index]);
        if let Step::Control(Control::Log(remark)) = step {
            self.report.detail(self.name, || format!("{place}: {remark}"));
            self.observations.remark = Some(remark.clone());
        }
        let remark = self.observations.remark.as_ref().map(|it| format!(" ({})", clip(it, 80)));
        let mut failures: Vec<_> = alarms.iter().map(|alarm| describe(step, alarm)).collect();
        failures.extend(evidence::why_unjudged(outcome).filter(|_| !self.is_generated));
        let is_answered = |alarm: &Alarm| {
            matches!(alarm.symptom, Symptom::Mismatch(_) | Symptom::InternalError(_))
        };
        let results = std::mem::take(&mut self.observations.results);
        if !results.is_empty() && failures.len() <= 1 && alarms.iter().all(is_answered) {
            let has_failed = !failures.is_empty();
            self.observations.answers.push(StepAnswers { step: index, results, has_failed });
        }
        let remark = remark.unwrap_or_default();
        self.observations
            .failures
            .extend(failures.iter().map(|text| format!("{place}{remark}: {text}")));
    }
}

pub fn describe(step: &Step, alarm: &Alarm) -> String {
    if let Symptom::Mismatch(mismatch) = &alarm.symptom
        && let Some(diff) = evidence::diff(step, mismatch)
    {
        let mut text = format!("wrong result\n{}", indent(&diff, 2));
        if let Some(cell) = localised_cell(step) {
            text += &format!(
                "\n  A spreadsheet may have rewritten the cell {cell}: write a number without \
                 thousands separators, and a date as 2020-01-31."
            );
        }
        return text;
    }
    match alarm.symptom {
        Symptom::InternalError(_) => {
            format!("unexpected error\n{}", evidence::details(step, alarm))
        }
        _ => evidence::in_full(step, alarm),
    }
}

/// An expected cell that reads differently from one locale to the next, as 1,200 and 1/2/2020 do.
fn localised_cell(step: &Step) -> Option<&String> {
    static LOCAL: LazyLock<Regex> = LazyLock::new(|| {
        let number = r"-?[1-9]\d{0,2}([,.'\s]\d{3})+([,.]\d{1,2})?";
        let date = r"\d{1,4}[/.]\d{1,2}[/.]\d{1,4}|\d{1,2}[ -]\pL{3,9}[ -]\d{2,4}";
        Regex::new(&format!("^({number}|{date})$")).expect("a valid pattern")
    });
    let Step::Check(check) = step else { return None };
    let answers = check.statements().flat_map(|it| &it.expected).flat_map(|it| &it.answers);
    let cells = answers.filter_map(|answer| match answer {
        Answer::Cells(rows) => Some(rows.iter().flatten()),
        _ => None,
    });
    cells.flatten().find(|cell| LOCAL.is_match(cell.trim()))
}
