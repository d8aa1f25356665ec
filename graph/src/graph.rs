use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::{Id, Node, Properties, Relationship};

/// The integer property that identifies each generated element. Engines reuse their own ids.
pub const KEY: &str = "k";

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
