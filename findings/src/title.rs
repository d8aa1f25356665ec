//! A finding's title, which says what goes wrong. Nothing else is made from these words.

use gdbfuzz_case::{Control, Mismatch, RowText, Statement, Step};
use gdbfuzz_graph::{Graph, Row};
use gdbfuzz_language::{Language, Traits};
use gdbfuzz_replay::{Evidence, Symptom};
use itertools::Itertools;

use crate::fingerprint::{is_of_integrity, leaves_a_wrong_graph};
use crate::mismatch::MismatchView;
use crate::text::{clip, count};

const QUERY_CHARACTERS: usize = 90;
const VALUE_CHARACTERS: usize = 40;
const MESSAGE_CHARACTERS: usize = 80;

pub(crate) fn title(evidence: &Evidence, language: &dyn Language) -> String {
    let symptom = &evidence.alarm.symptom;
    if let Some(name) = evidence.step.departure().filter(|_| evidence.shows_departure()) {
        return format!("Departure: {name}");
    }
    let query = evidence.subjects().pop().map(|subject| quoted(&subject, language));
    let (query, traits) =
        (query.unwrap_or_else(|| chore(&evidence.step).into()), evidence.traits(language));
    let message =
        |text: &str| clip(text.lines().next().unwrap_or_default().trim(), MESSAGE_CHARACTERS);
    let when = circumstances(evidence, &traits, language);
    match symptom {
        Symptom::Violation(_) => capitalized(symptom.normalized()),
        Symptom::Hang => format!("{query} never answers{when}"),
        Symptom::OutOfMemory => format!("{query} exhausts the memory{when}"),
        Symptom::InternalError(failure) => {
            format!("{query} fails{when}: {}", message(&failure.message))
        }
        Symptom::Crash(crash) => {
            let place = crash.function.iter().map(|name| format!(" in {name}")).join("");
            format!("{query} crashes the server{place}{when}: {}", message(&crash.message))
        }
        Symptom::Mismatch(it) if it.is_missing_error() => {
            format!("{query} succeeds where an error is due{when}")
        }
        Symptom::Mismatch(_) if is_of_integrity(evidence) => {
            format!("{query} leaves a graph that contradicts itself{when}")
        }
        Symptom::Mismatch(mismatch) => match index_lookup(evidence, mismatch, &traits, language) {
            Some(what) => format!("Index lookup {what} in {query}"),
            None => format!("{query} {}{when}", wrong_answer(evidence, mismatch)),
        },
    }
}

fn chore(step: &Step) -> &'static str {
    match step {
        Step::Control(Control::Reopen) => "Reopening the database",
        Step::Control(Control::CheckStore) => "The consistency check",
        Step::Clear => "Deleting all data",
        _ => "Housekeeping",
    }
}

fn capitalized(mut text: String) -> String {
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text
}

fn quoted(statement: &Statement, language: &dyn Language) -> String {
    let essence = language.essence(statement).split_whitespace().join(" ");
    format!("`{}`", clip(&essence, QUERY_CHARACTERS))
}

fn wrong_answer(evidence: &Evidence, mismatch: &Mismatch) -> String {
    let Some([expected, actual]) =
        MismatchView::new(mismatch, &evidence.step).expected_and_actual()
    else {
        let is_read_back = evidence.step.has_operation();
        let words = if is_read_back {
            "returns other rows than were written"
        } else {
            "contradicts a related query"
        };
        return words.into();
    };
    let (right, got) = (expected.rows.len(), actual.rows.len());
    let shown = |row: &Row| clip(&RowText(row).to_string(), VALUE_CHARACTERS);
    match (expected.unmatched, actual.unmatched) {
        _ if leaves_a_wrong_graph(evidence) && right != got => {
            format!("leaves {} instead of {right}", count(got, "element"))
        }
        ([], []) if leaves_a_wrong_graph(evidence) => "joins the wrong nodes".into(),
        ([right, ..], [got, ..]) if leaves_a_wrong_graph(evidence) => {
            format!("stores {} instead of {}", shown(got), shown(right))
        }
        _ if right != got => format!("returns {} instead of {right}", count(got, "row")),
        _ if expected.rows.iter().sorted().eq(actual.rows.iter().sorted()) => {
            "returns its rows in the wrong order".into()
        }
        ([right, ..], [got, ..]) => format!("gives {} instead of {}", shown(got), shown(right)),
        _ => "returns the wrong rows".into(),
    }
}

/// What an index does with the one value that it holds.
fn index_lookup(
    evidence: &Evidence,
    mismatch: &Mismatch,
    traits: &Traits,
    language: &dyn Language,
) -> Option<String> {
    let has_history = traits.telling.iter().any(|name| name.starts_with(Traits::EARLIER));
    let has_option = traits.telling.iter().any(|name| name.starts_with(Traits::OPTION));
    if !has_index(traits) || has_history || has_option || !evidence.step.only_reads() {
        return None;
    }
    let [expected, actual] = MismatchView::new(mismatch, &evidence.step).expected_and_actual()?;
    let Graph { nodes, relationships, .. } = language.graph_after(&evidence.setup)?;
    let of_nodes = nodes.values().flat_map(|it| it.properties.values());
    let values = of_nodes.chain(relationships.values().flat_map(|it| it.properties.values()));
    let value = clip(&values.exactly_one().ok()?.to_string(), VALUE_CHARACTERS);
    match (expected.rows.len(), actual.rows.len()) {
        (1, 0) => Some(format!("misses {value}")),
        (0, 1) => Some(format!("wrongly finds {value}")),
        _ => None,
    }
}

fn has_index(traits: &Traits) -> bool {
    traits.outline.iter().any(|name| name.ends_with(Traits::INDEX))
}

/// What the fault needs that the query does not show.
fn circumstances(evidence: &Evidence, traits: &Traits, language: &dyn Language) -> String {
    let setup = language.setup_traits(&evidence.setup);
    let needs = |name: &str| setup.telling.contains(name);
    let mut words = Vec::from_iter(has_index(traits).then(|| "with an index".to_string()));
    words.extend(needs("constraint").then(|| "under a constraint".into()));
    let options = traits.telling.iter().filter_map(|name| name.strip_prefix(Traits::OPTION));
    words.extend(options.map(|option| format!("with {option}")));
    words.extend(needs(Traits::LOOP).then(|| "on a loop".into()));
    words.extend(needs(Traits::MANY_ROWS).then(|| "on a large graph".into()));
    let is_earlier = |step: &&Step| {
        let special = language.setup_traits(std::slice::from_ref(step)).special;
        special.iter().any(|name| name.starts_with(Traits::EARLIER) && needs(name))
    };
    match evidence.setup.iter().rfind(is_earlier) {
        Some(Step::Statement(earlier)) => {
            let failed = if earlier.must_fail() { "the failed " } else { "" };
            words.push(format!("after {failed}{}", quoted(earlier, language)))
        }
        Some(Step::Control(control)) => words.push(format!("after: {}", control.description())),
        _ => {}
    }
    words.iter().map(|each| format!(" {each}")).join("")
}
