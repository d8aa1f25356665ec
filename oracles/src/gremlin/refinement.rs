//! For refinement, the traversal is cut short after its last step that gives elements. Elements
//! that look alike have the same values, so it does not matter which of them is meant.

use gdbfuzz_case::Relation;
use gdbfuzz_graph::{KEY, Value};
use gdbfuzz_gremlin::ast::{Kind, Step, kind_after};
use gdbfuzz_gremlin::{Gremlin, load};

use super::support::monotone;
use crate::draft::Draft;
use crate::rule::{Rule, RuleSet, Sites};

pub const RULES: RuleSet<Gremlin> = RuleSet::new(
    &crate::refinement::ORACLE,
    &[
        Rule::new("one-value", Sites::Choices(6), |draft, site| refine(draft, site, 1)),
        Rule::new("two-values", Sites::Choices(6), |draft, site| refine(draft, site, 2)),
    ],
);

fn refine(draft: &mut Draft<Gremlin>, site: usize, pins: usize) -> Option<()> {
    let subject = draft.subject;
    let steps = monotone(&subject)?;
    let mut heads = (1..=steps.len()).rev().map(|end| &steps[..end]);
    let head = heads.find(|head| matches!(kind_after(head), Some(Kind::Element(_))))?;
    let found = draft.predict(&subject.query.answering(None, head.to_vec()))?.table.rows;
    let id = match found.iter().cycle().nth(site)?.first()? {
        Value::Node(vertex) => vertex.id,
        Value::Relationship(edge) => edge.id,
        _ => return None,
    };
    let element = subject.store?.graph.elements.get(&id)?;
    let values = element.properties.iter().filter(|(key, _)| key != KEY);
    let count = pins.min(values.clone().count());
    let pinned =
        values.cycle().skip(site / 2).take(count).map(|(key, it)| Step::has(key, it.clone()));
    let narrowed = Vec::from_iter(head.iter().cloned().chain(pinned));
    if count == 0 {
        return None;
    }
    let shown =
        |steps: &[Step]| subject.with_steps(&[steps, &[Step::ValueMap(Vec::new())]].concat());
    let mut own = draft.predict(&shown(&load::selector(element)))?.table.rows;
    own.dedup();
    if own.len() != 1 {
        return None;
    }

    let all = draft.read("all", &shown(head))?;
    let refined = draft.read("refined", &shown(&narrowed))?;

    let element = draft.table("element", own);
    draft.assume(Relation::Within(element.clone(), all.clone()));
    draft.witness(all.clone());
    draft.expect(Relation::Within(refined.clone(), all));
    draft.expect(Relation::Within(element, refined));
    Some(())
}
