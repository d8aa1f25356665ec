//! The steps that take one traverser at a time.

use itertools::Itertools;

use super::object::{Object, Stream, Traverser};
use super::{EvalError, Evaluated, Machine, fails, unsupported};
use crate::ast::*;

impl<'a> Machine<'a> {
    pub(super) fn traverse(
        &mut self,
        steps: &'a [Step],
        stream: Stream<'a>,
    ) -> Evaluated<Stream<'a>> {
        steps.iter().try_fold(stream, |stream, step| self.step(step, stream))
    }

    /// What a traversal inside a step makes of one traverser.
    pub(super) fn child(
        &mut self,
        steps: &'a [Step],
        from: &Traverser<'a>,
    ) -> Evaluated<Stream<'a>> {
        self.traverse(steps, vec![Traverser { rank: 0, ..from.clone() }].into())
    }

    pub(super) fn passes(&mut self, test: &'a [Step], from: &Traverser<'a>) -> Evaluated<bool> {
        Ok(!self.child(test, from)?.traversers.is_empty())
    }

    pub(super) fn step(&mut self, step: &'a Step, mut stream: Stream<'a>) -> Evaluated<Stream<'a>> {
        self.spend(1 + stream.traversers.len())?;
        stream.allow_for_bulking();
        let candidates = match stream.candidates.take() {
            Some(candidates) => self.carried(step, candidates)?,
            None => None,
        };
        let mut stream = match step {
            _ if step.is_collective() => self.collective(step, stream)?,
            Step::Repeat(repeat) => self.repeat(repeat, stream)?,
            Step::Nested(nested, children) if !nested.is_filter() => {
                self.branch(*nested, children, stream)?
            }
            _ => self.each(step, stream.traversers)?.into(),
        };
        stream.candidates = stream.candidates.or(candidates);
        stream.drop_like_candidates();
        if stream.traversers.len() > self.options.rows {
            Err(EvalError::Budget)
        } else {
            Ok(stream)
        }
    }

    /// After a range that could have picked others, only their number is fixed. That holds on
    /// through a step that makes one of each.
    fn carried(
        &mut self,
        step: &'a Step,
        candidates: Vec<Traverser<'a>>,
    ) -> Evaluated<Option<Vec<Traverser<'a>>>> {
        let gives_at_most_one = match step {
            Step::Plain(Plain::Count) => return Ok(None),
            Step::Values(keys) => {
                matches!(&keys[..], [key] if !self.store.schema.takes_several(key))
            }
            Step::Plain(plain) => matches!(plain, Plain::Id | Plain::Label),
            other => matches!(other, Step::ValueMap(_) | Step::Constant(_) | Step::As(_)),
        };
        if gives_at_most_one {
            let count = candidates.len();
            let mapped = self.each(step, candidates)?;
            if mapped.len() == count {
                return Ok(Some(mapped));
            }
        }
        self.leave_open("it goes on from a range or a dedup that could have kept others");
        Ok(None)
    }

    fn each(
        &mut self,
        step: &'a Step,
        traversers: Vec<Traverser<'a>>,
    ) -> Evaluated<Vec<Traverser<'a>>> {
        let (mut next, mut keeps_order) = (Vec::new(), !step.moves());
        for mut traverser in traversers {
            if traverser.has_open_past && step.reads_path() {
                self.leave_open("it reads the past of a traverser that stands for several");
            }
            match step {
                Step::As(name) => {
                    traverser.labels.push((name, traverser.object.clone()));
                    next.push(traverser);
                }
                Step::Plain(Plain::Identity | Plain::Barrier) => next.push(traverser),
                _ if step.is_filter() => {
                    next.extend(self.keeps(step, &traverser)?.then_some(traverser))
                }
                _ => {
                    let objects = self.objects(step, &traverser)?;
                    keeps_order &= objects.len() <= 1;
                    for object in objects {
                        next.push(self.moved(&traverser, object)?);
                    }
                }
            }
        }
        Ok(if keeps_order { next } else { self.in_any_order(next).traversers })
    }

    pub(super) fn in_any_order(&mut self, traversers: Vec<Traverser<'a>>) -> Stream<'a> {
        let mut stream = Stream::from(traversers);
        stream.forget_order();
        self.shuffle(&mut stream.traversers);
        stream
    }

    fn keeps(&mut self, step: &'a Step, traverser: &Traverser<'a>) -> Evaluated<bool> {
        let object = &traverser.object;
        Ok(match step {
            Step::Has(key, test) => self.has(key, test, object)?,
            Step::HasKey(key) => self.element(object)?.1.properties.get(key).is_some(),
            Step::HasNot(key) => self.element(object)?.1.properties.get(key).is_none(),
            Step::Is(test) => self.test(test, object, None)?,
            Step::WhereLabels(name, test, key) => {
                let subject = name.as_ref().map_or(Some(object), |name| labelled(traverser, name));
                let subject =
                    subject.ok_or(EvalError::Unsupported("where() of a missing label"))?;
                match key {
                    Some(key) => self.test_by_key(test, subject, key, traverser)?,
                    None => self.test(test, subject, Some(traverser))?,
                }
            }
            Step::Nested(Nested::Where, children)
                if any_step(&children[0], |step| matches!(step, Step::As(_))) =>
            {
                return unsupported("as() inside where()");
            }
            Step::Nested(nested, children) => {
                // An engine may ask them in any order, so all are asked.
                let passes = children.iter().map(|child| self.passes(child, traverser));
                let passes = passes.collect::<Evaluated<Vec<_>>>()?;
                match nested {
                    Nested::Or => passes.contains(&true),
                    Nested::Not => passes == [false],
                    _ => !passes.contains(&false),
                }
            }
            _ => {
                let is_simple = self.distinct(traverser.path.iter()) == traverser.path.len();
                is_simple == (*step == Plain::SimplePath.into())
            }
        })
    }

    pub(super) fn read(&self, key: &Key, object: &Object) -> Evaluated<Option<Object>> {
        Ok(match (key, object) {
            (Key::Value, Object::Property(.., value)) => Some(value.clone().into()),
            (Key::Value, _) => return unsupported("the value of what is no property"),
            (Key::Id, _) => Some(Object::Id(self.element(object)?.0)),
            (Key::Label, _) => Some(Object::text(&self.element(object)?.1.label)),
            (Key::Name(name), _) => {
                self.element(object)?.1.properties.get(name).cloned().map(Object::from)
            }
        })
    }

    /// The objects that a step takes a traverser to.
    fn objects(&mut self, step: &'a Step, from: &Traverser<'a>) -> Evaluated<Vec<Object>> {
        let object = &from.object;
        if let Step::Hop(_, names)
        | Step::Values(names)
        | Step::Properties(names)
        | Step::ValueMap(names) = step
            && !names.iter().all_unique()
        {
            self.leave_open("a step names a label or a key twice");
        }
        Ok(match step {
            Step::Scan(entity, ids) => self.scan(*entity, ids)?,
            Step::Inject(values) if *object == START => {
                values.iter().cloned().map(Object::from).collect()
            }
            Step::Hop(hop, labels) => self.hop(*hop, labels, object)?,
            Step::Values(keys) | Step::Properties(keys) => {
                let (id, element) = self.element(object)?;
                let all = element.properties.iter();
                let named = all.filter(|(key, _)| keys.is_empty() || keys.contains(key));
                match step {
                    Step::Values(_) => named.map(|(_, value)| value.clone().into()).collect(),
                    _ => named.cloned().map(|(key, it)| Object::Property(id, key, it)).collect(),
                }
            }
            Step::Constant(value) => vec![value.clone().into()],
            Step::Plain(Plain::Id) => Vec::from_iter(self.read(&Key::Id, object)?),
            Step::Plain(Plain::Label) => Vec::from_iter(self.read(&Key::Label, object)?),
            Step::Plain(Plain::Value) => Vec::from_iter(self.read(&Key::Value, object)?),
            Step::Plain(Plain::Key) => match object {
                Object::Property(_, key, _) => vec![Object::text(key)],
                _ => return unsupported("the key of what is no property"),
            },
            Step::ValueMap(keys) => vec![self.value_map(keys, object)?],
            Step::Plain(Plain::Unfold) => match object {
                Object::List { items, .. } | Object::Path(items) => items.to_vec(),
                Object::Map(_) => return unsupported("unfolding a map"),
                other => vec![other.clone()],
            },
            Step::Plain(end) if step.moves() => self.ends(*end, from)?,
            Step::Modulated(modulated, names, modulators) => {
                Vec::from_iter(self.gather(*modulated, names, modulators, from)?)
            }
            _ => return unsupported("a write or an inject() inside a traversal"),
        })
    }

    fn scan(&mut self, entity: Entity, ids: &[Operand]) -> Evaluated<Vec<Object>> {
        self.spend(self.store.graph.elements.len() / 4)?;
        if ids.is_empty() {
            return Ok(self.store.graph.of(entity).map(|(id, _)| Object::Element(id)).collect());
        }
        let ids = self.operands(ids)?;
        if ids.is_empty() {
            self.leave_open("an empty list of ids may mean none or all");
        }
        let mut found = Vec::new();
        for id in ids {
            let (Object::Id(id) | Object::Element(id)) = id else {
                return unsupported("an engine's own ids");
            };
            match self.store.graph.elements.get(&id) {
                Some(element) if element.entity() == entity => found.push(Object::Element(id)),
                Some(_) => return unsupported("the id of a vertex for an edge, or the reverse"),
                None => {}
            }
        }
        Ok(found)
    }

    fn hop(&mut self, hop: Hop, labels: &[String], from: &Object) -> Evaluated<Vec<Object>> {
        self.spend(self.store.graph.elements.len() / 8)?;
        let (vertex, element) = self.element(from)?;
        if element.ends.is_some() {
            return fails("a step for vertices is handed an edge");
        }
        let (goes_out, goes_in) =
            (!matches!(hop, Hop::In | Hop::InE), !matches!(hop, Hop::Out | Hop::OutE));
        let mut found = Vec::new();
        for (id, edge) in &self.store.graph.elements {
            let Some((start, end)) = edge.ends else { continue };
            // A loop is met once in each direction.
            for (is_wanted, near, far) in [(goes_out, start, end), (goes_in, end, start)] {
                if is_wanted
                    && near == vertex
                    && (labels.is_empty() || labels.contains(&edge.label))
                {
                    found.push(Object::Element(if hop.gives_edges() { *id } else { far }));
                }
            }
        }
        Ok(found)
    }

    fn ends(&self, end: Plain, from: &Traverser) -> Evaluated<Vec<Object>> {
        let Some((out, into)) = self.element(&from.object)?.1.ends else {
            return fails("a step for edges is handed a vertex");
        };
        let (out, into) = (Object::Element(out), Object::Element(into));
        Ok(match (end, from.path.iter().nth_back(1)) {
            (Plain::OutV, _) => vec![out],
            (Plain::InV, _) => vec![into],
            (Plain::BothV, _) => vec![out, into],
            (_, Some(near)) if *near == out => vec![into],
            (_, Some(near)) if *near == into => vec![out],
            _ => return unsupported("otherV() of an edge that was not reached from its end"),
        })
    }

    /// A vertex has a list under each key.
    fn value_map(&self, keys: &[String], object: &Object) -> Evaluated<Object> {
        let element = self.element(object)?.1;
        let is_named = |key: &str| keys.is_empty() || keys.iter().any(|it| it == key);
        let named = element.properties.by_key().filter(|(key, _)| is_named(key));
        let entries = named.map(|(key, values)| {
            let value = match element.entity() {
                Entity::Node => Object::list(values.into_iter().cloned().map(Object::from), false),
                Entity::Relationship => values[0].clone().into(),
            };
            (Object::text(key), value)
        });
        Ok(Object::Map(entries.collect()))
    }

    /// `path`, `select` and `project`. Their modulators take turns.
    fn gather(
        &mut self,
        modulated: Modulated,
        names: &[String],
        modulators: &'a [By],
        from: &Traverser<'a>,
    ) -> Evaluated<Option<Object>> {
        let objects: Option<Vec<Object>> = match modulated {
            Modulated::Path => Some(from.path.clone()),
            Modulated::Select => names.iter().map(|name| labelled(from, name).cloned()).collect(),
            _ => Some(vec![from.object.clone(); names.len()]),
        };
        let Some(objects) = objects else { return Ok(None) };
        if !names.iter().all_unique() {
            return unsupported("a name that select() or project() has twice");
        }
        let (mut values, mut turns) = (Vec::new(), modulators.iter().cycle());
        for object in objects {
            let is_projection = modulated == Modulated::Project;
            let alone = if is_projection { from.clone() } else { Traverser::new(object) };
            let by = turns.next();
            if let Some(Getter::Traversal(steps)) = by.map(|by| &by.getter)
                && !is_projection
                && any_step(steps, Step::reads_path)
            {
                return unsupported("reading the path in a by() of path() or select()");
            }
            values.push(self.by(by, &alone)?);
        }
        let keys = names.iter().map(|name| Object::text(name));
        let is_whole = !values.contains(&None);
        let entries = keys.zip(values.clone()).filter_map(|(key, value)| Some((key, value?)));
        Ok(match modulated {
            // project() leaves out the key, where the others drop the traverser.
            Modulated::Project => Some(Object::Map(entries.collect())),
            _ if !is_whole => None,
            Modulated::Path => Some(Object::Path(values.into_iter().flatten().collect())),
            _ if names.len() == 1 => values.pop().flatten(),
            _ => Some(Object::Map(entries.collect())),
        })
    }

    pub(super) fn by(
        &mut self,
        by: Option<&'a By>,
        from: &Traverser<'a>,
    ) -> Evaluated<Option<Object>> {
        let value = match by.map(|by| &by.getter) {
            None | Some(Getter::Itself) => Some(from.object.clone()),
            Some(Getter::Key(_)) if !matches!(from.object, Object::Element(_)) => {
                return unsupported("by() a key of what is no element");
            }
            Some(Getter::Key(key)) => self.read(key, &from.object)?,
            Some(Getter::Traversal(steps)) => self.first(steps, from)?,
        };
        if value.is_none() && !self.dialect.by_drops_missing {
            self.leave_open("by() finds no value");
        }
        Ok(value)
    }

    pub(super) fn first(
        &mut self,
        steps: &'a [Step],
        from: &Traverser<'a>,
    ) -> Evaluated<Option<Object>> {
        let all = self.child(steps, from)?;
        let was_open = all.candidates.is_some();
        let mut first = self.range(all, 0, 1);
        if was_open || first.candidates.is_some() {
            self.leave_open("it takes the first of several values in no order");
        }
        Ok(first.traversers.pop().map(|first| first.object))
    }
}

/// What the first step of a traversal is handed. No script can make it.
pub(super) const START: Object = Object::Id(0);

/// A map's own keys come before the labels of steps, and a later step before an earlier one.
pub(super) fn labelled<'t>(traverser: &'t Traverser, name: &str) -> Option<&'t Object> {
    if let Object::Map(entries) = &traverser.object
        && let Some((_, value)) = entries.iter().find(|(key, _)| *key == Object::text(name))
    {
        return Some(value);
    }
    traverser.labels.iter().rfind(|(label, _)| *label == name).map(|(_, object)| object)
}
