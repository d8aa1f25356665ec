//! The sections of a report that set the right answer and the plans beside the wrong one.

use gdbfuzz_case::{Header, RowText};
use gdbfuzz_language::Language;
use gdbfuzz_replay::{Diagnosis, Ending, Evidence, RightAnswer};

use super::fence::{block, text_block};
use super::script;
use crate::comparison::{Comparison, Right};
use crate::text::{count, escaped};

const ROWS_SHOWN: usize = 10;

pub(crate) fn comparison(
    diagnosis: &Diagnosis,
    wrong: &Evidence,
    header: &Header,
    language: &dyn Language,
) -> Comparison {
    let right = diagnosis.right.clone().map(|RightAnswer { scenario, without, rows, plan }| {
        let has_own_setup = scenario.setup != wrong.setup;
        let setup = if has_own_setup { scenario.setup } else { Vec::new() };
        let shown = Evidence::new(setup, scenario.subject.into(), wrong.alarm.clone());
        let statements = script::statements(&shown, Ending::Minimal, header, language);
        let mut lines = vec![count(rows.len(), "row")];
        lines.extend(rows.iter().take(ROWS_SHOWN).map(|row| RowText(row).to_string()));
        Right { without, has_own_setup, statements, rows: lines, plan }
    });
    Comparison { wrong_plan: diagnosis.plan.clone(), right }
}

/// The paragraphs of its sections.
pub(super) fn paragraphs(comparison: &Comparison, language: &dyn Language) -> Vec<String> {
    let mut parts = Vec::new();
    if let Some(Right { without, has_own_setup, statements, rows, .. }) = &comparison.right {
        let place = if *has_own_setup { "on an empty database" } else { "on the same graph" };
        parts.push("## What is answered rightly".into());
        parts.push(match without {
            Some(need) => format!("The same without {}, {place}:", escaped(&words_for(need))),
            None => format!("A query that must agree with it, {place}:"),
        });
        parts.extend([block(language.name(), statements), text_block(rows)]);
    }
    let right_plan = comparison.right.as_ref().and_then(|right| right.plan.as_ref());
    let plans = [("failing", comparison.wrong_plan.as_ref()), ("right", right_plan)];
    if plans.iter().any(|(_, plan)| plan.is_some()) {
        parts.push("## Plans".into());
    }
    for (which, plan) in plans {
        let Some(plan) = plan else { continue };
        let lines = Vec::from_iter(plan.lines().map(String::from));
        parts.extend([format!("EXPLAIN of the {which} statement:"), text_block(&lines)]);
    }
    parts
}

/// A trait's key, such as `optional-match` or `function:abs`, as a part of a sentence.
fn words_for(need: &str) -> String {
    match need.split_once(':') {
        Some(("function" | "step", name)) => format!("{name}()"),
        Some(("earlier", _)) => "its history".into(),
        _ => format!("the {}", need.replace(['-', ':'], " ")),
    }
}
