//! Steps that go to the properties of an element, and not straight to their values.

use gdbfuzz_gremlin::Feature;
use gdbfuzz_gremlin::ast::*;

use super::{Flow, Grower, Piece, SchemaKey};
use crate::gremlin::W;
use crate::gremlin::predicates::predicate_on;

impl Grower<'_> {
    pub(super) fn showing_properties(&mut self) -> Option<Piece> {
        let key = self.schema.key(self.random);
        let mut steps = vec![Step::Properties(vec![key.name.clone()])];
        if self.random.chance(W::TestOfProperties) {
            steps.push(self.has_property_value(key));
        } else if self.random.chance(W::ValuesOfTwoKeys) {
            steps = vec![Step::Properties(self.key_names())];
        }
        let is_of_one_key = steps[0] == Step::Properties(vec![key.name.clone()]);
        let shown = self.random.among([
            (true, W::PropertyValues, Plain::Value),
            (true, W::PropertyKeys, Plain::Key),
            (self.on(Feature::Count), W::PropertyCount, Plain::Count),
        ])?;
        steps.push(shown.into());
        let gives_values = is_of_one_key && shown == Plain::Value;
        Some((steps, if gives_values { Flow::Values(key.clone()) } else { Flow::Other }))
    }

    pub(super) fn value_map(&mut self) -> Option<Piece> {
        Some((vec![Step::ValueMap(self.key_names())], Flow::Other))
    }

    pub(super) fn filter_by_properties(&mut self) -> Step {
        let key = self.schema.key(self.random);
        let properties = Step::Properties(vec![key.name.clone()]);
        Nested::Where.of([vec![properties, self.has_property_value(key)]])
    }

    fn has_property_value(&mut self, key: &SchemaKey) -> Step {
        Step::Has(Key::Value, predicate_on(self.random, self.schema, key, 1))
    }

    /// With no names, a step takes every key.
    fn key_names(&mut self) -> Vec<String> {
        let count = self.random.count(usize::from(!self.on(Feature::Values)), 2);
        self.random.some(&self.schema.keys, count).into_iter().map(|key| key.name).collect()
    }
}
