//! A traversal gives the same results without the optimiser's strategies.
//!
//! This is sound for the strategies that only optimise, which are those that a dialect lists.

use gdbfuzz_gremlin::Gremlin;
use gdbfuzz_gremlin::ast::Line;

use crate::draft::Draft;
use crate::plan::{ORACLE, SIDES};
use crate::rule::{Rule, RuleSet, Sites};

pub const RULES: RuleSet<Gremlin> = RuleSet::new(
    &ORACLE,
    &[
        Rule::new("no-strategies", Sites::Whole, |draft, _| {
            without(draft, &draft.subject.dialect().strategies)
        }),
        Rule::new("one-strategy", Sites::Choices(24), |draft, site| {
            without(draft, draft.subject.dialect().strategies.get(site..=site)?)
        }),
    ],
)
.summarised("A traversal gives the same results without the optimiser's strategies");

/// A subject that names strategies of its own keeps those.
fn without(draft: &mut Draft<Gremlin>, strategies: &[String]) -> Option<()> {
    let subject = draft.subject.with_steps(draft.subject.steps()?);
    let lacking = |strategies: &[String]| {
        let mut script = subject.clone();
        let Line::Run(run) = &mut script.lines[subject.answer_at()?] else { return None };
        run.without = strategies.to_vec();
        Some(script)
    };
    let own = &subject.answer()?.without;
    let strategies = if own.is_empty() { strategies } else { own };
    if strategies.is_empty() {
        return None;
    }
    let (usual, switched) = (lacking(&[])?, lacking(strategies)?);
    draft.source_query = Some(switched.to_string());
    let (usual, switched) = (draft.read(SIDES[0], &usual)?, draft.read(SIDES[1], &switched)?);
    draft.expect_equal(usual, switched);
    draft.check.explained = SIDES.map(String::from).into();
    Some(())
}
