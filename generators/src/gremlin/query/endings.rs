//! The last steps of a traversal: what it shows of its elements, in which order, and how many.

use gdbfuzz_graph::KEY;
use gdbfuzz_gremlin::Feature;
use gdbfuzz_gremlin::ast::*;

use super::{Effect, Flow, Grower, Piece};

#[derive(Clone, Copy)]
enum Last {
    Count,
    Order,
    Range,
    Dedup,
    Values,
    Label,
    Reduction,
    GroupCount,
    Path,
    Select,
    Project,
    Filter,
}

fn by_key(name: &str) -> Getter {
    Getter::Key(Key::Name(name.into()))
}

impl Grower<'_> {
    pub(super) fn end(&mut self) {
        for _ in 0..self.random.pick(&[0, 1, 1, 2, 2, 3]) {
            if !self.steps.last().is_some_and(Step::reduces) {
                self.add(Effect::Any, Self::ending);
            }
        }
    }

    fn ending(&mut self) -> Option<Piece> {
        let flow = self.flow.clone();
        let (elements, values) =
            (matches!(flow, Flow::Elements(_)), matches!(flow, Flow::Values(_)));
        let (elements, values) = (u32::from(elements), u32::from(values));
        let choices = [
            (self.weight(Feature::Count, 4), Last::Count),
            (self.weight(Feature::Order, 4 * (elements + values)), Last::Order),
            (self.weight(Feature::Range, 3), Last::Range),
            (self.weight(Feature::Dedup, 3 * (elements + values)), Last::Dedup),
            (self.weight(Feature::Values, 4 * elements), Last::Values),
            (self.weight(Feature::Values, elements), Last::Label),
            (self.weight(Feature::Reductions, 4 * elements + 8 * values), Last::Reduction),
            (self.weight(Feature::Reductions, elements + values), Last::GroupCount),
            (self.weight(Feature::Path, 4 * elements), Last::Path),
            (6 * u32::from(!self.labels.is_empty()), Last::Select),
            (self.weight(Feature::Project, 3 * elements), Last::Project),
            (self.weight(Feature::Is, 4 * values), Last::Filter),
        ];
        let other = |step: Step| (vec![step], Flow::Other);
        Some(match self.random.weighted(&choices)? {
            Last::Count => other(Plain::Count.into()),
            Last::Order if elements > 0 => {
                let is_total = self.random.percent(60);
                let mut steps = vec![self.order(is_total)];
                let has_range = self.schema.has(Feature::Range) && self.random.percent(50);
                steps.extend(has_range.then(|| self.range()));
                (steps, flow)
            }
            Last::Order => {
                let by = self
                    .random
                    .percent(50)
                    .then_some(By { getter: Getter::Itself, descending: true });
                (vec![Step::Modulated(Modulated::Order, Vec::new(), Vec::from_iter(by))], flow)
            }
            Last::Range => (vec![self.range()], flow),
            Last::Dedup => {
                let by = (elements > 0 && self.random.percent(30)).then(|| self.getter());
                (vec![Modulated::Dedup.by(by)], flow)
            }
            Last::Values if self.random.percent(15) => {
                let keys = self.random.some(&self.schema.keys, 2).into_iter().map(|key| key.name);
                other(Step::Values(keys.collect()))
            }
            Last::Values => self.values()?,
            Last::Label => other(Plain::Label.into()),
            Last::Reduction => self.reduction()?,
            Last::GroupCount => {
                other(Modulated::GroupCount.by((elements > 0).then(|| self.getter())))
            }
            Last::Path => other(Modulated::Path.by([self.identifier()])),
            Last::Select => {
                let names = self.random.some(&self.labels, 2).into_iter().map(|(name, _)| name);
                other(Step::Modulated(
                    Modulated::Select,
                    names.collect(),
                    vec![self.identifier().into()],
                ))
            }
            Last::Project => {
                let modulators = vec![by_key(KEY).into(), self.getter().into()];
                other(Step::Modulated(
                    Modulated::Project,
                    vec!["c0".into(), "c1".into()],
                    modulators,
                ))
            }
            Last::Filter => self.filtering()?,
        })
    }

    fn reduction(&mut self) -> Option<Piece> {
        let (mut steps, flow) = match self.flow {
            Flow::Elements(_) => self.values()?,
            _ => (Vec::new(), self.flow.clone()),
        };
        let adds = u32::from(matches!(flow, Flow::Values(key) if key.of.is_number()));
        let reductions = [
            (2, Plain::Min),
            (2, Plain::Max),
            (2, Plain::Fold),
            (3 * adds, Plain::Sum),
            (2 * adds, Plain::Mean),
        ];
        steps.push(self.random.weighted(&reductions)?.into());
        Some((steps, Flow::Other))
    }

    fn identifier(&mut self) -> Getter {
        if self.random.percent(75) {
            by_key(KEY)
        } else {
            by_key(&self.schema.key(self.random).name)
        }
    }

    /// One value of an element, or none.
    fn getter(&mut self) -> Getter {
        let key = self.schema.key(self.random);
        let counts = self.schema.has(Feature::Count);
        match (self.random.count(0, 9), self.flow.clone()) {
            (0, _) => Getter::Key(Key::Label),
            (1, _) if self.schema.has(Feature::Values) => {
                Getter::Traversal(vec![Step::Values(vec![key.name.clone()])])
            }
            (2 | 3, Flow::Elements(entity)) if counts && let Some((hop, _)) = self.hop(entity) => {
                Getter::Traversal([hop, vec![Plain::Count.into()]].concat())
            }
            _ => by_key(&key.name),
        }
    }

    /// An order of elements. A total one ends with their numbers.
    pub(super) fn order(&mut self, is_total: bool) -> Step {
        let count =
            if is_total { self.random.pick(&[0, 1, 1]) } else { self.random.pick(&[1, 1, 2]) };
        let keys =
            self.random.some(&self.schema.keys, count).into_iter().map(|key| by_key(&key.name));
        let mut getters: Vec<Getter> = keys.collect();
        if self.random.percent(15) {
            getters.insert(0, Getter::Key(Key::Label));
        }
        getters.extend(is_total.then(|| by_key(KEY)));
        let modulators =
            getters.into_iter().map(|getter| By { getter, descending: self.random.percent(40) });
        Step::Modulated(Modulated::Order, Vec::new(), modulators.collect())
    }

    pub(super) fn range(&mut self) -> Step {
        let (low, length) =
            (self.random.pick(&[1, 1, 2]), self.random.pick(&[0, 1, 1, 2, 2, 3, 20]));
        match self.random.count(0, 9) {
            0 => Step::Tail(length),
            1 | 2 => Step::Range(low, None),
            3..=5 => Step::Range(low, Some(low + length)),
            _ => Step::Range(0, Some(length)),
        }
    }
}
