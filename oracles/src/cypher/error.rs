//! There is one rule for each kind of error that the evaluator knows to be due.

use gdbfuzz_cypher::{Cypher, Due, due_error};

use crate::draft::{Draft, Subject};
use crate::error;
use crate::rule::{Rule, RuleSet, Sites};

pub const RULES: RuleSet<Cypher> = RuleSet::new(
    &error::ORACLE,
    &[
        Rule::new("division-by-zero", Sites::Whole, |draft, _| fails(draft, Due::DivisionByZero)),
        Rule::new("overflow", Sites::Whole, |draft, _| fails(draft, Due::Overflow)),
        Rule::new("impossible-date", Sites::Whole, |draft, _| fails(draft, Due::NoSuchDate)),
        Rule::new("impossible-time", Sites::Whole, |draft, _| fails(draft, Due::NoSuchTime)),
        Rule::new("zero-step", Sites::Whole, |draft, _| fails(draft, Due::ZeroStep)),
        Rule::new("connected-node", Sites::Whole, |draft, _| fails(draft, Due::ConnectedNode)),
        Rule::new("constraint", Sites::Whole, |draft, _| fails(draft, Due::Constraint)),
        Rule::new("out-of-scope", Sites::Whole, |draft, _| fails(draft, Due::OutOfScope)),
    ],
);

fn fails(draft: &mut Draft<Cypher>, due: Due) -> Option<()> {
    let Subject { original, store, parameters, options, .. } = draft.subject;
    if due_error(original, store?, parameters, draft.subject.dialect(), options)? != due {
        return None;
    }
    error::check(draft)
}
