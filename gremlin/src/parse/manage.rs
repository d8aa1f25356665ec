//! The calls of JanusGraph's management API that make labels, keys and indexes.

use std::collections::BTreeMap;

use super::term::{Member, Term};
use super::{Parsed, outside};
use crate::ast::{Change, Entity, Index};

/// An open management transaction.
pub struct Management {
    variable: String,
    changes: Vec<Change>,
    /// The label, key or index that each variable holds.
    named: BTreeMap<String, String>,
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
                let name = self.name_of(term)?;
                self.named.extend(variable.map(|variable| (variable, name)));
                Ok(None)
            }
        }
    }

    /// The name of the label, key or index that the term makes or gets.
    fn name_of(&mut self, term: &Term) -> Parsed<String> {
        if let Some(name) = term.variable().and_then(|variable| self.named.get(variable)) {
            return Ok(name.clone());
        }
        let (first, rest) = match term.members() {
            [receiver, first, rest @ ..] if receiver.name == self.variable => (first, rest),
            _ => return outside("other work inside a management transaction"),
        };
        let (method, [subject, others @ ..]) = first.call() else { return first.unknown() };
        let name = match subject.text() {
            Some(name) => name.to_string(),
            None => self.name_of(subject)?,
        };
        // A single value and any number of edges are the defaults.
        let is_default = |member: &&Member| matches!(member.call(), ("cardinality" | "multiplicity", [it]) if matches!(it.symbol(), Some("SINGLE" | "MULTI")));
        let calls: Vec<_> =
            rest.iter().filter(|member| !is_default(member)).map(Member::call).collect();
        let change = match (method, others, calls.as_slice()) {
            ("getPropertyKey" | "getVertexLabel" | "getEdgeLabel" | "getGraphIndex", [], []) => {
                return Ok(name);
            }
            ("makeVertexLabel", [], [("make", [])]) => {
                Some(Change::Label(Entity::Node, name.clone()))
            }
            ("makeEdgeLabel", [], [("make", [])]) => {
                Some(Change::Label(Entity::Relationship, name.clone()))
            }
            ("makePropertyKey", [], [("dataType", [class]), ("make", [])]) => {
                symbol(class).map(|of| Change::Key(name.clone(), of))
            }
            ("updateIndex", [action], [] | [("get", [])]) => {
                symbol(action).map(|action| Change::Update(name.clone(), action))
            }
            ("buildIndex", [class], _) => self.index(&name, class, rest)?.map(Change::Index),
            _ => None,
        };
        let Some(change) = change else { return first.unknown() };
        self.changes.push(change);
        Ok(name)
    }

    fn index(&mut self, name: &str, class: &Term, members: &[Member]) -> Parsed<Option<Index>> {
        let entity = match class.symbol() {
            Some("Vertex") => Entity::Node,
            Some("Edge") => Entity::Relationship,
            _ => return Ok(None),
        };
        let (name, keys) = (name.into(), Vec::new());
        let mut index = Index { name, entity, keys, only: None, backend: None, unique: false };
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
