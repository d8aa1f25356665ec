//! The last steps of a traversal: what it shows of its elements, in which order, and how many.

use gdbfuzz_graph::KEY;
use gdbfuzz_gremlin::Feature;
use gdbfuzz_gremlin::ast::*;

use super::{Effect, Flow, Grower, Piece};
use crate::gremlin::W;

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
        use Feature::{
            Count, Dedup, Is, Order, Path, Project, Properties, Range, Reductions, Values,
        };
        let flow = self.flow.clone();
        let elements = u32::from(matches!(flow, Flow::Elements(_)));
        let values = u32::from(matches!(flow, Flow::Values(_)));
        let same = |steps: Traversal| Some((steps, flow.clone()));
        let other = |step: Step| Some((vec![step], Flow::Other));
        let reductions = self.share(&[Reductions], W::EndReducingElements) * elements
            + self.share(&[Reductions], W::EndReducingValues) * values;
        self.one_of(&[
            (self.share(&[Count], W::EndWithCount), &|_| other(Plain::Count.into())),
            (self.share(&[Order], W::EndOrderingElements) * elements, &|it| {
                let is_total = it.random.chance(W::TotalOrder);
                let mut steps = vec![it.order(is_total)];
                if it.schema.has(Range) && it.random.chance(W::RangeAfterOrder) {
                    steps.push(it.range());
                }
                same(steps)
            }),
            (self.share(&[Order], W::EndOrderingValues) * values, &|it| {
                let descending = By { getter: Getter::Itself, descending: true };
                let by = it.random.chance(W::ValuesDescending).then_some(descending);
                same(vec![Step::Modulated(Modulated::Order, Vec::new(), Vec::from_iter(by))])
            }),
            (self.share(&[Range], W::EndWithRange), &|it| same(vec![it.range()])),
            (self.share(&[Dedup], W::EndWithDedup) * (elements + values), &|it| {
                let by = (elements > 0 && it.random.chance(W::DedupByValue)).then(|| it.getter());
                same(vec![Modulated::Dedup.by(by)])
            }),
            (self.share(&[Values], W::EndWithValues) * elements, &|it| {
                if !it.random.chance(W::ValuesOfTwoKeys) {
                    return it.values();
                }
                let keys = it.random.some(&it.schema.keys, 2).into_iter().map(|key| key.name);
                other(Step::Values(keys.collect()))
            }),
            (self.share(&[Values], W::EndWithLabel) * elements, &|_| other(Plain::Label.into())),
            (self.share(&[Properties], W::EndWithProperties) * elements, &Self::showing_properties),
            (self.share(&[Properties], W::EndWithValueMap) * elements, &Self::value_map),
            (reductions, &Self::reduction),
            (self.share(&[Reductions], W::EndWithGroupCount) * (elements + values), &|it| {
                other(Modulated::GroupCount.by((elements > 0).then(|| it.getter())))
            }),
            (self.share(&[Feature::Group], W::EndWithGroup) * elements, &Self::grouping),
            (self.share(&[Path], W::EndWithPath) * elements, &|it| {
                other(Modulated::Path.by([it.identifier()]))
            }),
            (self.share(&[], W::EndWithSelect) * u32::from(!self.labels.is_empty()), &|it| {
                let names = it.random.some(&it.labels, 2).into_iter().map(|(name, _)| name);
                let modulators = vec![it.identifier().into()];
                other(Step::Modulated(Modulated::Select, names.collect(), modulators))
            }),
            (self.share(&[Project], W::EndWithProject) * elements, &|it| {
                let names = vec!["c0".into(), "c1".into()];
                let modulators = vec![by_key(KEY).into(), it.getter().into()];
                other(Step::Modulated(Modulated::Project, names, modulators))
            }),
            (self.share(&[Is], W::EndWithFilter) * values, &Self::filtering),
        ])
    }

    fn reduction(&mut self) -> Option<Piece> {
        let (mut steps, flow) = match self.flow {
            Flow::Elements(_) => self.values()?,
            _ => (Vec::new(), self.flow.clone()),
        };
        let adds = matches!(flow, Flow::Values(key) if key.of.is_number());
        let reductions = [
            (true, W::Min, Plain::Min),
            (true, W::Max, Plain::Max),
            (true, W::Fold, Plain::Fold),
            (adds, W::Sum, Plain::Sum),
            (adds, W::Mean, Plain::Mean),
        ];
        steps.push(self.random.among(reductions)?.into());
        Some((steps, Flow::Other))
    }

    fn grouping(&mut self) -> Option<Piece> {
        let value = self.one_of(&[
            (self.share(&[], W::GroupNumbers), &|_| Some(by_key(KEY))),
            (self.share(&[Feature::Count], W::GroupSize), &|_| {
                Some(Getter::Traversal(vec![Plain::Count.into()]))
            }),
            (self.share(&[Feature::Reductions], W::GroupReduction), &|it| {
                Some(Getter::Traversal(it.reduction()?.0))
            }),
        ])?;
        Some((vec![Modulated::Group.by([self.getter(), value])], Flow::Other))
    }

    fn identifier(&mut self) -> Getter {
        if self.random.chance(W::IdentifyByNumber) {
            by_key(KEY)
        } else {
            by_key(&self.random.pick(&self.schema.single_keys()).name)
        }
    }

    /// One value of an element, or none.
    fn getter(&mut self) -> Getter {
        let key = self.random.pick(&self.schema.single_keys());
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
        let keys = self
            .random
            .some(&self.schema.single_keys(), count)
            .into_iter()
            .map(|key| by_key(&key.name));
        let mut getters: Vec<Getter> = keys.collect();
        if self.random.chance(W::OrderByLabel) {
            getters.insert(0, Getter::Key(Key::Label));
        }
        getters.extend(is_total.then(|| by_key(KEY)));
        let modulators = getters
            .into_iter()
            .map(|getter| By { getter, descending: self.random.chance(W::KeyDescending) });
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
