//! The queries that a run is given to mutate.

use std::collections::BTreeSet;

use gdbfuzz_graph::Value;

use crate::text::stable_hash;

#[derive(Debug, Default)]
pub struct Corpus {
    entries: Vec<CorpusEntry>,
    digest: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CorpusEntry {
    /// As the printer writes it, with the values of its parameters in their places.
    pub query: String,
    /// Those of the query, and of the data and the indexes that it ran on.
    pub features: BTreeSet<String>,
    /// Some of the properties in that data.
    pub values: Vec<(String, Value)>,
}

impl Corpus {
    /// The order of the entries makes no difference.
    pub fn new(mut entries: Vec<CorpusEntry>) -> Corpus {
        entries.sort();
        entries.dedup_by(|later, earlier| later.query == earlier.query);
        let mut digest = 0;
        for CorpusEntry { query, features, values } in &entries {
            let values = Vec::from_iter(values.iter().map(|(key, value)| format!("{key}={value}")));
            digest = stable_hash(&format!("{digest} {query} {features:?} {values:?}"));
        }
        Corpus { entries, digest }
    }

    pub fn entries(&self) -> &[CorpusEntry] {
        &self.entries
    }

    /// What stands for it in an iteration's header, unless it is empty.
    pub fn digest(&self) -> Option<String> {
        (!self.entries.is_empty()).then(|| format!("{:016x}", self.digest))
    }
}
