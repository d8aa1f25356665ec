//! The properties of one element. A key of a vertex may have several values.

use crate::Scalar;
use crate::ast::Cardinality;

/// They are kept sorted, since no engine promises an order among the values of a key.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Properties(Vec<(String, Scalar)>);

impl Properties {
    pub fn iter(&self) -> impl Iterator<Item = &(String, Scalar)> + Clone {
        self.0.iter()
    }

    /// Each key once, with all its values.
    pub fn by_key(&self) -> impl Iterator<Item = (&str, Vec<&Scalar>)> {
        let groups = self.0.chunk_by(|left, right| left.0 == right.0);
        groups.map(|group| (group[0].0.as_str(), group.iter().map(|(_, value)| value).collect()))
    }

    pub fn all(&self, key: &str) -> impl Iterator<Item = &Scalar> {
        self.0.iter().filter(move |(own, _)| own == key).map(|(_, value)| value)
    }

    /// The least of the key's values.
    pub fn get(&self, key: &str) -> Option<&Scalar> {
        self.all(key).next()
    }

    pub fn write(&mut self, cardinality: Cardinality, key: &str, value: Scalar) {
        match cardinality {
            Cardinality::Single => self.remove(key),
            Cardinality::Set => self.remove_one(key, &value),
            Cardinality::List => {}
        }
        let entry = (key.to_string(), value);
        self.0.insert(self.0.partition_point(|other| *other < entry), entry);
    }

    pub fn remove(&mut self, key: &str) {
        self.0.retain(|(own, _)| own != key);
    }

    pub fn remove_one(&mut self, key: &str, value: &Scalar) {
        if let Some(at) = self.0.iter().position(|entry| entry.0 == key && entry.1 == *value) {
            self.0.remove(at);
        }
    }
}
