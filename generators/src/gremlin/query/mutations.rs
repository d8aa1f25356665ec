//! Traversals that are made from those of a corpus. A parent's steps are taken over one by one, in
//! this iteration's labels, keys and values, with new steps between them.

use std::collections::BTreeMap;

use gdbfuzz_graph::KEY;
use gdbfuzz_gremlin::ast::*;
use gdbfuzz_gremlin::features_of;

use super::{Effect, Flow, Grower};
use crate::Parent;
use crate::gremlin::W;

impl Grower<'_> {
    pub(super) fn mutant(&mut self, [parent, mate]: &[Parent<Script>; 2]) -> Option<()> {
        let steps = self.fitted(&parent.query, "x")?;
        let (start, rest) = steps.split_first()?;
        self.take_over(start)?;
        let splice_at = self.random.chance(W::Splice).then(|| self.random.count(0, rest.len()));
        for at in 0..=rest.len() {
            if splice_at == Some(at) {
                let steps = self.fitted(&mate.query, "y").unwrap_or_default();
                for step in steps.iter().skip(1) {
                    self.take_over(step);
                }
            }
            if matches!(self.flow, Flow::Elements(_)) && self.random.chance(W::MutateAfterStep) {
                match self.random.chance(W::FilterRatherThanMove) {
                    true => self.add(Effect::Splits, Self::filtering),
                    false => self.add(Effect::Any, Self::moving),
                };
            }
            if let Some(step) = rest.get(at) {
                self.take_over(step);
            }
        }
        if !self.random.chance(W::KeepParentsEnd) {
            self.end();
        }
        Some(())
    }

    /// Appends the step, unless it cannot take what flows into it or loses every traverser.
    fn take_over(&mut self, step: &Step) -> Option<()> {
        let steps = [&self.steps[..], std::slice::from_ref(step)].concat();
        let flow = match kind_after(&steps)? {
            Kind::Element(entity) => Flow::Elements(entity),
            Kind::Value | Kind::Unknown => Flow::Other,
        };
        if !features_of(&Script::of(steps)).is_subset(&self.dialect.features) {
            return None;
        }
        self.add(Effect::Any, |_| Some((vec![step.clone()], flow.clone())))
    }

    /// The steps that give the script's answer. The names of their steps begin with `stem`.
    fn fitted(&mut self, script: &Script, stem: &str) -> Option<Traversal> {
        let mut script = Script::of(script.answer()?.steps.clone());
        let (mut edge_labels, mut types) = (Vec::new(), BTreeMap::new());
        script.each_step(|step| match step {
            Step::Hop(_, labels) => edge_labels.extend(labels.clone()),
            Step::Has(Key::Name(key), _) => {
                let key = key.clone();
                types.extend(
                    step.scalars_mut().first().and_then(|it| it.type_of()).map(|of| (key, of)),
                );
            }
            // The ids were those of another graph.
            Step::Scan(_, ids) => ids.clear(),
            _ => {}
        });
        let scans_edges =
            matches!(script.answer()?.steps.first()?, Step::Scan(Entity::Relationship, _));
        let (schema, mut names) = (self.schema, Vec::<(Name, String, String)>::new());
        script.each_name(|kind, name| {
            let known = names.iter().find(|it| (it.0, &it.1) == (kind, &*name));
            let new = match (known, kind) {
                (Some(known), _) => known.2.clone(),
                (_, Name::Label) if scans_edges || edge_labels.contains(name) => {
                    schema.label(self.random, Entity::Relationship)
                }
                (_, Name::Label) => schema.label(self.random, Entity::Node),
                (_, Name::Key) if name != KEY => {
                    let fitting = Vec::from_iter(
                        schema.keys.iter().filter(|it| Some(&it.of) == types.get(name)),
                    );
                    let key = self.random.choose(&fitting).copied();
                    key.unwrap_or_else(|| schema.key(self.random)).name.clone()
                }
                (_, Name::Step) => format!("{stem}_{}", names.len()),
                _ => name.clone(),
            };
            names.push((kind, std::mem::replace(name, new.clone()), new));
        });
        script.each_step(|step| self.fit_operands(step));
        Some(script.answer()?.steps.clone()).filter(|steps| !any_step(steps, Step::writes))
    }

    /// An operand must be of its key's type, and should be a value that the graphs hold.
    fn fit_operands(&mut self, step: &mut Step) {
        let Step::Has(Key::Name(name), _) = step else { return };
        let Some(key) = self.schema.keys.iter().find(|key| key.name == *name) else { return };
        for operand in step.scalars_mut() {
            if !key.pool.contains(operand) || self.random.chance(W::RedrawOperand) {
                *operand = self.random.pick(&key.pool);
            }
        }
    }
}
