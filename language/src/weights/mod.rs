//! The numbers that decide how often a generator does each thing.
//!
//! A weight is a chance in a hundred, or a share of a choice among several alternatives. A
//! share counts against those of its choice that are possible at that place.
//!
//! Each table of weights is an enum that [`weights!`](crate::weights!) declares with its defaults.

mod table;

use std::any::TypeId;
use std::collections::BTreeMap;

use itertools::Itertools;

/// Shares have the same limit as chances, so that the generators can multiply them freely.
const MAX_WEIGHT: u32 = 100;

/// The name of a weight in one table.
pub trait Weight: Copy + 'static {
    const TABLE: &'static [WeightEntry];

    fn index(self) -> usize;
}

pub struct WeightEntry {
    pub name: &'static str,
    pub default: u32,
    /// The choice that this is a share of. A chance has none.
    pub choice: Option<&'static str>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum WeightError {
    #[error("there is no weight called {0}")]
    Unknown(String),
    #[error("the weight {0} has no value")]
    Missing(&'static str),
    #[error("the weight {name} must be from 0 to {MAX_WEIGHT}, not {value}")]
    OutOfRange { name: &'static str, value: u32 },
    #[error("every weight of the choice \"{0}\" is zero")]
    EmptyChoice(&'static str),
}

/// A valid value for every weight of every table.
#[derive(Clone, Debug, Default)]
pub struct Weights {
    /// The tables that were given other values than their defaults.
    tuned: BTreeMap<TypeId, Vec<u32>>,
}

impl Weights {
    pub fn get<W: Weight>(&self, weight: W) -> u32 {
        self.at::<W>(weight.index())
    }

    /// The values of one table, by name.
    pub fn table<W: Weight>(&self) -> BTreeMap<&'static str, u32> {
        W::TABLE.iter().enumerate().map(|(index, it)| (it.name, self.at::<W>(index))).collect()
    }

    pub fn set<W: Weight>(&mut self, weight: W, value: u32) -> Result<(), WeightError> {
        let mut table = self.table::<W>();
        table.insert(W::TABLE[weight.index()].name, value);
        self.set_table::<W>(&table)
    }

    /// Replaces all the values of one table. After an error nothing has changed.
    pub fn set_table<W: Weight>(&mut self, table: &BTreeMap<&str, u32>) -> Result<(), WeightError> {
        if let Some(name) = table.keys().find(|name| W::TABLE.iter().all(|it| it.name != **name)) {
            return Err(WeightError::Unknown(name.to_string()));
        }
        let mut values = Vec::new();
        for &WeightEntry { name, .. } in W::TABLE {
            let value = *table.get(name).ok_or(WeightError::Missing(name))?;
            if value > MAX_WEIGHT {
                return Err(WeightError::OutOfRange { name, value });
            }
            values.push(value);
        }
        for choice in W::TABLE.iter().filter_map(|it| it.choice).dedup() {
            if W::TABLE.iter().all(|it| it.choice != Some(choice) || table[it.name] == 0) {
                return Err(WeightError::EmptyChoice(choice));
            }
        }
        self.tuned.insert(TypeId::of::<W>(), values);
        Ok(())
    }

    fn at<W: Weight>(&self, index: usize) -> u32 {
        match self.tuned.get(&TypeId::of::<W>()) {
            Some(values) => values[index],
            None => W::TABLE[index].default,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::WeightError::*;
    use super::Weights;
    use Weather::*;

    crate::weights! {
        enum Weather;
        chances { Rain = 30, }
        choice "wind" { West = 3, East = 0, }
    }

    crate::weights! {
        enum Traffic;
        chances { Jam = 5, }
    }

    #[test]
    fn setting_a_weight_leaves_the_others_at_their_defaults() {
        let mut weights = Weights::default();
        weights.set(Rain, 100).unwrap();
        assert_eq!([Rain, West, East].map(|it| weights.get(it)), [100, 3, 0]);
        assert_eq!(weights.get(Traffic::Jam), 5);
    }

    #[test]
    fn a_mistake_is_named_and_changes_nothing() {
        let mut weights = Weights::default();
        assert_eq!(weights.set(Rain, 101), Err(OutOfRange { name: "Rain", value: 101 }));
        assert_eq!(weights.set(West, 0), Err(EmptyChoice("wind")));
        let mut table = weights.table::<Weather>();
        table.remove("Rain");
        assert_eq!(weights.set_table::<Weather>(&table), Err(Missing("Rain")));
        table.insert("Snow", 1);
        assert_eq!(weights.set_table::<Weather>(&table), Err(Unknown("Snow".into())));
        assert_eq!(weights.table::<Weather>(), Weights::default().table::<Weather>());
    }
}
