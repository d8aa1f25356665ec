//! Shows a person why an engine is wrong.

use gdbfuzz_case::{Check, Failure, Mismatch, Side, Statement, Step};
use gdbfuzz_connectors::Crash;
use gdbfuzz_findings::mismatch::{LINE_CHARACTERS, MismatchView, row_lines};
use gdbfuzz_findings::text::{clip, count, indent, statement_text};
use gdbfuzz_graph::Table;
use gdbfuzz_replay::{Alarm, Outcome, Symptom};
use itertools::Itertools;

const ANSWER_ROWS_SHOWN: usize = 100;
const STEPS_SHOWN: usize = 12;
const LOG_LINES_SHOWN: usize = 8;

pub fn check_of(step: &Step) -> Option<&Check> {
    match step {
        Step::Check(check) => Some(check),
        _ => None,
    }
}

/// The title, and the details under it.
pub fn in_full(step: &Step, alarm: &Alarm) -> String {
    format!("{}\n{}", title(step, alarm), details(step, alarm))
}

/// A line such as "wrong result, by the partition oracle".
pub fn title(step: &Step, alarm: &Alarm) -> String {
    let symptom = alarm.symptom.name();
    match (&alarm.symptom, check_of(step)) {
        (Symptom::Mismatch(_), Some(Check { oracle, source: Some(source), .. })) => {
            let rule = Some(&source.rule).filter(|rule| !rule.is_empty() && *rule != oracle);
            let rule = rule.map(|rule| format!(" ({rule})")).unwrap_or_default();
            format!("{symptom}, by the {oracle} oracle{rule}")
        }
        (Symptom::Mismatch(_), Some(check)) => format!("{symptom}, in the check {}", check.oracle),
        (Symptom::Violation(violation), _) => format!("{symptom}: {}", violation.summary),
        _ if alarm.side == Side::Against => format!("{symptom} of the second engine"),
        _ => symptom.into(),
    }
}

/// The statements and what came of them, indented. `step` is the one that raised the alarm.
pub fn details(step: &Step, alarm: &Alarm) -> String {
    let culprit = || match &alarm.statement {
        Some(statement) => step_text(&statement.clone().into()),
        None => step_text(step),
    };
    let text = match &alarm.symptom {
        Symptom::Mismatch(mismatch) => {
            // The sides of a written result are lines of text, which only a diff shows as such.
            let has_text = step.subjects().iter().any(|statement| statement.expected.is_some());
            match diff(step, mismatch) {
                Some(diff) if has_text => diff,
                _ => {
                    format!("{}\n{}", step_text(step), MismatchView::new(mismatch, step).in_full())
                }
            }
        }
        Symptom::InternalError(failure) => {
            let message = clip(failure.message.trim(), LINE_CHARACTERS);
            let code = match failure.telling_code() {
                "" => "",
                code => &format!(" ({code})"),
            };
            format!("{}\nThe engine answered{code}:\n{}", culprit(), indent(&message, 2))
        }
        Symptom::Crash(each) => format!("{}\nThe server crashed:\n{}", culprit(), crash(each)),
        Symptom::Hang => format!("{}\nThe engine overran the timeout twice.", culprit()),
        Symptom::OutOfMemory => format!("{}\nThe engine ran out of memory.", culprit()),
        Symptom::Violation(violation) => {
            let cause = match &violation.cause {
                _ if !violation.has_telling_cause() => String::new(),
                cause => details(step, &Alarm { symptom: cause.clone(), ..alarm.clone() }) + "\n",
            };
            let timeline = violation.timeline_lines().join("\n");
            format!("{}\n{cause}Timeline:\n{timeline}", violation.detail)
        }
    };
    indent(&text, 2)
}

/// The statement and its diff, if the step is one statement with its result written under it.
pub fn diff(step: &Step, mismatch: &Mismatch) -> Option<String> {
    let rows = MismatchView::new(mismatch, step).as_diff()?;
    Some(format!("{}\n{rows}", step_text(step.parts().first()?)))
}

fn step_text(step: &Step) -> String {
    match step {
        Step::Statement(statement) => clip(&statement_text(statement), LINE_CHARACTERS),
        Step::Clear => "(delete all data)".into(),
        Step::Reset => "(delete all data and indexes)".into(),
        Step::AwaitIndexes => "(wait for the indexes)".into(),
        Step::Control(control) => format!("({})", clip(&control.description(), LINE_CHARACTERS)),
        Step::Check(check) => check_text(check),
    }
}

/// A check's steps in order, each beside the name of its rows. Long runs of setup are cut short.
fn check_text(check: &Check) -> String {
    let label = |step: &Step| match step {
        Step::Statement(Statement { name: Some(name), .. }) => format!("{name}:"),
        _ => String::new(),
    };
    let width = check.steps.iter().map(|step| label(step).chars().count()).max().unwrap_or(0);
    let mut lines = Vec::new();
    for (_, run) in &check.steps.iter().chunk_by(|step| label(step).is_empty()) {
        let run = run.collect_vec();
        for step in run.iter().take(STEPS_SHOWN) {
            let text = indent(&step_text(step), width + 1);
            let is_against = matches!(step, Step::Statement(each) if each.side == Side::Against);
            let side = if is_against { "  // on the second engine" } else { "" };
            lines.push(format!("{:width$} {}{side}", label(step), text.trim_start()));
        }
        if run.len() > STEPS_SHOWN {
            lines.push(format!("{:width$} (and {})", "", count(run.len() - STEPS_SHOWN, "step")));
        }
    }
    lines.join("\n")
}

pub fn crash(crash: &Crash) -> String {
    let place = crash.function.as_ref().map(|name| format!(", in {name}")).unwrap_or_default();
    let log = crash.log.lines().filter(|line| !line.trim().is_empty()).take(LOG_LINES_SHOWN);
    let log: String = log.map(|line| format!("\n  | {}", clip(line, 160))).collect();
    format!("  {}{place}{log}", clip(&crash.message, LINE_CHARACTERS))
}

/// A statement's rows, or its error.
pub fn answer(answer: Result<&Table, &Failure>) -> String {
    match answer {
        Ok(table) if table.columns.is_empty() && table.rows.is_empty() => "ok".into(),
        Ok(table) if table.rows.is_empty() => "0 rows".into(),
        Ok(table) => {
            let columns = clip(&table.columns.join(" | "), LINE_CHARACTERS);
            let size = count(table.rows.len(), "row");
            format!("{size} ({columns}):{}", row_lines(&table.rows, ANSWER_ROWS_SHOWN))
        }
        Err(failure) => clip(failure.to_string().trim(), LINE_CHARACTERS),
    }
}

pub fn why_unjudged(outcome: &Outcome) -> Option<String> {
    match outcome {
        Outcome::Rejected { statement, failure } => {
            let text = format!("{}\n{}", clip(statement, LINE_CHARACTERS), answer(Err(failure)));
            Some(format!("the engine rejected a statement\n{}", indent(text.trim(), 2)))
        }
        Outcome::Void(void) => Some(format!("the check is void, as {void}")),
        _ => None,
    }
}
