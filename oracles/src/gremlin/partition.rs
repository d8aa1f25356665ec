//! The traversal is cut short at the first dedup, order, range or reduction after the filter. The
//! evaluator declines operands of another type than their key, and NaN, since those may fail both a
//! test and its negation.

use gdbfuzz_gremlin::Gremlin;
use gdbfuzz_gremlin::ast::{Key, Nested, Step};

use super::support::{STEPS, spliced};
use crate::draft::{Draft, Subject};
use crate::partition;
use crate::rule::{Rule, RuleSet};

pub const RULES: RuleSet<Gremlin> = RuleSet::new(
    &partition::ORACLE,
    &[Rule::new("predicate", STEPS, by_predicate), Rule::new("not", STEPS, by_not)],
)
.summarised("Results without a filter = results with it + results with its opposite");

/// A test of a key's value needs the key, so the elements without it are a third part. One with
/// several values may pass both a test and its negation.
fn by_predicate(draft: &mut Draft<Gremlin>, site: usize) -> Option<()> {
    let others = match &draft.subject.steps()?[site] {
        Step::Has(Key::Name(name), _) if may_have_several(draft.subject, name) => return None,
        Step::Has(key @ Key::Name(name), test) => vec![
            ("dropped", Step::Has(key.clone(), test.clone().negated())),
            ("missing", Step::HasNot(name.clone())),
        ],
        Step::Has(key, test) => vec![("dropped", Step::Has(key.clone(), test.clone().negated()))],
        Step::Is(test) => vec![("dropped", Step::Is(test.clone().negated()))],
        _ => return None,
    };
    split(draft, site, others)
}

fn may_have_several(subject: Subject<Gremlin>, key: &str) -> bool {
    let adds = |step: &Step| matches!(step, Step::Property(own, _, Some(_)) if own == key);
    subject.store.is_none_or(|store| store.schema.takes_several(key))
        || subject.query.steps().any(adds)
}

fn by_not(draft: &mut Draft<Gremlin>, site: usize) -> Option<()> {
    let filter = draft.subject.steps()?.get(site).filter(|step| step.is_filter())?;
    split(draft, site, vec![("dropped", Nested::Not.of([vec![filter.clone()]]))])
}

fn split(draft: &mut Draft<Gremlin>, site: usize, others: Vec<(&'static str, Step)>) -> Option<()> {
    let subject = draft.subject;
    let steps = subject.steps()?;
    let end =
        steps[site..].iter().position(Step::is_collective).map_or(steps.len(), |at| site + at);
    let steps = &steps[..end];
    let with = |filter: &[Step]| subject.with_steps(&spliced(steps, site..site + 1, filter));
    let complements = others.into_iter().map(|(name, filter)| (name, with(&[filter])));
    partition::check(draft, &with(&[]), &subject.with_steps(steps), complements)
}
