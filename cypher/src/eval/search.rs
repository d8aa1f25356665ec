//! Full-text and vector searches, by a scan of the elements that their index covers.

use gdbfuzz_graph::{Entity, Index, IndexKind, Properties, Value};
use itertools::Itertools;

use super::procedure::{OWN_SCORE, Record};
use super::val::Val;
use super::{Eval, Run, unsupported};
use crate::ast::*;
use crate::{Job, Lookup};

/// The short words that an English analyser may leave out of its index.
const STOP_WORDS: &str = "a an and are at be but by for if in it no not of on or the to";
/// An analyser may cut up a longer word.
const LONGEST_WORD: usize = 200;
/// Every vector index of a dialect has so many dimensions, and measures the Euclidean distance.
pub const DIMENSIONS: usize = 2;
/// An engine works out scores in single precision.
const SCORE_DIGITS: u8 = 5;
const NO_INDEX: &str = "a search without its index";

impl<'q> Run<'q> {
    /// An engine may fail without one, even in a subquery that no row comes to.
    pub(super) fn find_searched_indexes(&self, query: &Query) -> Eval<()> {
        let lacks_its_index = |part: Part| matches!(part, Part::Clause(Clause::Procedure { call, .. }) if self.find_index(call).is_err());
        if query.any(lacks_its_index) { unsupported(NO_INDEX) } else { Ok(()) }
    }

    /// The indexes that a search reads.
    fn find_index(&self, call: &Invocation) -> Eval<Vec<&'q Index>> {
        let (kind, entity, lookup) = match call.procedure.job {
            Job::TextSearch(entity, lookup) => (IndexKind::FullText, entity, lookup),
            Job::VectorSearch(entity, lookup) => (IndexKind::Vector, entity, lookup),
            _ => return Ok(Vec::new()),
        };
        let is_named = |index: &Index| {
            let names = match (lookup, kind) {
                (Lookup::ByName, _) => Vec::from_iter(&index.name),
                (Lookup::ByLabel, IndexKind::Vector) => vec![&index.label, &index.keys[0]],
                (Lookup::ByLabel, _) => vec![&index.label],
            };
            let rest = if kind == IndexKind::Vector { 2 } else { 1 };
            let given = &call.arguments[..call.arguments.len().saturating_sub(rest)];
            names.into_iter().map(|name| Expr::of(name.as_str())).eq(given.iter().cloned())
        };
        let fitting = self.indexes.iter().filter(|it| (it.kind, it.entity) == (kind, entity));
        let found = fitting.filter(|index| is_named(index)).collect_vec();
        if found.is_empty() { unsupported(NO_INDEX) } else { Ok(found) }
    }

    /// Each element of the indexes' label, with the values that they hold of it.
    fn covered(&self, indexes: &[&Index]) -> Vec<(Val, Vec<Value>)> {
        let values = |properties: &Properties| {
            let keys = indexes.iter().flat_map(|index| &index.keys);
            keys.filter_map(|key| properties.get(key).cloned()).collect()
        };
        let Index { entity, label, .. } = indexes[0];
        if *entity == Entity::Node {
            let nodes = self.graph.nodes.values().filter(|node| node.labels.contains(label));
            return nodes.map(|node| (Val::Node(node.id), values(&node.properties))).collect();
        }
        let links = self.graph.relationships.values().filter(|link| link.kind == *label);
        links.map(|link| (Val::Rel(link.id), values(&link.properties))).collect()
    }

    pub(super) fn search_text(&mut self, call: &Invocation, word: &str) -> Eval<Vec<Record>> {
        let is_plain = (1..=3).contains(&word.len())
            && word.bytes().all(|letter| letter.is_ascii_lowercase())
            && !word.ends_with('s')
            && !STOP_WORDS.split(' ').contains(&word);
        if !is_plain {
            return unsupported("a search for anything but one short word that has no stem");
        }
        let mut records = Vec::new();
        for (element, values) in self.covered(&self.find_index(call)?) {
            let verdicts = values.iter().map(|value| has_word(value, word)).collect_vec();
            if verdicts.contains(&Some(true)) {
                records.push(vec![element, Val::Float(1.0).doubted(OWN_SCORE)]);
            } else if verdicts.contains(&None) {
                self.undetermined("analysers differ on the words of a text");
            }
        }
        Ok(records)
    }

    /// The nearest elements, of which an engine may miss any.
    pub(super) fn search_vectors(
        &mut self,
        call: &Invocation,
        lookup: Lookup,
        count: usize,
        sought: &Val,
    ) -> Eval<Vec<Record>> {
        let Some(sought) = coordinates(&self.exported(sought)?, lookup) else {
            return unsupported("a search for this vector");
        };
        let mut near = Vec::new();
        for (element, values) in self.covered(&self.find_index(call)?) {
            match values.first().map(|value| coordinates(value, lookup)) {
                Some(Some(own)) => {
                    let squares = own.iter().zip(&sought).map(|(a, b)| (a - b).powi(2));
                    near.push((element, squares.sum::<f64>()));
                }
                Some(None) => self.undetermined("an engine may or may not index such a vector"),
                None => {}
            }
        }
        self.shuffle(&mut near);
        near.sort_by(|left, right| left.1.total_cmp(&right.1));
        self.open.tolerance.float_digits = Some(SCORE_DIGITS);
        let score = |squared: f64| match lookup {
            Lookup::ByName => 1.0 / (1.0 + squared),
            Lookup::ByLabel => squared.sqrt(),
        };
        let nearest = near.into_iter().take(count);
        Ok(nearest.map(|(element, squared)| vec![element, Val::Float(score(squared))]).collect())
    }
}

/// `None` where analysers differ: on lists, on punctuation, and on endings that they may take off.
fn has_word(value: &Value, word: &str) -> Option<bool> {
    let text = match value {
        Value::String(text) => text.to_lowercase(),
        Value::List(items) => {
            return items.iter().all(|it| has_word(it, word) == Some(false)).then_some(false);
        }
        _ => return Some(false),
    };
    // An analyser may drop a character that it does not take for a separator.
    if !text.replace(|it: char| it != ' ' && !it.is_ascii_alphanumeric(), "").contains(word) {
        return Some(false);
    }
    let is_plain =
        |it: &str| it.len() <= LONGEST_WORD && it.bytes().all(|it| it.is_ascii_alphanumeric());
    let may_be_ending = |rest: &str| rest.contains(['a', 'e', 'i', 'o', 'u', 'y', 's']);
    if !text.split(' ').all(is_plain) {
        None
    } else if text.split(' ').contains(&word) {
        Some(true)
    } else if text.split(' ').filter_map(|it| it.strip_prefix(word)).any(may_be_ending) {
        None
    } else {
        Some(false)
    }
}

/// An engine that finds its index by name keeps a vector as a list.
fn coordinates(value: &Value, lookup: Lookup) -> Option<Vec<f64>> {
    let all: Vec<f64> = match (value, lookup) {
        (Value::List(items), Lookup::ByName) => {
            items.iter().map(|item| Val::from(item).float()).collect::<Option<_>>()?
        }
        (Value::Vector(items), Lookup::ByLabel) => items.iter().map(|it| f64::from(*it)).collect(),
        _ => return None,
    };
    (all.len() == DIMENSIONS && all.iter().all(|it| it.abs() < 1e6)).then_some(all)
}
