use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Value;

/// The integer property that identifies each generated element. Engines reuse their own ids.
pub const KEY: &str = "k";

pub type Id = i64;
pub type Properties = BTreeMap<String, Value>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Node {
    pub id: Id,
    pub labels: BTreeSet<String>,
    pub properties: Properties,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Relationship {
    pub id: Id,
    pub kind: String,
    pub start: Id,
    pub end: Id,
    pub properties: Properties,
}

/// There is one more node than there are relationships.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Path {
    pub nodes: Vec<Arc<Node>>,
    pub relationships: Vec<Arc<Relationship>>,
}

impl Node {
    pub(crate) fn content(&self) -> impl Ord {
        (&self.labels, &self.properties)
    }
}

impl Relationship {
    pub(crate) fn content(&self) -> impl Ord {
        (&self.kind, &self.properties)
    }
}

impl Path {
    /// Each relationship, whether it points along the path, and the node that it leads to.
    pub fn hops(&self) -> impl Iterator<Item = (&Relationship, bool, &Node)> {
        self.relationships.iter().zip(self.nodes.windows(2)).map(|(relationship, ends)| {
            (&**relationship, relationship.start == ends[0].id, &*ends[1])
        })
    }

    pub(crate) fn content(&self) -> impl Ord {
        let hops = self.hops().map(|(via, forward, to)| (via.content(), forward, to.content()));
        (self.nodes.first().map(|node| node.content()), hops.collect::<Vec<_>>())
    }
}

/// A property graph. Elements are shared, so a copy is cheap; change one with `Arc::make_mut`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Graph {
    pub nodes: BTreeMap<Id, Arc<Node>>,
    pub relationships: BTreeMap<Id, Arc<Relationship>>,
    next_id: Id,
}

impl Graph {
    pub fn add_node(&mut self, labels: BTreeSet<String>, properties: Properties) -> Arc<Node> {
        let node = Arc::new(Node { id: self.fresh_id(), labels, properties });
        self.nodes.insert(node.id, node.clone());
        node
    }

    pub fn add_relationship(
        &mut self,
        start: Id,
        kind: String,
        end: Id,
        properties: Properties,
    ) -> Arc<Relationship> {
        let id = self.fresh_id();
        let relationship = Arc::new(Relationship { id, kind, start, end, properties });
        self.relationships.insert(id, relationship.clone());
        relationship
    }

    /// Removes a node with its relationships.
    pub fn detach_delete(&mut self, node: Id) {
        self.nodes.remove(&node);
        self.relationships.retain(|_, each| each.start != node && each.end != node);
    }

    fn fresh_id(&mut self) -> Id {
        self.next_id += 1;
        self.next_id
    }
}
