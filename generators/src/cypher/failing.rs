//! Statements that are meant to fail. The evaluator decides which of them must.

use gdbfuzz_cypher::ast::*;
use gdbfuzz_cypher::{Dialect, Feature, Store};
use gdbfuzz_graph::{KEY, Node, Parameters, Properties, Value};

use super::history::given;
use super::{Schema, W};
use crate::Random;

const NODE: &str = "n";

pub fn statement(
    random: &mut Random,
    dialect: &Dialect,
    schema: &Schema,
    store: &Store,
) -> Option<(Query, Parameters)> {
    let nodes: Vec<&Node> = store.graph.nodes.values().map(|node| &**node).collect();
    let mut builder = Builder { random, dialect, clauses: Vec::new(), parameters: [].into() };
    let mut last = match builder.random.count(0, 10) {
        10 => builder.dropped_variable(&nodes)?,
        0..=3 => Clause::Return(Projection::of([builder.value(&nodes)?.aliased("c")])),
        4 => {
            let value = builder.arithmetic(&nodes)?;
            let label = builder.random.pick(&schema.labels);
            create(&label, Expr::Map(vec![(KEY.into(), value)]))
        }
        5 => {
            let links = Vec::from_iter(store.graph.relationships.values());
            let link = builder.random.choose(&links)?;
            let end = builder.random.pick(&[link.start, link.end]);
            builder.find(store.graph.nodes.get(&end)?)?;
            Clause::Delete { detach: false, targets: vec![Expr::variable(NODE)] }
        }
        _ => builder.duplicate(store, &nodes)?,
    };
    if let Clause::Create(patterns) = &mut last {
        patterns[0].is_copied =
            schema.has(Feature::CopySubquery) && builder.random.chance(W::WriteIsCopy);
    }
    builder.clauses.push(last);
    Some((Query::of(builder.clauses), builder.parameters))
}

struct Builder<'a> {
    random: &'a mut Random,
    dialect: &'a Dialect,
    clauses: Vec<Clause>,
    parameters: Parameters,
}

