//! Two engines or two versions give the same results.
//!
//! This is sound where both dialects have the script's features, and fix the same answer to it.

use gdbfuzz_case::{Side, Statement};
use gdbfuzz_gremlin::{Gremlin, evaluate, features_of};

use crate::draft::Draft;
use crate::rule::{Rule, RuleSet, Sites};

pub const RULES: RuleSet<Gremlin> =
    RuleSet::new(&crate::differential::ORACLE, &[Rule::new("engine", Sites::Whole, engine)])
        .summarised("Two versions or engines agree where their dialects do");

fn engine(draft: &mut Draft<Gremlin>, _: usize) -> Option<()> {
    let subject = draft.subject;
    let script = subject.with_steps(subject.steps()?);
    let other = subject.dialects.against.as_ref()?;
    let there = evaluate(&script, subject.store?, other, subject.options).ok()?;
    let is_alike = there.is_certain() && there.table == draft.predict(&script)?.table;
    if !is_alike || !features_of(&script).is_subset(&other.features) {
        return None;
    }

    let first = draft.read("first", &script)?;
    let second = draft.statement("second", &script, subject.parameters);
    let second = draft.record(Statement { side: Side::Against, ..second }, &there.into());
    draft.expect_equal(first, second);
    Some(())
}
