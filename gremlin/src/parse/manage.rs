//! The calls of JanusGraph's management API that make labels, keys and indexes.

use std::collections::BTreeMap;

use super::term::{Member, Term};
use super::{Parsed, outside};
use crate::ast::{Cardinality, Change, EdgeOrder, Entity, Index, IndexId, Multiplicity};

/// An open management transaction.
pub struct Management {
    variable: String,
    changes: Vec<Change>,
    /// The label, key or index that each variable holds.
    named: BTreeMap<String, IndexId>,
}

impl Management {
    pub fn new(variable: String) -> Management {
        Management { variable, changes: Vec::new(), named: BTreeMap::new() }
    }

    /// Takes one statement, and gives the changes that count if it ends the transaction.
    pub fn take(&mut self, variable: Option<String>, term: &Term) -> Parsed<Option<Vec<Change>>> {
        match term.members() {
            [first, last] if first.name == self.variable && last.name == "commit" => {
                Ok(Some(std::mem::take(&mut self.changes)))
            }
            [first, last] if first.name == self.variable && last.name == "rollback" => {
                Ok(Some(Vec::new()))
            }
            _ => {
                let name = self.id_of(term)?;
                self.named.extend(variable.map(|variable| (variable, name)));
                Ok(None)
            }
        }
    }

    fn name_of(&mut self, term: &Term) -> Parsed<String> {
        Ok(self.id_of(term)?.name)
    }

    /// The label, key or index that the term makes or gets.
    fn id_of(&mut self, term: &Term) -> Parsed<IndexId> {
        if let Some(name) = term.variable().and_then(|variable| self.named.get(variable)) {
            return Ok(name.clone());
        }
        let (first, rest) = match term.members() {
            [receiver, first, rest @ ..] if receiver.name == self.variable => (first, rest),
            _ => return outside("other work inside a management transaction"),
        };
        let (method, [subject, others @ ..]) = first.call() else { return first.unknown() };
        let mut id = match subject.text() {
            Some(name) => IndexId { name: name.into(), edge_label: None },
            None => self.id_of(subject)?,
        };
        let name = id.name.clone();
        let calls: Vec<_> = rest.iter().map(Member::call).collect();
        let change = match (method, others, calls.as_slice()) {
            ("getPropertyKey" | "getVertexLabel" | "getEdgeLabel" | "getGraphIndex", [], []) => {
                return Ok(id);
            }
            ("getRelationType", [], []) => return Ok(id),
            ("getRelationIndex", [index], []) if let Some(index) = index.text() => {
                return Ok(IndexId { name: index.into(), edge_label: Some(name) });
            }
            ("makeVertexLabel", [], [("make", [])]) => Some(Change::VertexLabel(name.clone())),
            ("makeEdgeLabel", [], [("make", [])]) => {
                Some(Change::EdgeLabel(name.clone(), Multiplicity::Multi))
            }
            ("makeEdgeLabel", [], [("multiplicity", [count]), ("make", [])]) => {
                symbol(count).map(|multiplicity| Change::EdgeLabel(name.clone(), multiplicity))
            }
            ("makePropertyKey", [], [("dataType", [class]), ("make", [])]) => {
                symbol(class).map(|of| Change::Key(name.clone(), of, Cardinality::Single))
            }
            (
                "makePropertyKey",
                [],
                [("dataType", [class]), ("cardinality", [count]), ("make", [])]
                | [("cardinality", [count]), ("dataType", [class]), ("make", [])],
            ) => symbol(class).zip(symbol(count)).map(|it| Change::Key(name.clone(), it.0, it.1)),
            ("buildEdgeIndex", _, []) => self.edge_index(&name, others)?.map(Change::Index),
            ("updateIndex", [action], [] | [("get", [])]) => {
                symbol(action).map(|action| Change::Update(id.clone(), action))
            }
            ("buildIndex", [class], _) => self.index(&name, class, rest)?.map(Change::Index),
            _ => None,
        };
        let Some(change) = change else { return first.unknown() };
        if let Change::Index(index) = &change {
            id = index.id();
        }
        self.changes.push(change);
        Ok(id)
    }

    /// The terms are its name, its direction, perhaps its order, and its keys.
    fn edge_index(&mut self, label: &str, terms: &[Term]) -> Parsed<Option<Index>> {
        let [name, direction, rest @ ..] = terms else { return Ok(None) };
        let (Some(name), Some(direction)) = (name.text(), symbol(direction)) else {
            return Ok(None);
        };
        let (descending, keys) = match rest.first().and_then(Term::symbol) {
            Some("desc" | "decr") => (true, &rest[1..]),
            Some("asc" | "incr") => (false, &rest[1..]),
            _ => (false, rest),
        };
        let keys = keys.iter().map(|key| self.name_of(key)).collect::<Parsed<_>>()?;
        Ok(Some(Index::vertex_centric(name, label, keys, EdgeOrder { direction, descending })))
    }

    fn index(&mut self, name: &str, class: &Term, members: &[Member]) -> Parsed<Option<Index>> {
        let entity = match class.symbol() {
            Some("Vertex") => Entity::Node,
            Some("Edge") => Entity::Relationship,
            _ => return Ok(None),
        };
        let mut index = Index::composite(name, entity, []);
        let Some((last, members)) = members.split_last() else { return Ok(None) };
        for member in members {
            match member.call() {
                ("addKey", [key]) => index.keys.push((self.name_of(key)?, None)),
                ("addKey", [key, parameter]) => match parameter.members() {
                    [.., mapping, last] if last.name == "asParameter" => {
                        let Ok(mapping) = mapping.name.parse() else { return member.unknown() };
                        index.keys.push((self.name_of(key)?, Some(mapping)));
                    }
                    _ => return member.unknown(),
                },
                ("indexOnly", [label]) => index.only = Some(self.name_of(label)?),
                ("unique", []) => index.unique = true,
                _ => return member.unknown(),
            }
        }
        match last.call() {
            ("buildCompositeIndex", []) => {}
            ("buildMixedIndex", [backend]) if backend.text().is_some() => {
                index.backend = backend.text().map(String::from)
            }
            _ => return last.unknown(),
        }
        Ok(Some(index))
    }
}

fn symbol<T: std::str::FromStr>(term: &Term) -> Option<T> {
    term.symbol()?.parse().ok()
}
