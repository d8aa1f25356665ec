//! The site says which of the vertices or edges that the traversal can spare is dropped.

use gdbfuzz_generators::gremlin::history;
use gdbfuzz_graph::Parameters;
use gdbfuzz_gremlin::Gremlin;
use gdbfuzz_gremlin::ast::Entity;

use super::support::monotone;
use crate::draft::Draft;
use crate::non_empty_result;
use crate::rule::{Rule, RuleSet, Sites};

pub const RULES: RuleSet<Gremlin> = RuleSet::new(
    &non_empty_result::ORACLE,
    &[
        Rule::new("vertex", Sites::Choices(3), |draft, site| delete(draft, Entity::Node, site)),
        Rule::new("edge", Sites::Choices(3), |draft, site| {
            delete(draft, Entity::Relationship, site)
        }),
    ],
)
.summarised("A monotone traversal keeps its results when no element that they need is deleted");

fn delete(draft: &mut Draft<Gremlin>, entity: Entity, site: usize) -> Option<()> {
    let subject = draft.subject;
    let script = subject.with_steps(monotone(&subject)?);
    let elements = subject.store?.graph.of(entity);
    let deletions = elements.map(|(_, it)| (history::deletion(it), Parameters::new()));
    non_empty_result::check(draft, &script, deletions, site, "matched")
}