impl Builder<'_> {
    fn value(&mut self, nodes: &[&Node]) -> Option<Expr> {
        let year = self.random.between(1971, 2037) | 1;
        let (month, day) = self.random.pick(&[(2, 29), (2, 30), (6, 31), (13, 1), (1, 32), (1, 0)]);
        let (hour, minute) = self.random.pick(&[(25, 0), (10, 60), (24, 1)]);
        let (date, time) =
            (format!("{year}-{month:02}-{day:02}"), format!("{hour}:{minute:02}:00"));
        let (name, argument): (_, Value) = match self.random.count(0, 9) {
            0 => ("date", date.as_str().into()),
            1 => {
                let fields = [("year", year), ("month", month), ("day", day)];
                ("date", Value::map(fields.map(|(key, it)| (key.to_string(), it.into()))))
            }
            2 => ("localtime", time.as_str().into()),
            3 => ("localdatetime", format!("{date}T10:00:00").as_str().into()),
            4 => {
                return Some(Expr::call(
                    "range",
                    [Expr::of(1), Expr::of(5), self.hidden(0.into())],
                ));
            }
            _ => return self.arithmetic(nodes),
        };
        Some(Expr::call(name, [self.hidden(argument)]))
    }

    fn arithmetic(&mut self, nodes: &[&Node]) -> Option<Expr> {
        use BinaryOp::*;
        let small = self.random.between(2, 9);
        let (left, operator, right) = self.random.pick(&[
            (small, Divide, 0),
            (small, Modulo, 0),
            (i64::MAX, Add, small),
            (-i64::MAX, Subtract, small),
            (i64::MAX, Multiply, small),
        ]);
        let right = match self
            .random
            .choose(nodes)
            .filter(|_| self.random.chance(W::FailureDependsOnRow))
        {
            // An engine cannot work this out before it has the row.
            Some(node) => {
                let key = self.find(node)?;
                key.clone().binary(Subtract, key).binary(Add, Expr::of(right))
            }
            None => self.hidden(right.into()),
        };
        Some(Expr::of(left).binary(operator, right))
    }

    /// A literal, a parameter or a variable, since each is worked out at another time.
    fn hidden(&mut self, value: Value) -> Expr {
        match self.random.count(0, 2) {
            0 => Expr::of(value),
            1 => given(self.dialect, &mut self.parameters, "value", value),
            _ => {
                let list = Expr::List(vec![Expr::of(value)]);
                self.clauses.push(Clause::Unwind { list, variable: "x".into() });
                Expr::variable("x")
            }
        }
    }

    /// Returns a property of a node that a WITH has left behind.
    fn dropped_variable(&mut self, nodes: &[&Node]) -> Option<Clause> {
        let node = *self.random.choose(nodes)?;
        let key = self.find(node)?;
        self.clauses.push(Clause::With {
            projection: Projection::of([key.clone().aliased("x")]),
            filter: None,
        });
        Some(Clause::returning([key]))
    }

    /// Matches the node, and gives its key.
    fn find(&mut self, node: &Node) -> Option<Expr> {
        let key = Expr::variable(NODE).property(KEY);
        let test = key.clone().binary(BinaryOp::Equal, Expr::of(node.properties.get(KEY)?.clone()));
        let labels = node.labels.first().cloned().map(LabelExpr::Name);
        let pattern = Pattern::of(NodePattern { labels, ..NodePattern::named(NODE) });
        self.clauses.push(Clause::matching([pattern], Some(test)));
        Some(key)
    }

    /// A write that gives a second node the value that one has under a constraint or primary key.
    fn duplicate(&mut self, store: &Store, nodes: &[&Node]) -> Option<Clause> {
        let (label, key) = *self.random.choose(&store.unique_keys())?;
        let holders = nodes.iter().filter(|node| node.labels.contains(label));
        let values = holders.filter_map(|node| node.properties.get(key));
        let value = (*self.random.choose(&Vec::from_iter(values))?).clone();
        match self.random.count(0, 3) {
            // The rows before the one that fails must be undone.
            3 => {
                let fresh = |number: i64| {
                    if let Value::String(_) = value {
                        format!("new{number}").into()
                    } else {
                        Value::from(7770 + number)
                    }
                };
                let list = Expr::of(Value::list([fresh(1), fresh(2), value.clone(), fresh(3)]));
                self.clauses.push(Clause::Unwind { list, variable: "x".into() });
                Some(create(label, Expr::Map(vec![(key.into(), Expr::variable("x"))])))
            }
            0 => {
                let other = self.random.choose(nodes)?;
                self.find(other)?;
                let (target, value) = (Expr::variable(NODE), self.hidden(value));
                let mut items = vec![SetItem::Property { target, key: key.into(), value }];
                if !self.dialect.declares_tables() && self.random.chance(W::DuplicateSetsLabel) {
                    items.push(SetItem::Labels {
                        variable: NODE.into(),
                        labels: vec![label.into()],
                    });
                }
                Some(Clause::Set(items))
            }
            1 => Some(create(label, Expr::Map(vec![(key.into(), self.hidden(value))]))),
            // Both are new, so the engine must see its own uncommitted write.
            _ => {
                let fresh = if let Value::String(_) = value { "twin".into() } else { 7777.into() };
                let list = Expr::List(vec![Expr::of(1), Expr::of(2)]);
                self.clauses.push(Clause::Unwind { list, variable: "x".into() });
                Some(create(label, Expr::of_properties(&Properties::from([(key.into(), fresh)]))))
            }
        }
    }
}

fn create(label: &str, properties: Expr) -> Clause {
    let (labels, properties) = (Some(LabelExpr::Name(label.into())), Some(properties));
    Clause::Create(vec![Pattern::of(NodePattern { labels, properties, ..NodePattern::default() })])
}
