//! `aggregate`, whose collection each traverser carries along like a named step.

use itertools::Itertools;

use super::object::{Object, Stream};
use super::{Evaluated, unsupported};
use crate::ast::{Step, all_steps, any_step};

pub(super) fn aggregate<'a>(name: &'a str, mut stream: Stream<'a>) -> Stream<'a> {
    let all = Object::list(stream.traversers.iter().map(|each| each.object.clone()), false);
    for traverser in &mut stream.traversers {
        traverser.labels.push((name, all.clone()));
    }
    stream
}

/// A collection belongs to the whole traversal. That is the same as carrying it only if it is
/// filled at one place, outside all other steps, and is not read after a reduction.
pub(super) fn check_scope(steps: &[Step]) -> Evaluated<()> {
    let is_aggregate = |step: &Step| matches!(step, Step::Aggregate(_));
    if !any_step(steps, is_aggregate) {
        return Ok(());
    }
    let is_nested = steps.iter().flat_map(Step::children).any(|it| any_step(it, is_aggregate));
    let mut names = all_steps(steps).into_iter().filter_map(|step| match step {
        Step::Aggregate(name) | Step::As(name) => Some(name),
        _ => None,
    });
    let later = all_steps(steps).into_iter().skip_while(|step| !is_aggregate(step));
    let is_read_late = later.skip_while(|step| !step.reduces()).any(Step::reads_path);
    if is_nested || is_read_late || !names.all_unique() {
        return unsupported("this use of aggregate()");
    }
    Ok(())
}
