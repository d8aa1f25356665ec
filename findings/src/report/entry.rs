//! From a finding to its entry in the run's record.

use gdbfuzz_case::{Header, RowText};
use gdbfuzz_graph::{Graph, Properties, Row};
use gdbfuzz_language::Language;
use gdbfuzz_replay::{Ending, Evidence, Moment, Symptom};
use itertools::{Itertools, chain};

use super::markdown::{LOG_LINES, why};
use super::{outcome, remarks, script};
use crate::Finding;
use crate::mismatch::{LINE_CHARACTERS, MismatchView, Side};
use crate::run::{Element, Entry, Event, Exhibit, Line, Picture, Relationship, Rows, Variant};
use crate::text::clip;

const ROWS_KEPT: usize = 12;
const NODES_DRAWN: usize = 8;
const RELATIONSHIPS_DRAWN: usize = 12;

/// The caller fills in whether it fails the run, and when it was first seen.
pub(crate) fn entry(finding: &Finding, header: &Header, language: &dyn Language) -> Entry {
    let reduced = &finding.reduced;
    let name = finding.folder.as_ref().and_then(|folder| folder.file_name());
    let name = name.map(|name| name.to_string_lossy().into_owned());
    let (folder, issue) = if finding.known.is_some() { (None, name) } else { (name, None) };
    let exhibit = |evidence: &Evidence| Exhibit {
        statements: script::statements(evidence, reduced.ending, header, language),
        ..judgement(evidence, language)
    };
    let variant = |variant: &Finding| Variant {
        id: variant.id.clone(),
        title: variant.title.clone(),
        exhibit: exhibit(&variant.reduced.evidence),
    };
    Entry {
        id: finding.id.clone(),
        title: finding.title.clone(),
        rank: finding.rank,
        harm: Some(finding.harm),
        novelty: finding.novelty(),
        fails: false,
        count: finding.count,
        first_seen: 0.0,
        folder,
        issue,
        is_minimal: reduced.ending == Ending::Minimal,
        exhibits: chain([&reduced.evidence], &reduced.contradiction).map(exhibit).collect(),
        graph: language.graph_after(&reduced.evidence.setup).as_ref().map(Picture::of),
        remarks: remarks(finding),
        log: match reduced.evidence.alarm.symptom.cause() {
            Symptom::Crash(crash) => log_start(&crash.log),
            _ => String::new(),
        },
        events: match &reduced.evidence.alarm.symptom {
            Symptom::Violation(violation) => violation.timeline.iter().map(event).collect(),
            _ => Vec::new(),
        },
        variant_key: finding.variant_key(language),
        variants: finding.variants.iter().map(variant).collect(),
    }
}

fn event(moment: &Moment) -> Event {
    Event { seconds: moment.at.as_secs_f64(), text: clip(&moment.text, LINE_CHARACTERS) }
}

pub(crate) fn log_start(log: &str) -> String {
    log.lines().take(LOG_LINES).map(|line| clip(line, LINE_CHARACTERS)).join("\n")
}

fn judgement(evidence: &Evidence, language: &dyn Language) -> Exhibit {
    let why = why(evidence, language, str::to_string);
    let Symptom::Mismatch(mismatch) = &evidence.alarm.symptom else {
        let side = |(name, lines): (&str, Vec<String>)| Rows {
            name: name.into(),
            count: None,
            lines: lines.iter().map(|text| Line::new(text, name == "Actual")).collect(),
        };
        let sides = ["Expected", "Actual"].into_iter().zip(outcome(evidence)).map(side).collect();
        return Exhibit { why, sides, ..Exhibit::default() };
    };
    let view = MismatchView::new(mismatch, &evidence.step);
    let (relation, sides) = match view.expected_and_actual() {
        Some([expected, actual]) => {
            (None, vec![rows("Expected", expected), rows("Actual", actual)])
        }
        None => {
            let sides = view.sides().into_iter().map(|side| rows(&side.term.to_string(), side));
            (Some(mismatch.relation.to_string()), sides.collect())
        }
    };
    Exhibit { why, relation, sides, ..Exhibit::default() }
}

fn rows(name: &str, side: Side) -> Rows {
    let texts = |rows: &[Row]| rows.iter().map(|row| RowText(row).to_string()).collect_vec();
    Rows::new(name, &texts(side.rows), &texts(side.unmatched))
}

impl Rows {
    /// Of too many rows, those that differ are kept first. The order stays as it is.
    pub(crate) fn new(name: &str, all: &[String], unmatched: &[String]) -> Rows {
        let mut unmatched = unmatched.iter().counts();
        let mut differs = |text| {
            unmatched.get_mut(text).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
        };
        let kept = (all.iter().enumerate())
            .map(|(place, text)| (!differs(text), place))
            .k_smallest(ROWS_KEPT)
            .sorted_by_key(|(_, place)| *place);
        let lines = kept.map(|(is_matched, place)| Line::new(&all[place], !is_matched));
        Rows { name: name.into(), count: Some(all.len()), lines: lines.collect() }
    }
}

impl Line {
    fn new(text: &str, differs: bool) -> Line {
        Line { text: clip(text, LINE_CHARACTERS), differs }
    }
}

impl Picture {
    pub fn of(graph: &Graph) -> Picture {
        let element =
            |labels: &mut dyn Iterator<Item = &String>, properties: &Properties| Element {
                labels: labels.map(|label| format!(":{label}")).collect(),
                properties: (properties.iter())
                    .map(|(key, value)| clip(&format!("{key}: {value}"), LINE_CHARACTERS))
                    .collect(),
            };
        // The ends of relationships come first, so that a part of a graph is not all loose nodes.
        let ends = graph.relationships.values().flat_map(|it| [it.start, it.end]);
        let ids = ends.chain(graph.nodes.keys().copied()).unique();
        let nodes = ids.filter_map(|id| graph.nodes.get(&id)).take(NODES_DRAWN).collect_vec();
        let place = |id| nodes.iter().position(|node| node.id == id);
        let relationships = graph.relationships.values().filter_map(|it| {
            let ends = [place(it.start)?, place(it.end)?];
            Some(Relationship {
                ends,
                element: element(&mut [&it.kind].into_iter(), &it.properties),
            })
        });
        Picture {
            relationships: relationships.take(RELATIONSHIPS_DRAWN).collect(),
            nodes: nodes.iter().map(|it| element(&mut it.labels.iter(), &it.properties)).collect(),
            node_count: graph.nodes.len(),
            relationship_count: graph.relationships.len(),
        }
    }
}
