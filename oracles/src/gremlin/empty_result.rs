//! The site says which vertex or edge is dropped.

use gdbfuzz_generators::gremlin::history;
use gdbfuzz_graph::Parameters;
use gdbfuzz_gremlin::Gremlin;
use gdbfuzz_gremlin::ast::Entity;

use super::support::monotone;
use crate::draft::Draft;
use crate::empty_result;
use crate::rule::{Rule, RuleSet, Sites};

pub const RULES: RuleSet<Gremlin> = RuleSet::new(
    &empty_result::ORACLE,
    &[
        Rule::new("vertex", Sites::Choices(4), |draft, site| delete(draft, Entity::Node, site)),
        Rule::new("edge", Sites::Choices(4), |draft, site| {
            delete(draft, Entity::Relationship, site)
        }),
    ],
)
.summarised("A monotone traversal with no results still has none after a deletion");

fn delete(draft: &mut Draft<Gremlin>, entity: Entity, site: usize) -> Option<()> {
    let subject = draft.subject;
    let steps = monotone(&subject)?;
    let (_, victim) = subject.store?.graph.of(entity).nth(site)?;
    let unfiltered = Vec::from_iter(steps.iter().filter(|step| !step.is_filter()).cloned());
    let scripts = [steps, &unfiltered].map(|steps| subject.with_steps(steps));
    let deletion = (history::deletion(victim), Parameters::new());
    empty_result::check(draft, scripts.each_ref(), deletion, victim.label.as_str().into())
}
