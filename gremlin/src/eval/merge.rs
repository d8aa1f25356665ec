//! `mergeV` and `mergeE` at the start of a traversal, as TinkerPop 3.7 has them.

use gdbfuzz_graph::Id;

use super::object::{Object, Stream, Traverser};
use super::{Element, Evaluated, Machine, unsupported};
use crate::Scalar;
use crate::ast::*;

/// An edge that is made without a label has this one.
const DEFAULT_EDGE_LABEL: &str = "edge";

impl<'a> Machine<'a> {
    pub(super) fn merge(&mut self, merge: &Merge, start: &Traverser<'a>) -> Evaluated<Stream<'a>> {
        if !is_plain(merge) {
            return unsupported("a merge with a map that an engine may refuse");
        }
        for entry in &merge.search {
            if let Entry::Property(key, value) = entry
                && !self.store.schema.holds(key, value)
            {
                self.leave_open("an operand does not fit its key or its predicate");
            }
        }
        let mut found = Vec::from_iter(self.store.graph.of(merge.entity).map(|(id, _)| id));
        self.spend(found.len())?;
        for entry in &merge.search {
            found = self.matching(found, entry)?;
        }
        if found.is_empty() {
            found.push(self.create(merge)?);
        } else {
            for id in &found {
                self.set_all(*id, merge.on_match.iter().flatten())?;
            }
        }
        let traversers = found.into_iter().map(|id| self.moved(start, Object::Element(id)));
        let traversers = traversers.collect::<Evaluated<_>>()?;
        Ok(self.in_any_order(traversers))
    }

    fn matching(&mut self, ids: Vec<Id>, entry: &Entry) -> Evaluated<Vec<Id>> {
        let mut kept = Vec::new();
        for id in ids {
            let object = Object::Element(id);
            let matches = match entry {
                Entry::Label(label) => self.element(&object)?.1.label == *label,
                Entry::End(direction, vertex) => {
                    let vertex = self.vertex(vertex)?;
                    let end = |(out, into)| if *direction == Direction::Out { out } else { into };
                    self.element(&object)?.1.ends.map(end) == Some(vertex)
                }
                Entry::Property(key, value) => {
                    self.has(&Key::Name(key.clone()), &Test::Eq.of([value.clone()]), &object)?
                }
            };
            if matches {
                kept.push(id);
            }
        }
        Ok(kept)
    }

    fn create(&mut self, merge: &Merge) -> Evaluated<Id> {
        let inherited = merge.search.iter();
        let further = merge.on_create.iter().flatten().filter(|it| !merge.search.contains(it));
        let entries = Vec::from_iter(inherited.chain(further));
        let (mut label, mut out, mut into) = (None, None, None);
        for entry in &entries {
            match entry {
                Entry::Label(name) => label = Some(name.as_str()),
                Entry::End(Direction::Out, vertex) => out = Some(self.vertex(vertex)?),
                Entry::End(_, vertex) => into = Some(self.vertex(vertex)?),
                Entry::Property(..) => {}
            }
        }
        let ends = out.zip(into);
        let default = match merge.entity {
            Entity::Node => Element::DEFAULT_LABEL,
            Entity::Relationship if ends.is_some() => DEFAULT_EDGE_LABEL,
            Entity::Relationship => return unsupported("a new edge without both its ends"),
        };
        let label = label.unwrap_or(default).into();
        let id = self.store.add(Element { label, ends, ..Element::default() })?;
        self.set_all(id, entries)?;
        Ok(id)
    }

    fn set_all<'e>(
        &mut self,
        id: Id,
        entries: impl IntoIterator<Item = &'e Entry>,
    ) -> Evaluated<()> {
        for entry in entries {
            if let Entry::Property(key, value) = entry {
                self.set(id, key, value, None)?;
            }
        }
        Ok(())
    }

    fn vertex(&mut self, operand: &Operand) -> Evaluated<Id> {
        let is_list = matches!(operand, Operand::Variable(name) if self.variable(name)?.is_list);
        match self.operands(std::slice::from_ref(operand))?.as_slice() {
            [Object::Element(id) | Object::Id(id)]
                if !is_list && self.element(&Object::Element(*id))?.1.ends.is_none() =>
            {
                Ok(*id)
            }
            _ => unsupported("this end of an edge in a merge"),
        }
    }
}

/// Versions differ in when they refuse a null, an entry out of place, or a key with two values.
fn is_plain(merge: &Merge) -> bool {
    let is_in_place = |entry: &Entry| match entry {
        Entry::Label(_) => true,
        Entry::End(..) => merge.entity == Entity::Relationship,
        Entry::Property(_, value) => *value != Scalar::Null,
    };
    let overrides =
        |entry: &Entry| merge.search.iter().any(|it| it.has_key_of(entry) && it != entry);
    merge.entries().all(is_in_place)
        && merge.on_match.iter().flatten().all(|entry| matches!(entry, Entry::Property(..)))
        && !merge.on_create.iter().flatten().any(overrides)
}
