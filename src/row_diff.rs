//! How the rows that came differ from those that a file expects.

use gdbfuzz_case::{Mismatch, Relation, RowText, Step};
use gdbfuzz_graph::{Row, Value};

use crate::evidence::{LINE_CHARACTERS, statement_text};
use crate::output::clip;

const ROWS_SHOWN: usize = 20;

/// The statement and its diff, if the step is one statement with its result written under it.
pub fn of(step: &Step, mismatch: &Mismatch) -> Option<String> {
    let [Step::Statement(statement)] = step.parts() else { return None };
    let is_written = matches!(mismatch.relation, Relation::Equal(..) | Relation::Sequence(..))
        && mismatch.relation.sides() == (&"actual".into(), Some(&"expected".into()));
    let text = clip(&statement_text(statement), LINE_CHARACTERS);
    is_written.then(|| format!("{text}\n{}", rows(mismatch, statement.expected.is_some())))
}

/// With `has_text`, a row of one opaque value is a line of text, and is shown as it is.
fn rows(mismatch: &Mismatch, has_text: bool) -> String {
    let Mismatch { left: actual, right: expected, only_left, only_right, .. } = mismatch;
    let line = |sign: char, row: &Row| {
        let text = match &row[..] {
            [Value::Opaque(text)] if has_text => text.to_string(),
            _ => RowText(row).to_string(),
        };
        format!("\n{sign} {}", clip(&text, LINE_CHARACTERS).replace('\n', &format!("\n{sign} ")))
    };
    let side = |sign: char, rows: &[Row]| {
        let mut text: String = rows.iter().take(ROWS_SHOWN).map(|row| line(sign, row)).collect();
        if rows.len() > ROWS_SHOWN {
            text += &format!("\n{sign} (and {} more)", rows.len() - ROWS_SHOWN);
        }
        text
    };
    let (mut sorted_actual, mut sorted_expected) = (actual.clone(), expected.clone());
    sorted_actual.sort();
    sorted_expected.sort();
    let note = match actual.iter().zip(expected).position(|(a, b)| a != b) {
        Some(first) if sorted_actual == sorted_expected => {
            format!(": the same rows, in another order from row {}", first + 1)
        }
        _ if actual.len() == 1 && expected.len() == 1 => String::new(),
        _ => format!(
            ": {} and {} rows, {} alike",
            expected.len(),
            actual.len(),
            actual.len() - only_left.len()
        ),
    };
    format!("(- expected, + actual{note}){}{}", side('-', only_right), side('+', only_left))
}
