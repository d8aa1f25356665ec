//! The evaluator declines either side if its answer is open, such as a range after a barrier that
//! has lost the order.

use gdbfuzz_case::Term;
use gdbfuzz_gremlin::ast::*;
use gdbfuzz_gremlin::{Feature, Gremlin, evaluate_rounded};

use super::support::{STEPS, looks_back, spliced};
use crate::draft::Draft;
use crate::rewrite;
use crate::rule::{Rule, RuleSet, Sites};

pub const RULES: RuleSet<Gremlin> = RuleSet::new(
    &rewrite::ORACLE,
    &[
        Rule::new("fold-unfold", STEPS, |draft, site| replace(draft, site, fold_unfold)),
        Rule::new("barrier", STEPS, |draft, site| replace(draft, site, barrier)),
        Rule::new("wrapped-filter", STEPS, |draft, site| replace(draft, site, wrapped)),
        Rule::new("by-edges", STEPS, |draft, site| replace(draft, site, by_edges)),
        Rule::new("unrolled", STEPS, |draft, site| replace(draft, site, unrolled)),
        Rule::new("reordered-filters", STEPS, reordered),
        Rule::new("cut", STEPS, cut),
        Rule::new("own-ids", STEPS, own_ids),
        Rule::new("count", Sites::Whole, count),
    ],
)
.summarised("Rewrites that change nothing give the same results");

fn compare(draft: &mut Draft<Gremlin>, rewritten: &Script) -> Option<()> {
    let original = draft.read("original", &draft.subject.with_steps(draft.subject.steps()?))?;
    let rewritten = draft.read("rewritten", rewritten)?;
    draft.expect_equal(original, rewritten);
    Some(())
}

/// Like `compare`, but it also takes a traversal whose answer rests on whether the engine rounds
/// its operands. An engine may read them in one way in a scan and in another after a lookup.
fn compare_lookup(draft: &mut Draft<Gremlin>, rewritten: &Script) -> Option<()> {
    let original = draft.subject.with_steps(draft.subject.steps()?);
    let original = read_rounded_or_not(draft, "original", &original)?;
    let rewritten = read_rounded_or_not(draft, "rewritten", rewritten)?;
    draft.expect_equal(original, rewritten);
    Some(())
}

fn read_rounded_or_not(draft: &mut Draft<Gremlin>, name: &str, script: &Script) -> Option<Term> {
    let subject = draft.subject;
    draft.read(name, script).or_else(|| {
        let answer = evaluate_rounded(script, subject.store?, subject.dialect(), subject.options)?;
        draft.send_predicted(name, script, &answer.into())
    })
}

/// Puts what `rewrite` makes of one step, given those after it, in the place of that step.
fn replace(
    draft: &mut Draft<Gremlin>,
    site: usize,
    rewrite: fn(&Step, &[Step]) -> Option<Traversal>,
) -> Option<()> {
    let steps = draft.subject.steps()?;
    let middle = rewrite(&steps[site], &steps[site + 1..])?;
    compare(draft, &draft.subject.with_steps(&spliced(steps, site..site + 1, &middle)))
}

/// This is sound if nothing later looks back, since a fold forgets paths and labels.
fn fold_unfold(step: &Step, later: &[Step]) -> Option<Traversal> {
    (!looks_back(later)).then(|| vec![step.clone(), Plain::Fold.into(), Plain::Unfold.into()])
}

/// This is always sound, since a barrier only gathers equal traversers.
fn barrier(step: &Step, _: &[Step]) -> Option<Traversal> {
    Some(vec![step.clone(), Plain::Barrier.into()])
}

/// This is sound for a filter, which keeps a traverser or drops it and does nothing else.
fn wrapped(step: &Step, _: &[Step]) -> Option<Traversal> {
    let dropped = Nested::Not.of([vec![step.clone()]]);
    step.is_filter().then(|| vec![Nested::Not.of([vec![dropped]])])
}

/// This is sound if nothing later looks back, since the edge joins the path.
fn by_edges(step: &Step, later: &[Step]) -> Option<Traversal> {
    let Step::Hop(hop, labels) = step else { return None };
    let (hop, end) = hop.by_edges().filter(|_| !looks_back(later))?;
    Some(vec![Step::Hop(hop, labels.clone()), end.into()])
}

/// This is sound for a fixed number of rounds, with nothing emitted on the way.
fn unrolled(step: &Step, _: &[Step]) -> Option<Traversal> {
    let Step::Repeat(repeat) = step else { return None };
    match (&repeat.stop, &repeat.emit) {
        (Some(Stop::Times(times @ 1..=8)), None) => {
            Some(vec![repeat.body.clone(); *times as usize].concat())
        }
        _ => None,
    }
}

/// This is sound for two filters side by side. Neither moves a traverser or names a step.
fn reordered(draft: &mut Draft<Gremlin>, site: usize) -> Option<()> {
    let steps = draft.subject.steps()?;
    let [first, second] = steps.get(site..site + 2)? else { return None };
    if !first.is_filter() || !second.is_filter() || first == second {
        return None;
    }
    let swapped = spliced(steps, site..site + 2, &[second.clone(), first.clone()]);
    compare(draft, &draft.subject.with_steps(&swapped))
}

/// The second half starts from the ids that the first gives, duplicates and all. This is sound if
/// it does not look back. The evaluator declines an empty first half, as `V()` of no ids is every
/// vertex.
fn cut(draft: &mut Draft<Gremlin>, site: usize) -> Option<()> {
    let subject = draft.subject;
    let (head, tail) = subject.steps()?.split_at(site + 1);
    let Kind::Element(entity) = kind_after(head)? else { return None };
    if !subject.dialect().has(Feature::Ids) || looks_back(tail) {
        return None;
    }
    let ids = subject.query.fresh_variable("ids");
    let first = Line::bound(&ids, [head, &[Plain::Id.into()]].concat(), Ending::ToList);
    let second = [&[Step::Scan(entity, vec![Operand::Variable(ids)])], tail].concat();
    compare_lookup(draft, &subject.with_line_and_steps(Some(first), &second))
}

/// This is always sound, since each element has one of the ids that the same steps gave before.
fn own_ids(draft: &mut Draft<Gremlin>, site: usize) -> Option<()> {
    let subject = draft.subject;
    let (head, tail) = subject.steps()?.split_at(site + 1);
    let can_look_up = [Feature::Ids, Feature::Within].iter().all(|it| subject.dialect().has(*it));
    if !can_look_up || !matches!(kind_after(head)?, Kind::Element(_)) {
        return None;
    }
    let ids = subject.query.fresh_variable("ids");
    let each_once = [Modulated::Dedup.by([]), Plain::Id.into()];
    let first = Line::bound(&ids, [head, &each_once].concat(), Ending::ToList);
    let second = [head, &[Step::Has(Key::Id, Test::Within.of_variable(&ids))], tail].concat();
    compare_lookup(draft, &subject.with_line_and_steps(Some(first), &second))
}

/// This is always sound, since `count()` gives the number of results that come without it.
fn count(draft: &mut Draft<Gremlin>, _: usize) -> Option<()> {
    let count = [Plain::Count.into()];
    let steps = draft.subject.steps()?;
    let steps = steps.strip_suffix(&count).unwrap_or(steps);
    let counted = draft.subject.with_steps(&[steps, &count].concat());
    rewrite::check_count(draft, &draft.subject.with_steps(steps), &counted)
}
