//! Makes a query from a corpus speak of this iteration's labels, keys and values.

use std::collections::{BTreeMap, BTreeSet};

use gdbfuzz_cypher::Type;
use gdbfuzz_cypher::ast::*;
use gdbfuzz_graph::{Entity, KEY, Value};

use super::Builder;
use crate::Parent;
use crate::cypher::{Key, W};

impl Builder<'_> {
    /// Its variables get names that no other part of the query has.
    pub(super) fn fitted(&mut self, parent: &Parent<Query>) -> Option<Query> {
        let mut query = parent.query.clone();
        let (types, keys) = (types_in(&query), self.keys_for(parent)?);
        let mut names = BTreeMap::new();
        rename(&mut query, &mut |kind, name| {
            let new = names.entry((kind, name.clone())).or_insert_with(|| match kind {
                NameKind::Variable => self.fresh(Type::ANY).name,
                NameKind::Label if types.contains(name) => {
                    self.label_for(name, Entity::Relationship)
                }
                NameKind::Label => self.label_for(name, Entity::Node),
                NameKind::Key => keys.get(name).map_or(name.clone(), |key| key.name.clone()),
                NameKind::Parameter => name.clone(),
            });
            name.clone_from(new);
        });
        let keys = Vec::from_iter(keys.into_values());
        query.walk_mut(|part| match part {
            PartMut::Expr(expr) => self.fit_values(expr, &keys),
            // Its index is not there.
            PartMut::Clause(Clause::Match(matching)) => matching.hints.clear(),
            _ => {}
        });
        name_columns(&mut query);
        Some(query)
    }

    fn label_for(&mut self, name: &String, entity: Entity) -> String {
        let own = self.schema.names(entity);
        if own.contains(name) || name == LabelExpr::ABSENT {
            name.clone()
        } else {
            self.random.pick(own)
        }
    }

    /// One of the schema's keys for each key of an element, and of its type if that can be told.
    fn keys_for(&mut self, parent: &Parent<Query>) -> Option<BTreeMap<String, Key>> {
        let mut keys = BTreeMap::<String, Key>::new();
        for (name, example) in keys_in(&parent.query) {
            let stored = parent.values.iter().find(|(key, _)| *key == name).map(|(_, value)| value);
            let of = stored.or(example.as_ref()).map(Type::of_value);
            let free =
                self.schema.keys.iter().filter(|it| keys.values().all(|key| key.name != it.name));
            let fitting = Vec::from_iter(free.filter(|key| of.is_none_or(|of| key.of == of)));
            let key = match self.random.choose(&fitting) {
                _ if name == KEY => continue,
                Some(key) => (*key).clone(),
                None => self.key()?,
            };
            keys.insert(name, key);
        }
        Some(keys)
    }

    /// A constant that a property is compared with should be one that the graphs hold.
    fn fit_values(&mut self, expr: &mut Expr, keys: &[Key]) {
        let key_named = |name: &String| keys.iter().find(|key| key.name == *name);
        let pairs = match expr {
            Expr::Binary(operator, left, right) if is_comparison(*operator) => {
                match (&mut **left, &mut **right) {
                    (Expr::Property(_, name), other) | (other, Expr::Property(_, name)) => {
                        vec![(key_named(name), other)]
                    }
                    _ => Vec::new(),
                }
            }
            Expr::Map(entries) => {
                entries.iter_mut().map(|(it, value)| (key_named(it), value)).collect()
            }
            // Its value was not given.
            Expr::Parameter(name) if !self.parameters.contains_key(name) => {
                let of = self.value_type();
                *expr = self.constant(of);
                return;
            }
            _ => return,
        };
        for (key, constant) in pairs {
            let Some(key) = key else { continue };
            let is_replaced = match &*constant {
                Expr::Literal(Value::Null) => false,
                Expr::Literal(value) if key.pool.contains(value) => {
                    self.random.chance(W::RedrawConstant)
                }
                other => matches!(other, Expr::Literal(_) | Expr::Parameter(_)),
            };
            if is_replaced {
                *constant = self.constant_for(key);
            }
        }
    }
}

fn is_comparison(operator: BinaryOp) -> bool {
    use BinaryOp::*;
    matches!(operator, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual)
}

fn types_in(query: &Query) -> BTreeSet<String> {
    let mut types = BTreeSet::new();
    query.walk(|part| {
        if let Part::Relationship(RelationshipPattern { types: Some(named), .. }) = part {
            let mut test = Expr::HasLabels(Expr::of(1).into(), named.clone());
            rename(&mut test, &mut |_, name| types.extend([name.clone()]));
        }
    });
    types
}

/// The keys of nodes and relationships, each with a value that it is given or compared with. Those
/// of maps, dates and points keep their names.
fn keys_in(query: &Query) -> BTreeMap<String, Option<Value>> {
    let (mut elements, mut keys) = (BTreeSet::new(), BTreeMap::new());
    let mut add = |key: &String, example: Option<&Expr>| {
        let known: &mut Option<Value> = keys.entry(key.clone()).or_default();
        if let Some(Expr::Literal(value)) = example.filter(|it| **it != Expr::Literal(Value::Null))
        {
            known.get_or_insert(value.clone());
        }
    };
    for part in query.parts() {
        if let Part::Node(NodePattern { variable, properties, .. })
        | Part::Relationship(RelationshipPattern { variable, properties, .. }) = part
        {
            elements.extend(variable);
            if let Some(Expr::Map(entries)) = properties {
                entries.iter().for_each(|(key, value)| add(key, Some(value)));
            }
        }
    }
    let key_of = |expr: &Expr| match expr {
        Expr::Property(owner, key) if matches!(&**owner, Expr::Variable(it) if elements.contains(it)) => {
            Some(key.clone())
        }
        _ => None,
    };
    for part in query.parts() {
        match part {
            Part::Expr(Expr::Binary(_, left, right)) if let Some(key) = key_of(left) => {
                add(&key, Some(right))
            }
            Part::Expr(expr) if let Some(key) = key_of(expr) => add(&key, None),
            Part::Clause(Clause::Set(items) | Clause::Merge { on_match: items, .. }) => {
                for item in items {
                    if let SetItem::Property { key, value, .. } = item {
                        add(key, Some(value));
                    }
                }
            }
            _ => {}
        }
    }
    keys
}

/// Engines name a column after its text, and differ in which texts they take for the same.
fn name_columns(query: &mut Query) {
    for branch in &mut query.branches {
        if let Some(Clause::Return(projection)) = branch.last_mut() {
            for (item, at) in projection.items.iter_mut().zip(0..) {
                if !matches!(item.expr, Expr::Variable(_)) {
                    item.alias.get_or_insert(format!("column{at}"));
                }
            }
        }
    }
}
