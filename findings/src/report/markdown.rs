//! `report.md`, ready for the vendor's tracker. Whatever an engine or a user wrote stays inside a
//! code block, or is escaped.

use gdbfuzz_case::Step;
use gdbfuzz_graph::Graph;
use gdbfuzz_language::{Language, Scenario};
use gdbfuzz_replay::{Evidence, Symptom};
use itertools::Itertools;

use super::fence::{block, text_block};
use super::{outcome, outcome_lines, remarks, script};
use crate::text::escaped;
use crate::{Finding, Settings, releases};

const LARGEST_PICTURE: usize = 30;
pub(super) const LOG_LINES: usize = 40;

pub(crate) fn markdown(finding: &Finding, settings: &Settings, language: &dyn Language) -> String {
    let (evidence, ending) = (&finding.reduced.evidence, finding.reduced.ending);
    let code = |evidence| {
        block(language.name(), &script::statements(evidence, ending, &settings.header, language))
    };
    let [expected, actual] = outcome(evidence).map(|lines| text_block(&lines));
    let mut parts = vec![format!("# {}", escaped(&finding.title))];
    parts.push(format!("**Version:** {}", escaped(&settings.build)));
    let options = &settings.header.engine_options;
    let options = options.iter().map(|(key, value)| format!("{key}={value}")).join(", ");
    parts.extend((!options.is_empty()).then(|| format!("**Options:** {}", escaped(&options))));
    parts.extend(["## Steps".into(), "On an empty database:".into(), code(evidence)]);
    let graph = language
        .graph_after(&evidence.setup)
        .filter(|graph| (1..=LARGEST_PICTURE).contains(&graph.nodes.len()));
    if let Some(graph) = graph {
        parts.extend([
            "The graph that the failing statement runs on:".into(),
            block("mermaid", &mermaid(&graph)),
        ]);
    }
    parts.extend(["## Expected".into(), expected, "## Actual".into(), actual]);
    parts.extend(super::comparison::paragraphs(&finding.comparison, language));
    parts.extend(["## Why".into(), why(evidence, language, escaped)]);
    if let Some(contradiction) = &finding.reduced.contradiction {
        let [expected, actual] = outcome(contradiction).map(|lines| text_block(&lines));
        parts.extend([why(contradiction, language, escaped), code(contradiction)]);
        parts.extend(["This must hold:".into(), expected, "But:".into(), actual]);
    }
    parts.extend((!finding.variants.is_empty()).then(|| "## Likely the same fault".into()));
    for variant in finding.variants.iter().map(|variant| &variant.reduced.evidence) {
        parts.extend([code(variant), text_block(&outcome_lines(variant))]);
    }
    if let Symptom::Violation(violation) = &evidence.alarm.symptom {
        parts.extend(["## Timeline".into(), text_block(&violation.timeline_lines())]);
    }
    if let Symptom::Crash(crash) = evidence.alarm.symptom.cause() {
        let lines = Vec::from_iter(crash.log.lines().take(LOG_LINES).map(String::from));
        parts.extend(["## Server log".into(), text_block(&lines)]);
    }
    parts.push(releases::section_of(finding, settings));
    let (version, remarks) = (env!("CARGO_PKG_VERSION"), remarks(finding).join(" "));
    parts
        .extend(["---".into(), format!("Found by gdbfuzz {version}. {remarks}").trim_end().into()]);
    parts.join("\n\n") + "\n"
}

pub(super) fn why(
    evidence: &Evidence,
    language: &dyn Language,
    escaped: fn(&str) -> String,
) -> String {
    match (&evidence.alarm.symptom, &evidence.step) {
        _ if evidence.shows_departure() => {
            "The language asks for the expected result, and the engine's makers have not declared that it is meant to differ.".into()
        }
        (Symptom::Mismatch(_), step) if step.has_operation() => {
            "The expected result follows from the writes before it that were committed.".into()
        }
        (Symptom::Hang | Symptom::OutOfMemory, step) if step.has_operation() => {
            "The statement touches each element at most once.".into()
        }
        (Symptom::Mismatch(_), Step::Check(check)) if check.source.is_none() => {
            "The case states what must hold.".into()
        }
        (Symptom::Mismatch(mismatch), _) if mismatch.is_missing_error() => {
            "By the rules of the language this is an error, in every order of evaluation.".into()
        }
        (Symptom::Mismatch(_), Step::Check(check)) if language.trusts_evaluator(&check.oracle) => {
            let allowance = escaped(&allowance(evidence, language).unwrap_or_default());
            format!(
                "The expected result is what the rules of the language give, as gdbfuzz's reference evaluator computes it.{allowance}"
            )
        }
        (Symptom::Mismatch(_), Step::Check(check)) => {
            let relation = language
                .oracle_summary(&check.oracle)
                .map(|summary| format!(" The rule: {}.", escaped(summary)));
            format!("The engine contradicts itself.{}", relation.unwrap_or_default())
        }
        (Symptom::Crash(_), _) => {
            "No statement should crash the server or make it report a fault.".into()
        }
        (Symptom::Violation(violation), _) => violation.why.clone(),
        (Symptom::Hang | Symptom::OutOfMemory, _) => "The graph is small, and so is the answer.".into(),
        _ => "The statement is valid, and this is not an error that it may give.".into(),
    }
}

/// A reader who knows the language would otherwise take the expected rows for wrong.
fn allowance(evidence: &Evidence, language: &dyn Language) -> Option<String> {
    let scenario = Scenario { setup: evidence.setup.clone(), subject: evidence.subjects().pop()? };
    let departures = language.departures_behind(&scenario).join(", ");
    (!departures.is_empty()).then(|| {
        format!(" It allows for what the engine does differently elsewhere: {departures}.")
    })
}

fn mermaid(graph: &Graph) -> String {
    let label = |text: String| -> String {
        let is_plain = |each: char| each.is_alphanumeric() || " .,".contains(each);
        text.chars()
            .map(|each| if is_plain(each) { each.into() } else { format!("#{};", u32::from(each)) })
            .collect()
    };
    let mut text = "flowchart LR".to_string();
    for node in graph.nodes.values() {
        text += &format!("\n    n{}([\"{}\"])", node.id, label(node.to_string()));
    }
    for it in graph.relationships.values() {
        text += &format!("\n    n{} -->|\"{}\"| n{}", it.start, label(it.to_string()), it.end);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_leave_its_code_block() {
        assert_eq!(block("text", "a\n```\n# b"), "````text\na\n```\n# b\n````");
    }

    #[test]
    fn a_code_block_holds_nothing_that_a_terminal_acts_on() {
        let text = block("cypher", "RETURN 'e\u{301}\u{1b}[2J\u{202e}\r'");
        assert_eq!(text, "```cypher\nRETURN 'e\u{301}\\u001b[2J\\u202e\\u000d'\n```");
    }

    #[test]
    fn a_value_cannot_leave_its_place_in_the_picture() {
        let mut graph = Graph::default();
        graph.add_node(Default::default(), [("p".into(), "\"]) <b>".into())].into());
        let picture = mermaid(&graph);
        assert_eq!(picture.matches('"').count(), 2, "{picture}");
        assert!(!picture.contains('<'), "{picture}");
    }

    #[test]
    fn a_message_is_not_markup() {
        assert_eq!(escaped("<img> @team\n"), r"\<img\> \@team\\n");
        assert_eq!(escaped("http://www.example.org"), r"http\://www\.example.org");
    }
}
