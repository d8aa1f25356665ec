//! Expressions of a wanted type.

use gdbfuzz_cypher::ast::{BinaryOp::*, *};
use gdbfuzz_cypher::{Feature, Kind, Type};
use gdbfuzz_graph::{KEY, Value};

use super::{Builder, Form, Variable};
use crate::cypher::{Key, Meaning, W};

const DURATION: Type = Type::of(Kind::Duration);

impl Builder<'_> {
    /// Any key, and when the query is meant for an index, more often one that has an index.
    pub(super) fn key(&mut self) -> Option<Key> {
        // A table has an index on its primary key.
        if self.has_tables() && self.sought.is_empty() && self.random.chance(W::PrimaryKey) {
            let pool = (0..10).map(Value::Integer).collect();
            return Some(Key { name: KEY.into(), of: Type::INTEGER, pool });
        }
        let indexed = self.random.choose(&self.schema.indexes).map(|it| self.random.pick(&it.keys));
        let chance =
            if self.form == Form::Indexable { W::IndexedKeyForIndex } else { W::IndexedKey };
        let indexed = indexed.filter(|_| self.random.chance(chance));
        let indexed = self.random.choose(&self.sought).cloned().or(indexed);
        let found = self.schema.keys.iter().find(|key| Some(&key.name) == indexed.as_ref());
        found.or_else(|| self.random.choose(&self.schema.keys)).cloned()
    }

    /// The type of a key or of a variable that holds plain values, or a basic one.
    pub(super) fn value_type(&mut self) -> Type {
        let is_plain = |it: &Variable| it.of.kind.is_plain();
        let found = match self.random.count(1, 10) {
            1..=3 => self.variable_where(is_plain).map(|variable| variable.of),
            4..=8 => self.key().map(|key| key.of),
            _ => None,
        };
        let basic = [Type::INTEGER, Type::INTEGER, Type::FLOAT, Type::STRING, Type::BOOLEAN];
        found.unwrap_or_else(|| self.random.pick(&basic))
    }

    /// `of` must be a type of plain values.
    pub(super) fn expr(&mut self, of: Type, depth: usize) -> Expr {
        let of = match of {
            Type::NUMBER => self.random.pick(&[Type::INTEGER, Type::FLOAT]),
            _ => of,
        };
        let composed = (depth > 0 && self.random.chance(W::ComposedExpression))
            .then(|| self.composed(of, depth));
        let found = composed
            .flatten()
            .or_else(|| self.random.chance(W::VariableOrProperty).then(|| self.leaf(of))?);
        found.unwrap_or_else(|| self.constant(of))
    }

    /// Like `expr`, but also for the types that have no constants.
    pub(super) fn element_or_expr(&mut self, of: Type, depth: usize) -> Option<Expr> {
        if of.kind.is_plain() {
            return Some(self.expr(of, depth));
        }
        let called =
            (depth > 0 && self.random.chance(W::ElementFromFunction)).then(|| self.call(of, depth));
        called.flatten().or_else(|| Some(self.variable(of)?.expr()))
    }

    /// A variable or a property.
    pub(super) fn leaf(&mut self, of: Type) -> Option<Expr> {
        let variable = self.variable(of).map(|variable| variable.expr());
        if variable.is_some() && self.random.chance(W::VariableRatherThanProperty) {
            return variable;
        }
        self.property(of).or(variable)
    }

    pub(super) fn property(&mut self, of: Type) -> Option<Expr> {
        let keys = self.schema.keys.iter().filter(|key| key.of == of).map(|key| key.name.as_str());
        let keys: Vec<&str> = keys.chain((of == Type::INTEGER).then_some(KEY)).collect();
        let key = self.random.choose(&keys)?;
        Some(self.variable_where(Variable::is_element)?.expr().property(key))
    }

    pub(super) fn constant(&mut self, of: Type) -> Expr {
        let keys: Vec<&Key> = self.schema.keys.iter().filter(|key| key.of == of).collect();
        match self.random.choose(&keys) {
            Some(key) if self.random.chance(W::ConstantForKey) => self.constant_for(key),
            _ if self.random.chance(W::NullConstant) => Expr::NULL,
            _ => {
                let value = self.schema.value(self.random, of);
                self.literal_or_parameter(value, of, None)
            }
        }
    }

    /// Mostly a value that the graphs hold under `key`.
    pub(super) fn constant_for(&mut self, key: &Key) -> Expr {
        let value = self.value_for(key);
        self.literal_or_parameter(value, key.of, Some(key))
    }

    pub(super) fn constants_for(&mut self, key: &Key) -> Expr {
        let mut values: Vec<Value> =
            (0..self.random.count(1, 3)).map(|_| self.value_for(key)).collect();
        values.extend(self.random.chance(W::NullInList).then_some(Value::Null));
        self.literal_or_parameter(Value::list(values), key.of.list(), Some(key))
    }

    fn value_for(&mut self, key: &Key) -> Value {
        if self.random.chance(W::ConstantFromPool) {
            self.random.pick(&key.pool)
        } else {
            self.schema.value(self.random, key.of)
        }
    }

    fn literal_or_parameter(&mut self, value: Value, of: Type, key: Option<&Key>) -> Expr {
        let key = key.map(|key| key.name.clone());
        self.spelt(&value)
            .unwrap_or_else(|| self.given(value, Meaning::Value { of, key }, W::Parameter))
    }

    fn composed(&mut self, of: Type, depth: usize) -> Option<Expr> {
        if let Some(item) = of.item() {
            return self.list(item, depth);
        }
        let (below, is_integer) = (depth - 1, u32::from(of == Type::INTEGER));
        match of {
            Type::BOOLEAN => self.test(below),
            Type::ANY if self.random.chance(W::NumberOrStringForAny) => {
                let of = self.random.pick(&[Type::NUMBER, Type::STRING]);
                Some(self.expr(of, below))
            }
            _ => self.one_of(&[
                (self.weight(Feature::Arithmetic, W::Arithmetic), &|it| it.arithmetic(of, below)),
                (
                    self.weight(Feature::Temporal, W::TemporalComponent) * is_integer,
                    &Self::component,
                ),
                (self.weight(Feature::CountSubquery, W::CountSubquery) * is_integer, &|it| {
                    it.subquery(SubqueryKind::Count, Type::ANY)
                }),
                (self.share(W::FormOfAnyType), &|it| it.of_any_type(of, depth)),
                (
                    self.weight(Feature::Temporal, W::FormOfAnyType)
                        * u32::from(of.kind.is_temporal()),
                    &|it| it.temporal(of, below),
                ),
            ]),
        }
    }

    /// The forms that can give a value of whatever type.
    pub(super) fn of_any_type(&mut self, of: Type, depth: usize) -> Option<Expr> {
        let below = depth - 1;
        self.one_of(&[
            (self.share(W::FunctionCall), &|it| it.call(of, depth)),
            (self.weight(Feature::Case, W::Case), &|it| it.case(of, below)),
            (self.weight(Feature::Subscript, W::Subscript), &|it| {
                Some(Expr::Subscript(Box::new(it.list(of, depth)?), Box::new(it.position())))
            }),
            (self.weight(Feature::Reduce, W::Reduce), &|it| it.reduce(of, below)),
            (self.weight(Feature::Map, W::EntryOfMap), &|it| {
                Some(Expr::Map(vec![("a".into(), it.expr(of, below))]).property("a"))
            }),
        ])
    }

    fn arithmetic(&mut self, of: Type, depth: usize) -> Option<Expr> {
        let (operators, right): (&[BinaryOp], Type) = match of.kind {
            Kind::Integer | Kind::Float if self.random.chance(W::Negation) => {
                return Some(self.leaf(of)?.unary(UnaryOp::Minus));
            }
            Kind::Integer => (&[Add, Add, Subtract, Subtract, Multiply, Divide, Modulo], of),
            Kind::Float => {
                (&[Add, Add, Subtract, Multiply, Multiply, Divide, Modulo, Power], Type::NUMBER)
            }
            Kind::String => (&[self.joining()], of),
            Kind::Any | Kind::Point => return None,
            _ => (&[Add, Subtract], DURATION),
        };
        if right == DURATION && !self.dialect.property_kinds.contains(&Kind::Duration) {
            return None;
        }
        let (left, operator) = (self.expr(of, depth), self.random.pick(operators));
        let right = match operator {
            // A division that may fail voids the check.
            Divide | Modulo if of == Type::INTEGER => {
                Expr::of(self.random.pick(&[2, 3, -2, 5, -1]))
            }
            _ => self.expr(right, depth),
        };
        Some(left.binary(operator, right))
    }

    /// The operator that joins strings and lists.
    pub(super) fn joining(&mut self) -> BinaryOp {
        if self.maybe(Feature::Concatenation, W::Concatenation) { Concatenate } else { Add }
    }

    fn component(&mut self) -> Option<Expr> {
        const DATE: &[&str] = &["year", "month", "day", "quarter", "ordinalDay"];
        const TIME: &[&str] = &["hour", "minute", "second"];
        let of = self.key()?.of;
        let names = match of.kind {
            Kind::Date => DATE,
            Kind::LocalTime | Kind::Time => TIME,
            Kind::LocalDateTime | Kind::DateTime => self.random.pick(&[DATE, TIME]),
            Kind::Duration => &["months", "days", "seconds"],
            _ => return None,
        };
        Some(self.leaf(of)?.property(self.random.pick(names)))
    }

    fn case(&mut self, of: Type, depth: usize) -> Option<Expr> {
        let compared = self.random.chance(W::CaseWithSubject).then(|| self.value_type());
        let subject = compared.map(|of| Box::new(self.expr(of, depth)));
        let arms = (0..self.random.count(1, 2)).map(|_| {
            let when = match compared {
                Some(of) => self.constant(of),
                None => self.test(depth)?,
            };
            Some((when, self.expr(of, depth)))
        });
        let arms = arms.collect::<Option<_>>()?;
        let otherwise = self.random.chance(W::CaseWithElse).then(|| Box::new(self.expr(of, depth)));
        Some(Expr::Case { subject, arms, otherwise })
    }

    fn reduce(&mut self, of: Type, depth: usize) -> Option<Expr> {
        let operator = match of {
            Type::BOOLEAN => self.random.pick(&[And, Or]),
            Type::INTEGER | Type::FLOAT | Type::STRING if self.on(Feature::Arithmetic) => Add,
            _ => return None,
        };
        let item = if self.random.chance(W::ReduceOverOwnType) { of } else { self.item_type() };
        let (list, initial) = (Box::new(self.list(item, depth + 1)?), Box::new(self.expr(of, 0)));
        self.scoped(|it| {
            let (accumulator, variable) = (it.fresh(of).name, it.declare(item));
            let step = Box::new(Expr::variable(&accumulator).binary(operator, it.expr(of, depth)));
            Some(Expr::Reduce { accumulator, initial, variable, list, step })
        })
    }

    /// A map to return.
    pub(super) fn map(&mut self) -> Option<Expr> {
        let of = self.value_type();
        let entry = self.expr(of, 1);
        self.one_of(&[
            (self.weight(Feature::Map, W::MapLiteral), &|it| {
                let entries =
                    [("a".into(), entry.clone()), ("b".into(), it.expr(Type::INTEGER, 0))];
                Some(Expr::Map(entries.into()))
            }),
            (self.weight(Feature::MapProjection, W::MapProjection), &|it| {
                let variable = it.variable_where(Variable::is_element)?.name;
                let selectors = [MapItem::Property(it.key()?.name), MapItem::AllProperties];
                let count = it.random.count(1, 2);
                let mut items = it.random.some(&selectors, count);
                items.extend(
                    it.random
                        .chance(W::EntryInMapProjection)
                        .then(|| MapItem::Entry("a".into(), entry.clone())),
                );
                Some(Expr::MapProjection { variable, items })
            }),
            (self.weight(Feature::Function, W::MapFromFunction), &|it| it.call(Type::MAP, 1)),
        ])
    }
}
