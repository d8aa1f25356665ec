//! The conditions that several rules rest on.

use gdbfuzz_gremlin::Gremlin;
use gdbfuzz_gremlin::ast::*;

use crate::draft::Subject;

/// The subject's traversal, if deleting whole elements can only take its results away.
pub fn monotone<'a>(subject: &Subject<'a, Gremlin>) -> Option<&'a [Step]> {
    // A variable then holds the same element or fewer, or the script fails.
    let is_monotone_line =
        |run: &Run| run.ending != Some(Ending::HasNext) && is_monotone(&run.steps);
    subject.steps().filter(|_| subject.query.runs().all(is_monotone_line))
}

fn is_monotone(steps: &[Step]) -> bool {
    // What stays on one element gives the same for as long as that is there.
    let stays = |steps: &Traversal| !any_step(steps, Step::moves);
    let has_list = |test: &Predicate| {
        let mut operands = test
            .tests()
            .into_iter()
            .filter(|it| it.0.operand_count().is_none())
            .flat_map(|it| it.1);
        operands.any(|operand| !matches!(operand, Operand::Value(_)))
    };
    steps.iter().all(|step| match step {
        Step::Nested(
            Nested::And
            | Nested::Or
            | Nested::Where
            | Nested::Filter
            | Nested::Union
            | Nested::FlatMap,
            children,
        ) => children.iter().all(|child| is_monotone(child)),
        Step::Repeat(repeat) => {
            let stops_alike = !matches!(&repeat.stop, Some(Stop::Until(test)) if !stays(test));
            stops_alike
                && is_monotone(&repeat.body)
                && repeat.emit.as_deref().is_none_or(is_monotone)
        }
        Step::Modulated(Modulated::Dedup, _, modulators) => modulators.is_empty(),
        // A list that loses an element may let more through.
        Step::Has(_, test) | Step::Is(test) => !has_list(test),
        _ => !step.is_collective() && !step.writes() && step.children().into_iter().all(stays),
    })
}

/// Whether any of the steps looks back past those before them.
pub fn looks_back(steps: &[Step]) -> bool {
    any_step(steps, Step::reads_path)
}

pub fn spliced(steps: &[Step], at: std::ops::Range<usize>, middle: &[Step]) -> Traversal {
    [&steps[..at.start], middle, &steps[at.end..]].concat()
}
