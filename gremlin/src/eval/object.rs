//! What flows through a traversal.

use std::collections::BTreeSet;
use std::rc::Rc;

use gdbfuzz_graph::{Id, Value};
use itertools::Itertools;

use super::{Element, EvalError, Evaluated, Machine, fails, unsupported};
use crate::{Scalar, map_of};

/// Lists of lists double with each step, so their size is bounded and not only their depth.
const LARGEST_OBJECT: usize = 20_000;
const DEEPEST_OBJECT: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Object {
    Scalar(Scalar),
    Element(Id),
    /// The id of an element. Each engine has its own.
    Id(Id),
    Property(Id, String, Scalar),
    Path(Rc<[Object]>),
    List {
        items: Rc<[Object]>,
        is_ordered: bool,
    },
    Map(Rc<[(Object, Object)]>),
}

#[derive(Clone, Debug)]
pub struct Traverser<'a> {
    pub object: Object,
    /// Ends in the object. Empty unless a step reads it.
    pub path: Vec<Object>,
    pub labels: Vec<(&'a str, Object)>,
    /// Whether it was kept in place of one with the same object and another past.
    pub has_open_past: bool,
    /// Traversers of one rank may come in any order.
    pub rank: usize,
}

/// In order of rank.
#[derive(Clone, Debug, Default)]
pub struct Stream<'a> {
    pub traversers: Vec<Traverser<'a>>,
    /// If there are these, an engine may have any of them instead, but just as many.
    pub candidates: Option<Vec<Traverser<'a>>>,
}

impl From<Scalar> for Object {
    fn from(scalar: Scalar) -> Object {
        Object::Scalar(scalar)
    }
}

impl Object {
    pub fn list(items: impl IntoIterator<Item = Object>, is_ordered: bool) -> Object {
        let items: Rc<[Object]> = items.into_iter().collect();
        Object::List { is_ordered: is_ordered || items.iter().all_equal(), items }
    }

    pub fn text(text: &str) -> Object {
        Scalar::from(text).into()
    }

    pub fn scalar(&self) -> Option<&Scalar> {
        match self {
            Object::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    /// It and all that is in it, each with its depth.
    fn parts(&self) -> impl Iterator<Item = (usize, &Object)> {
        let mut pending = vec![(0, self)];
        std::iter::from_fn(move || {
            let (depth, part) = pending.pop()?;
            match part {
                Object::List { items, .. } | Object::Path(items) => {
                    pending.extend(items.iter().map(|it| (depth + 1, it)))
                }
                Object::Map(entries) => pending.extend(
                    entries.iter().flat_map(|(key, it)| [(depth + 1, key), (depth + 1, it)]),
                ),
                _ => {}
            }
            Some((depth, part))
        })
    }

    pub fn holds_element(&self) -> bool {
        self.parts().any(|(_, part)| matches!(part, Object::Element(_) | Object::Property(..)))
    }
}

impl<'a> From<Vec<Traverser<'a>>> for Stream<'a> {
    fn from(traversers: Vec<Traverser<'a>>) -> Stream<'a> {
        Stream { traversers, candidates: None }
    }
}

impl Traverser<'_> {
    /// With no past.
    pub fn new(object: Object) -> Self {
        Traverser { object, path: Vec::new(), labels: Vec::new(), has_open_past: false, rank: 0 }
    }

    pub fn has_past_of(&self, other: &Self) -> bool {
        !other.has_open_past && (&self.path, &self.labels) == (&other.path, &other.labels)
    }
}

impl<'a> Stream<'a> {
    pub fn of(object: Object) -> Stream<'a> {
        vec![Traverser::new(object)].into()
    }

    /// Whether its objects can come in no other order.
    pub fn is_ordered(&self) -> bool {
        let pairs = || self.traversers.iter().tuple_windows();
        self.candidates.is_none() && pairs().all(|(a, b)| a.rank != b.rank || a.object == b.object)
    }

