//! Rewrites that change nothing but the plan. Each states when it is sound.
//!
//! The evaluator declines either side if its answer is open, such as a range after a barrier that
//! has lost the order.

use gdbfuzz_case::{Relation, Term};
use gdbfuzz_generators::Form;
use gdbfuzz_gremlin::Feature;
use gdbfuzz_gremlin::ast::*;

use super::oracle::{Oracle, Rule, Sites};
use super::support::draft::Draft;
use super::support::soundness::{looks_back, spliced};
use crate::oracle::Stage;

pub const ORACLE: Oracle = Oracle {
    name: "rewrite",
    summary: "Rewrites that change nothing give the same results",
    uses_evaluator: false,
    form: Form::Read,
    stage: Stage::Reads,
    rules: &[
        Rule::new("fold-unfold", Sites::Steps, |draft, site| replace(draft, site, fold_unfold)),
        Rule::new("barrier", Sites::Steps, |draft, site| replace(draft, site, barrier)),
        Rule::new("wrapped-filter", Sites::Steps, |draft, site| replace(draft, site, wrapped)),
        Rule::new("by-edges", Sites::Steps, |draft, site| replace(draft, site, by_edges)),
        Rule::new("unrolled", Sites::Steps, |draft, site| replace(draft, site, unrolled)),
        Rule::new("reordered-filters", Sites::Steps, reordered),
        Rule::new("cut", Sites::Steps, cut),
        Rule::new("count", Sites::Whole, count),
        Rule::new("no-strategies", Sites::Whole, |draft, _| {
            without(draft, &draft.subject.dialect().strategies)
        }),
        Rule::new("one-strategy", Sites::Choices(24), |draft, site| {
            without(draft, draft.subject.dialect().strategies.get(site..=site)?)
        }),
    ],
};

fn compare(draft: &mut Draft, rewritten: &Script) -> Option<()> {
    let original = draft.read("original", draft.subject.steps()?)?;
    let rewritten = draft.read_script("rewritten", rewritten)?;
    draft.expect_same(original, rewritten);
    Some(())
}

/// Puts what `rewrite` makes of one step, given those after it, in the place of that step.
fn replace(
    draft: &mut Draft,
    site: usize,
    rewrite: fn(&Step, &[Step]) -> Option<Traversal>,
) -> Option<()> {
    let steps = draft.subject.steps()?;
    let middle = rewrite(&steps[site], &steps[site + 1..])?;
    compare(draft, &draft.subject.varied(None, &spliced(steps, site..site + 1, &middle)))
}

/// Sound if nothing later looks back, since a fold forgets paths and labels.
fn fold_unfold(step: &Step, later: &[Step]) -> Option<Traversal> {
    (!looks_back(later)).then(|| vec![step.clone(), Plain::Fold.into(), Plain::Unfold.into()])
}

/// Always sound: a barrier only gathers equal traversers.
fn barrier(step: &Step, _: &[Step]) -> Option<Traversal> {
    Some(vec![step.clone(), Plain::Barrier.into()])
}

/// Sound for a filter, which keeps a traverser or drops it and does nothing else.
fn wrapped(step: &Step, _: &[Step]) -> Option<Traversal> {
    let dropped = Nested::Not.of([vec![step.clone()]]);
    step.is_filter().then(|| vec![Nested::Not.of([vec![dropped]])])
}

/// Sound if nothing later looks back, since the edge joins the path.
fn by_edges(step: &Step, later: &[Step]) -> Option<Traversal> {
    let Step::Hop(hop, labels) = step else { return None };
    let (hop, end) = hop.by_edges().filter(|_| !looks_back(later))?;
    Some(vec![Step::Hop(hop, labels.clone()), end.into()])
}

/// Sound for a fixed number of rounds, with nothing emitted on the way.
fn unrolled(step: &Step, _: &[Step]) -> Option<Traversal> {
    let Step::Repeat(repeat) = step else { return None };
    match (&repeat.stop, &repeat.emit) {
        (Some(Stop::Times(times @ 1..=8)), None) => {
            Some(vec![repeat.body.clone(); *times as usize].concat())
        }
        _ => None,
    }
}

/// Sound for two filters side by side. Neither moves a traverser or names a step.
fn reordered(draft: &mut Draft, site: usize) -> Option<()> {
    let steps = draft.subject.steps()?;
    let [first, second] = steps.get(site..site + 2)? else { return None };
    (first.is_filter() && second.is_filter() && first != second).then_some(())?;
    let swapped = spliced(steps, site..site + 2, &[second.clone(), first.clone()]);
    compare(draft, &draft.subject.varied(None, &swapped))
}

/// The second half starts from the ids that the first gives, duplicates and all. Sound if it does
/// not look back. The evaluator declines an empty first half, as `V()` of no ids is every vertex.
fn cut(draft: &mut Draft, site: usize) -> Option<()> {
    let subject = draft.subject;
    let (head, tail) = subject.steps()?.split_at(site + 1);
    let Kind::Element(entity) = kind_after(head)? else { return None };
    (subject.dialect().has(Feature::Ids) && !looks_back(tail)).then_some(())?;
    let ids = subject.script.fresh_variable("ids");
    let first = Line::bound(&ids, [head, &[Plain::Id.into()]].concat(), Ending::ToList);
    let second = [&[Step::Scan(entity, vec![Operand::Variable(ids)])], tail].concat();
    compare(draft, &subject.varied(Some(first), &second))
}

/// Always sound: `count()` gives the number of results that come without it.
fn count(draft: &mut Draft, _: usize) -> Option<()> {
    let count = [Plain::Count.into()];
    let steps = draft.subject.steps()?;
    let steps = steps.strip_suffix(&count).unwrap_or(steps);
    let listed = draft.read("listed", steps)?;
    let counted = draft.read("counted", &[steps, &count].concat())?;
    draft.witness(listed.clone());
    draft.expect(Relation::Equal(counted, Term::Count(listed.into())));
    Some(())
}

/// Sound for the strategies that only optimise, which are those that a dialect lists.
fn without(draft: &mut Draft, strategies: &[String]) -> Option<()> {
    let mut script = draft.subject.varied(None, draft.subject.steps()?);
    let at = script.answer_at()?;
    let Line::Run(run) = &mut script.lines[at] else { return None };
    (run.without.is_empty() && !strategies.is_empty()).then_some(())?;
    run.without = strategies.to_vec();
    compare(draft, &script)
}
