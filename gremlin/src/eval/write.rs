//! The steps that write. An engine takes each traverser to the end before it reads the next, while
//! the evaluator takes all through each step. The two agree unless a write changes a read.

use std::sync::Arc;

use gdbfuzz_graph::Id;

use super::object::{Object, Stream, Traverser};
use super::step::{START, labelled};
use super::{Element, Evaluated, Machine, fails, unsupported};
use crate::ast::*;
use crate::{Feature, Scalar};

impl<'a> Machine<'a> {
    /// A traversal that is handed one traverser.
    pub(super) fn traverse_writing(
        &mut self,
        steps: &'a [Step],
        mut stream: Stream<'a>,
    ) -> Evaluated<Stream<'a>> {
        // Whether several traversers have written, and whether a read may still be under way.
        let (mut many_wrote, mut is_reading) = (false, false);
        for (at, step) in steps.iter().enumerate() {
            if let (Step::Merge(merge), [start]) = (step, &stream.traversers[..])
                && start.object == START
            {
                stream = self.merge(merge, start)?;
                many_wrote = stream.traversers.len() > 1 && merge.on_match.is_some();
                is_reading = true;
                continue;
            }
            // A fold has ended every read, so this is the upsert from before mergeV().
            if let [.., Step::Plain(Plain::Fold), Step::Nested(Nested::Coalesce, branches)] =
                &steps[..=at]
                && branches.iter().any(|branch| any_step(branch, Step::writes))
            {
                stream = self.coalesce_writing(branches, stream)?;
                many_wrote |= stream.traversers.len() > 1;
                continue;
            }
            if !step.writes() {
                if many_wrote && !matches!(step, Step::As(_) | Step::Plain(Plain::Count)) {
                    self.leave_open(
                        "it reads what its other traversers may or may not have written",
                    );
                }
                stream = self.step(step, stream)?;
                is_reading |= matches!(step, Step::Scan(..)) || stream.traversers.len() > 1;
                continue;
            }
            if stream.candidates.is_some() {
                self.leave_open("it writes to whichever elements came first");
            }
            self.spend(at / 8)?;
            if is_reading && !stream.traversers.is_empty() && upsets(step, &steps[..at]) {
                self.leave_open("it writes what it is still reading");
            }
            many_wrote |= stream.traversers.len() > 1;
            let written = stream.traversers.into_iter().map(|each| self.write(step, each));
            stream = Vec::from_iter(written.collect::<Evaluated<Vec<_>>>()?.into_iter().flatten())
                .into();
        }
        Ok(stream)
    }

    fn coalesce_writing(
        &mut self,
        branches: &'a [Traversal],
        folded: Stream<'a>,
    ) -> Evaluated<Stream<'a>> {
        if self.tracks_paths {
            return unsupported("a path through a branch that writes");
        }
        for branch in branches {
            let stream = self.traverse_writing(branch, folded.clone())?;
            if !stream.traversers.is_empty() {
                return Ok(stream);
            }
        }
        Ok(Stream::default())
    }

    fn write(&mut self, step: &'a Step, from: Traverser<'a>) -> Evaluated<Option<Traverser<'a>>> {
        let element = match (step, &from.object) {
            (Step::AddVertex(label), _) => Element {
                label: label.as_deref().unwrap_or(Element::DEFAULT_LABEL).into(),
                ..Element::default()
            },
            (Step::AddEdge { label, from: out, to }, _) => {
                let ends = (self.end(out.as_ref(), &from)?, self.end(to.as_ref(), &from)?);
                Element { label: label.clone(), ends: Some(ends), ..Element::default() }
            }
            (Step::Merge(_), _) => return unsupported("a merge in the middle of a traversal"),
            (Step::Property(key, value, cardinality), Object::Element(id)) => {
                self.set(*id, key, value, *cardinality)?;
                return Ok(Some(from));
            }
            (Step::Plain(Plain::Drop), Object::Element(id)) => {
                self.spend(self.store.graph.elements.len() / 8)?;
                self.store.graph.remove(*id);
                return Ok(None);
            }
            (Step::Plain(Plain::Drop), Object::Property(id, key, value)) => {
                if let Some(element) = self.store.graph.elements.get_mut(id) {
                    Arc::make_mut(element).properties.remove_one(key, value);
                }
                return Ok(None);
            }
            _ => return unsupported("a write to what is no element"),
        };
        let id = self.store.add(element)?;
        self.moved(&from, Object::Element(id)).map(Some)
    }

    pub(super) fn set(
        &mut self,
        id: Id,
        key: &str,
        value: &Scalar,
        cardinality: Option<Cardinality>,
    ) -> Evaluated<()> {
        // Without a schema, the default is a setting of the graph.
        if cardinality.is_none()
            && self.store.schema.takes_several(key)
            && !self.dialect.has(Feature::Schema)
        {
            return unsupported("a write without a cardinality to a key with several values");
        }
        self.store.set(id, key, value, cardinality)
    }

    fn end(&mut self, end: Option<&'a End>, from: &Traverser<'a>) -> Evaluated<Id> {
        if from.has_open_past {
            self.leave_open("it reads the past of a traverser that stands for several");
        }
        let object = match end {
            None => Some(from.object.clone()),
            Some(End::Label(name)) => labelled(from, name).cloned(),
            Some(End::Variable(name)) if self.variable(name)?.is_list => None,
            Some(End::Variable(name)) => self.operands(&[Operand::Variable(name.clone())])?.pop(),
            Some(End::Traversal(steps)) => self.first(steps, from)?,
        };
        match object.as_ref().map(|object| self.element(object)).transpose()? {
            Some((id, Element { ends: None, .. })) => Ok(id),
            _ => fails("an end of a new edge is no vertex"),
        }
    }
}

/// Whether the write may change what the steps before it give for the next traverser.
fn upsets(write: &Step, before: &[Step]) -> bool {
    // Each element of a scan is met once, so what is done to it cannot come round again.
    let moves = all_steps(before).into_iter().skip(1).filter(|step| step.moves()).count();
    let reads = |test: &dyn Fn(&Step) -> bool| any_step(before, test);
    match write {
        // The search of a merge goes on while its first matches are written to.
        _ if matches!(before.first(), Some(Step::Merge(_))) => {
            moves > 0 || !matches!(write, Step::Property(..))
        }
        Step::AddVertex(_) => {
            reads(&|step| matches!(step, Step::Scan(Entity::Node, ids) if ids.is_empty()))
        }
        Step::AddEdge { .. } => {
            reads(&|step| matches!(step, Step::Hop(..) | Step::Scan(Entity::Relationship, _)))
        }
        // A new element is in no read that is under way, or making it was open already.
        Step::Property(..)
            if reads(&|step| matches!(step, Step::AddVertex(_) | Step::AddEdge { .. })) =>
        {
            false
        }
        Step::Property(key, ..) => {
            let mut keys = Script::of(before.iter().filter(|it| !it.writes()).cloned().collect())
                .names(Name::Key);
            keys.retain(|read| read == key);
            let reads_all = reads(&|step| match step {
                Step::Values(keys) | Step::Properties(keys) | Step::ValueMap(keys) => {
                    keys.is_empty()
                }
                _ => false,
            });
            moves > 0 && (reads_all || !keys.is_empty())
        }
        _ => {
            let own_edges = matches!(before.last(), Some(Step::Hop(Hop::OutE | Hop::InE, _)));
            moves > usize::from(own_edges)
        }
    }
}