    /// A range may cut through a tie, which makes no difference once all in each tie are the same.
    pub fn drop_like_candidates(&mut self) {
        let are_alike = |all: &mut Vec<Traverser>| {
            all.iter().tuple_windows().all(|(a, b)| a.rank != b.rank || a.object == b.object)
        };
        if self.candidates.take_if(are_alike).is_some() {
            for traverser in &mut self.traversers {
                traverser.has_open_past = true;
            }
        }
    }

    pub fn forget_order(&mut self) {
        self.traversers.iter_mut().for_each(|each| each.rank = 0);
    }

    /// An engine may put a barrier between any two steps, and that gathers equal objects.
    pub fn allow_for_bulking(&mut self) {
        if self.traversers.last().is_some_and(|last| last.rank > 0) {
            let mut seen = BTreeSet::new();
            if !self.traversers.iter().map(|each| &each.object).dedup().all(|it| seen.insert(it)) {
                self.forget_order();
            }
        }
    }
}

impl<'a> Machine<'a> {
    /// The traverser, one step on.
    pub(super) fn moved(
        &mut self,
        from: &Traverser<'a>,
        object: Object,
    ) -> Evaluated<Traverser<'a>> {
        let mut size = 1;
        if matches!(object, Object::List { .. } | Object::Path(_) | Object::Map(_)) {
            size = object.parts().take(LARGEST_OBJECT).count();
            if size == LARGEST_OBJECT || object.parts().any(|(depth, _)| depth > DEEPEST_OBJECT) {
                return Err(EvalError::Budget);
            }
        }
        self.spend(size + from.path.len() / 8)?;
        let mut path = from.path.clone();
        path.extend(self.tracks_paths.then(|| object.clone()));
        Ok(Traverser { object, path, labels: from.labels.clone(), ..*from })
    }

    pub(super) fn element(&self, object: &Object) -> Evaluated<(Id, &Element)> {
        let id = match object {
            Object::Element(id) => id,
            Object::Property(..) => return unsupported("a property as an element"),
            _ => return fails("a step is handed no element"),
        };
        let element = self.store.graph.elements.get(id);
        Ok((*id, element.ok_or(EvalError::Unsupported("reading a dropped element"))?))
    }

    /// As a connector gives it.
    pub(super) fn value(&mut self, object: &Object) -> Evaluated<Value> {
        Ok(match object {
            Object::Scalar(Scalar::Decimal(_)) => {
                return Err(EvalError::Unsupported("a BigDecimal as a result"));
            }
            Object::Scalar(scalar) => scalar.into(),
            Object::Id(id) => {
                self.leave_open("it returns ids, which each engine gives out as it likes");
                Value::Integer(*id)
            }
            Object::Element(_) => {
                let (id, element) = self.element(object)?;
                element.value(id, self.dialect.bare_elements)
            }
            Object::Property(_, key, value) => {
                let entries = [("key", key.as_str().into()), ("value", value.into())];
                Value::map(entries.map(|(name, value)| (name.to_string(), value)))
            }
            Object::List { items, is_ordered } => {
                self.open.tolerance.list_order |= !is_ordered;
                Value::List(items.iter().map(|item| self.value(item)).collect::<Evaluated<_>>()?)
            }
            Object::Path(items) => {
                let are_bare = self.dialect.bare_elements || !self.dialect.full_paths;
                let item = |item: &Object| match item {
                    Object::Element(_) => self.element(item).map(|(id, it)| it.value(id, are_bare)),
                    _ if item.holds_element() => {
                        Err(EvalError::Unsupported("this path as a result"))
                    }
                    _ => self.value(item),
                };
                Value::List(items.iter().map(item).collect::<Evaluated<_>>()?)
            }
            Object::Map(entries) => {
                let entry =
                    |(key, value): &(Object, Object)| Ok((self.value(key)?, self.value(value)?));
                map_of(entries.iter().map(entry).collect::<Evaluated<Vec<_>>>()?)
            }
        })
    }
}
