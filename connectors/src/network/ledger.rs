//! What gdbfuzz has put into a database since it was last empty, to tell that from anything else.

use std::collections::{BTreeSet, HashSet};
use std::fmt;
use std::sync::LazyLock;

use gdbfuzz_graph::Parameters;
use itertools::Itertools;
use regex::{Captures, Regex};

/// An inventory has the names on this many nodes and this many relationships.
pub(crate) const SAMPLE: i64 = 100_000;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Size {
    pub nodes: i64,
    pub relationships: i64,
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let count = |count, noun| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
        write!(f, "{} and {}", count(self.nodes, "node"), count(self.relationships, "relationship"))
    }
}

#[derive(Clone, Default)]
pub(crate) struct Inventory {
    pub size: Size,
    /// The labels, types and keys in use.
    pub names: BTreeSet<String>,
    /// What a message calls each index, constraint or the like, and what tells it from the others.
    pub schema: Vec<(String, String)>,
    pub mark: Option<String>,
}

impl Inventory {
    /// `None` if the database is empty.
    pub fn describe(&self) -> Option<String> {
        let data = (self.size.nodes > 0).then_some("data");
        let kinds = self.schema.iter().map(|(kind, _)| kind.as_str()).dedup();
        Some(data.into_iter().chain(kinds).join(" and ")).filter(|text| !text.is_empty())
    }
}

#[derive(Default)]
pub(super) struct Ledger {
    /// Every word of every write, and the names that the server was seen to make.
    words: HashSet<String>,
    /// `None` from a write until the next count.
    pub size: Option<Size>,
    mark: Option<String>,
    pub is_marked: bool,
    /// Whether a write may have made names that are not among the words.
    pub may_lack_names: bool,
    /// Whether it took over more than an inventory shows, so that any name may turn up.
    is_sampled: bool,
}

impl Ledger {
    pub fn starting_with(inventory: Inventory) -> Ledger {
        let mut ledger = Ledger { mark: inventory.mark.clone(), ..Ledger::default() };
        ledger.adopt(inventory);
        ledger
    }

    pub fn adopt(&mut self, Inventory { size, names, schema, .. }: Inventory) {
        self.words.extend(names.into_iter().chain(schema.into_iter().map(|(_, name)| name)));
        self.is_sampled |= size.nodes.max(size.relationships) >= SAMPLE;
        (self.size, self.may_lack_names) = (Some(size), false);
    }

    pub fn set_mark(&mut self, mark: Option<String>) {
        (self.mark, self.is_marked) = (mark, true);
    }

    /// Call it before the write is sent, since one that gets no answer may have been made.
    pub fn enter(&mut self, text: &str, parameters: &Parameters, invents_names: bool) {
        let values = parameters.values().map(ToString::to_string);
        for text in values.chain([text.to_string()]) {
            self.words.extend(words(&text).chain(words(&unescaped(&text))).map(String::from));
        }
        self.size = None;
        self.may_lack_names |= invents_names;
    }

    /// Describes what the database holds, if that is not what gdbfuzz put there.
    pub fn compare(&mut self, found: Inventory) -> Option<String> {
        let Some(what) = found.describe() else {
            // A server may come back empty, and with another store.
            (self.size, self.mark, self.is_marked) = (None, None, false);
            return None;
        };
        let is_unknown = |name: &&String| {
            !self.words.contains(*name) && !words(name).all(|word| self.words.contains(word))
        };
        if let Some(name) = found.names.iter().find(is_unknown).filter(|_| !self.is_sampled) {
            return Some(format!("data with the name {name:?}"));
        }
        let unknown = found.schema.iter().find(|(_, name)| is_unknown(&name));
        if let Some((kind, _)) = unknown.filter(|_| !self.may_lack_names) {
            return Some(kind.clone());
        }
        if self.words.is_empty() && self.size.is_none() {
            return Some(what);
        }
        if let Some(size) = self.size.filter(|size| *size != found.size && found.size.nodes > 0) {
            return Some(format!("{} in place of {size}", found.size));
        }
        (self.mark.is_some() && self.mark != found.mark).then(|| format!("{what} in another store"))
    }
}

/// A case may say that a statement only reads, though it writes.
pub(super) fn may_write(text: &str) -> bool {
    static VERBS: LazyLock<Regex> = LazyLock::new(|| {
        let cypher = r"(?i:\b(CREATE|INSERT|MERGE|SET|REMOVE|DELETE|DROP|COMMIT)\b|\bCALL\s+[\w`])";
        let gremlin = r"\b(add(V|E|Vertex|Edge)|merge[VE]|property|openManagement|io)\b";
        Regex::new(&format!("{cypher}|{gremlin}")).expect("a fixed pattern")
    });
    VERBS.is_match(text)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|each: char| !each.is_alphanumeric() && each != '_').filter(|word| !word.is_empty())
}

/// An escape stands for its character, or else parts two words.
fn unescaped(text: &str) -> String {
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\\u([0-9a-fA-F]{4})|\\.").expect("a fixed pattern"));
    let character = |escape: &Captures| {
        let code = escape.get(1).and_then(|digits| u32::from_str_radix(digits.as_str(), 16).ok());
        code.and_then(char::from_u32).unwrap_or(' ').to_string()
    };
    ESCAPE.replace_all(text, character).into_owned()
}

#[cfg(test)]
mod tests {
    use gdbfuzz_graph::Value;

    use super::*;

    fn holding(nodes: i64, names: &[&str]) -> Inventory {
        let (size, names) =
            (Size { nodes, relationships: 0 }, names.iter().map(|it| it.to_string()));
        Inventory { size, names: names.collect(), schema: Vec::new(), mark: Some("one".into()) }
    }

    #[test]
    fn data_is_ours_only_if_its_names_its_size_and_its_store_are() {
        let mut ledger = Ledger::default();
        assert_eq!(ledger.compare(holding(1, &[])).unwrap(), "data");
        ledger.set_mark(Some("one".into()));
        let row = Parameters::from([("row".into(), Value::map([("p".to_string(), Value::Null)]))]);
        ledger.enter(r"CREATE (n:`caf\u00e9 au lait`) SET n = $row", &row, false);
        assert_eq!(ledger.compare(holding(7, &["café au lait", "p"])), None);
        assert!(ledger.compare(holding(1, &["p", "顧客"])).unwrap().contains("顧客"));
        let moved = Inventory { mark: Some("two".into()), ..holding(1, &["p"]) };
        assert_eq!(ledger.compare(moved).unwrap(), "data in another store");
        ledger.size = Some(Size { nodes: 1, relationships: 0 });
        assert_eq!(ledger.compare(holding(1, &["p"])), None);
        assert!(ledger.compare(holding(2, &["p"])).unwrap().starts_with("2 nodes"));
        assert_eq!(ledger.compare(holding(0, &[])), None);
    }
}
