//! A finding in words, for the terminal, a vendor's tracker and the engine's own shell.

mod comparison;
mod entry;
mod fence;
mod known_list;
mod markdown;
mod script;

use gdbfuzz_case::{FailureKind, Mismatch, Relation, Step};
use gdbfuzz_graph::notation::inert_line;
use gdbfuzz_replay::{Ending, Evidence, OnBaseline, Symptom};
use itertools::Itertools;

use crate::Finding;
use crate::mismatch::MismatchView;
use crate::text::{clip, statement_text};

pub(crate) use comparison::comparison;
pub(crate) use entry::{entry, log_start};
pub(crate) use fence::block;
pub use known_list::known_list;
pub(crate) use markdown::markdown;
pub(crate) use script::script_files;

/// The reduced case and the rows that differ.
pub fn terminal_text(finding: &Finding) -> String {
    const LINES_SHOWN: usize = 30;
    const LONGEST_LINE: usize = 400;
    let evidence = &finding.reduced.evidence;
    let mut lines = vec![format!("{}: {}", finding.rank, finding.title)];
    let mut body = statement_lines(evidence);
    let left_out = body.len().saturating_sub(LINES_SHOWN);
    body.splice(
        ..left_out,
        (left_out > 0).then(|| format!("({left_out} statements before these)")),
    );
    body.extend(outcome_lines(evidence));
    body.extend(remarks(finding));
    lines.extend(body.into_iter().map(|line| format!("    {line}")));
    lines.iter().map(|line| inert_line(&clip(line, LONGEST_LINE))).join("\n")
}

fn steps(evidence: &Evidence) -> impl Iterator<Item = &Step> {
    evidence.setup.iter().chain(evidence.step.parts())
}

/// The graph is read back in the same way after every write, which is not worth the lines.
fn statement_lines(evidence: &Evidence) -> Vec<String> {
    let names_matter = matches!(evidence.alarm.symptom.cause(), Symptom::Mismatch(mismatch) if shows_names(mismatch, evidence));
    let has_graph_table = matches!(&evidence.step, Step::Check(check) if check.expectations.iter().any(|it| matches!(it, Relation::SameGraph(..))));
    let line = |step: &Step| match step {
        Step::Statement(statement)
            if has_graph_table && !statement.writes && statement.name.is_some() =>
        {
            None
        }
        Step::Statement(statement) => {
            let client = statement.connection.iter().map(|name| format!("[{name}] ")).join("");
            let mut line = client + &statement_text(statement);
            line.extend(
                statement.name.iter().filter(|_| names_matter).map(|name| format!("  // {name}")),
            );
            line.extend(statement.must_fail().then_some("  // must fail"));
            Some(line)
        }
        Step::Clear | Step::Reset => Some("(delete all data)".into()),
        Step::Control(control) => Some(format!("({})", control.description())),
        Step::AwaitIndexes | Step::Check(_) => None,
    };
    steps(evidence).filter_map(line).collect()
}

/// The sides of a mismatch go by their names if neither is known to be right.
fn shows_names(mismatch: &Mismatch, evidence: &Evidence) -> bool {
    MismatchView::new(mismatch, &evidence.step).expected_and_actual().is_none()
}

/// What should have happened, and then what did.
fn outcome(evidence: &Evidence) -> [Vec<String>; 2] {
    let answer = || vec!["an answer".to_string()];
    match &evidence.alarm.symptom {
        Symptom::Violation(violation) => {
            let mut cause = evidence.clone();
            cause.alarm.symptom = violation.cause.clone();
            let [_, mut actual] = outcome(&cause);
            actual.retain(|_| violation.has_telling_cause());
            actual.splice(..0, violation.detail.lines().map(String::from));
            [vec![violation.promise.clone()], actual]
        }
        Symptom::Crash(crash) => {
            let place = crash.function.iter().map(|name| format!(" in {name}")).join("");
            [answer(), vec![format!("a crash{place}: {}", crash.message)]]
        }
        Symptom::Hang => [answer(), vec!["no answer within the timeout, twice".into()]],
        Symptom::OutOfMemory => [answer(), vec!["the engine ran out of memory".into()]],
        Symptom::InternalError(failure) => [
            // The statement may have been made to fail, and then only the kind of error is wrong.
            if failure.kind == FailureKind::Internal {
                vec!["no internal error".into()]
            } else {
                answer()
            },
            vec![format!("{} {}", failure.telling_code(), failure.message).trim().into()],
        ],
        Symptom::Mismatch(mismatch) if mismatch.is_missing_error() => {
            [vec!["an error".into()], answer()]
        }
        Symptom::Mismatch(mismatch) => MismatchView::new(mismatch, &evidence.step).in_brief(),
    }
}

fn outcome_lines(evidence: &Evidence) -> Vec<String> {
    let is_relation = matches!(&evidence.alarm.symptom, Symptom::Mismatch(it) if shows_names(it, evidence) && !it.is_missing_error());
    let labels = if is_relation { ["must hold", "but      "] } else { ["expected", "actual  "] };
    let mut labelled = Vec::new();
    for (label, lines) in labels.into_iter().zip(outcome(evidence)) {
        labelled.extend(lines.iter().map(|line| format!("{label}  {line}")));
    }
    labelled
}

/// Whatever a reader should know before trusting the case.
fn remarks(finding: &Finding) -> Vec<String> {
    let rate = finding.reduced.rate;
    let reduction = match finding.reduced.ending {
        Ending::Minimal => None,
        Ending::OutOfSteps => Some("The reduction ran out of steps or time."),
        Ending::Interrupted => {
            Some("The reduction was interrupted; `gdbfuzz reduce` on case.test takes it further.")
        }
        Ending::Unreduced => Some("It is not reduced."),
    };
    let baseline = finding.baseline.map(|standing| match standing {
        OnBaseline::Fails => "It fails in the same way on the baseline.",
        _ if !finding.is_regression() => "The baseline lacks it, but it did not fail here again.",
        OnBaseline::Passes => "It is a regression: it passes on the baseline.",
        OnBaseline::FailsOtherwise => "It is a regression: the baseline fails in another way.",
        OnBaseline::Unjudged => "It is new: the baseline cannot run it.",
    });
    let rests_on_timing = matches!(finding.reduced.evidence.alarm.symptom, Symptom::Violation(_));
    let flakiness = (rests_on_timing || !rate.is_steady()).then(|| format!("It {rate}."));
    let server = (finding.reduced.kept_server)
        .then_some("It was verified on a fresh connection: the server was not restarted.");
    let others = [server, reduction, baseline].into_iter().flatten().map(String::from);
    let back =
        finding.fixed_in.iter().map(|build| format!("It was fixed in {build}, and is back."));
    let twin = finding.same_as.iter().map(|id| format!("It turned out to be a variant of {id}."));
    twin.chain(back).chain(flakiness).chain(others).collect()
}
