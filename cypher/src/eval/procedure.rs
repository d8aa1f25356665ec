//! Calls of procedures, and those among them that only list what the graph has.

use std::borrow::Cow;
use std::collections::BTreeSet;

use gdbfuzz_graph::Entity;

use super::val::{Doubt, Entries, Val};
use super::{Eval, Row, Run, unsupported};
use crate::Job;
use crate::ast::{Expr, Invocation};

/// A value for each of a procedure's columns.
pub(super) type Record = Vec<Val>;

pub(super) const OWN_SCORE: Doubt = Doubt::Choice("a score is the engine's own");

impl<'q> Run<'q> {
    pub(super) fn invoke(
        &mut self,
        call: &'q Invocation,
        filter: Option<&'q Expr>,
        rows: Vec<Row<'q>>,
    ) -> Eval<Vec<Row<'q>>> {
        if !self.dialect.procedures.contains(call.procedure.name) {
            return unsupported(format!("{} in this dialect", call.procedure.name));
        } else if matches!(self.graph, Cow::Owned(_)) || !self.watches.is_empty() {
            self.undetermined("a procedure may not see what its own statement writes");
        }
        let mut output = Vec::new();
        for mut row in rows {
            let arguments = self.eval_all(&call.arguments, &mut row)?;
            if !arguments.iter().all(Val::is_certain) {
                self.undetermined("an open value is given to a procedure");
            }
            self.spend(self.graph.nodes.len() + self.graph.relationships.len())?;
            for record in self.records(call, &arguments)? {
                let mut next = row.clone();
                for (column, variable) in &call.yields {
                    let at = call.procedure.column(column).map_or(0, |(at, _)| at);
                    next.push((variable, record[at].clone()));
                }
                if self.passes(filter, &mut next)? {
                    self.push_row(&mut output, next)?;
                }
            }
        }
        Ok(output)
    }

    fn records(&mut self, call: &Invocation, arguments: &[Val]) -> Eval<Vec<Record>> {
        match (call.procedure.job, arguments) {
            (Job::TextSearch(..), [_, Val::Str(word)]) => self.search_text(call, word),
            (Job::VectorSearch(_, lookup), [.., Val::Int(count @ 1..), vector]) => {
                self.search_vectors(call, lookup, *count as usize, vector)
            }
            (Job::LightestPaths { has_target }, [Val::Map(settings)]) => {
                self.lightest_paths(settings, has_target)
            }
            (Job::Reach, [Val::Node(start), Val::Int(depth @ 1..), kind]) => {
                self.reach(*start, *depth, &names(Some(kind))?)
            }
            (Job::Scores, [Val::Map(settings)]) => {
                only_settings(settings, &["nodeLabels", "relationshipTypes"])?;
                self.scores(names(settings.get("nodeLabels"))?, settings.get("relationshipTypes"))
            }
            (Job::Ranks, [label, kind]) => self.scores(names(Some(label))?, Some(kind)),
            (Job::Names(entity), []) => {
                let names = self.names_in_use(entity);
                if self.indexes.iter().any(|it| it.entity == entity && !names.contains(&it.label)) {
                    self.undetermined("an engine may list a name that only an index has");
                }
                Ok(names.into_iter().map(|it| vec![it.into()]).collect())
            }
            _ => unsupported(format!("{} of these arguments", call.procedure.name)),
        }
    }

    fn names_in_use(&self, entity: Entity) -> BTreeSet<String> {
        match entity {
            Entity::Node => self.graph.nodes.values().flat_map(|it| it.labels.clone()).collect(),
            _ => self.graph.relationships.values().map(|it| it.kind.clone()).collect(),
        }
    }

    /// Each node with one of the labels comes once.
    fn scores(&mut self, labels: Names, types: Option<&Val>) -> Eval<Vec<Record>> {
        // An engine may reject a name that it has never stored.
        for (entity, named) in [(Entity::Node, &labels), (Entity::Relationship, &names(types)?)] {
            if !named.iter().all(|named| named.is_subset(&self.names_in_use(entity))) {
                return unsupported("an algorithm on a label or type that nothing has");
            }
        }
        let nodes = self.graph.nodes.values();
        let nodes = nodes.filter(|node| labels.iter().all(|it| !it.is_disjoint(&node.labels)));
        Ok(nodes.map(|node| vec![Val::Node(node.id), Val::Int(0).doubted(OWN_SCORE)]).collect())
    }
}

/// Some labels or types, or `None` for all.
pub(super) type Names = Option<BTreeSet<String>>;

pub(super) fn names(given: Option<&Val>) -> Eval<Names> {
    let items = match given {
        None | Some(Val::Null) => return Ok(None),
        Some(Val::List(items, _)) if !items.is_empty() => &items[..],
        Some(one) => std::slice::from_ref(one),
    };
    let name = |item: &Val| match item {
        Val::Str(name) => Ok(name.to_string()),
        _ => unsupported("these names as a procedure's argument"),
    };
    items.iter().map(name).collect::<Eval<_>>().map(Some)
}

pub(super) fn only_settings(settings: &Entries, known: &[&str]) -> Eval<()> {
    match settings.iter().find(|(key, value)| !known.contains(&key.as_str()) || value.is_null()) {
        Some((key, _)) => unsupported(format!("this setting {key:?} of a procedure")),
        None => Ok(()),
    }
}
