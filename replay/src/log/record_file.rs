//! The record beside an iteration: every step that did not simply run or pass.

use gdbfuzz_case::RowText;
use gdbfuzz_graph::Row;
use serde::Serialize;
use serde_json::json;

use crate::{Alarm, Outcome, Record, Symptom};

const FORMAT_VERSION: u32 = 1;
const ROWS_KEPT: usize = 20;

pub fn text(record: &Record) -> String {
    let unjudged = record.outcomes.iter().zip(1..).filter_map(|(outcome, step)| {
        let (outcome, why) = match outcome {
            Outcome::Rejected { failure, .. } => ("rejected", Some(failure.to_string())),
            Outcome::Void(void) => ("void", Some(void.to_string())),
            Outcome::Skipped => ("skipped", None),
            Outcome::StateUnknown => ("state-unknown", None),
            _ => return None,
        };
        Some(json!({"Step": step, "Outcome": outcome, "Why": why}))
    });
    let file = json!({
        "Format": FORMAT_VERSION,
        "Steps": record.outcomes.len(),
        "Statements": record.statements,
        "Checks": record.checks(),
        "Failures": record.alarms.iter().map(Alarm::summary).collect::<Vec<_>>(),
        "Unjudged": unjudged.collect::<Vec<_>>(),
    });
    format!("{file}\n")
}

/// An alarm as records and `--json` events hold it.
#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct AlarmSummary {
    /// Steps are counted from 1.
    step: usize,
    symptom: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    statement: Option<String>,
    #[serde(flatten)]
    violation: Option<Violated>,
    #[serde(flatten)]
    cause: Option<Cause>,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct Violated {
    check: String,
    detail: String,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "PascalCase")]
enum Cause {
    Rows { relation: String, left: Rows, right: Rows, only_left: Rows, only_right: Rows },
    Message { message: String },
}

/// The text of the first rows of a side.
type Rows = Vec<String>;

impl Alarm {
    pub fn summary(&self) -> AlarmSummary {
        let rows = |rows: &[Row]| {
            rows.iter().take(ROWS_KEPT).map(|row| RowText(row).to_string()).collect()
        };
        let violation = match &self.symptom {
            Symptom::Violation(it) => {
                Some(Violated { check: it.check.clone(), detail: it.detail.clone() })
            }
            _ => None,
        };
        let cause = match self.symptom.cause() {
            Symptom::Mismatch(mismatch) => Some(Cause::Rows {
                relation: mismatch.relation.to_string(),
                left: rows(&mismatch.left),
                right: rows(&mismatch.right),
                only_left: rows(&mismatch.only_left),
                only_right: rows(&mismatch.only_right),
            }),
            Symptom::InternalError(failure) => {
                Some(Cause::Message { message: failure.message.clone() })
            }
            Symptom::Crash(crash) => Some(Cause::Message { message: crash.message.clone() }),
            Symptom::Hang | Symptom::OutOfMemory | Symptom::Violation(_) => None,
        };
        AlarmSummary {
            step: self.step + 1,
            symptom: self.symptom.name().replace(' ', "-"),
            statement: self.statement.as_ref().map(|statement| statement.text.clone()),
            violation,
            cause,
        }
    }
}
