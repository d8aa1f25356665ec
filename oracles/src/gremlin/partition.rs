//! A filter keeps or drops each traverser. So the results without it are those with it, and those
//! with its opposite.
//!
//! Sound as far as the rest of the traversal takes traversers one by one, so it is cut short at the
//! first dedup, order, range or reduction after the filter. The evaluator declines operands of
//! another type than their key, and NaN, since those may fail both a test and its negation.

use gdbfuzz_case::{Relation, Term};
use gdbfuzz_generators::Form;
use gdbfuzz_gremlin::ast::{Key, Nested, Step};

use super::oracle::{Oracle, Rule, Sites};
use super::support::draft::Draft;
use super::support::soundness::spliced;
use crate::oracle::Stage;

pub const ORACLE: Oracle = Oracle {
    name: "partition",
    summary: "Results without a filter = results with it + results with its opposite",
    uses_evaluator: false,
    form: Form::Filtered,
    stage: Stage::Reads,
    rules: &[
        Rule::new("predicate", Sites::Steps, by_predicate),
        Rule::new("not", Sites::Steps, by_not),
    ],
};

/// A test of a key's value needs the key, so the elements without it are a third part.
fn by_predicate(draft: &mut Draft, site: usize) -> Option<()> {
    let others = match &draft.subject.steps()?[site] {
        Step::Has(key @ Key::Name(name), test) => vec![
            ("dropped", Step::Has(key.clone(), test.clone().negated())),
            ("missing", Step::HasNot(name.clone())),
        ],
        Step::Has(key, test) => vec![("dropped", Step::Has(key.clone(), test.clone().negated()))],
        Step::Is(test) => vec![("dropped", Step::Is(test.clone().negated()))],
        _ => return None,
    };
    partition(draft, site, others)
}

fn by_not(draft: &mut Draft, site: usize) -> Option<()> {
    let filter = draft.subject.steps()?.get(site).filter(|step| step.is_filter())?;
    partition(draft, site, vec![("dropped", Nested::Not.of([vec![filter.clone()]]))])
}

fn partition(draft: &mut Draft, site: usize, others: Vec<(&str, Step)>) -> Option<()> {
    let steps = draft.subject.steps()?;
    let end =
        steps[site..].iter().position(Step::is_collective).map_or(steps.len(), |at| site + at);
    let steps = &steps[..end];
    let mut part =
        |name, filter: &[Step]| draft.read(name, &spliced(steps, site..site + 1, filter));

    let all = part("all", &[])?;
    let kept = part("kept", &steps[site..=site])?;
    let others: Vec<Term> =
        others.into_iter().map(|(name, it)| part(name, &[it])).collect::<Option<_>>()?;

    draft.witness(kept.clone());
    draft.witness(if let [only] = others.as_slice() {
        only.clone()
    } else {
        Term::Sum(others.clone())
    });
    draft.expect(Relation::Equal(all, Term::Sum([vec![kept], others].concat())));
    Some(())
}
