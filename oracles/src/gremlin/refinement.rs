//! Pinning an element's exact values gives a sub-bag of the results that still holds that element.
//!
//! Sound for values that equal themselves, which the evaluator sees to. The traversal is cut short
//! after its last step that gives elements, and must be monotone. Elements that look alike have the
//! same values, so it does not matter which of them is meant.

use gdbfuzz_case::Relation;
use gdbfuzz_generators::Form;
use gdbfuzz_generators::gremlin::load;
use gdbfuzz_graph::{KEY, Value};
use gdbfuzz_gremlin::ast::{Kind, Plain, Step, kind_after};

use super::oracle::{Oracle, Rule, Sites};
use super::support::draft::Draft;
use super::support::soundness::monotone;
use crate::oracle::Stage;

pub const ORACLE: Oracle = Oracle {
    name: "refinement",
    summary: "Pinning more of an element's exact values gives a sub-bag that still holds it",
    uses_evaluator: false,
    form: Form::Monotone,
    stage: Stage::Reads,
    rules: &[
        Rule::new("one-value", Sites::Choices(6), |draft, site| refine(draft, site, 1)),
        Rule::new("two-values", Sites::Choices(6), |draft, site| refine(draft, site, 2)),
    ],
};

fn refine(draft: &mut Draft, site: usize, pins: usize) -> Option<()> {
    let subject = draft.subject;
    let steps = monotone(&subject)?;
    let mut heads = (1..=steps.len()).rev().map(|end| &steps[..end]);
    let head = heads.find(|head| matches!(kind_after(head), Some(Kind::Element(_))))?;
    let found = draft.predict(&subject.script.answering(None, head.to_vec()))?.table.rows;
    let id = match found.iter().cycle().nth(site)?.first()? {
        Value::Node(vertex) => vertex.id,
        Value::Relationship(edge) => edge.id,
        _ => return None,
    };
    let element = subject.store.graph.elements.get(&id)?;
    let values = element.properties.iter().filter(|(key, _)| *key != KEY);
    let count = pins.min(values.clone().count());
    let pinned =
        values.cycle().skip(site / 2).take(count).map(|(key, it)| Step::has(key, it.clone()));
    let narrowed = Vec::from_iter(head.iter().cloned().chain(pinned));
    (count > 0).then_some(())?;
    let shown = |steps: &[Step]| [steps, &[Plain::ValueMap.into()]].concat();
    let mut own =
        draft.predict(&subject.varied(None, &shown(&load::selector(element))))?.table.rows;
    own.dedup();
    (own.len() == 1).then_some(())?;

    let all = draft.read("all", &shown(head))?;
    let refined = draft.read("refined", &shown(&narrowed))?;

    let element = draft.table("element", own);
    draft.check.assumptions.push(Relation::Within(element.clone(), all.clone()));
    draft.witness(all.clone());
    draft.expect(Relation::Within(refined.clone(), all));
    draft.expect(Relation::Within(element, refined));
    Some(())
}
