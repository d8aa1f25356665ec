//! The steps that send traversers through other traversals.

use super::object::{Stream, Traverser};
use super::{EvalError, Evaluated, Machine};
use crate::ast::*;

/// No bounded loop on a small graph comes near it.
const MOST_ROUNDS: u32 = 64;

impl<'a> Machine<'a> {
    pub(super) fn branch(
        &mut self,
        nested: Nested,
        children: &'a [Traversal],
        stream: Stream<'a>,
    ) -> Evaluated<Stream<'a>> {
        let is_collective = || any_step(&children[0], Step::is_collective);
        if nested == Nested::Local
            && is_collective()
            && self.distinct(stream.traversers.iter().map(|it| &it.object))
                < stream.traversers.len()
        {
            self.leave_open("local() may take equal traversers one by one or as one");
        }
        let mut next = Vec::new();
        for from in stream.traversers {
            match nested {
                Nested::Union => {
                    for child in children {
                        next.extend(self.inline(child, &from)?);
                    }
                }
                Nested::Optional => {
                    let found = self.inline(&children[0], &from)?;
                    next.extend(if found.is_empty() { vec![from] } else { found });
                }
                Nested::Choose => {
                    let taken = if self.passes(&children[0], &from)? { 1 } else { 2 };
                    next.extend(self.inline(children.get(taken).map_or(&[], |it| it), &from)?);
                }
                Nested::Local => next.extend(self.child_without_ties(&children[0], &from)?),
                Nested::Map => {
                    let first = self.first(&children[0], &from)?;
                    next.extend(first.map(|object| self.moved(&from, object)).transpose()?);
                }
                // coalesce() and flatMap() are one step of the path, whatever their children do.
                _ => {
                    let mut found = Vec::new();
                    for child in children {
                        if found.is_empty() {
                            found = self.child_without_ties(child, &from)?;
                        }
                    }
                    for each in found {
                        next.push(self.moved(&from, each.object)?);
                    }
                }
            }
        }
        if matches!(nested, Nested::Union | Nested::Optional | Nested::Choose) {
            let skipped = usize::from(nested == Nested::Choose);
            children[skipped..].iter().for_each(|child| self.doubt_collective(child));
        }
        Ok(self.in_any_order(next))
    }

    /// A branch or a loop's body sees the traversers in batches of the engine's choosing.
    fn doubt_collective(&mut self, steps: &[Step]) {
        if steps.iter().any(Step::is_collective) {
            self.leave_open("a branch or a loop holds a step that works on all its traversers");
        }
    }

    fn inline(&mut self, steps: &'a [Step], from: &Traverser<'a>) -> Evaluated<Vec<Traverser<'a>>> {
        Ok(self.child(steps, from)?.traversers)
    }

    fn child_without_ties(
        &mut self,
        steps: &'a [Step],
        from: &Traverser<'a>,
    ) -> Evaluated<Vec<Traverser<'a>>> {
        let stream = self.child(steps, from)?;
        if stream.candidates.is_some() {
            self.leave_open("it goes on from a range or a dedup that could have kept others");
        }
        Ok(stream.traversers)
    }

    pub(super) fn repeat(
        &mut self,
        repeat: &'a Repeat,
        stream: Stream<'a>,
    ) -> Evaluated<Stream<'a>> {
        self.doubt_collective(&repeat.body);
        if repeat.stop == Some(Stop::Times(0)) {
            self.leave_open("times(0) runs its body once or never");
        }
        let (mut looping, mut done) = (stream.traversers, Vec::new());
        for round in 0..MOST_ROUNDS {
            let entering = self.gate(repeat, true, round, looping, &mut done)?;
            let passed = self.traverse(&repeat.body, entering.into())?.traversers;
            looping = self.gate(repeat, false, round + 1, passed, &mut done)?;
            if looping.is_empty() {
                return Ok(self.in_any_order(done));
            }
        }
        Err(EvalError::Budget)
    }

    /// Asks the modulators that stand before the body, or those after it. Gives those that go on.
    fn gate(
        &mut self,
        repeat: &'a Repeat,
        is_before: bool,
        rounds: u32,
        traversers: Vec<Traverser<'a>>,
        done: &mut Vec<Traverser<'a>>,
    ) -> Evaluated<Vec<Traverser<'a>>> {
        let mut going = Vec::new();
        for traverser in traversers {
            let stops = match repeat.stop.as_ref().filter(|_| repeat.stops_first == is_before) {
                Some(Stop::Times(times)) => rounds >= *times,
                Some(Stop::Until(test)) => self.passes(test, &traverser)?,
                None => false,
            };
            if stops {
                done.push(traverser);
                continue;
            }
            if let Some(test) = repeat.emit.as_ref().filter(|_| repeat.emits_first == is_before)
                && self.passes(test, &traverser)?
            {
                done.push(traverser.clone());
            }
            going.push(traverser);
        }
        Ok(going)
    }
}
