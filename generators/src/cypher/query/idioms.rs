//! Runs of clauses that applications write, and that chance would seldom put together.

use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Departure, Feature, Type};
use gdbfuzz_graph::{Graph, Id, KEY};

use super::{Builder, Variable};
use crate::cypher::bindings::OTHER;
use crate::cypher::{Meaning, W};

impl Builder<'_> {
    /// `UNWIND $rows AS row MERGE ...`, of nodes or of relationships between nodes that are there.
    pub(super) fn upsert(&mut self) -> Option<Vec<Clause>> {
        let key = self.key().filter(|key| key.name != KEY)?.name;
        let list = self.drawn(Meaning::Batch(vec![key.clone()]));
        let row = self.declare(Type::MAP);
        let mut clauses = vec![Clause::Unwind { list, variable: row.clone() }];
        let field = |name: &str| Expr::variable(&row).property(name);
        let (pattern, target) = if self.maybe(Feature::Hop, W::UpsertsRelationship) {
            let ends = [KEY, OTHER].map(|name| self.keyed_node(field(name)));
            let [start, end] = [0, 1].map(|at| NodePattern {
                variable: ends[at].variable.clone(),
                ..NodePattern::default()
            });
            clauses.extend(ends.map(|node| Clause::matching([Pattern::of(node)], None)));
            let (variable, types) =
                (self.declare(Type::RELATIONSHIP), self.random.pick(&self.schema.types));
            let link = RelationshipPattern {
                variable: Some(variable.clone()),
                types: Some(LabelExpr::Name(types)),
                ..Default::default()
            };
            (Pattern::of(start).then(link, end), variable)
        } else {
            let node = self.keyed_node(field(KEY));
            (Pattern::of(node.clone()), node.variable?)
        };
        let set = |key: &str, value| SetItem::Property {
            target: Expr::variable(&target),
            key: key.into(),
            value,
        };
        let copy = set(&key, field(&key));
        let (mut on_create, mut on_match, mut afterwards) = (Vec::new(), Vec::new(), None);
        if self.dialect.has(Feature::Arithmetic) && self.random.chance(W::UpsertCounts) {
            on_create.push(set("i", Expr::of(1)));
            on_match.push(set(
                "i",
                Expr::variable(&target).property("i").binary(BinaryOp::Add, Expr::of(1)),
            ));
        } else {
            match self.random.count(1, 4) {
                1 => on_create.push(copy),
                2 => (on_create, on_match) = (vec![copy.clone()], vec![copy]),
                3 if !self.has_tables() => {
                    afterwards = Some(SetItem::Update {
                        variable: target.clone(),
                        value: Expr::variable(&row),
                    })
                }
                _ => afterwards = Some(copy),
            }
        }
        clauses.push(Clause::Merge { pattern, on_create, on_match });
        clauses.extend(afterwards.map(|item| Clause::Set(vec![item])));
        self.answer(&Query::of(clauses.clone())).map(|_| clauses)
    }

    fn keyed_node(&mut self, key: Expr) -> NodePattern {
        let labels = Some(LabelExpr::Name(self.random.pick(&self.schema.labels)));
        let properties = Some(Expr::Map(vec![(KEY.into(), key)]));
        NodePattern { labels, properties, ..NodePattern::named(&self.declare(Type::NODE)) }
    }

    /// Now and then collects some elements and unwinds them, for later clauses to use again.
    pub(super) fn maybe_collect_and_unwind(&mut self, clauses: &mut Vec<Clause>) {
        let has_parts = self.on(Feature::With) && self.on(Feature::Unwind);
        if !has_parts || !self.maybe(Feature::Aggregation, W::CollectAndUnwind) {
            return;
        }
        let Some(element) = self.variable_where(Variable::is_element) else { return };
        if self.grow(clauses, |it, _| Some(it.collecting(&element))) {
            let list = self.scope[0].expr();
            self.grow(clauses, |it, _| {
                Some(Clause::Unwind { list: list.clone(), variable: it.declare(element.of) })
            });
        }
    }

    /// A WITH that leaves one list in scope.
    pub(super) fn collecting(&mut self, element: &Variable) -> Clause {
        let distinct = self.maybe(Feature::Distinct, W::AggregateDistinct);
        let all = Expr::Call { name: "collect".into(), distinct, arguments: vec![element.expr()] };
        self.scope.clear();
        let projection = Projection::of([all.aliased(&self.declare(element.of.list()))]);
        Clause::With { projection, filter: None }
    }

    /// Engines differ on the order of the columns of `*`. So it stands for one variable, or for some
    /// whose order by name is that in which they were declared.
    pub(super) fn return_star(&mut self, mut clauses: Vec<Clause>) -> Option<Query> {
        if self.scope.len() != 1 {
            let items =
                self.scope.iter().zip(0..9).map(|(it, at)| it.expr().aliased(&format!("c{at}")));
            clauses.push(Clause::With { projection: Projection::of(items), filter: None });
        }
        clauses.push(Clause::Return(Projection::star()));
        Some(Query::of(clauses)).filter(|query| self.answer(query).is_some())
    }

    /// Patterns that follow relationships of the sample graph. Each node is named by its key, so that
    /// any plan has few rows on any graph.
    pub(super) fn large_join(&mut self) -> Option<Vec<Clause>> {
        let graph = &self.sample.graph;
        let links = Vec::from_iter(graph.relationships.values());
        let first = self.random.choose(&links)?.start;
        let start = self.node_like(graph, first)?;
        let mut reached = vec![(first, start.variable.clone()?)];
        let (mut matches, mut used) = (vec![vec![Pattern::of(start)]], Vec::new());
        let length = self.random.pick(&[10, 10, 11, 13]);
        // A planner tries every connected part of a pattern, so each fork multiplies its work.
        let fork = self.random.count(1, length);
        for at in 0..length {
            let (from, name) =
                if at == fork { self.random.pick(&reached) } else { reached.last()?.clone() };
            let near = links.iter().filter(|link| link.start == from || link.end == from);
            let link = *self.random.choose(&Vec::from_iter(near))?;
            let (to, direction) = if link.start == from {
                (link.end, Direction::Right)
            } else {
                (link.start, Direction::Left)
            };
            // One MATCH would not use the relationship again.
            if used.contains(&link.id) && !self.dialect.departs(Departure::RelationshipReuse) {
                matches.push(Vec::new());
                used.clear();
            }
            used.push(link.id);
            let hop = RelationshipPattern {
                direction,
                types: Some(LabelExpr::Name(link.kind.clone())),
                properties: Some(Expr::Map(vec![(
                    KEY.into(),
                    Expr::of(link.properties.get(KEY)?.clone()),
                )])),
                ..RelationshipPattern::default()
            };
            let end = self.node_like(graph, to)?;
            reached.push((to, end.variable.clone()?));
            matches.last_mut()?.push(Pattern::of(NodePattern::named(&name)).then(hop, end));
        }
        Some(matches.into_iter().map(|patterns| Clause::matching(patterns, None)).collect())
    }

    fn node_like(&mut self, graph: &Graph, id: Id) -> Option<NodePattern> {
        let node = graph.nodes.get(&id)?;
        let labels = node.labels.first().cloned().map(LabelExpr::Name);
        let properties =
            Some(Expr::Map(vec![(KEY.into(), Expr::of(node.properties.get(KEY)?.clone()))]));
        Some(NodePattern { labels, properties, ..NodePattern::named(&self.declare(Type::NODE)) })
    }
}
